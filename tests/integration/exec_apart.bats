#!/usr/bin/env bats
# Each rank of exec gets what it asked for, apart from every other rank, or says why not.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load testbed
load report

setup_file() { NODES=1 cluster_up; }
teardown_file() { cluster_down; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # The application prints one line: its argument, its CPUs and its GPUs.
    printf '#!/bin/sh\necho "$1 $(taskset -pc $$ | sed "s/.*: //") ${ROCR_VISIBLE_DEVICES-none}"\n' >where
    chmod +x where
    SHARED_STEP=(srun -N1 -n4 -c7 --threads-per-core=1 --gpus-per-node=4 --cpu-bind=none)
}

# assert_apart COUNT [LABEL]: so many lines of ./where, of which no two have a CPU or a GPU in common.
assert_apart() {
    grep "^${2:-}" <<<"$output" | python3 -c '
import sys
def numbers(text):
    return [n for part in text.split(",") for n in range(int(part.split("-")[0]), int(part.split("-")[-1]) + 1)]
rows = [line.split() for line in sys.stdin]
assert len(rows) == int(sys.argv[1])
for column in 1, 2:
    taken = [n for row in rows for n in numbers(row[column])]
    assert len(taken) == len(set(taken))' "$1" || fail_test "not $1 ranks apart"
}

# ranks COUNT SCRIPT: runs the shell text once for each $r at the same time, on the emulated node.
ranks() {
    for r in $(seq 0 $(($1 - 1))); do r=$r kfdemu bash -c "$2" 3>&- & done
    wait
}

@test "each program of a launch gets what its own options ask" {
    printf '%s\n' "0 stepcheck exec --gpus-per-rank 0 -- ./where io" "1-4 stepcheck exec -- ./where compute" >programs
    run on_cluster srun -N1 -n5 -c4 --gpus-per-node=4 --cpu-bind=none --multi-prog programs
    assert_apart 4 compute
    [[ $(grep ^io <<<"$output") =~ \ [0-9],[0-9],[0-9],[0-9]$ ]] || fail_test "the first rank's GPUs were not left alone"
    run mpirun_mpich -n 1 kfdemu stepcheck exec --threads 1 -- ./where one : \
        -n 3 kfdemu stepcheck exec --threads 7 -- ./where seven
    assert_apart 4
    [ "$(grep -cE '^one [0-9]+ |^seven [0-9]+-' <<<"$output")" = 4 ]
}

@test "a rank that asks for more than an equal share gets what another leaves, or says why not" {
    export LOCAL_WORLD_SIZE=2 WORLD_SIZE=2 MASTER_PORT=$$
    run ranks 2 'RANK=$r LOCAL_RANK=$r stepcheck exec --threads $((r ? 40 : 64)) -- ./where x || echo "status $?"'
    [ "$(grep -c 'ask for 104 threads in all, and 64 cores can be used' <<<"$output")" = 2 ]
    [ "$(grep -c '^status 2' <<<"$output")" = 2 ]
    run ranks 2 'RANK=$r LOCAL_RANK=$r stepcheck exec --threads $((r ? 40 : 20)) --gpus-per-rank $((r ? 6 : 2)) -- ./where x'
    assert_apart 2
    RANK=1 LOCAL_RANK=1 run kfdemu stepcheck exec --threads 40 --timeout 0.2 -- ./where x
    assert_status 2
    assert_contains "asks for 40 threads, and its equal share of the node has 32 cores"
}

@test "unbound ranks need no meeting: they may come late, in turn, or from their own network namespaces" {
    run on_cluster "${SHARED_STEP[@]}" sh -c 'sleep $((SLURM_PROCID / 2)); exec stepcheck exec --timeout 0.2 -- ./where x'
    assert_apart 4
    together=$(sort <<<"$output")
    run on_cluster "${SHARED_STEP[@]}" unshare --user --map-root-user --net stepcheck exec -- ./where x
    [ "$(sort <<<"$output")" = "$together" ]
    run on_cluster "${SHARED_STEP[@]}" sh -c '[ $SLURM_PROCID != 2 ] || exec timeout 10 stepcheck exec -- ./where x'
    [[ -n $output && $together == *"$output"* ]]
}

