#!/usr/bin/env bats
# scripts/demo, on a copy of the finished build.

load testbed

setup() {
    # Outside the directories of bats, which another user cannot enter.
    COPY=$(mktemp -d /tmp/demo.XXXXXX)
    mkdir -p "$COPY"/{build,tests}
    cp -r "$BUILD"/{bin,libexec} "$COPY/build"
    cp -r "$ROOT"/{scripts,data} "$COPY"
    cp -r "$TESTBED" "$ROOT/tests/mpi" "$COPY/tests"
    export STEPCHECK_BUILD=$COPY/build
    use_kfdemu_cache_of env
}

# Takes the usual cache of the user that a command runs as, since the trees in it are slow to make and to remove.
use_kfdemu_cache_of() {
    KFDEMU_CACHE=$("$@" "$COPY/tests/testbed/kfdemu/kfdemu" printenv KFDEMU_CACHE)
    export KFDEMU_CACHE
}

teardown() {
    rm -rf "$COPY"
}

# Puts a stand-in for unshare on PATH that answers as on a system without user namespaces.
forbid_namespaces() {
    mkdir "$COPY/bin"
    printf '#!/bin/sh\necho "unshare: unshare failed: Operation not permitted" >&2\nexit 1\n' >"$COPY/bin/unshare"
    chmod +x "$COPY/bin/unshare"
    PATH=$COPY/bin:$PATH
}

@test "the tour shows this host, then a good and a bad binding, labelled as emulated" {
    run "$COPY/scripts/demo" 3>&-
    assert_status 0
    [[ $output == *"This host"*"one process on $(hostname -s)"*"EMULATED cluster: a good"*"No findings"* ]]
    [[ $output == *"EMULATED cluster: a bad"*"warning[gpu-far-from-cores]: 6 of 8"*"fix: add --cpu-bind=mask_cpu:"*"or paste: srun"* ]]
    grep -q 'class="wire far"' "$STEPCHECK_BUILD/demo.html"
}

@test "an ordinary user gets a shell on the cluster, and nothing of the cluster is left" {
    local as_user=()
    if [ "$(id -u)" = 0 ]; then
        chown -R daemon "$COPY"
        as_user=(setpriv --reuid daemon --regid daemon --clear-groups env -u TMPDIR USER=daemon HOME="$COPY")
        unset KFDEMU_CACHE
        use_kfdemu_cache_of "${as_user[@]}"
    fi
    "${as_user[@]}" unshare --user true || cannot_run "this system gives ordinary users no namespaces"
    cd "$COPY"
    run "${as_user[@]}" scripts/demo --shell 3>&- <<'END'
dirname "$SLURM_CONF" >cluster
srun --immediate=60 -n8 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:4,5,2,3,6,7,0,1 stepcheck train check 5 </dev/null
exit 7
END
    assert_status 7
    assert_contains "[emulated] login:"
    assert_contains "Passed."
    cluster=$(cat build/classroom/cluster)
    [[ $cluster == /tmp/classroom.* && ! -e $cluster ]]
    run ! grep -qsa "SLURM_CONF=$cluster" /proc/[0-9]*/environ
}

@test "without namespaces the tour says so and still shows this host, and the shell is refused" {
    forbid_namespaces
    run "$COPY/scripts/demo"
    assert_status 0
    assert_contains "No launcher: one process on"
    assert_contains "it needs Linux namespaces, which this system does not allow you"
    run "$COPY/scripts/demo" --shell
    assert_status 2
    assert_contains "Operation not permitted"
}

@test "an unknown option gets the usage" {
    run "$COPY/scripts/demo" --shel
    assert_status 2
    assert_contains "scripts/demo --shell"
}
