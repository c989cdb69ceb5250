#!/usr/bin/env bats
# `stepcheck watch -- COMMAND`, under Slurm and on a host without it.
# shellcheck disable=SC2016,SC2154

load testbed
load report
load watch

setup_file() { CENTRE=frontier cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# The same host name and PID namespace would show the processes of other tests on the emulated GPUs.
alone() { unshare --map-current-user --pid --fork --mount-proc kfdemu "$@" 3>&-; }

@test "the command keeps its input, output and status, and the report goes to standard error" {
    run --separate-stderr alone stepcheck watch -- sh -c "cat; $APP -k -s 3 >/dev/null; exit 7" <<<"words"
    assert_status 7
    [ "$output" = words ]
    [[ $stderr == *"1 rank of application on "*"the command ended with status 7"* ]] || fail_test "no report"
    run -127 stepcheck watch -- no-such-program
    assert_contains "no-such-program could not be started"
}

@test "a crash is reported with the GPU's load up to it" {
    run -139 alone stepcheck watch --save seen.json -- sh -c "exec timeout --foreground --preserve-status -s SEGV 5 $APP -k -d 3"
    run_json stepcheck report seen.json
    assert_json '.watch.exit_status == 139, [.ranks[].uses] == [[3]], (.activity[0].gpus | .[3].load_percent > 0 and .[2].load_percent == 0)'
}

@test "mpirun's ranks are judged on a host without Slurm, and diff tells two runs apart" {
    for device in 0 local; do
        # shellcheck disable=SC2086
        alone stepcheck watch --save "$device.json" -- mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none -n 2 $APP -s 4 -d $device
    done
    run_json stepcheck report 0.json
    assert_json '.step.launcher == "mpirun", [.ranks[].uses] == [[0], [0]], any(.findings[]; .id == "gpu-idle")'
    run stepcheck diff 0.json local.json
    assert_contains "GCD 1"
    assert_contains $'Only in 0.json\nwarning[gpu-idle]'
}

@test "a program that starts its own ranks has a row for each, and no launcher in its fix" {
    run alone stepcheck watch --save seen.json -- sh -c "for gpu in 0 1; do $APP -s 4 -w 2 -d \$gpu & done; wait"
    run_json stepcheck report seen.json
    assert_json '.watch.is_spawned, ([.ranks[].uses[]] | sort == [0, 1]), all(.ranks[]; .figures.workers == 2)'
    assert_json '.findings[] | select(.id == "ranks-unbound") | .edit | test("sched_setaffinity")'
}

@test "busy threads are counted, and too many for their CPUs are a finding" {
    run alone stepcheck watch --save seen.json -- taskset -c 49 sh -c "$APP -s 6 -b -t $((2 * $(nproc) + 2))"
    run_json stepcheck report seen.json
    assert_findings threads-exceed-cpus
    assert_json '.ranks[0].figures | .busy_cpus == "49" and .busy_threads > 2 and .wait_percent > 100'
}

@test "an srun line is followed to all of its nodes, and the job's other steps are left out" {
    run on_cluster salloc -Q -N2 --gpus-per-node=8 bash -c "srun --overlap sleep 300 &
        stepcheck watch --save seen.json -- srun --overlap -n4 -c7 --gpu-bind=none $APP -s 6; kill \$!"
    run_json stepcheck report seen.json
    assert_json '[.ranks[].host] == ["node1", "node1", "node2", "node2"], .watch.exit_status == 0, any(.findings[]; .id == "gpu-idle")'
    eventually no_watcher_is_left
}

@test "an srun that makes its own job is followed too" {
    # shellcheck disable=SC2086
    run on_cluster stepcheck watch -- srun -n2 -c7 --gpus-per-task=1 $APP -s 6
    assert_status 0
    assert_contains ": 2 ranks of application on node"
}

@test "a job that reaches its time limit still gets its report" {
    start_job 2 "-N2 -n2 --gpus-per-node=1" "stepcheck watch -- srun $APP"
    sleep 4
    # Slurm looks at time limits every 30 s, and then sends the signal that this sends.
    on_cluster scancel "$JOB"
    eventually queue_is_empty
    run cat log
    assert_contains "Job $JOB, step 0: 2 ranks of application on 2 nodes"
    assert_contains "the command ended with status"
    no_watcher_is_left
}

@test "the command runs on when stepcheck is killed, and its watchers leave" {
    start_job 1 "-n1 --gpus-per-node=1" "stepcheck watch -- sh -c 'srun $APP -s 5; echo finished \$?' & sleep 3; kill -9 \$!; sleep 300"
    eventually grep -q "finished 0" log
    eventually no_watcher_is_left
    end_jobs
}
