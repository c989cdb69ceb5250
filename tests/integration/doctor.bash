# What the tests of `doctor` share: ROCm installations, modules for real Lmod, and programs from the real hipcc.
# shellcheck shell=bash

LMOD_INIT=/usr/share/lmod/lmod/init/bash
# Several releases of ROCm 6.4 share one build of HIP.
SHOWN_ROCM=${ROCM/#6.4.*/6.4}
export LMOD_INIT SHOWN_ROCM

# A shell without the machine's own settings, whose `module` is Lmod's and knows only the test's modules.
clean_shell() {
    unset "${!LC_@}" "${!SLURM_@}" "${!SBATCH_@}" LANG LD_LIBRARY_PATH ROCM_PATH HIP_PATH LOADEDMODULES _LMFILES_
    cd "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD MODULEPATH=$PWD/modules
    mkdir modules
    # shellcheck disable=SC1090
    . "$LMOD_INIT"
}

# install_rocm PREFIX VERSION: AMD's layout around the distribution's runtime and rocminfo.
install_rocm() {
    mkdir -p "$1"/{.info,bin,lib}
    echo "$2-72" >"$1/.info/version"
    cp "$SYSTEM_HIP" "$1/lib/"
    ln -s "${SYSTEM_HIP##*/}" "$1/lib/$HIP_SONAME"
    cp /usr/bin/rocminfo "$1/bin/"
}

# write_module NAME/VERSION [LUA...]
write_module() {
    mkdir -p "$MODULEPATH/${1%/*}"
    printf '%s\n' "${@:2}" >"$MODULEPATH/$1.lua"
}

# rocm_module VERSION PREFIX
rocm_module() {
    write_module "rocm/$1" "setenv('ROCM_PATH', '$2')" "prepend_path('PATH', '$2/bin')" \
        "prepend_path('LD_LIBRARY_PATH', '$2/lib')"
}

# build_hip OUTPUT [OPTION...], as on a login node. The program counts the GPUs, and with an argument loads its kernel.
build_hip() {
    cat >"$1.hip" <<'END'
#include <hip/hip_runtime.h>
__global__ void kernel(int* value) { *value = 1; }
int main(int argc, char**) {
    int count = 0;
    hipFuncAttributes attributes;
    if (hipGetDeviceCount(&count) != hipSuccess) return 1;
    return argc > 1 && hipFuncGetAttributes(&attributes, (const void*)kernel) != hipSuccess;
}
END
    hipcc "${@:2}" "$1.hip" -o "$1" 2>"$1.log" || { cat "$1.log" >&2 && return 1; }
}

# run_json COMMAND...: a report in $output.
run_json() {
    run --separate-stderr "$@" --format json
}

# Pastes the fix of a finding of the last report into this shell.
apply_fix() {
    local fix
    # shellcheck disable=SC2154
    fix=$(jq --exit-status --raw-output --arg id "$1" '.findings[] | select(.id == $id) | .fix | select(. != "")' \
        <<<"$output") || fail_test "no fix for $1" || return
    eval "$fix"
}

# assert_finding ID SEVERITY [TEXT...]: each text is in its summary, evidence or fix.
assert_finding() {
    local text
    for text in "" "${@:3}"; do
        # shellcheck disable=SC2016
        assert_json --arg id "$1" --arg severity "$2" --arg text "$text" '.findings[] | select(.id == $id) |
            .severity == $severity and ([.summary, .fix, .evidence[]?] | join("\n") | contains($text))' ||
            fail_test "no $2 $1 with: $text" || return
    done
}

refute_finding() {
    # shellcheck disable=SC2016
    assert_json --arg id "$1" '[.findings[].id] | index($id) == null'
}
