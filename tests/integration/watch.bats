#!/usr/bin/env bats
# `stepcheck watch JOBID`: real HIP programs in real Slurm jobs, on a cluster that is set up like LUMI.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load testbed
load report
load watch

setup_file() { CENTRE=lumi cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { end_jobs; }

# Each process of the report's first host has the GPU that rocm-smi names for it.
assert_agrees_with_rocm_smi() {
    local ours theirs
    ours=$(jq -r '.ranks[0].host as $host | .ranks[] | select(.host == $host) | "\(.figures.process) \(.uses[0])"' <<<"$output" | sort)
    theirs=$(on_cluster srun --jobid="$JOB" --overlap -N1 -n1 -w "$(jq -r '.ranks[0].host' <<<"$output")" --mpi=none rocm-smi --showpidgpus |
        sed -nE '/^PID [0-9]+ is using 1 DRM/ { N; s/^PID ([0-9]+) .*\n([0-9]+) *$/\1 \2/p }' | sort)
    [[ -n $ours && $ours == "$theirs" ]] || fail_test "rocm-smi has [$theirs], and we have [$ours]"
}

# run_fix ID RANKS OPTIONS PROGRAM: starts a job with the line that the report has for that finding.
run_fix() {
    local fix
    fix=$(jq -r --arg id "$1" '.findings[] | select(.id == $id) | .fix' <<<"$output")
    end_jobs
    start_job "$2" "$3" "${fix/.\/app/$4}"
}

@test "a program that always takes device 0 is told so, and the launch of the fix spreads it" {
    start_job 16 "-N2 $WHOLE_NODE" "srun -c7 $APP"
    watch_job
    assert_findings gpu-idle
    assert_json '.command == "watch", (.nodes | length == 1), [.ranks[].uses[]] == [range(16) * 0], all(.ranks[]; .gpus | length == 8)'
    assert_json '.findings[0].evidence | any(test("never chooses a device"))'
    assert_agrees_with_rocm_smi
    run_fix gpu-idle 16 "-N2 $WHOLE_NODE" "$APP"
    watch_job
    assert_json '.findings == [], (.passed | index("gpu-idle")), ([.ranks[].uses[]] | unique | length == 8)'
}

@test "a program that takes its local rank in core order has far GPUs, and none after the fix" {
    start_job 8 "-N1 $WHOLE_NODE" "srun -c7 $APP -d local"
    watch_job --strict
    assert_status 1
    assert_findings gpu-far-from-cores
    assert_json '.findings[0].ranks == [0, 1, 4, 5, 6, 7], [.ranks[].uses[]] == [range(8)]'
    assert_agrees_with_rocm_smi
    run_fix gpu-far-from-cores 8 "-N1 $WHOLE_NODE" "$APP -d local"
    watch_job --strict
    assert_status 0
    assert_json '.findings == [], .not_checked == [], all(.ranks[]; .gpus | length == 8)'
}

@test "a correct program behind a wrapper has no finding, and is saved without its arguments and variables" {
    printf '#!/bin/bash\nROCR_VISIBLE_DEVICES=$SLURM_LOCALID "$@"\necho done\n' | install /dev/stdin select_gpu
    start_job 16 "-N2 $WHOLE_NODE" "MY_NOTE=private-variable srun $BESIDE_GPUS ./select_gpu $APP private-argument"
    watch_job --save seen.json
    assert_json '.findings == [], .not_checked == [], [.ranks[].uses[]] == [range(16) % 8], all(.ranks[]; .command == "application")'
    assert_json --arg hip "$SYSTEM_HIP" 'all(.ranks[]; .libraries == [$hip] and .figures.gpu_mib >= 256)'
    assert_agrees_with_rocm_smi
    run ! grep private- seen.json
    run stepcheck report seen.json
    assert_contains "Job $JOB, step 0: 16 ranks of application on 2 nodes, running for"
    assert_contains "node[1-2], 2 alike"
    assert_contains "No findings"
    run stepcheck report seen.json --format html
    assert_contains "GPU load over time on node1"
}

@test "the ranks of torchrun are found, and their loader workers count with them" {
    need_containers
    cat >train.py <<'END'
import ctypes, os, time, torch
hip = ctypes.CDLL("libamdhip64.so")
batches = iter(torch.utils.data.DataLoader(range(99), num_workers=2))
next(batches)
hip.hipSetDevice(int(os.environ["LOCAL_RANK"]))
hip.hipMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(256 << 20))
hip.hipStreamCreate(ctypes.byref(ctypes.c_void_p()))
os.write(1, b"%d none\n" % os.getpid())
time.sleep(300)
END
    start_job 2 "-N1 -p standard-g --gpus-per-node=8" \
        "LD_LIBRARY_PATH=$HIP6/lib srun -n1 -c56 $STEPCHECK_TOOLS/bin/torchrun --standalone --nproc-per-node=2 train.py"
    watch_job
    assert_json '.step.launcher == "torchrun", .other_steps == [], [.ranks[].uses] == [[0], [1]], all(.ranks[]; .figures.workers == 2)'
    assert_findings ranks-unbound
    assert_agrees_with_rocm_smi
}

