# What the tests of MPI share: programs for both real MPIs, and a Cray installation of stand-ins in $KIT.
# shellcheck shell=bash

# Debian builds UCX with ROCm from the release that has Open MPI 5.
PLAIN_OPEN_MPI=no
! at_least openmpi 5 || PLAIN_OPEN_MPI=off
export PLAIN_OPEN_MPI
# That UCX can abort in its own use of the emulated GPUs.
export UCX_MODULES=^rocm

# library OUTPUT SOURCE [OPTION...]: its soname is its file name.
library() {
    mkdir -p "${1%/*}"
    cc -shared -fPIC -x c - -x none -o "$1" "-Wl,-soname,${1##*/},--no-as-needed" "${@:3}" <<<"$2"
}

# cray_program OUTPUT [LIBRARY...]
cray_program() {
    cc -x c - -x none -o "$1" -Wl,--no-as-needed,--unresolved-symbols=ignore-in-shared-libs "${@:2}" \
        "$KIT/mpich/8.1.31/ofi/cray/17.0/lib/libmpi_cray.so.12" -lmpich \
        <<<'int MPI_Init(void*, void*), MPI_Finalize(void); int main(void) { MPI_Init(0, 0); return MPI_Finalize(); }'
}

# The GTL of cray-mpich 8.1.31 needs the system's HIP, and that of 9.1.0 a HIP 7 that is on no search path.
build_kit() {
    export KIT=$BATS_FILE_TMPDIR
    local lib=$KIT/mpich/8.1.31/ofi/cray/17.0/lib hip=-l:$HIP_SONAME gtl=gtl/lib/libmpi_gtl_hsa.so.0
    mkdir -p "$lib" "$KIT/copies/lib"
    mpicc.mpich -shared -fPIC "$ROOT/tests/mpi/cray_mpich.c" -Wl,-soname,libmpi_cray.so.12 -o "$lib/libmpi_cray.so.12"
    cc -shared -fPIC "$ROOT/tests/mpi/hip_copies.c" -Wl,--no-as-needed "$hip" -o "$KIT/copies/lib/$HIP_SONAME"
    library "$KIT/hip7/libamdhip64.so.7" ''
    library "$KIT/mpich/8.1.31/$gtl" 'int gtl_marker;' "$hip"
    library "$KIT/mpich/9.1.0/$gtl" 'int gtl_marker;' "$KIT/hip7/libamdhip64.so.7"
    cray_program "$KIT/cpu_only"
    cray_program "$KIT/without_gtl" "$hip"
    cray_program "$KIT/with_gtl" "$hip" "$KIT/mpich/8.1.31/$gtl"
    mpicc.mpich "$TESTBED/slurm/mpi_hello.c" -o "$KIT/hello_mpich"
    mpicc.openmpi "$TESTBED/slurm/mpi_hello.c" -o "$KIT/hello_openmpi"
}

# The environment of the cray-mpich module, with its GTL on the search path.
use_cray() {
    export CRAY_MPICH_ROOTDIR=$KIT/mpich/8.1.31
    export LD_LIBRARY_PATH=$CRAY_MPICH_ROOTDIR/ofi/cray/17.0/lib:$CRAY_MPICH_ROOTDIR/gtl/lib
}

# Without --app, the worker is what a build with Cray's compilers would be.
use_cray_worker() {
    use_cray
    export LD_PRELOAD=$CRAY_MPICH_ROOTDIR/ofi/cray/17.0/lib/libmpi_cray.so.12
}

# two_ranks ARGUMENT...: stepcheck's JSON from two well bound ranks, on the two GCDs of a package.
two_ranks() {
    printf '%s\n' 'cpus=49-55 ROCR_VISIBLE_DEVICES=0' 'cpus=57-63 ROCR_VISIBLE_DEVICES=1' >"$BATS_TEST_TMPDIR/ranks"
    run --separate-stderr "${LAUNCHER:-mpirun_mpich}" -n 2 per-rank "$BATS_TEST_TMPDIR/ranks" stepcheck "$@" --format json
    # Hydra adds its own complaints to the standard output.
    output=$(sed '/^$/,$d' <<<"$output")
}

fix_of() {
    jq --exit-status --raw-output --arg id "$1" '.findings[] | select(.id == $id) | .fix | select(. != "")' <<<"$output"
}