@test "bound ranks that cannot meet take GPUs by their local rank, and say so" {
    run --separate-stderr on_cluster srun -N1 -n8 -c7 --threads-per-core=1 --gpus-per-node=8 \
        sh -c 'sleep $((SLURM_PROCID / 4 * 2)); exec stepcheck exec --timeout 0.5 -- ./where x'
    assert_apart 8
    [[ $stderr == *"of the 8 ranks on node1 reached 'stepcheck exec' together"* ]] || fail_test "no warning"
}

@test "ranks go on when the first one dies while it waits for them" {
    run --separate-stderr on_cluster srun -N1 -n4 -c7 --threads-per-core=1 --gpus-per-node=4 sh -c 'case $SLURM_PROCID in
        0) timeout -s KILL 1.5 stepcheck exec -- true ;;
        1 | 2) sleep 0.5; stepcheck exec --timeout 3 -- ./where x ;;
        esac; true'
    assert_apart 2
    [[ $stderr == *"of the 4 ranks on node1"* ]] || fail_test "no warning"
}

@test "two programs that each task starts at once both get the task's place" {
    run on_cluster srun -N1 -n4 -c7 --threads-per-core=1 --gpus-per-node=4 sh -c '
        stepcheck exec --gpus-per-rank 0 -- true & stepcheck exec -- ./where a & stepcheck exec -- ./where b; wait'
    assert_apart 4 a
    [ "$(sed -n 's/^a//p' <<<"$output" | sort)" = "$(sed -n 's/^b//p' <<<"$output" | sort)" ]
    [ "${#lines[@]}" = 8 ]
}

@test "where cgroups fix the GPUs, the cores are beside them" {
    run_json on_cluster env SLURM_TASK_PROLOG="$TESTBED/slurm/constrain-devices" \
        srun -N1 -n8 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:0,1,2,3,4,5,6,7 --cpu-bind=none \
        stepcheck exec -- stepcheck --no-mpi
    assert_gcds 0,1,2,3,4,5,6,7
    assert_json '[.findings[].id] - ["driver-unlisted", "gpu-ipc-blocked"] == []'
}

@test "two jobs, and two agents of one job, keep to their own GPUs" {
    for differing in 'SLURM_JOB_ID=$g' 'TORCHELASTIC_RUN_ID=$g' 'GROUP_RANK=$g'; do
        run ranks 8 'g=$((r / 4)); export TORCHELASTIC_RUN_ID=none MASTER_PORT=29500 WORLD_SIZE=8 LOCAL_WORLD_SIZE=4
            RANK=$r LOCAL_RANK=$((r % 4)) ROCR_VISIBLE_DEVICES=$(seq -s, $((g * 4)) $((g * 4 + 3))) '"$differing"' stepcheck exec -- ./where $g'
        assert_apart 8
        [ "$(grep -cE '^0 .* [0-3]$|^1 .* [4-7]$' <<<"$output")" = 8 ]
    done
}

@test "under Flux, which gives no count, uneven nodes are placed and a rank that is too late says so" {
    export FLUX_JOB_ID=f$$ FLUX_JOB_NNODES=2 FLUX_URI=x
    task='FLUX_TASK_RANK=$r FLUX_TASK_LOCAL_ID=$r stepcheck exec --timeout 4 -- ./where x'
    FLUX_JOB_SIZE=7 run ranks 4 "sleep \$((r / 2 * 2)); $task"
    assert_apart 4
    FLUX_JOB_SIZE=12 run --separate-stderr ranks 7 "sleep \$((r / 6 * 3)); ${task/4/2}"
    assert_apart 6
    [[ $stderr == *"flux does not say that this node has a local rank 6"* ]] || fail_test "no reason"
}

@test "launches without the usual variables are recognised, or get a warning" {
    run ranks 3 'RANK=$r LOCAL_RANK=$r WORLD_SIZE=3 LOCAL_WORLD_SIZE=3 stepcheck exec --gpus-per-rank 1 -- ./where x'
    assert_apart 3
    run mpirun_mpich -pmi-port -n 3 kfdemu stepcheck exec --gpus-per-rank 1 -- ./where x
    assert_apart 3
    PMIX_RANK=1 run kfdemu stepcheck exec -- true
    assert_contains "PMIX_RANK is set, but no launcher that stepcheck knows"
    run kfdemu stepcheck exec --gpus-per-rank 1 -- true
    assert_contains "placed as the only rank"
}

