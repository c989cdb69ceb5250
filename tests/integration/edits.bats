#!/usr/bin/env bats
# The smallest edit for the mistakes that scripts have, and what happens when it is made.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load testbed

WHOLE="-N1 --exclusive --gpus-per-node=8"

setup_file() { CORE_SPEC=1 cluster_up; }

teardown_file() { cluster_down; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_MPI_TYPE=none
    script app 'exec stepcheck --format json --ignore driver-unlisted $OPTIONS'
}

# script NAME LINE...
script() { printf '%s\n' '#!/bin/sh' "${@:2}" | install /dev/stdin "$1"; }

on_login() { run --separate-stderr on_cluster bash -c "$1"; }

in_job() { on_login "salloc -Q $1 bash -c $(printf %q "$2")"; }

in_batch() {
    on_login "sbatch -Q --wait -o log $1 --wrap $(printf %q "$2")"
    output=$(cat log)
}

# part_of ID MEMBER
part_of() { jq -r --arg id "$1" ".findings[] | select(.id == \$id) | .$2" <<<"$output"; }

assert_edit() { [ "$(part_of "$1" edit)" = "$2" ] || fail_test "wanted the edit: $2"; }

@test "eight ranks on four cores are cured by one thread a core, and their far GPUs by a whole node" {
    on_login "srun -n8 --gpus-per-node=8 ./app"
    assert_findings cores-shared
    assert_edit cores-shared "add --threads-per-core=1 to the srun line"
    local whole
    whole=$(part_of gpu-far-from-cores fix)
    on_login "$(part_of cores-shared fix)"
    assert_findings
    assert_json '[.ranks[].cores] | unique | length == 8'
    on_login "$whole"
    assert_json '.findings == []'
}

@test "two ranks that ask for the two threads of a core are left alone" {
    on_login "srun -n2 --threads-per-core=2 ./app"
    assert_findings
}

@test "too few cores in a job are cured in its header, and no thread is taken away" {
    export OMP_NUM_THREADS=7
    in_job "-N1 -n2 --gpus-per-node=2" "srun ./app"
    local fix
    fix=$(jq -r 'first(.findings[] | select(.severity != "note")) | .fix' <<<"$output")
    [ "$(grep '^#' <<<"$fix" | xargs)" = "#SBATCH --cpus-per-task=7 #SBATCH --threads-per-core=1" ]
    in_job "-N1 -n2 --gpus-per-node=2 -c7 --threads-per-core=1" "$fix"
    assert_findings
    assert_json 'all(.ranks[]; .threads | length == 7)'
}

@test "a lost -c7 is given back" {
    local job="-N1 --ntasks-per-node=1 --gpus-per-node=1 -c7 --hint=nomultithread" fix
    in_job "$job" "srun ./app"
    if at_least slurm 23.11; then
        assert_findings
        return
    fi
    assert_edit cpus-per-task-not-inherited "add -c7 to the srun line"
    fix=$(part_of cpus-per-task-not-inherited fix)
    in_job "$job" "${fix%./app}nproc"
    [ "$output" = 7 ]
}

@test "select_gpu stays where the cores can move to it, and is named where it has to go" {
    local step="srun -n8 -c7 --threads-per-core=1" masks
    export STEPCHECK_SITE=lumi
    script select_gpu 'export ROCR_VISIBLE_DEVICES=$SLURM_LOCALID' 'exec "$@"'
    in_job "$WHOLE" "$step ./select_gpu ./app"
    assert_json 'all(.findings[].actions[]; .verb != "unwrap" and (.verb != "wrap" or .value == "srun"))'
    masks=$(part_of gpu-far-from-cores 'actions[] | select(.verb == "add-option") | .subject')
    in_job "$WHOLE" "srun -n8 $masks ./select_gpu ./app"
    assert_json '.findings == []'

    script select_gpu 'export ROCR_VISIBLE_DEVICES=0' 'exec "$@"'
    in_job "$WHOLE" "$step ./select_gpu ./app"
    [[ $(part_of gpu-idle edit) == *"remove ./select_gpu, or its line that sets ROCR_VISIBLE_DEVICES"* ]]
}

