#!/usr/bin/env bats
# What slurm/ holds for sites: their job scripts, the pre-flight line and the node health check.
# shellcheck disable=SC2016

load testbed

HEALTH=$ROOT/slurm/node-health

setup() { cd "$BATS_TEST_TMPDIR" || return; }
teardown() { cluster_down; }

build_app() { "mpicc.$SRUN_MPI" -o app "$TESTBED/slurm/mpi_hello.c"; }

# submit SCRIPT: runs it as a batch job in the testbed's partition, and prints its output and how it ended.
submit() {
    sed -E '/^#SBATCH --(partition|constraint)=/d' "$1" >job
    on_cluster timeout 300 sh -ec 'id=$(sbatch --parsable --output=log job)
        while [ -n "$(squeue -h -j "$id")" ]; do sleep 0.1; done
        cat log; scontrol show job "$id" | grep -o "JobState=[A-Z]*"'
}

without_remarks() { grep -Ev '^# |^$|\|\| exit$'; }

assert_sites_run() {
    build_app
    for site; do
        STEPCHECK_SITE=$site run submit "$ROOT/slurm/sites/$site.sbatch"
        assert_contains "8 ranks on 1 node"
        assert_contains JobState=COMPLETED
        [ "$(grep -c '^rank ' <<<"$output")" = 8 ] || fail_test "the application did not run at $site"
    done
}

@test "each site has a script, which is what plan prints and a pre-flight with the same launch line" {
    for profile in "$ROOT"/data/sites/*.toml; do
        site=$(basename "$profile" .toml)
        [ "$site" != generic ] || continue
        script=$(echo "$ROOT/slurm/sites/$site".*)
        line=$(stepcheck plan --site "$site" --as "${script##*.}")
        line=${line##*$'\n'}
        [ "$(tail -n2 "$script")" = "${line%./app}stepcheck --strict --app ./app || exit"$'\n'"$line" ]
        if [[ $script == *.sbatch ]]; then
            diff <(stepcheck plan --site "$site" --as sbatch | without_remarks) <(without_remarks <"$script")
        else
            [[ $line == *"--threads=$(sed -n 's/^export OMP_NUM_THREADS=//p' "$script") "* ]]
        fi
    done
}

@test "the scripts of the sites with reserved cores pass their pre-flight and run the application" {
    for centre in frontier lumi; do
        CENTRE=$centre NODES=1 cluster_up
        assert_sites_run $centre
        cluster_down
    done
}

@test "so do those of the sites without" {
    NODES=1 cluster_up
    assert_sites_run adastra setonix
}

@test "the pre-flight line lets a good binding through, and stops a bad one before the application" {
    CENTRE=frontier NODES=1 cluster_up
    build_app
    run submit "$ROOT/slurm/preflight.sbatch"
    assert_contains JobState=COMPLETED
    assert_contains "rank 7"
    sed 's/--gpu-bind=closest/--gpu-bind=map_gpu:0,1,2,3,4,5,6,7/' "$ROOT/slurm/preflight.sbatch" >bad
    run submit bad
    assert_contains "warning[gpu-far-from-cores]"
    assert_contains JobState=FAILED
    run ! grep '^rank ' log
}

@test "the health check passes a sound node in silence, whatever job's variables it inherits" {
    run kfdemu env ROCR_VISIBLE_DEVICES=2 LANG=xx_XX "$HEALTH" 8
    assert_status 0
    [ -z "$output" ]
}

@test "the health check names a lost GPU, a lost driver and a HIP that hangs" {
    run kfdemu --hide 3 "$HEALTH" 8
    assert_status 1
    [[ ${#lines[@]} == 1 && ($output == *"7 of 8 GPUs" || $output == *"[gpu-missing]"*) ]] || fail_test "the lost GPU"
    run kfdemu --node login "$HEALTH" 8
    assert_status 1
    assert_contains "HIP sees 0 of 8 GPUs"
    run kfdemu env FAULT=hang LD_LIBRARY_PATH="$BUILD/tests/faults/hip" "$HEALTH" 8 --timeout 2
    assert_status 1
    assert_contains "error[probe-failed]"
}

@test "the health check drains only when told to, and never for a mistake in its own set-up" {
    NODES=1 cluster_up
    run on_cluster srun --gpus=8 sh -c '"$0" --drain 8; echo $?; "$0" 9; "$0" --drain 9 --site nowhere; echo $?' "$HEALTH"
    [[ ${lines[0]} == 0 && ${lines[-1]} == 2 ]] || fail_test "wanted the statuses 0 and 2"
    [ "$(on_cluster sinfo -h -o %E)" = none ]
    run on_cluster srun --gpus=8 "$HEALTH" --drain 9
    assert_status 1
    [ "$(on_cluster sinfo -h -t drain -o '%N %E')" = "node1 stepcheck: HIP sees 8 of 9 GPUs" ]
}
