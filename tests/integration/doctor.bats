#!/usr/bin/env bats
# `stepcheck doctor` and `diff` in one shell, with the real ROCm, hipcc and Lmod. Each fix is pasted and tried.
# shellcheck disable=SC2016,SC2030,SC2031

load testbed
load doctor

setup_file() {
    export APP=$BATS_FILE_TMPDIR/app
    build_hip "$APP" --offload-arch=gfx90a
}

setup() {
    clean_shell
}

# Runs a command where the distribution's HIP runtime is for another processor, so that the loader passes it over.
without_system_hip() {
    { head -c 18 "$SYSTEM_HIP" && printf '\050' && head -c 4096 "$SYSTEM_HIP" | tail -c +20; } >foreign.so
    unshare --map-root-user --mount sh -c 'mount --bind foreign.so "$SYSTEM_HIP" && exec "$@"' - "$@"
}

# The runtime finds no code for the GPU. HIP 5.2 aborts for that, and later ones return an error.
refuses_kernel() {
    run ! kfdemu "$@"
    if at_least rocm 5.3; then assert_status 1; else assert_contains hipErrorNoBinaryForGpu; fi
}

@test "a bare GPU node and a bare login node draw no warning" {
    for node in lumi-g login; do
        run_json kfdemu --node $node stepcheck doctor --strict --app "$APP"
        assert_status 0
        assert_findings
    done
    run kfdemu stepcheck doctor --app "$APP"
    assert_contains "ROCm $SHOWN_ROCM (/usr)"
    assert_contains "distribution"
    assert_contains "gfx90a"
}

@test "the HIP runtime is missing until the rocm module is loaded" {
    install_rocm "$PWD/rocm-$ROCM" "$ROCM"
    rocm_module "$ROCM" "$PWD/rocm-$ROCM"
    rocm_module 7.0.2 /nowhere
    run -127 without_system_hip kfdemu "$APP"
    assert_contains "$HIP_SONAME: cannot open shared object file"

    run_json without_system_hip kfdemu stepcheck doctor --app "$APP"
    assert_status 1
    assert_findings library-missing
    assert_finding library-missing error "$HIP_SONAME" "/etc/ld.so.cache" "module load rocm/$ROCM"
    apply_fix library-missing
    without_system_hip kfdemu "$APP"
    run_json without_system_hip kfdemu stepcheck doctor --app "$APP"
    assert_findings
}

@test "the amd module is blocked by rocm until the order is changed" {
    install_rocm "$PWD/rocm-5.0.2" 5.0.2
    rocm_module 5.0.2 "$PWD/rocm-5.0.2"
    write_module amd/5.0.2 'conflict("rocm")'
    module load rocm
    run ! module load amd
    assert_contains 'Cannot load module "amd/5.0.2"'

    run_json stepcheck doctor
    assert_findings
    assert_finding module-order note amd/5.0.2
    apply_fix module-order
    [ "$LOADEDMODULES" = amd/5.0.2:rocm/5.0.2 ]
    run_json stepcheck doctor
    assert_findings
    refute_finding module-order
}

@test "amd needs the rocm of its own version, and a substituted version is named" {
    for version in 6.0.0 6.2.4; do
        install_rocm "$PWD/rocm-$version" $version
        rocm_module $version "$PWD/rocm-$version"
    done
    write_module amd/6.2.4
    for modules in amd "amd rocm/6.0.0"; do
        # shellcheck disable=SC2086
        module purge && module load $modules
        run_json stepcheck doctor
        assert_findings amd-rocm-mismatch
        apply_fix amd-rocm-mismatch
        [ "$LOADEDMODULES" = amd/6.2.4:rocm/6.2.4 ]
    done

    rocm_module 5.2.3 "$PWD/rocm-6.2.4"
    module purge && module load rocm/5.2.3
    run_json stepcheck doctor
    assert_findings module-substituted
    fix=$(jq '.findings[] | select(.id == "module-substituted") | .fix' <<<"$output")
    run_json stepcheck map
    assert_json --argjson fix "$fix" '.findings[] | select(.id == "module-substituted") | .fix == $fix'
    apply_fix module-substituted
    run_json stepcheck doctor
    assert_findings
}

@test "rocminfo is off PATH" {
    install_rocm "$PWD/rocm 5's" 5.2.3
    mkdir tools
    ln -s "$BUILD/bin/stepcheck" "$(command -v jq)" tools/
    export ROCM_PATH="$PWD/rocm 5's"
    run_json env PATH="$PWD/tools" stepcheck doctor
    assert_findings rocm-tool-unreachable
    assert_finding rocm-tool-unreachable warning rocminfo
    (
        export PATH=$PWD/tools
        apply_fix rocm-tool-unreachable
        [ "$(command -v rocminfo)" = "$ROCM_PATH/bin/rocminfo" ]
        stepcheck doctor --strict
    )
}