@test "the global rank in place of the local one is the one finding, in a wrapper and in LOCAL_RANK" {
    local job="-N2 --exclusive --gpus-per-node=8" step="srun -n16 --cpu-bind=map_cpu:49,57,17,25,1,9,33,41"
    for variable in ROCR_VISIBLE_DEVICES LOCAL_RANK; do
        script wrap "export $variable=\$SLURM_PROCID" 'exec "$@"'
        in_job "$job" "$step ./wrap ./app"
        assert_findings local-rank-wrong
        assert_edit local-rank-wrong "use SLURM_LOCALID, not SLURM_PROCID"
        sed -i s/SLURM_PROCID/SLURM_LOCALID/ wrap
        in_job "$job" "$step ./wrap ./app"
        assert_json '.findings == []'
    done
}

@test "a LOCAL_RANK that the script has set for all tasks is named" {
    local step="srun -n8 --cpu-bind=map_cpu:49,57,17,25,1,9,33,41"
    in_batch "$WHOLE" "export LOCAL_RANK=\$SLURM_LOCALID; $step ./app"
    assert_findings local-rank-wrong
    in_batch "$WHOLE" "$step $(part_of local-rank-wrong 'actions[] | select(.verb == "wrap") | .subject') ./app"
    assert_json '.findings == []'
}

@test "a batch script of several tasks without srun is named, and one of one task is not" {
    local job="-N1 -n4 -c2 --threads-per-core=1"
    in_batch "$job" ./app
    assert_findings srun-missing
    in_batch "$job" "$(part_of srun-missing fix)"
    assert_findings
    assert_json '.ranks | length == 4'
    in_batch "-N1 -n1 -c8" ./app
    assert_findings
}

@test "GPUs that no rank takes are a warning where that is known, and the job asks for fewer" {
    local job="-N1 -n2 -c2 --threads-per-core=1"
    in_job "$job --gpus=4" "srun -c2 ./app"
    assert_json '.findings[] | select(.id == "gpu-unused") | .severity == "note" and .fix == ""'
    export OPTIONS="--device local-rank"
    in_job "$job --gpus=4" "srun -c2 ./app"
    assert_findings gpu-unused
    [ "$(part_of gpu-unused fix)" = "#SBATCH --gpus=2" ]
    in_job "$job --gpus=2" "srun -c2 ./app"
    assert_json '.passed | index("gpu-unused")'
}

@test "a plan for whole nodes runs without stepcheck, in each shape" {
    export STEPCHECK_SITE=lumi
    for shape in "" "--ranks-per-gpu 2" "--gpus-per-rank 2" "--ranks-per-node 1"; do
        # shellcheck disable=SC2086
        line=$(stepcheck plan $shape)
        [[ $line != *stepcheck* ]]
        in_job "$WHOLE" "$line"
        assert_findings
        assert_json '[.ranks[].uses[]] | unique == [range(8)]'
    done
}

@test "the script for two GPUs asks for two GPUs and their share of the cores" {
    stepcheck plan --site lumi --ranks-per-node 2 --gpus-per-rank 1 --as sbatch >job.sh
    run cat job.sh
    for option in --gpus-per-node=2 --cpus-per-task=7 --partition=small-g; do assert_contains "#SBATCH $option"; done
    refute_contains --exclusive
    on_login "sbatch -Q --wait -p gpu -o log job.sh"
    output=$(cat log)
    assert_findings
    assert_json '[.ranks[] | (.threads | length), (.gpus | length)] == [7, 1, 7, 1]'
    run stepcheck plan --site lumi --ranks-per-node 2 --gpus-per-rank 1 --nodes 5 --as sbatch
    assert_contains "#SBATCH --exclusive"
}
