#!/usr/bin/env bats
# A step of many nodes with no PMI gives one report, through a directory that the nodes share.
# shellcheck disable=SC2016,SC2154

load testbed

setup_file() { NODES=10 cluster_up; }

teardown_file() { cluster_down; }

setup() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

launch() { run --separate-stderr on_cluster srun --mpi=none --threads-per-core=1 "$@"; }

@test "ten nodes give one document and one snapshot, and leave nothing behind" {
    launch -N10 --ntasks-per-node=2 stepcheck --format json --save ../step.json
    assert_status 0
    assert_json '.step.whole_job, (.nodes | length == 1), (.nodes[0].hosts | length == 10), [.ranks[].rank] == [range(20)]'
    [ -z "$stderr" ] && [ -z "$(ls -A)" ]
    run stepcheck report ../step.json
    assert_contains "node[1-10], 10 alike"
}

@test "the fault of the last node is in that report, and in the status" {
    launch -N10 -n10 --gpus-per-node=1 sh -c '[ $SLURM_PROCID != 9 ] || export HIP_VISIBLE_DEVICES=5; exec stepcheck --format json'
    assert_status 1
    assert_json '[.findings[] | select(.severity == "error") | .hosts] == [["node10"]]'
}

@test "runs that follow each other in one step do not mix" {
    launch -N3 -n3 sh -c 'for n in 1 2 3 4 5; do OMP_NUM_THREADS=$n stepcheck --format json; done'
    [ "$(jq -c '[.ranks[].threads | length]' <<<"$output" | xargs)" = "[1,1,1] [2,2,2] [3,3,3] [4,4,4] [5,5,5]" ]
    [ -z "$(ls -A)" ]
}

@test "a late node is waited for, and one that never comes is named" {
    launch -N3 -n3 sh -c '[ $SLURM_PROCID != 2 ] || sleep 2; exec stepcheck --format json --timeout 20'
    assert_json '.ranks | length == 3'
    launch -N3 -n3 sh -c '[ $SLURM_PROCID = 2 ] || exec stepcheck --format json --timeout 5'
    assert_status 1
    assert_json '.findings[] | select(.id == "rank-silent") | .ranks == [2]'
    [ -z "$(ls -A)" ]
}

@test "the directory is private while it is there, and one that others may enter is not used" {
    launch -N2 -n2 sh -c '[ $SLURM_PROCID = 0 ] || { until stat -c %a .stepcheck-* 2>/dev/null >../mode; do sleep 0.05; done; }; exec stepcheck'
    [ "$(cat ../mode)" = 700 ]
    launch -N2 -n2 sh -c '[ $SLURM_PROCID = 1 ] || { until chmod 777 .stepcheck-* 2>/dev/null; do sleep 0.05; done; }; exec stepcheck --timeout 10'
    [[ $stderr == *"is not private"* ]]
    [ "$(grep -c "this report is of one node" <<<"$output")" = 2 ]
}

@test "where the nodes share no directory they report on their own, and the first says why" {
    export STEPCHECK_GATHER_DIR=/dev/shm
    launch -N2 -n2 sh -c 'stepcheck --timeout 10; ls -A /dev/shm | grep stepcheck- || true'
    [[ $stderr == *"no other node has written in /dev/shm. Set STEPCHECK_GATHER_DIR"* ]]
    [ "$(grep -c "this report is of one node" <<<"$output")" = 2 ]
    refute_contains .stepcheck-
}

@test "--no-mpi keeps the nodes apart, and writes nothing" {
    launch -N2 -n2 stepcheck --no-mpi
    [ "$(grep -c "this report is of one node" <<<"$output")" = 2 ]
    [ -z "$stderr" ]
}
