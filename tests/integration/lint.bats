#!/usr/bin/env bats
# `stepcheck lint` on scripts as people write them. lint_slurm.bats holds its predictions against the real Slurm.
# shellcheck disable=SC1003,SC2016,SC2154

load testbed
load report

MASKS=fe000000000000,fe00000000000000,fe0000,fe000000,fe,fe00,fe00000000,fe0000000000

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# script LINE...: job.sh has a header of three lines for two whole nodes of LUMI, and then these.
script() {
    printf '%s\n' '#!/bin/bash' '#SBATCH -p standard-g --nodes=2 --ntasks-per-node=8' '#SBATCH --gpus-per-node=8 # all' "$@" >job.sh
}

lint() { run_json stepcheck lint job.sh "$@"; }

# assert_found [ID:LINE...]: these are all the warnings and errors.
assert_found() {
    lint
    assert_json --arg wanted "$*" '[.findings[] | select(.severity != "note") | "\(.id):\(.line)"] | join(" ") == $wanted'
}

assert_patch_mends() {
    stepcheck lint job.sh --diff >fix.patch || true
    patch --quiet -p0 <fix.patch
    bash -n job.sh
    assert_found
}

@test "LUMI's own form is placed beside its GPUs, and the site is known by the partition" {
    script 'cat <<EOF >select_gpu' '#!/bin/bash' 'export ROCR_VISIBLE_DEVICES=\$SLURM_LOCALID' 'exec \$*' EOF \
        'chmod +x select_gpu' "BIND=mask_cpu:${MASKS%,*,*}" "BIND=\"\${BIND},fe00000000,fe0000000000\"" 'srun --cpu-bind=${BIND} ./select_gpu ./app'
    lint
    assert_status 0
    assert_json '.site == "lumi", .findings == [], (.steps[0] | .line == 12 and [.ranks[].uses[]] == [range(16) % 8] and .ranks[8].cpus == "49-55")'
    run stepcheck lint job.sh
    assert_contains "job.sh: No findings, 1 of 1 step predicted (LUMI-G, Slurm 24.05)"
    run stepcheck lint job.sh --format html --save step.json
    assert_contains "Predicted: 16 ranks on 2 nodes"
    run -0 stepcheck report step.json
    assert_contains "No findings"
}

@test "nothing of the script is run" {
    script 'touch ran' 'N=$(touch ran; echo 2)' 'eval "touch ran"' 'source ./more.sh' 'srun -n$N bash -c "touch ran; ./app"'
    echo 'touch ran' >more.sh
    lint
    assert_json '.steps[0].size == 2'
    [ ! -e ran ]
}

@test "variables, arithmetic, functions, arrays, branches and short loops are followed" {
    script 'n=$((SLURM_NNODES * ${EACH:-4}))' 'launch() { local cpus=$1; shift; time srun "${options[@]}" -c$cpus "$@"; }' \
        'options=(-n "$n" --label)' 'if [ -z "$SLURM_JOB_ID" ]; then n=1; sbatch "$0"; exit; fi' \
        'case $n in 8) c=$(expr 3 + 4) ;; *) c=1 ;; esac' 'for k in 1 $c; do launch $k ./app >log 2>&1; done'
    lint
    assert_json '[.steps[] | .size, .ranks[0].cpus] == [8, "1", 8, "1-7"]'
}

@test "what cannot be known is not predicted, and is no pass" {
    script 'srun -n$1 ./app' 'if [ -e big ]; then c=7; else c=1; fi; srun -c$c ./app' 'srun $SRUN_OPTIONS ./app' \
        'srun ./select_gpu ./app' 'srun -N1 -n1 ./app &' 'srun mkdir -p out'
    lint
    assert_json '.findings == [], (.not_checked | length == 5), all(.steps[]; has("not_predicted"))'
    assert_json '[.steps[].not_predicted] | .[0] == "--ntasks is from $1" and .[1] == "--cpus-per-task is from $c"'
    run stepcheck lint job.sh
    assert_contains "No findings in what could be checked, 0 of 6 steps predicted"
}

@test "a wrapper beside the script is read, also one that maps GPUs by a table, and so is an image's command" {
    printf '%s\n' '#!/bin/bash' 'gpus=(4 5 2 3 6 7 0 1)' 'export ROCR_VISIBLE_DEVICES=${gpus[$SLURM_LOCALID]}' 'exec "$@"' >pick.sh
    script 'srun -c7 ./pick.sh singularity exec -B /scratch $IMAGE python train.py'
    assert_found
    assert_json '[.steps[0].ranks[:8][].uses[]] == [4, 5, 2, 3, 6, 7, 0, 1]'
    script 'srun -c7 singularity exec $IMAGE bash -c "LOCAL_RANK=\$SLURM_LOCALID python train.py"'
    assert_found gpu-far-from-cores:4
    assert_patch_mends
}

@test "mistakes in the header are found at their lines, and the patch mends them" {
    script '#SBATCH -time=10' $'#SBATCH \xe2\x80\x93mem=0' '#SBATCH --cpus-per-tasks=8' 'set -e' '#SBATCH --job-name=late'
    assert_found option-invalid:4 option-invalid:5 option-invalid:6 directive-ignored:8
    assert_status 1
    assert_patch_mends
    grep -qx '#SBATCH --cpus-per-task=7' job.sh
}

