#!/usr/bin/env bats
# `stepcheck train`: every exercise under real Slurm, and the command around them.

load testbed

# All jobs go into one queue, which keeps both nodes busy.
submit_all() {
    local script name half halves=0
    for script in "$ROOT"/slurm/exercises/*/*.sh; do
        name=$(basename "${script%/*}")-$(basename "$script" .sh)
        sbatch --quiet --output="$RESULTS/$name.out" --job-name="$name" "$script"
    done
    # Another right answer to exercise 5, which moves the cores and not the GPUs.
    salloc --quiet -N1 --exclusive --gpus-per-node=8 srun -n8 --cpu-bind=map_cpu:49,57,17,25,1,9,33,41 \
        --gpu-bind=map_gpu:0,1,2,3,4,5,6,7 --output="$RESULTS/other-answer.out" stepcheck train check 5
    # Each half of the solution to exercise 14.
    # shellcheck disable=SC2016
    for half in 'export MPICH_GPU.*' '"${PE_MPICH[^ ]*}"'; do
        name=half-$((++halves))
        mkdir "$name"
        sed "s/$half//g" "$ROOT"/slurm/exercises/14-*/solution.sh |
            sbatch --quiet --chdir="$name" --output="$RESULTS/$name.out" --job-name="$name"
    done
    while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
    squeue --noheader --states=all --Format=name:60,state >"$RESULTS/states"
}

setup_file() {
    export -f submit_all
    for CENTRE in lumi frontier; do
        export CENTRE RESULTS=$BATS_FILE_TMPDIR/$CENTRE
        mkdir "$RESULTS" && cd "$RESULTS" || return
        "$TESTBED/slurm/classroom.sh" bash -ec submit_all 3>&-
    done
    RESULTS=$BATS_FILE_TMPDIR/lumi
}

# assert_job NAME STATE TEXT [CENTRE...]
assert_job() {
    local centre centres=("${@:4}")
    [ $# -gt 3 ] || centres=(frontier lumi)
    for centre in "${centres[@]}"; do
        run cat "$BATS_FILE_TMPDIR/$centre/$1.out"
        assert_contains "$3"
        grep -Eq "^$1 +$2 " "$BATS_FILE_TMPDIR/$centre/states" || fail_test "$1 did not end as $2 at $centre"
    done
}

exercises() {
    local unfit=none
    [[ -n ${STEPCHECK_TOOLS:-} && -n ${STEPCHECK_HIP6:-} || -n ${CI:-} ]] || unfit='torchrun|image'
    basename -s .toml "$ROOT"/data/exercises/*.toml | grep -Ev -- "-($unfit)$"
}

@test "each starting script fails on a goal that it misses" {
    for name in $(exercises | grep -v cgroups); do
        assert_job "$name-start" FAILED "  MISSED  "
        refute_contains UNKNOWN
    done
    assert_job 11-cgroups-and-ipc-start FAILED "  MISSED  " lumi
    assert_job 11-cgroups-and-ipc-start COMPLETED "Passed." frontier
}

@test "each solution passes" {
    [ "$(exercises | wc -l)" -ge 10 ]
    for name in $(exercises); do assert_job "$name-solution" COMPLETED "Passed."; done
}

@test "a right answer that is not the solution's passes too" {
    run cat "$RESULTS/other-answer.out"
    assert_contains "Passed."
}

@test "GPU-aware MPI takes both the switch and the library" {
    assert_job half-1 FAILED "MISSED   MPI's support for GPU memory is switched on"
    assert_contains "1 of 2 goals"
    assert_job half-2 FAILED "MISSED   the program has the part of MPI"
    assert_contains "1 of 2 goals"
}

@test "a grade names no option, setting or answer" {
    for name in $(exercises); do
        run sed -n '/^Exercise /,/^Not yet/ { s/--answer//; p }' "$RESULTS/$name-start.out"
        assert_contains MISSED
        for giveaway in -- fix: export "stepcheck exec" d6:00 5.2.3 GTL MPICH_GPU; do refute_contains "$giveaway"; done
    done
    run sed -n '/^Exercise /,$p' "$RESULTS/01-read-the-map-start.out"
    refute_contains "GCD 4"
}

@test "each exercise is listed and shown, with its script, hints and reading" {
    for name in $(exercises); do
        run stepcheck train
        assert_contains " ${name#*-} "
        stepcheck train script "${name%%-*}" | cmp - "$ROOT/slurm/exercises/$name/start.sh"
        run stepcheck train hint "${name#*-}"
        assert_contains "Hint 1 of"
        refute_contains "Hint 2 of"
        run stepcheck train show "${name%%-*}"
        assert_contains "Goals"
        sed -n 's/^  stepcheck explain //p' <<<"$output" | xargs -r -n1 stepcheck explain >/dev/null
    done
}

@test "an exercise that does not fit the node says so" {
    run kfdemu --node login stepcheck train check 5
    assert_status 2
    assert_contains "it needs 2 GPUs, and the node has 0"
    assert_contains "srun OPTIONS stepcheck train check 5"
    run mpirun_mpich -n 1 kfdemu stepcheck train check 14
    assert_status 2
    assert_contains "it needs an MPI that can be GPU-aware"
}

@test "another launcher and another node will do, and so will a snapshot" {
    cd "$BATS_TEST_TMPDIR"
    printf '%s\n' "cpus=0-3 ROCR_VISIBLE_DEVICES=0" "cpus=8-11 ROCR_VISIBLE_DEVICES=1" >ranks
    run mpirun_mpich -n 2 per-rank ranks --node two-gpu stepcheck train check 4
    assert_status 0
    mpirun_mpich -n 2 per-rank ranks --node two-gpu stepcheck --save step.json
    run stepcheck train check one-gpu-each --from step.json
    assert_status 0
    run stepcheck train check 8 --from step.json
    assert_status 1
    assert_contains "has 2 ranks for 2 GCDs"
}

@test "mistakes on the command line are refused" {
    while IFS='|' read -r words message; do
        read -ra words <<<"$words"
        run stepcheck train "${words[@]}"
        assert_status 2
        assert_contains "$message"
    done <<'END'
chek 1|did you mean 'check'
check|needs an exercise's number
show 99|there is no exercise '99'
show 1 2|has no use for '2'
hint 1 0|takes a count of hints
show 1 --answer 4|goes with 'train check'
check 5 --answer 4|asks no question
check 5 --from absent.json|absent.json
END
}