@test "ranks inside an image are found from outside, also under --cleanenv" {
    need_containers
    "$TESTBED/containers" image image
    "$TESTBED/containers" commands bin
    cc -D__HIP_PLATFORM_AMD__ -I"$HIP6/include" -pthread "$TESTBED/kfdemu/tests/application.c" -o image/usr/bin/app \
        "$HIP6/lib/libamdhip64.so.6" -Wl,-rpath,/opt/rocm/lib,--allow-shlib-undefined
    start_job 8 "-N1 $WHOLE_NODE" "srun $BESIDE_GPUS bin/apptainer exec --cleanenv image app -q -s 300"
    watch_job
    assert_findings gpu-idle
    assert_json '[.ranks[].rank] == [range(8)], all(.ranks[]; .command == "app" and (.libraries[0] | startswith("/opt/rocm/lib/libamdhip64.so.6")))'
    assert_json '.software[0].image.path | endswith("/image")'
    assert_agrees_with_rocm_smi
}

@test "ranks in device cgroups of their own are each on device 0 of another GPU" {
    start_job 4 "-n4 -N1 -c7 --gpus-per-task=1" "srun -c7 $APP"
    watch_job
    assert_json '([.ranks[].uses[]] | unique | length == 4), all(.ranks[]; .gpus | length == 1), (.passed | index("gpu-idle"))'
}

@test "a job that is still starting gets no verdict, and a stray context is a note" {
    start_job 8 "-N1 $WHOLE_NODE" "srun -c7 $APP -m 1"
    watch_job
    assert_json '.findings == [], .passed == [], (.not_checked[0].reason | test("begun to work"))'
    end_jobs
    start_job 8 "-N1 $WHOLE_NODE" "srun $BESIDE_GPUS $APP -z -d local"
    watch_job
    assert_json '[.findings[] | .id, .severity] == ["gpu-stray-context", "note"], [.ranks[].uses[]] == [range(8)]'
}

@test "steps that run side by side get a report each, and one can be named" {
    start_job 3 "-N1 -n3 --gpus-per-node=3" "srun --overlap -n1 $APP -d 2 & srun --overlap -n2 $APP -d local & wait"
    watch_job --save steps
    assert_json '[., .other_steps[]] | ([.[].ranks | length] | sort == [1, 2]) and ([.[].ranks[].uses[]] | unique | length == 3)'
    run stepcheck report steps
    assert_contains "Job $JOB, step 0"
    assert_contains "Job $JOB, step 1"
    JOB=$JOB.1 watch_job
    assert_json --arg id "$JOB.1" '.step.id == $id, .other_steps == []'
}

@test "the elements of an array are watched together or alone" {
    start_job 2 "--array=1-2 -n1 --gpus-per-node=1" "srun $APP"
    watch_job
    assert_json --arg job "$JOB" '[., .other_steps[] | .watch.job] | sort == [$job + "_1", $job + "_2"]'
    JOB=${JOB}_2 watch_job
    assert_json --arg job "${JOB}_2" '.watch.job == $job, .other_steps == []'
}

