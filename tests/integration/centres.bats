#!/usr/bin/env bats
# Under each centre's own Slurm settings, the lines of its guide and the lines of `plan` draw no warning.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '#!/bin/sh\nexec stepcheck --format json\n' >app
    printf '#!/bin/sh\nexport ROCR_VISIBLE_DEVICES=$SLURM_LOCALID\nexec "$@"\n' >select_gpu
    chmod +x app select_gpu
}

teardown() { cluster_down; }

# Reads lines of "RANKS | JOB'S OPTIONS | COMMAND".
assert_lines_are_sound() {
    local ranks options command
    while IFS='|' read -r ranks options command; do
        echo "$options: $command"
        # shellcheck disable=SC2086
        run --separate-stderr on_cluster salloc -Q $options sh -c "$command" </dev/null
        assert_findings
        assert_json --argjson ranks "$ranks" '(.ranks | length) == $ranks'
    done
}

# assert_plans_are_sound JOB_OPTIONS REQUEST...: each line is printed on the login node, before there is a job.
assert_plans_are_sound() {
    local request
    for request in "${@:2}"; do
        # shellcheck disable=SC2086
        run --separate-stderr on_cluster salloc -Q -N1 --exclusive $1 sh -c "$(on_cluster stepcheck plan $request)"
        assert_findings
        assert_json '[.ranks[].gpus | length > 0] | all'
    done
}

@test "LUMI's guide" {
    CENTRE=lumi cluster_up
    local job="-p standard-g -N2 --ntasks-per-node=8 --gpus-per-node=8" cores=map_cpu:49,57,17,25,1,9,33,41
    local masks=mask_cpu:Xe000000000000,Xe00000000000000,Xe0000,Xe000000,Xe,Xe00,Xe00000000,Xe0000000000
    assert_lines_are_sound <<END
16 | $job | srun --cpu-bind=$cores ./select_gpu ./app
16 | $job | OMP_NUM_THREADS=6 srun --cpu-bind=${masks//X/7} ./select_gpu ./app
16 | $job | OMP_NUM_THREADS=7 srun --cpu-bind=${masks//X/f} ./select_gpu ./app
END
    run on_cluster salloc -Q -p standard-g -N1 --gpus-per-node=8 srun -n8 "--cpu-bind=$cores" \
        --gpu-bind=map:0,1,2,3,4,5,6,7 --gres-flags=allow-task-sharing ./app
    if at_least slurm 23.11.4; then
        assert_json '[.findings[].id] - ["driver-unlisted"] == [] and (.ranks | length) == 8'
    else
        assert_contains "Invalid"
    fi
}

@test "Frontier's guide" {
    CENTRE=frontier cluster_up
    local closest="--gpu-bind=closest ./app"
    assert_lines_are_sound <<END
8  | -N1 --gpus-per-node=8 | OMP_NUM_THREADS=7 srun -N1 -n8 -c7 --gpus-per-task=1 $closest
16 | -N2 --gpus-per-node=8 | OMP_NUM_THREADS=7 srun -N2 -n16 -c7 --gpus-per-task=1 $closest
1  | -N1 --gres=gpu:8 | OMP_NUM_THREADS=7 srun -N1 -n1 -c7 --gpus-per-task=1 $closest
16 | -N1 --gres=gpu:8 | OMP_NUM_THREADS=1 srun -N1 -n16 -c1 --ntasks-per-gpu=2 $closest
32 | -N2 --gres=gpu:8 | OMP_NUM_THREADS=1 srun -N2 -n32 -c1 --ntasks-per-gpu=2 $closest
56 | -N1 --gres=gpu:8 | OMP_NUM_THREADS=1 srun -N1 -n56 -c1 --ntasks-per-gpu=7 -m '*:block' $closest
8  | -N1 --gres=gpu:8 | OMP_NUM_THREADS=1 srun -N1 -n8 -c1 --cpu-bind=threads -m block:cyclic ./app
7  | -N1 --gres=gpu:8 | OMP_NUM_THREADS=1 srun -N1 -n7 -c1 --cpu-bind=threads -m block:block ./app
2  | -N1 --gres=gpu:8 | OMP_NUM_THREADS=2 srun -N1 -n2 -c2 ./app
END
}

@test "Frontier's guide, in a job that was given the reserved cores by -S 0" {
    CENTRE=frontier CORE_SPEC=0 NODES=1 cluster_up
    assert_lines_are_sound <<'END'
16 | -N1 --gres=gpu:8 | OMP_NUM_THREADS=4 srun -N1 -n16 -c4 --ntasks-per-gpu=2 --gpu-bind=closest -m '*:block' ./app
END
}

@test "plans for LUMI" {
    CENTRE=lumi NODES=1 cluster_up
    assert_plans_are_sound "-n8 -c6 --gpus-per-task=1" "" "--ranks-per-gpu 2" "--gpus-per-rank 2" \
        "--ranks-per-node 4 --ranks-per-gpu 2" "--threads 14 --smt"
    stepcheck plan --site lumi --as sbatch --app stepcheck >job.sh
    on_cluster sbatch --wait --output=job.out job.sh
    run cat job.out
    assert_contains "8 ranks on 1 node, 7 threads each"
    refute_contains "warning"
}

@test "plans for Frontier" {
    CENTRE=frontier NODES=1 cluster_up
    assert_plans_are_sound "--gpus=8 --ntasks-per-gpu=2" "" "--ranks-per-gpu 2" "--threads 3"
}