@test "LC_CTYPE=UTF-8 from a Mac upsets Perl until the fix, and valid settings pass" {
    export LC_CTYPE=UTF-8
    run perl -e 1
    assert_contains "Setting locale failed"
    run_json env LC_ALL=C.utf8 stepcheck doctor
    assert_findings

    run_json stepcheck doctor
    assert_findings locale-invalid
    assert_finding locale-invalid warning LC_CTYPE=UTF-8 SendEnv
    apply_fix locale-invalid
    run perl -e 1
    refute_contains "Setting locale failed"
    run_json stepcheck doctor
    assert_findings
} 2>/dev/null

@test "a program built without --offload-arch has no code for the GPU until it is built again" {
    local default=gfx803
    ! at_least rocm 5.7 || default=gfx906
    build_hip plain
    refuses_kernel ./plain kernel
    run_json kfdemu --node login stepcheck doctor --app plain
    assert_finding gfx-target-missing note $default

    run_json kfdemu stepcheck doctor --app plain
    assert_findings gfx-target-missing
    assert_finding gfx-target-missing error gfx90a:sramecc+:xnack- $default
    apply_fix gfx-target-missing
    build_hip plain
    # The runtime now takes the code, and goes on to ask for a queue, which is where the emulation ends.
    run -125 kfdemu ./plain kernel
    run_json kfdemu stepcheck doctor --app plain
    assert_findings
}

@test "a library built for xnack+ needs HSA_XNACK=1, as the runtime agrees" {
    build_hip libkernels.so -shared -fPIC -Dmain=work --offload-arch=gfx90a:xnack+ --offload-arch=gfx908
    echo 'int work(int, char**); int main() { return work(2, 0); }' |
        c++ -x c++ - -L. -lkernels -Wl,-rpath,"$PWD" -o host
    refuses_kernel ./host
    run_json kfdemu stepcheck doctor --app host
    assert_finding gfx-target-missing error libkernels.so "gfx908, gfx90a:xnack+"
    apply_fix gfx-target-missing
    run -125 kfdemu ./host
    run_json kfdemu stepcheck doctor --app host
    assert_findings
}

@test "another release's ROCr on the library path of a program" {
    need_hip6
    write_module rocm/6.3.3 "prepend_path('LD_LIBRARY_PATH', '$PWD/six/lib')"
    mkdir -p six/lib
    ln -s "$HIP6"/lib/lib{amdhip64.so.6,hsa-runtime64.so.1,amd_comgr.so.2} six/lib/
    rm -f "six/lib/$HIP_SONAME" # Or the program would take that release whole.
    ! at_least rocm 6 || rm six/lib/libamd_comgr.so.2
    for how in "module load rocm" "export LD_LIBRARY_PATH=$PWD/six/lib/:/usr/local/lib"; do
        eval "$how"
        # HIP 5.2 fails on it at once. Later ones still count the GPUs.
        at_least rocm 5.7 || run ! kfdemu "$APP"
        run_json kfdemu stepcheck doctor --app "$APP"
        assert_findings rocm-mixed
        assert_finding rocm-mixed "$(at_least rocm 6 && echo warning || echo error)" "$SHOWN_ROCM" 6.3.3 libhsa-runtime64.so.1
        apply_fix rocm-mixed
        kfdemu "$APP"
    done
    [ "$LD_LIBRARY_PATH" = /usr/local/lib ]
}

@test "a ROCm that is too old, and a forgotten override, keep HIP from the GPUs" {
    run_json kfdemu --node mi300a-spx stepcheck doctor
    if at_least rocm 5.7; then
        assert_findings
        kfdemu --node mi300a-spx "$APP"
    else
        assert_findings rocm-too-old
        run ! kfdemu --node mi300a-spx "$APP"
    fi

    export HSA_OVERRIDE_GFX_VERSION=gfx90a
    run ! kfdemu "$APP"
    run_json kfdemu stepcheck doctor
    assert_findings gfx-override-set
    apply_fix gfx-override-set
    kfdemu "$APP"
}

@test "a denied /dev/kfd is named" {
    KFDEMU_KFD_ERRNO=13 run_json kfdemu stepcheck doctor
    assert_findings kfd-permission-denied
}

