#!/bin/bash
# Runs a command on the login node of a throw-away cluster that is set up for the exercises, and removes the cluster.
#   classroom.sh COMMAND...
# It has the settings of CENTRE, by default lumi. Its two nodes lack one of the login node's two ROCm releases.
# Real Lmod offers rocm, which is loaded, and a stand-in for cray-mpich. With the tools of ../containers, it has those
# on PATH and an image in IMAGE.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
[ $# -gt 0 ] || { sed -n '2,6s/^# \?//p' "$0" >&2; exit 2; }

# provide_rocm HOST VERSION: AMD's layout, with no runtime in it, so that programs get the distribution's.
provide_rocm() {
    local prefix=$CLASSROOM/opt/$1/rocm-$2
    mkdir -p "$prefix"/{.info,bin,lib}
    echo "$2" >"$prefix/.info/version"
}

provide_cray_mpich() {
    local root=$CLASSROOM/mpich/8.1.31
    local prefix=$root/ofi/gnu/12.3
    mkdir -p "$prefix/lib" "$root/gtl/lib"
    ln -s "$(pkg-config --variable=includedir mpich)" "$prefix/include"
    mpicc.mpich -shared -fPIC "$here/../../mpi/cray_mpich.c" -Wl,-soname,libmpi_cray.so.12 -o "$prefix/lib/libmpi_cray.so.12"
    echo "INPUT(libmpi_cray.so.12 -lmpich)" >"$prefix/lib/libmpi.so"
    cc -shared -fPIC -x c - -Wl,-soname,libmpi_gtl_hsa.so.0,--no-as-needed -lamdhip64 \
        -o "$root/gtl/lib/libmpi_gtl_hsa.so.0" <<<'int gtl_marker;'
    ln -s libmpi_gtl_hsa.so.0 "$root/gtl/lib/libmpi_gtl_hsa.so"
}

start_lmod() {
    unset LOADEDMODULES _LMFILES_ "${!_ModuleTable@}"
    export MODULEPATH=$here/classroom/modules
    set +u
    # shellcheck disable=SC1091
    . /usr/share/lmod/lmod/init/bash
    module load rocm
    set -u
}

# Socket paths hold 108 bytes, which TMPDIR may not leave room for.
CLASSROOM=$(mktemp -d /tmp/classroom.XXXXXX)
CLASSROOM_ROCM=$("$here/../release-of" rocm)
export CLASSROOM CLASSROOM_ROCM
trap 'rm -rf "$CLASSROOM"' EXIT

provide_rocm login 5.0.2
for host in login node1 node2; do provide_rocm "$host" "$CLASSROOM_ROCM"; done
provide_cray_mpich
start_lmod
if [[ -r ${STEPCHECK_TOOLS:-}/complete && -r ${STEPCHECK_HIP6:-}/conda-meta ]]; then
    export IMAGE=$CLASSROOM/rocm-image PATH=$PATH:$CLASSROOM/bin
    "$here/../containers" image "$IMAGE"
    "$here/../containers" commands "$CLASSROOM/bin"
fi

# The centre's own profile. The emulated driver calls itself newer than the distribution's ROCm, and serves it all the same.
export CENTRE=${CENTRE:-lumi}
export STEPCHECK_SITE=$CLASSROOM/$CENTRE.toml
{ echo 'mute = ["driver-unlisted"]' && cat "$here/../../../data/sites/$CENTRE.toml"; } >"$STEPCHECK_SITE"

export PATH=$PATH:/usr/sbin KFDEMU_PROCESSES=1
# Left to choose, Debian's Open MPI spends 200 ms of each MPI_Init on loading two PSM libraries.
export OMPI_MCA_pml=ob1
NODES=2 START_TIMEOUT=120 "$here/cluster.sh" run "$CLASSROOM" "$@"
