#!/usr/bin/env bats
# The Wrong and Right blocks of the finding pages.

load testbed

# run_pages CENTRE COUNT: at least so many pages run there.
run_pages() {
    CENTRE=$1 run --separate-stderr "$TESTBED/slurm/classroom.sh" "$BATS_TEST_DIRNAME/page_examples.py" 3>&-
    assert_status 0
    [ "${#lines[@]}" -ge "$2" ]
}

@test "those for Frontier, or for any site" {
    run_pages frontier 19
}

@test "those for LUMI" {
    run_pages lumi 2
}
