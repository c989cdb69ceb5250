#!/usr/bin/env bats
# The same as fixes.bats, with the centres' settings and more cases.

load testbed
load fixes

teardown() { cluster_down; }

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
