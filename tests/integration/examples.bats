#!/usr/bin/env bats
# Every example that a --help ends in, run on the login node in the order shown.
# shellcheck disable=SC2154

load testbed

setup_file() { CORE_SPEC=1 cluster_up; }
teardown_file() { cluster_down; }

# The files that the examples take a user to have.
provide_files() {
    "mpicc.$SRUN_MPI" -o app "$TESTBED/slurm/mpi_hello.c"
    echo "main.cpp:31: hipSetDevice failed: no ROCm-capable device is detected" >slurm-4711.out
    gzip <slurm-4711.out >job.log.gz
    on_cluster srun -n2 stepcheck --save step.json >/dev/null
}

@test "every command has examples, and each of them runs" {
    cd "$BATS_TEST_TMPDIR"
    provide_files
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    for file in "$ROOT"/src/cli/commands/*.cpp; do
        mapfile -t examples < <(stepcheck "$(basename "$file" .cpp)" --help | sed -n '/^Examples:/,$s/^  //p')
        [ ${#examples[@]} -gt 0 ] || fail_test "$file has no examples"
        for example in "${examples[@]}"; do
            run --separate-stderr on_cluster timeout 120 bash -o pipefail -c "$example" </dev/null
            # Status 1 may be a verdict. A refusal, by stepcheck or by a launcher, goes to standard error.
            complaints=$(grep -v 'srun: error: .*: task 0: Exited with exit code 1' <<<"$stderr" |
                grep -E '^stepcheck: |error|not found' || true)
            [ "$status" -le 1 ] && [ -z "$complaints" ] || fail_test "failed: $example"
            [[ -n $output || ($status == 0 && $example == *" > "*) || $stderr == *"ended with status 0"* ]] || fail_test "printed nothing: $example"
        done
    done
}