@test "the innermost launcher counts, whichever variables it inherits or the script copies" {
    run on_cluster env OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=1 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=1 \
        "${SHARED_STEP[@]}" sh -c 'stepcheck exec -- ./where x; true'
    assert_apart 4
    run env TORCHELASTIC_RUN_ID=a RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 LOCAL_WORLD_SIZE=1 \
        mpirun.mpich -n 2 kfdemu stepcheck exec -- ./where x 0<> <(:)
    assert_apart 2
    run_json on_cluster "${SHARED_STEP[@]}" bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID WORLD_SIZE=4 LOCAL_WORLD_SIZE=8 stepcheck "$@"; true' -
    assert_json '.step.launcher == "srun"'
}

@test "tasks that each start a launcher of their own on the same GPUs are told" {
    run on_cluster srun -N1 -n2 --gpus-per-node=8 --cpu-bind=none \
        sh -c 'TORCHELASTIC_RUN_ID=$$ RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 LOCAL_WORLD_SIZE=1 stepcheck exec -- true; true'
    assert_contains "2 srun tasks on node1 each start their own torchrun"
}

@test "a broken or hanging data file that is not in use does not stop the program" {
    mkdir -p data/{sites,gpus,boards}
    echo 'oops = ' | tee data/{sites,gpus,boards}/other.toml
    STEPCHECK_DATA_PATH=$PWD/data run --separate-stderr kfdemu stepcheck exec -- echo ran
    [[ $output = ran && $stderr == *"skipped a site profile: $PWD/data/sites/other.toml:1"* ]]
    STEPCHECK_DATA_PATH=$PWD/data run kfdemu stepcheck exec --site lumi -- echo ran
    [ "$output" = ran ]
    STEPCHECK_DATA_PATH=$PWD/data run -2 stepcheck exec --site other -- echo ran
    mkfifo data/sites/stuck.toml
    STEPCHECK_DATA_PATH=$PWD/data run --separate-stderr timeout 20 stepcheck exec --timeout 1 -- echo ran
    [ "$output" = ran ]
}

@test "one rank with other GPUs, CPUs or options is still kept apart from those that need no meeting" {
    run on_cluster "${SHARED_STEP[@]}" sh -c '[ $SLURM_PROCID != 0 ] || export ROCR_VISIBLE_DEVICES=2; stepcheck exec -- ./where x'
    assert_apart 4
    run on_cluster "${SHARED_STEP[@]}" sh -c 'case $SLURM_PROCID in 0) set -- --threads 1 ;; 1) set -- --threads 9 ;; esac
        stepcheck exec "$@" -- ./where x'
    assert_apart 4
}

@test "a late rank takes neither the others' hardware threads nor their GPUs" {
    late='sleep $((SLURM_PROCID / 3 * 2)); stepcheck exec --timeout 0.5 "$@" -- '
    run on_cluster srun -N1 -n4 -c14 --gpus-per-node=4 --cpu-bind=none sh -c "$late nproc" sh
    [ "$(xargs <<<"$output")" = "14 14 14 14" ]
    run --separate-stderr on_cluster srun -N1 -n4 -c7 --threads-per-core=1 --gpus-per-node=8 \
        env ROCR_VISIBLE_DEVICES=0,1,2,3 sh -c "$late ./where x" sh --gpus-per-rank 1
    assert_apart 4
}

@test "ranks that one task starts by itself are told that they are not kept apart" {
    run on_cluster srun -n1 --gpus-per-node=4 sh -c 'RANK=1 LOCAL_RANK=1 WORLD_SIZE=2 stepcheck exec -- true'
    assert_contains "LOCAL_RANK is set, but no launcher"
}

@test "a rank's own timeout holds while a more patient one leads" {
    export LOCAL_WORLD_SIZE=3 WORLD_SIZE=3 MASTER_PORT=$$ ROCR_VISIBLE_DEVICES=0,1,2
    run --separate-stderr ranks 2 'sleep $r; RANK=$r LOCAL_RANK=$r timeout 9 stepcheck exec --timeout $((r ? 1 : 100)) -- ./where x'
    assert_apart 2
}
