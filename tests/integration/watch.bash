# What the tests of `stepcheck watch` share. Load it after testbed and report.
# shellcheck shell=bash

export KFDEMU_PROCESSES=1
export APP="$BUILD/tests/application -q -s 300"
export BESIDE_GPUS=--cpu-bind=mask_cpu:0xfe000000000000,0xfe00000000000000,0xfe0000,0xfe000000,0xfe,0xfe00,0xfe00000000,0xfe0000000000
export WHOLE_NODE="-p standard-g --gpus-per-node=8 --ntasks-per-node=8 -c7"

# eventually COMMAND...: waits until it succeeds.
eventually() {
    local end=$((SECONDS + 120))
    until "$@"; do
        [ $SECONDS -lt $end ] || fail_test "never came true: $*; the job's output: $(cat log)" || return
        sleep 0.2
    done
}

ranks_are_up() { [ "$(grep -cE '^[0-9]+ ([0-9a-f]{4}:|none)' log)" -ge "$1" ]; }

queue_is_empty() { [ -z "$(on_cluster squeue --noheader)" ]; }

# start_job RANKS OPTIONS COMMAND: sets JOB, once so many ranks have printed their line to the file log.
start_job() {
    : >log
    # shellcheck disable=SC2086
    JOB=$(on_cluster sbatch --parsable --output=log --open-mode=append $2 <<<"#!/bin/bash"$'\n'"$3")
    eventually ranks_are_up "$1"
}

end_jobs() {
    on_cluster scancel --user="$(id -un)"
    eventually queue_is_empty
}

# watch_job [ARGUMENT...]: the JSON report of JOB.
watch_job() { run_json on_cluster stepcheck watch "$JOB" --for 0.5 "$@"; }

no_watcher_is_left() { ! on_cluster pgrep --full -- '--as-[w]atcher' >/dev/null; }
