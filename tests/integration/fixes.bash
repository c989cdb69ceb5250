# What the tests of the fix loop share. Load it after testbed.
# shellcheck shell=bash disable=SC2154

# The cases that are not clean must be exactly those in the file.
assert_verdicts() {
    [ "$status" = 0 ] || output=$(grep -B1 -vE '^[a-z0-9-]+: ' <<<"$output")
    assert_status 0
    local wanted
    wanted=$(cat "$ROOT/tests/data/verdicts/$1.txt")
    [[ $SRUN_MPI == openmpi || $1 == cgroups ]] || wanted=$(grep -v ^pmix: <<<"$wanted" && echo "pmix: does not start")
    diff <(grep -v ': clean$' <<<"$output" | sort) <(sort <<<"$wanted")
}

# Slurm 24.11 and 26.05 place these steps alike.
release() {
    if at_least slurm 23.11; then echo slurm-24.11; else echo slurm-22.05; fi
}
