#!/usr/bin/env bats
# A program that takes the device of its local rank: the verdict is about that GPU, and every fix keeps it running.
# shellcheck disable=SC2016,SC2154

load testbed

JOB="-N1 --exclusive --gpus-per-node=8"
STEP="srun -n8 -c7 --threads-per-core=1 --gpus-per-node=8"

setup_file() { CENTRE=lumi NODES=1 cluster_up; }

teardown_file() { cluster_down; }

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '#!/bin/sh\nLOCAL_RANK=$SLURM_LOCALID exec stepcheck --no-mpi --ignore gpu-unused --format json\n' >probe
    chmod +x probe
    printf '#!/bin/sh\nexec "$BUILD/tests/take_device" local-rank\n' | install /dev/stdin app
}

# in_job OPTIONS COMMAND
in_job() {
    # shellcheck disable=SC2086
    run --separate-stderr on_cluster salloc -Q $1 sh -c "$2"
}

# assert_placed RANKS CPUS: of the program's output. Each rank has a GPU of its own, and that many CPUs near it.
assert_placed() {
    assert_status 0
    [ "$(sort -u -k2,2 <<<"$output" | grep -c " $2 near ")" = "$1" ] || fail_test "wanted $1 ranks with $2 CPUs near their GPUs"
}

# assert_fix_places OPTIONS COMMAND RANKS CPUS: the command is far, and its fix suits the program and stepcheck alike.
assert_fix_places() {
    local fix
    in_job "$1" "$2 ./probe"
    assert_findings gpu-far-from-cores
    fix=$(jq -r '.findings[] | select(.id == "gpu-far-from-cores") | .fix' <<<"$output")
    in_job "$1" "$fix"
    assert_placed "$3" "$4"
    in_job "$1" "${fix%./app}./probe"
    assert_findings
}

@test "the GPUs that the report names, and calls far, are those that the program takes" {
    in_job "$JOB" "$STEP ./app"
    local taken=$output
    in_job "$JOB" "$STEP ./probe"
    assert_findings gpu-far-from-cores
    diff <(awk '{ print $2, $4 }' <<<"$taken" | sort) <(jq -r '
        (.findings[] | select(.id == "gpu-far-from-cores") | .ranks) as $far | .ranks[] | . as $rank
        | (.gpus[] | select([.gcd] == $rank.uses) | .pci) + if $rank.rank | IN($far[]) then " far" else " near" end
        ' <<<"$output" | sort)
    [ "$(grep -c far <<<"$taken")" = 6 ]
}

@test "the verdict follows --device, and is a note where nothing says what the program does" {
    in_job "$JOB" "$STEP stepcheck --no-mpi --device local-rank --trace"
    assert_contains "warning[gpu-far-from-cores]: 6 of 8"
    assert_contains "takes device 7, which is GCD 7"
    in_job "$JOB" "$STEP stepcheck --no-mpi --strict"
    assert_status 0
    assert_contains "note[gpu-far-from-cores]: 6 of 8"
    assert_contains "it is assumed that"
    in_job "$JOB" "$STEP stepcheck --no-mpi --device first --format json"
    assert_findings gpu-idle
    assert_json '[.ranks[].uses] | unique == [[0]]'
}

@test "the fix moves the cores and keeps the devices" {
    assert_fix_places "$JOB" "$STEP" 8 7
    assert_fix_places "$JOB -c5 --ntasks-per-node=6" "srun -c5" 6 5
}

@test "exec moves the cores, whether or not srun has bound the ranks" {
    in_job "$JOB" "$STEP stepcheck exec --device local-rank -- ./app"
    assert_placed 8 7
    in_job "$JOB" "srun -n8 --cpu-bind=none stepcheck exec --device local-rank --threads 5 -- ./app"
    assert_placed 8 5
}

@test "a plan for whole nodes needs no stepcheck, and holds in a job that binds GPUs" {
    local line
    line=$(stepcheck plan --site lumi --device local-rank)
    [[ $line != *stepcheck* ]]
    in_job "-N1 --exclusive -n8 -c6 --gpus-per-task=1" "$line"
    assert_placed 8 7
}

@test "a rank cannot both take one GPU and ask for two" {
    run stepcheck plan --site lumi --device local-rank --gpus-per-rank 2
    assert_status 2
    assert_contains "leave out --gpus-per-rank"
}
