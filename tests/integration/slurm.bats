#!/usr/bin/env bats
# The main job, plans and exec under the real Slurm, with Frontier's settings.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup_file() { CENTRE=frontier cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

FRONTIER=(srun -N2 -n16 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=closest)
IN_RANK_ORDER=--gpu-bind=map_gpu:0,1,2,3,4,5,6,7
in_job() { on_cluster salloc -Q -N"${NODES:-1}" --exclusive --gpus-per-node=8 "$@"; }

@test "the Frontier guide's line gives its mapping, under both MPI plugins" {
    local plugins=(pmi2:MPICH)
    [ "$SRUN_MPI" != openmpi ] || plugins+=(pmix:"Open MPI")
    for plugin in "${plugins[@]}"; do
        run_json on_cluster "${FRONTIER[@]}" --mpi="${plugin%:*}" stepcheck --strict
        assert_status 0
        assert_gcds 4,5,2,3,6,7,0,1,4,5,2,3,6,7,0,1
        assert_json --arg library "${plugin#*:}" '.mpi.library == $library and [.ranks[].rank] == [range(16)]'
        assert_json '.ranks[8] | .host == "node2" and .cpus == "1-7"'
    done
}

@test "equal nodes fold into a table of at most 100 columns" {
    run on_cluster "${FRONTIER[@]}" stepcheck
    assert_contains "16 ranks on 2 nodes, 7 threads each"
    assert_contains "node[1-2], 2 alike"
    assert_contains "   2  17-23   2     1  2                       0    2  0000:c9:00.0  hsn1  nearest"
    [ "$(wc -L <<<"$output")" -le 100 ]
}

@test "hello_jobstep's lines come in rank order from a cyclic step" {
    OMP_NUM_THREADS=2 run --separate-stderr on_cluster "${FRONTIER[@]}" -m cyclic stepcheck --format hello_jobstep
    [ "${#lines[@]}" = 32 ]
    [ "${lines[3]}" = "MPI 001 - OMP 001 - HWT 002 - Node node2 - RT_GPU_ID 0 - GPU_ID 4 - Bus_ID d1" ]
    sort -c <<<"$output"
}

@test "an srun typed in a --pty shell is a step, and the shell itself is none" {
    printf '%s\n' '[ $SLURM_PROCID = 0 ] || exit 0' 'stepcheck | head -1' 'srun --overlap -n2 stepcheck --no-mpi | head -1' >typed.sh
    run on_cluster script -qec "srun -N1 -n2 --pty bash typed.sh" /dev/null </dev/null
    assert_contains "No launcher: one process on node1"
    assert_contains "2 ranks on 1 node"
}

@test "one rank carries the status" {
    run on_cluster srun -N2 -n16 -c7 --threads-per-core=1 --gpus-per-task=1 "$IN_RANK_ORDER" stepcheck --strict
    assert_status 1
    [ "$(grep 'srun: error' <<<"$output")" = "srun: error: node1: task 0: Exited with exit code 1" ]
}

@test "heterogeneous and multi-prog steps give one report" {
    run_json on_cluster sh -c 'srun --mpi=pmi2 -N1 -n2 -c4 --gpus-per-task=1 stepcheck "$@" : -N1 -n3 -c2 stepcheck "$@"' sh
    assert_json '[.ranks[].host] == ["node1", "node1", "node2", "node2", "node2"]'
    printf '0 stepcheck --format json\n1-3 stepcheck --format json --trace\n' >multi.conf
    run --separate-stderr in_job srun -n4 -c2 --multi-prog multi.conf
    assert_json '[.ranks[].rank] == [0, 1, 2, 3]'
}

@test "without MPI each node reports once, and their files make the whole job" {
    run on_cluster "${FRONTIER[@]}" stepcheck --no-mpi --save nodes
    assert_status 0
    [ "$(grep -c 'this report is of one node' <<<"$output")" = 2 ]
    run_json stepcheck report nodes
    assert_json '.step.whole_job and (.nodes | map(.hosts)) == [["node1", "node2"]]'
    assert_findings
    rm nodes/node2*
    run_json stepcheck report nodes
    assert_json '.findings[0] | .id == "rank-silent" and .hosts == ["node2"] and .ranks == [range(8; 16)]'
}

@test "exec keeps the launcher's CPUs, and clears a variable that would filter twice" {
    HIP_VISIBLE_DEVICES=0,1,2,3,4,5,6,7 run_json in_job srun -n8 --cpu-bind=map_cpu:49,57,17,25,1,9,33,41 \
        stepcheck exec -- stepcheck --no-mpi
    assert_json '[.ranks[].cpus] | join(",") == "49,57,17,25,1,9,33,41"'
    assert_gcds 0,1,2,3,4,5,6,7
    assert_json '.ranks[0].variables | has("HIP_VISIBLE_DEVICES") | not'
}

@test "exec refuses an impossible request once, and runs nothing" {
    run in_job srun -n8 --cpu-bind=none stepcheck exec --threads 8 -- touch ran
    assert_status 2
    [ "$(grep -c 'the nearest that fits: --threads 7' <<<"$output")" = 1 ]
    [ ! -e ran ]
}
