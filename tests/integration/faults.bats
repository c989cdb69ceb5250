#!/usr/bin/env bats
# Whatever breaks, the step ends in time with what could be learned, names the place, and leaves nothing behind.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup_file() { cluster_up; }
teardown_file() { cluster_down; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export FAULTS=$BUILD/tests/faults PATH=$PATH:$ROOT/tests/faults
}

teardown() {
    run on_cluster sh -c 'for _ in $(seq 50); do pgrep -a ^stepcheck >left || break; sleep 0.1; done; cat left
        grep stepcheck /proc/net/unix'
    [ -z "$output" ] || fail_test "something was left behind"
}

# faulty RANKS VARIABLE=VALUE... stepcheck OPTION...: a healthy step of two nodes, but for the variables in those ranks.
# The outer limit only keeps a broken build from hanging the suite.
faulty() {
    on_cluster timeout -s KILL 60 srun -N2 --ntasks-per-node=2 -c16 --threads-per-core=1 -m block:block --gpus-per-node=8 on-ranks "$@"
}

assert_blames() {
    assert_json --arg id "$1" --arg host "$3" ".findings[] | select(.id == \$id) | .ranks == [$2] and .hosts == [\$host]"
}

@test "a HIP that aborts in one rank is named, and the others are mapped" {
    run_json faulty 3 FAULT=abort LD_LIBRARY_PATH="$FAULTS/hip" stepcheck --ignore rocm-version-mismatch
    assert_status 1
    assert_findings probe-failed
    assert_blames probe-failed 3 node2
    assert_json '.findings[0].evidence | join(" ") | contains("injected fault: abort")'
    assert_json '[.ranks[].gpus | length] == [8, 8, 8, 0]'
}

@test "a wedged GPU on one node is named within the timeout" {
    run_json faulty '[23]' FAULT=hang LD_LIBRARY_PATH="$FAULTS/hip" stepcheck --timeout 10
    assert_status 1
    assert_blames probe-failed 2,3 node2
    assert_json '.findings[0].fix == "#SBATCH --exclude=node2" and (.ranks | length) == 4'
}

@test "a HIP that aborts everywhere is one finding" {
    run_json faulty '*' FAULT=abort LD_LIBRARY_PATH="$FAULTS/hip" stepcheck
    assert_findings probe-failed
    assert_json '.findings[0].ranks == [0, 1, 2, 3] and (.ranks[2].threads | length) == 16'
}

@test "a rocm-smi that aborts or hangs costs only what it would have told" {
    for fault in abort hang; do
        run_json env FAULT=$fault LD_LIBRARY_PATH="$FAULTS/smi" kfdemu stepcheck --no-mpi --timeout 5
        assert_status 1
        assert_json '.findings[0] | .id == "probe-failed" and (.summary | contains("rocm-smi"))'
        assert_gcds 0,1,2,3,4,5,6,7
    done
}

@test "rocm-smi leaves no lock files" {
    run on_cluster srun -n1 --gpus=8 sh -c 'stepcheck --no-mpi | grep -c MiB; ! ls /dev/shm | grep rocm_smi'
    [ "$output" = 8 ]
}

@test "a poisoned LD_LIBRARY_PATH stops the workers and not the report" {
    mkdir poison
    for name in libstdc++.so.6 libgcc_s.so.1 libhwloc.so.15 libudev.so.1 libz.so.1 libzstd.so.1 libelf.so.1 libgomp.so.1; do
        echo junk >"poison/$name"
    done
    run_json kfdemu env LD_LIBRARY_PATH="$PWD/poison" ROCR_VISIBLE_DEVICES=4 stepcheck
    assert_status 1
    assert_json '.ranks[0] | .numa == [0, 1, 2, 3] and (.gpus_unknown | contains("poison/"))'
}

@test "an MPI_Init that aborts everywhere leaves one node's report" {
    run_json faulty '*' FAULT=abort LD_PRELOAD="$FAULTS/libvendor_faults.so" stepcheck
    assert_status 1
    assert_blames probe-failed 0,1 node1
    assert_json '.step.whole_job == false and (.ranks[0].gpus | length) == 8'
    [ "$(grep -c 'stepcheck: node2: error\[probe-failed\]' <<<"$stderr")" = 1 ]
}

@test "an MPI_Init that hangs in one rank ends at the timeout" {
    run_json faulty 3 FAULT=hang LD_PRELOAD="$FAULTS/libvendor_faults.so" stepcheck --timeout 8
    assert_status 1
    assert_json '.findings[0].summary == "the MPI worker did not answer in time" and (.ranks | length) == 2'
}

@test "a rank that is killed before MPI starts is named by its node" {
    run --separate-stderr faulty 3 FAULT=kill LD_PRELOAD="$FAULTS/libvendor_faults.so" stepcheck --timeout 8
    [ "$status" != 0 ]
    [[ $stderr == *"stepcheck: node2: error[rank-silent]: 1 rank never answered (rank 3)"* ]] || fail_test "rank 3 is not named"
    assert_contains "node1"
}

@test "a node that freezes after MPI has started is named by rank 0" {
    run_json faulty '[23]' FAULT=late-stop LD_PRELOAD="$FAULTS/libvendor_faults.so" stepcheck --timeout 8
    [ "$status" != 0 ]
    assert_blames rank-silent 2,3 node2
}

@test "under mpirun, a rank that is killed after MPI has started is named before the rest are killed" {
    run mpirun_openmpi -n 4 on-ranks 2 FAULT=late-kill LD_PRELOAD="$FAULTS/libvendor_faults.so" stepcheck --timeout 30
    [ "$status" != 0 ]
    assert_contains "error[rank-silent]"
    assert_contains "where: rank 2"
}

