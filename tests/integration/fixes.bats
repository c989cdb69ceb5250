#!/usr/bin/env bats
# Every recorded way of launching gets the right verdict, and each fix, run as printed, leaves no warning.
# shellcheck disable=SC2154

load testbed

teardown() { cluster_down; }

# The cases that are not clean must be exactly those in the file.
assert_verdicts() {
    [ "$status" = 0 ] || output=$(grep -B1 -vE '^[a-z0-9-]+: ' <<<"$output")
    assert_status 0
    local wanted
    wanted=$(cat "$ROOT/tests/data/verdicts/$1.txt")
    [[ $SRUN_MPI == openmpi || $1 == cgroups ]] || wanted=$(grep -v ^pmix: <<<"$wanted" && echo "pmix: does not start")
    diff <(grep -v ': clean$' <<<"$output" | sort) <(sort <<<"$wanted")
}

# Slurm 24.11 and 26.05 place these steps alike.
release() {
    if at_least slurm 23.11; then echo slurm-24.11; else echo slurm-22.05; fi
}

@test "at a site without a profile, where each L3 group is a socket and a CPU is a thread" {
    cluster_up
    run on_cluster "$BATS_TEST_DIRNAME/fix_loop.py" p
    assert_verdicts "$(release)/plain"
}

@test "at LUMI" {
    CENTRE=lumi cluster_up
    run on_cluster "$BATS_TEST_DIRNAME/fix_loop.py" all
    assert_verdicts "$(release)/lumi"
}

@test "at Frontier" {
    CENTRE=frontier cluster_up
    run on_cluster "$BATS_TEST_DIRNAME/fix_loop.py" all
    assert_verdicts "$(release)/frontier"
}

@test "steps that were recorded under device cgroups" {
    run "$BATS_TEST_DIRNAME/replay_cgroups.py"
    assert_verdicts cgroups
}

@test "the same steps through exec" {
    run "$BATS_TEST_DIRNAME/replay_cgroups.py" stepcheck exec --
    assert_status 0
}
