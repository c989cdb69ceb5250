#!/usr/bin/env bats
# Every recorded way of launching gets the right verdict, and each fix, run as printed, leaves no warning.

load testbed
load fixes

teardown() { cluster_down; }

@test "at a site without a profile, where each L3 group is a socket and a CPU is a thread" {
    cluster_up
    run on_cluster "$BATS_TEST_DIRNAME/fix_loop.py" p
    assert_verdicts "$(release)/plain"
}

@test "steps that were recorded under device cgroups" {
    run "$BATS_TEST_DIRNAME/replay_cgroups.py"
    assert_verdicts cgroups
}

@test "the same steps through exec" {
    run "$BATS_TEST_DIRNAME/replay_cgroups.py" stepcheck exec --
    assert_status 0
}