# flux_rank RANK SIZE COMMAND...: one rank of a made-up step on this host.
flux_rank() {
    FLUX_JOB_ID=f$$ FLUX_TASK_RANK=$1 FLUX_TASK_LOCAL_ID=$1 FLUX_JOB_SIZE=$2 FLUX_JOB_NNODES=1 "${@:3}" 3>&-
}

wait_for() {
    for _ in $(seq 600); do
        "$@" && return
        sleep 0.05
    done
    return 1
}

meeting_name() { grep -o '@stepcheck-.*' /proc/net/unix | head -1 | grep .; }

@test "when a node's leader is killed, the others still report" {
    cat >ranks.sh <<END
$(declare -f flux_rank wait_for meeting_name)
FAULT=hang LD_LIBRARY_PATH=$FAULTS/hip flux_rank 0 3 stepcheck --no-mpi &
wait_for pgrep -x stepcheck-gpu >/dev/null
leader=\$(pgrep -ox stepcheck)
flux_rank 1 3 stepcheck --no-mpi --format json &
flux_rank 2 3 stepcheck --no-mpi --format json &
wait_for sh -c '[ "\$(grep -c @stepcheck- /proc/net/unix)" -ge 3 ]'
kill -KILL \$leader
wait
END
    run --separate-stderr on_cluster bash ranks.sh
    assert_json '[.ranks[].rank] == [1, 2] and (.findings[] | select(.id == "rank-silent") | .ranks == [0])'
}

@test "another user can neither join a node's meeting nor pose as its leader" {
    [ "$(id -u)" = 0 ] || cannot_run "only root can act as a second user"
    cat >ranks.sh <<END
$(declare -f flux_rank wait_for meeting_name)
stranger() { LD_PRELOAD= setpriv --reuid=nobody /usr/bin/python3 -c "import socket; s = socket.socket(socket.AF_UNIX); a = '\\\\0\${name#@}'; \$1"; }
flux_rank 0 2 stepcheck --no-mpi --format json &
name=\$(wait_for meeting_name)
stranger 's.connect(a); assert s.recv(1) == b""'
flux_rank 1 2 stepcheck --no-mpi --format json
wait
stranger 's.bind(a); s.listen(); assert [s.accept()[0].recv(1) for _ in (0, 1)] == [b"", b""]' &
wait_for meeting_name >/dev/null
flux_rank 0 2 stepcheck --no-mpi --format json &
flux_rank 1 2 stepcheck --no-mpi --format json
wait
END
    run --separate-stderr on_cluster bash ranks.sh
    [ "$(jq -c '[.ranks[].rank]' <<<"$output" | xargs)" = "[0,1] [0,1]" ] || fail_test "the ranks did not meet twice"
    [ -z "$stderr" ] || fail_test "the stranger was spoken to"
}

@test "SIGINT and SIGTERM end it at once, with what is known" {
    for signal in INT:130 TERM:143; do
        run --separate-stderr on_cluster bash -c "$(declare -f wait_for)"'
            FAULT=hang LD_LIBRARY_PATH=$FAULTS/hip stepcheck --no-mpi --format json --timeout 1000 &
            wait_for pgrep -x stepcheck-gpu >/dev/null
            kill -$0 $!
            wait $!' "${signal%:*}"
        assert_status "${signal#*:}"
        assert_json '.ranks[0] | .gpus_unknown == "the HIP worker was interrupted" and .cpus == "0-255"'
    done
}

@test "a dead directory on PATH is given up on" {
    for command in map doctor "doctor --app true" "map --app true"; do
        # shellcheck disable=SC2086
        run_json timeout -s KILL 30 env PATH="/dead/rocm/bin:$PATH" LD_PRELOAD="$FAULTS/libdead_directory.so" \
            "$BUILD/bin/stepcheck" $command --timeout 3
        assert_status 1
        assert_json 'any(.findings[]; .id == "probe-failed" and (.evidence | join(" ") | contains("PATH")))'
    done
}

@test "with /sys unreadable nothing about the binding is passed" {
    run_json unshare --map-root-user --mount sh -c 'mount -t tmpfs none /sys && exec stepcheck "$@"' sh
    assert_status 1
    assert_findings probe-failed
    assert_json '(.ranks[0].cpus | length) > 0 and any(.not_checked[]; .id == "threads-piled")'
}

@test "a full disk or a closed pipe is an error, and loses nothing" {
    mkdir disk
    run unshare --map-root-user --mount sh -c 'mount -t tmpfs -o size=4k none disk && echo "$0" >disk/step.json &&
        stepcheck --save disk/step.json; echo "status $?, $(ls -A disk), $(cat disk/step.json)"' '{"stepcheck_snapshot":1}'
    assert_contains "checks passed"
    assert_contains "cannot write disk/step.json: No space left on device"
    assert_contains 'status 2, step.json, {"stepcheck_snapshot":1}'
    run /usr/bin/python3 -c 'import os, subprocess, sys
read, write = os.pipe()
os.close(read)
sys.exit(subprocess.run(["stepcheck", "--save", "kept.json"], stdout=write).returncode)'
    assert_status 2
    assert_contains "cannot write the output: Broken pipe"
    stepcheck report kept.json
}

@test "hostile snapshots are refused under a cap on memory and time" {
    truncate -s 2G huge.json
    head -c 50000000 /dev/zero | tr '\0' '[' >deep.json
    { printf '{"stepcheck_snapshot":1,"hosts":['; yes '{},' | head -n 3000000 | tr -d '\n'; echo '{}]}'; } >wide.json
    for file in huge.json deep.json wide.json /dev/zero; do
        run bash -c 'ulimit -v 600000 -t 60; stepcheck report "$0"' $file
        assert_status 2
        assert_contains "$file: "
        assert_contains "limit"
    done
}
