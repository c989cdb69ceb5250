# What every integration test shares. Start a bats file with `load testbed`.
#
#   ROOT, BUILD   the checkout and its build directory (STEPCHECK_BUILD, or build/)
#   TESTBED       tests/testbed; kfdemu, per-rank and the built programs are on PATH
#   SHARED        other people's data (STEPCHECK_SHARED, or ../shared); call need_shared first
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${STEPCHECK_BUILD:-$ROOT/build}
TESTBED=$ROOT/tests/testbed
SHARED=${STEPCHECK_SHARED:-$ROOT/../shared}
export ROOT BUILD TESTBED SHARED
export PATH=$BUILD/bin:$TESTBED/kfdemu:$PATH:/usr/sbin
# Left to choose, Debian's Open MPI spends 200 ms of each MPI_Init on loading two PSM libraries.
export OMPI_MCA_pml=ob1

# What the installed stack is, for tests that expect something else of each release.
ROCM=$("$TESTBED/release-of" rocm)
SYSTEM_HIP=$(realpath /usr/lib/*-linux-gnu/libamdhip64.so)
HIP_SONAME=libamdhip64.so.${ROCM%%.*}
# The MPI that srun starts unasked. Debian's Slurm 26.05 has no PMIx, and so cannot start Open MPI.
SRUN_MPI=mpich
! compgen -G '/usr/lib/*/slurm*/mpi_pmix*.so' >/dev/null || SRUN_MPI=openmpi
export ROCM SYSTEM_HIP HIP_SONAME SRUN_MPI

# at_least slurm|rocm|openmpi VERSION
at_least() {
    printf '%s\n' "$2" "$("$TESTBED/release-of" "$1")" | sort --version-sort --check=quiet
}

need_shared() {
    [ -d "$SHARED/data" ] || skip "no shared data in $SHARED (set STEPCHECK_SHARED)"
}

# cannot_run REASON: skips the test, except in CI, which must provide all that a test needs.
cannot_run() {
    [ -z "${CI:-}" ] || fail_test "cannot run in CI: $1" || return
    skip "$1"
}

# Sets HIP6 to a prefix that holds conda-forge's hip-runtime-amd 6.3.3.
need_hip6() {
    export HIP6=${STEPCHECK_HIP6:-}
    [ -n "$HIP6" ] || cannot_run "no HIP 6.3.3 (scripts/test gets it with micromamba, or set STEPCHECK_HIP6)"
    [ -e "$HIP6/lib/libamdhip64.so.6" ] || fail_test "STEPCHECK_HIP6=$HIP6 holds no lib/libamdhip64.so.6"
}

need_containers() {
    need_hip6 || return
    [ -n "${STEPCHECK_TOOLS:-}" ] || cannot_run "no Apptainer and torchrun (scripts/test gets them with micromamba)"
}

# Sets CLUSTER to a new directory. Call it before cluster_up to fill $CLUSTER/opt/{login,node1,node2}, each host's /opt.
cluster_dir() {
    # Socket paths hold 108 bytes, which rules out the directories of bats.
    CLUSTER=$(mktemp -d /tmp/cluster.XXXXXX)
    export CLUSTER
    mkdir -p "$CLUSTER"/opt/{login,node1,node2}
}

# For setup_file. Takes the settings of cluster.sh from the environment, as in `CENTRE=lumi NODES=1 cluster_up`.
cluster_up() {
    [ -n "${CLUSTER:-}" ] || cluster_dir
    # bats waits for whatever holds its descriptors 3 and 4.
    START_TIMEOUT=${START_TIMEOUT:-120} "$TESTBED/slurm/cluster.sh" up "$CLUSTER" 3>&- 4>&-
}

# For teardown_file. Harmless if the cluster never came up.
cluster_down() {
    [ -n "${CLUSTER:-}" ] || return 0
    [ ! -e "$CLUSTER/pid" ] || "$TESTBED/slurm/cluster.sh" down "$CLUSTER"
    rm -rf "$CLUSTER"
    unset CLUSTER
}

# Runs a command on the login node, with this shell's environment and directory.
on_cluster() {
    "$TESTBED/slurm/cluster.sh" exec "$CLUSTER" "$@" 3>&-
}

# After ranks were killed, Open MPI 4.1's mpirun can lock up in PMIx_server_finalize, when all output is out.
mpirun_openmpi() {
    timeout --foreground --signal=KILL 150 mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none "$@" 3>&-
}

# Hydra dies of SIGPIPE if it passes the end of its input to ranks that have already gone, so it gets one without end.
mpirun_mpich() {
    mpirun.mpich "$@" 3>&- 0<> <(:)
}

# The assertions read the $output of the last `run`. For JSON, use `run --separate-stderr`.

fail_test() {
    printf '%s\n--- status %s, output:\n%s\n' "$1" "${status:-}" "${output:-}" >&2
    [ -z "${stderr:-}" ] || printf -- '--- stderr:\n%s\n' "$stderr" >&2
    return 1
}

assert_status() {
    [ "${status:-}" = "$1" ] || fail_test "wanted status $1"
}

assert_contains() {
    [[ ${output:-} == *"$1"* ]] || fail_test "missing from the output: $1"
}

refute_contains() {
    [[ ${output:-} != *"$1"* ]] || fail_test "unwanted in the output: $1"
}

# assert_json [JQ OPTION...] EXPRESSION: the output is one document, and the expression is neither false nor null.
assert_json() {
    local expression=${*: -1}
    jq --exit-status --slurp "${@:1:$#-1}" "length == 1 and ([.[0] | $expression] | length > 0 and all)" \
        <<<"${output:-}" >/dev/null || fail_test "not true of the output: $expression"
}

# assert_findings [ID...]: these are the ids of all the warnings and errors, in any order.
assert_findings() {
    local wanted got
    wanted=$(printf '%s\n' "$@" | LC_ALL=C sort -u | xargs)
    got=$(jq --exit-status --raw-output '[.findings[] | select(.severity != "note") | .id] | unique | join(" ")' \
        <<<"${output:-}") && [ -n "${output:-}" ] || fail_test "the output is not a JSON report" || return
    [ "$got" = "$wanted" ] || fail_test "wanted the findings [$wanted], got [$got]"
}