@test "a script that was saved on Windows has the same steps, and the patch makes it plain" {
    script $'srun -c7 \\\n./app'
    lint
    plain=$(jq .steps <<<"$output")
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' job.sh
    assert_found script-malformed:1 script-malformed:1
    [ "$(jq .steps <<<"$output")" = "$plain" ]
    stepcheck lint job.sh --diff | patch --quiet --binary -p0
    assert_found
}

@test "the shell's traps are found, and the patch mends those that it can" {
    script '#SBATCH --export=NONE' 'export OMP_NUM_THREADS=7' 'cat >select_gpu <<EOF' '#!/bin/bash' 'export ROCR_VISIBLE_DEVICES=$SLURM_LOCALID' 'exec $*' EOF \
        "srun --cpu-bind=mask_cpu:${MASKS//fe/ff} ./select_gpu ./app"
    assert_found export-none:4 expanded-too-early:8 mask-outside-job:11
    assert_patch_mends
    assert_json '[.steps[0].ranks[:8][].uses[]] == [range(8)]'
    script './app'
    assert_found srun-missing:4
    assert_patch_mends
    script 'here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)' 'source "$here/env.sh"' 'srun ./app --log $SLURM_PROCID.log'
    assert_found spooled-path:5 expanded-too-early:6
}

@test "a broken line, a misspelt binding, the global rank and a lone torchrun are found" {
    script 'srun -c7 \ ' "bash -c 'RANK=\$SLURM_PROCID ROCR_VISIBLE_DEVICES=\$SLURM_PROCID ./app'"
    assert_found script-malformed:4
    assert_patch_mends
    grep -qF 'RANK=$SLURM_PROCID ROCR_VISIBLE_DEVICES=$SLURM_LOCALID' job.sh
    script 'srun --gpu-bind=closets ./app'
    assert_found option-invalid:4
    script 'torchrun --nnodes=2 train.py'
    assert_found srun-missing:4
    script 'srun -c7 ./app'
    assert_found
    lint --device first
    assert_findings gpu-idle
}

@test "odd but right idioms draw no alarm" {
    script '##SBATCH --nodes=$N' '#SBATCH --tasks-per-node 8 --account=<project> --gres=gpu:mi250:8' 'export OMP_NUM_THREADS=64' 'srun -n2 hostname' \
        'sbatch <<EOF' '#!/bin/bash' '#SBATCH --nodes=1' EOF 'export OMP_NUM_THREADS=1 LOCAL_RANK=$SLURM_LOCALID' \
        'srun -n2 --ntasks-per-node=1 -c56 python -m torch.distributed.run --nproc-per-node=8 train.py' 'unset LOCAL_RANK' \
        "srun --cpu-bind=v,mask_cpu=$MASKS,, ./app"
    assert_found
    assert_json '[.steps[] | has("ranks")] == [false, true, true]'
}

@test "the release of Slurm decides, and on a part of a node the counts are checked" {
    script '#SBATCH -c6' "srun --cpu-bind=mask_cpu:$MASKS ./app"
    assert_found mask-outside-job:5
    lint --slurm 22.05
    assert_status 0
    printf '%s\n' '#!/bin/bash' '#SBATCH -p small-g -N1 -n2 -c7 --gpus-per-node=2' 'srun ./app' 'srun -n4 ./app' >job.sh
    assert_found step-refused:4
    assert_json '.steps[0].not_predicted | test("part of a node")'
}

@test "the shipped scripts and the exercises' solutions lint clean" {
    for site in lumi frontier setonix adastra; do run -0 stepcheck lint --strict --site $site "$ROOT"/slurm/sites/$site*; done
    run -0 stepcheck lint --strict --site frontier "$ROOT"/slurm/exercises/*/solution.sh "$ROOT/slurm/preflight.sbatch"
    run -1 stepcheck lint --strict --site frontier "$ROOT"/slurm/exercises/03-*/start.sh "$ROOT"/slurm/exercises/12-*/start.sh
}

@test "what is no job script, or is past a limit, is refused by name" {
    refused() {
        run --separate-stderr timeout 60 stepcheck lint job.sh
        assert_status 2
        [[ $stderr == *job.sh*"$1"* ]] || fail_test "wanted: $1"
    }
    echo 'print("hello")' >job.sh && refused "no #SBATCH line"
    head -c 4000 "$BUILD/bin/stepcheck" >job.sh && refused "not text"
    script && iconv -t UTF-16 job.sh -o wide && mv wide job.sh && refused "UTF-16"
    script "$(printf 'echo %060d\n' {1..5000})" && refused "larger than"
    script "$(printf '{ %.0s' {1..400}) srun ./app $(printf '; }%.0s' {1..400})" && refused "nested"
    script 'f() { f; f; }' f && refused "without end"
}

@test "the launches in Frontier's guide are predicted as the real machine ran them" {
    need_shared
    count=0
    while read -r record; do
        jq -r '"#!/bin/bash\n#SBATCH -N2 -p batch" + (if .allocation == "-S 0" then " -S 0" else "" end) + "\n" + .command' <<<"$record" >job.sh
        lint --site frontier
        assert_json --argjson run "$record" '.steps[0].ranks as $ranks | all($run.rows[]; . as $row | $ranks[.rank] |
            any(.cpus | split(",")[] | split("-") | map(tonumber); .[0] <= $row.hwt and $row.hwt <= .[-1]) and
            ($row.bus_id == null or [.gpus[].pci[5:7]] == $row.bus_id))'
        count=$((count + 1))
    done < <(jq -c 'select(.site == "frontier" and .independent_steps == false)' "$SHARED/data/published-runs.jsonl")
    [ "$count" -gt 0 ]
}