@test "both parts of a heterogeneous job are seen, and the one without GPUs is not accused" {
    start_job 1 "-N1 -w node1 -n1 --gpus-per-node=1 : -N1 -w node2 -n2" "srun --mpi=none $APP : sleep 300"
    watch_job
    assert_json '[., .other_steps[] | .ranks[].command] | sort == ["application", "sleep", "sleep"]'
    assert_json '[., .other_steps[] | .findings[] | select(.id | startswith("gpu-") and . != "gpu-far-from-cores")] == []'
}

@test "nodes with unequal numbers of ranks and GPUs are all reached" {
    start_job 3 "-N2 -n3 --gpus-per-task=1" "srun $APP"
    watch_job
    assert_json '(.nodes | length == 2), [.ranks[].uses | length] == [1, 1, 1], .watch.silent_hosts == []'
}

@test "a job that waits, has ended, runs nothing or is unknown gets a clear message" {
    refused() {
        run on_cluster stepcheck watch --for 0.3 "${@:2}"
        assert_status 2
        assert_contains "$1"
    }
    refused "you have no job in the queue"
    refused "Slurm does not know job 999999" 999999
    refused "'train.py' is no job number" train.py
    JOB=$(on_cluster sbatch --parsable --hold --wrap true)
    refused "job $JOB has not started; it waits in the queue (reason: JobHeld" "$JOB"
    end_jobs
    refused "job $JOB has ended (CANCELLED)" "$JOB"
    start_job 1 -n1 "echo 0 none; sleep 300"
    refused "job $JOB runs no program at this moment"
    printf '#!/bin/sh\n%s "$@" | sed "s/UserId=[^ ]*/UserId=other(4242)/"\n' "$(command -v scontrol)" | install -D /dev/stdin bin/scontrol
    PATH=$PWD/bin:$PATH refused "job $JOB belongs to other, and only its owner can watch it" "$JOB"
}

watcher_is_up() { on_cluster pgrep --full -- '^/[^ ]*/stepcheck --as-[w]atcher' >/dev/null; }

@test "the job's output, status and later steps are as without it, whichever side is killed" {
    start_job 1 "-N1 -n1 --gpus-per-node=2" "srun sh -c 'echo 0 none; until [ -e go ]; do sleep 0.1; done'; srun printenv SLURM_GPUS_ON_NODE"
    for victim in '^stepcheck [w]atch' '^/[^ ]*/stepcheck --as-[w]atcher'; do
        on_cluster stepcheck watch "$JOB" --for 200 >/dev/null 2>&1 &
        eventually watcher_is_up
        on_cluster pkill -KILL --full -- "$victim"
        wait $! || true
        eventually no_watcher_is_left
    done
    on_cluster stepcheck watch "$JOB" --for 200 >report &
    eventually watcher_is_up
    sleep 1
    touch go
    wait $!
    eventually queue_is_empty
    no_watcher_is_left
    grep -q "^Job $JOB, step 0: 1 rank of" report
    [ "$(cat log)" = $'0 none\n2' ]
    run on_cluster scontrol --details show job "$JOB"
    assert_contains "JobState=COMPLETED"
    assert_contains "DerivedExitCode=0:0"
}

@test "on a terminal the table is drawn again in place, and the last one stays" {
    start_job 1 "-n1 --gpus-per-node=1" "srun $APP"
    TERM=xterm run on_cluster script --quiet --return --command "stepcheck watch --for 6 --interval 0.5" /dev/null </dev/null
    assert_status 0
    [ "$(grep -o $'\e\\[H' <<<"$output" | wc -l)" -ge 2 ] || fail_test "it was drawn less than twice"
    [[ ${output##*$'\e[?1049l'} == "Job $JOB, step 0: 1 rank of application"* ]] || fail_test "no report follows"
}
