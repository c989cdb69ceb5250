# For tests of an installed tree. Load testbed first.
# shellcheck shell=bash

# Sets SCRATCH to a new directory that any user can enter, unlike those of bats.
make_scratch() {
    SCRATCH=$(mktemp -d /tmp/installed.XXXXXX)
    chmod 755 "$SCRATCH"
    export SCRATCH
}

# cached NAME: a setting of the build under test.
cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"
}

needed_by() {
    readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

# as_user_without DIRECTORY... -- COMMAND...: runs a command in $SCRATCH as an ordinary user, with a bare environment
# and with those directories empty.
as_user_without() {
    local hide=(unshare --mount) become=(setpriv --inh-caps=-all --ambient-caps=-all) user
    user=$(id -un)
    if [ "$(id -u)" = 0 ]; then
        user=daemon # Slurm 26.05 refuses to run as nobody.
        become=(setpriv --reuid daemon --regid daemon --clear-groups)
    else
        hide+=(--map-current-user --keep-caps)
    fi
    local directories=()
    while [ "$1" != -- ]; do
        directories+=("$1")
        shift
    done
    # shellcheck disable=SC2016
    env -C "$SCRATCH" "${hide[@]}" bash -c 'while [ "$1" != -- ]; do mount -t tmpfs hidden "$1" || exit; shift; done
                                            exec "${@:2}"' - "${directories[@]}" -- \
        "${become[@]}" env -i USER="$user" HOME="$SCRATCH" PATH=/usr/bin:/usr/sbin OMPI_MCA_pml=ob1 "${@:2}" 3>&-
}

# assert_main_job PREFIX: that installation maps a job rightly under each MPI, for a user who has nothing else of ours.
assert_main_job() {
    local cluster plugins=pmi2 libraries='["MPICH"]'
    [ "$SRUN_MPI" != openmpi ] || plugins="pmix pmi2" libraries='["Open MPI", "MPICH"]'
    [ "$(id -u)" != 0 ] || setpriv --reuid daemon unshare --user true || cannot_run "ordinary users get no namespaces here"
    cp -r "$TESTBED" "$SCRATCH/"
    cluster=$(mktemp -d "$SCRATCH/c.XXX")
    chmod 777 "$cluster"
    # shellcheck disable=SC2016
    run --separate-stderr as_user_without "$BUILD" "$ROOT" -- CORE_SPEC=1 START_TIMEOUT=120 \
        testbed/slurm/cluster.sh run "$cluster" sh -ec '
            [ "$(id -u)" != 0 ] && [ -z "$(ls "$1")" ] || exit 9
            for plugin in $2; do
                srun --mpi=$plugin -N2 -n16 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=closest \
                    "$0/bin/stepcheck" --strict --format json
            done' "$1" "$ROOT" "$plugins"
    assert_status 0
    output=$(jq --slurp . <<<"$output")
    # shellcheck disable=SC2016
    assert_json --argjson libraries "$libraries" 'map(.mpi.library) == $libraries'
    assert_json '.[] | [.ranks[].gpus[].gcd] == [4, 5, 2, 3, 6, 7, 0, 1, 4, 5, 2, 3, 6, 7, 0, 1]'
    assert_json '.[].ranks[].threads | length == 7'
}
