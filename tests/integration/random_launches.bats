#!/usr/bin/env bats
# A sample of random_launches.py. docs/contributing.md says how to run it in full.

load testbed

teardown() { cluster_down; }

sample_at() {
    CENTRE=$1 cluster_up
    run on_cluster env STEPCHECK_BUILD="$BUILD" "$BATS_TEST_DIRNAME/random_launches.py" "$1" 8
    assert_status 0
    assert_contains "launches: 8"
    assert_contains "fixes: "
}

@test "random launches at LUMI get right verdicts and fixes that work" { sample_at lumi; }

@test "random launches at Frontier get right verdicts and fixes that work" { sample_at frontier; }

# one_launch CENTRE NUMBER [SEED]
one_launch() {
    CENTRE=$1 cluster_up
    run on_cluster env STEPCHECK_BUILD="$BUILD" "$BATS_TEST_DIRNAME/random_launches.py" "${3:-7}" 1 "$2"
    assert_status 0
    assert_contains "fixes: 2"
}

@test "ranks that are spread unevenly keep their threads" { one_launch lumi 247; }

@test "a job that is to ask for fewer GPUs has a step that does so too" { one_launch lumi 145 11; }

@test "a step with two threads a core and one GPU gets the cores near it" { one_launch frontier 92; }