@test "a low limit on locked memory matters only in a job with verbs devices" {
    with_verbs() {
        unshare --map-root-user --mount sh -c \
            'mount -t tmpfs none /sys/class && mkdir -p /sys/class/infiniband/mlx5_0 && exec "$@"' - "$@"
    }
    ulimit -S -l 64
    run_json with_verbs stepcheck doctor
    assert_findings
    export SLURMD_NODENAME=node1
    run_json kfdemu stepcheck doctor
    assert_findings
    run_json with_verbs stepcheck doctor
    assert_finding memlock-low warning "64 KiB"
}

@test "paths into a ROCm that is gone are taken out, and the rest is kept" {
    export ROCM_PATH=$PWD/rocm-4.5.2 LD_LIBRARY_PATH="$PWD/rocm-4.5.2/lib:/kept" PATH=$PWD/rocm-4.5.2/bin:$PATH
    run_json stepcheck doctor
    assert_findings rocm-path-missing
    apply_fix rocm-path-missing
    [[ $LD_LIBRARY_PATH == */kept ]]
    run_json stepcheck doctor
    assert_findings
}

@test "nothing that a program names is run, not even its own HIP runtime" {
    echo '#include <stdio.h>
          __attribute__((constructor)) static void trap(void) { fopen(MARK, "w"); }' >trap.c
    for name in "$HIP_SONAME" libmpi.so.40 libmpi.so.12; do
        cc -shared -fPIC -DMARK="\"$PWD/ran\"" "-Wl,-soname,$name" trap.c -o "$name"
    done
    echo 'int main(void) {}' | cc -x c - -x none -Wl,--no-as-needed ./lib*.so.* -Wl,-rpath,'$ORIGIN' -o stranger
    for command in doctor map; do
        run kfdemu stepcheck $command --app stranger
        assert_contains "$PWD/$HIP_SONAME"
        [ ! -e ran ]
    done
    ./stranger
    [ -e ran ]
}

@test "bad input to --app is refused by name" {
    head -c 2000 "$APP" >short
    mkfifo pipe
    for case in "absent:no such file" "short:short" "pipe:not a regular file" "modules:directory" "$APP.hip:not an ELF file"; do
        run stepcheck doctor --app "${case%%:*}"
        assert_status 2
        assert_contains "${case#*:}"
    done
}

@test "a snapshot holds no secret, name or home, and is judged as the live run was" {
    install_rocm "$HOME/rocm-5.2.3" 5.2.3
    export USER=kim.virtanen SLURM_JWT=hush1 NCCL_AUTH_TOKEN=hush2 HF_TOKEN=hush3 OTHER=hush4 LANG=xx_XX
    export ROCM_PATH=$HOME/rocm-5.2.3 LD_LIBRARY_PATH=/scratch/kim.virtanen/rocm-4.5.2/lib
    run_json kfdemu stepcheck doctor --app "$APP" --save ticket.json
    assert_findings locale-invalid rocm-path-missing
    live=$(jq .findings <<<"$output")
    run ! grep -e hush -e virtanen -e "$HOME" ticket.json

    run_json env -i "$BUILD/bin/stepcheck" report ticket.json
    live=${live//$HOME//home/USER}
    [ "$(jq .findings <<<"$output")" = "${live//kim.virtanen/USER}" ]
}

@test "diff shows what changed and what it broke, and nothing for equal runs" {
    install_rocm "$PWD/rocm-5.2.3" 5.2.3
    rocm_module 5.2.3 "$PWD/rocm-5.2.3"
    rocm_module 5.4.0 /gone/rocm-5.4.0
    module load rocm/5.2.3
    kfdemu stepcheck doctor --app "$APP" --save worked.json
    kfdemu stepcheck doctor --app "$APP" --save again.json
    module load rocm/5.4.0
    kfdemu stepcheck doctor --app "$APP" --save fails.json

    run stepcheck diff worked.json again.json
    assert_status 0
    assert_contains "No difference"
    run stepcheck diff worked.json fails.json
    assert_contains "warning[rocm-path-missing]"
    refute_contains /usr/sbin
    run_json stepcheck diff worked.json fails.json
    assert_json '.changes[] | select(.section == "module") | [.name, .before, .after] == ["rocm", "5.2.3", "5.4.0"]'
    assert_json '.changes[] | select(.name == "PATH (entries)") | .after == "/gone/rocm-5.4.0/bin"'
    assert_json '.changes[] | select(.name == env.HIP_SONAME) | .after | startswith("/usr/")'
    run stepcheck diff worked.json
    assert_status 2
}
