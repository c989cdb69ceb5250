#!/usr/bin/env bats
# A sample of random_scripts.py. docs/contributing.md says how to run it in full.

load testbed

teardown() { cluster_down; }

sample_at() {
    CENTRE=$1 cluster_up
    run on_cluster "$BATS_TEST_DIRNAME/random_scripts.py" sample 5
    assert_status 0
    assert_contains "same placement"
    run on_cluster "$BATS_TEST_DIRNAME/random_scripts.py" sample 10 --patches
    assert_status 0
    assert_contains mended
}

@test "random scripts for LUMI are predicted as Slurm runs them, and their patches work" { sample_at lumi; }

@test "random scripts for Frontier are predicted as Slurm runs them, and their patches work" { sample_at frontier; }
