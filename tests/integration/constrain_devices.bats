#!/usr/bin/env bats
# The task prolog that imitates device cgroups, against steps that were recorded with and without real ones.
# shellcheck disable=SC2016

load testbed

teardown() {
    cluster_down
}

# For each task of each case: ROCR_VISIBLE_DEVICES without cgroups; with them, the GPUs that open and the variable.
# Left out are batch scripts, which run no such prolog, and steps whose wrapper sets the variable itself.
recorded_pairs() {
    jq --raw-output --slurp '
        def visible($step): .env.ROCR_VISIBLE_DEVICES // $step.env.ROCR_VISIBLE_DEVICES;
        map(select(.command | contains("srun") and (contains("VISIBLE") | not))) | group_by(.case)[]
        | (.[] | select(.profile == "p")) as $plain | (.[] | select(.profile == "d")) as $confined
        | [$plain.tasks, $confined.tasks] | transpose[] | select(.[0] | visible($plain))
        | "\(.[0] | visible($plain)) \(.[1].gpus_openable | join(",")) \(.[1] | visible($confined))"
    ' "$ROOT/tests/data/slurm-steps.jsonl" | sort -u
}

@test "the prolog leaves a task what Slurm's device cgroups do" {
    mapfile -t pairs < <(recorded_pairs)
    [ "${#pairs[@]}" -ge 10 ]
    for pair in "${pairs[@]}"; do
        read -r plain openable confined <<<"$pair"
        run env ROCR_VISIBLE_DEVICES="$plain" "$TESTBED/slurm/constrain-devices"
        [ "${lines[*]}" = "export KFDEMU_ALLOW=$openable export ROCR_VISIBLE_DEVICES=$confined" ] || fail_test "not $pair"
    done
}

@test "without GPU binding, a task on a partly allocated node still opens only its step's GPUs" {
    cluster_up
    cat >"$BATS_TEST_TMPDIR/job" <<'END'
srun --ntasks-per-node=1 sh -c 'echo "$SLURMD_NODENAME $OF_THREE $ROCR_VISIBLE_DEVICES 3"' | sort -u >wanted
export SLURM_TASK_PROLOG=$TESTBED/slurm/constrain-devices
task='echo "$SLURMD_NODENAME ${ROCR_VISIBLE_DEVICES-unset} $KFDEMU_ALLOW $(rocminfo | grep -c "Name: *gfx90a")"'
srun --gpus-per-task=1 --gpu-bind=none sh -c "$task" | sort -u >got
unset SLURM_GPUS_PER_NODE SLURM_NTASKS_PER_NODE
srun -N1 -n2 --gpus-per-node=2 --gpus-per-task=1 --gpu-bind=none sh -c "$task" >smaller
END
    cd "$BATS_TEST_TMPDIR"
    # Slurm 22.05 leaves the variable unset, and later releases list the step's GPUs.
    export OF_THREE=unset of_two=unset
    ! at_least slurm 23.11 || OF_THREE=0,1,2 of_two=0,1
    on_cluster salloc --quiet -N2 --ntasks-per-node=3 --gpus-per-node=3 sh job
    [ "$(wc -l <wanted)" = 2 ]
    diff wanted got
    [ "$(cut -d' ' -f2,4 smaller | sort -u)" = "$of_two 2" ]
}
