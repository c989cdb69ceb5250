#!/usr/bin/env bats
# Fixes, plans and exec under the real Slurm, at a site without a profile, where jobs share nodes with reserved cores.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup_file() { CORE_SPEC=1 cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

in_job() { on_cluster salloc -Q -N"${NODES:-1}" --exclusive --gpus-per-node=8 "$@"; }

@test "the fix keeps the GPUs of uneven nodes, and works for Hydra in a batch job" {
    printf '#!/bin/sh\nexec stepcheck --format json\n' >app && chmod +x app
    run_json on_cluster srun -N2 -n4 -c7 --threads-per-core=1 --gpus-per-task=1 --cpu-bind=none stepcheck
    assert_json '.nodes | length == 2'
    run --separate-stderr on_cluster sh -c "$(jq -r '.findings[] | select(.id == "ranks-unbound") | .fix' <<<"$output")"
    assert_findings
    assert_json '[.ranks[].gpus | length] == [1, 1, 1, 1]'

    cat >job.sh <<'END'
#!/bin/sh
mpiexec.hydra -n 8 ./app | jq -r '.findings[0] | select(.severity == "warning") | .fix' >fix.sh
sh fix.sh >after.json
END
    on_cluster sbatch --wait -N1 -n8 -c7 --threads-per-core=1 --exclusive --gpus-per-node=8 -o /dev/null job.sh
    run cat after.json
    assert_json '[.findings[].id] - ["driver-unlisted"] == []'
    assert_json '[.ranks[].uses[]] == [range(8)] and all(.ranks[]; .gpus | length == 8)'
}

@test "the fix of an srun that made its own job works outside any job" {
    printf '#!/bin/sh\nexec stepcheck --no-mpi --format json\n' >app && chmod +x app
    for options in "-n8 -c7 --threads-per-core=1 --gpus-per-task=1 --gpu-bind=map_gpu:0,1,2,3,4,5,6,7" "-n8 --exclusive --gpus-per-node=8" "-n2 -c3 --gpus=2 --cpu-bind=none -m cyclic:fcyclic"; do
        # shellcheck disable=SC2086
        run_json on_cluster srun -N1 $options stepcheck --no-mpi
        for fix in $(jq -r '.findings[] | select(.severity != "note") | .fix | @base64' <<<"$output" | sort -u); do
            run --separate-stderr on_cluster sh -c "$(base64 -d <<<"$fix")"
            assert_findings
            tried=$((${tried:-0} + 1))
        done
    done
    [ "$tried" -ge 2 ]
}

@test "plan in an salloc shell plans for the job's own nodes" {
    NODES=2 run in_job stepcheck plan
    [ "$output" = "srun -N2 -n16 --gpus-per-node=8 --cpu-bind=none stepcheck exec --threads=7 -- ./app" ]
    run on_cluster salloc -Q -N1 -n2 -c4 --gpus=2 stepcheck plan --threads 3
    assert_status 2
    assert_contains "the nearest that fits: --ranks-per-node 2 --threads 2"
}

@test "plan in an salloc shell sees all GPUs of a job that has one for each task" {
    run on_cluster salloc -Q -N1 --exclusive -n8 -c6 --gpus-per-task=1 stepcheck plan
    assert_contains "srun -N1 -n8 "
    assert_contains "--gpus-per-node=8 --cpu-bind=none stepcheck exec --threads=7 -- ./app"
}

@test "an srun under exec starts, and doctor names the two counts of CPUs that would stop it" {
    in_job srun -n1 -c14 --cpu-bind=none stepcheck exec --threads=3 -- srun --overlap -n1 --cpu-bind=none true
    run_json on_cluster salloc -Q -N1 -n1 -c4 env SLURM_CPUS_PER_TASK=2 stepcheck doctor
    if at_least slurm 23.11; then assert_findings cpus-per-task-conflict; else assert_findings; fi
}

@test "plan in a batch job on a shared node lifts the device cgroups that --gpus-per-task brings" {
    printf '#!/bin/sh\nexec stepcheck --no-mpi --format json\n' >app && chmod +x app
    SLURM_TASK_PROLOG=$TESTBED/slurm/constrain-devices on_cluster sbatch --wait -N1 -n4 -c14 --gpus-per-task=1 -o out \
        --wrap 'eval "$(stepcheck plan)"'
    run cat out
    assert_findings
    ! at_least slurm 23.11 || assert_json '.passed | index("gpu-ipc-blocked")'
}

@test "exec stays within a shared node's allocation" {
    run_json on_cluster salloc -Q -N1 -n4 -c2 --gpus=2 srun --cpu-bind=none stepcheck exec -- stepcheck --no-mpi
    assert_gcds 4,4,5,5
    assert_findings
}
