#!/usr/bin/env bats
# --save loses nothing, and what is made to be passed on gives nothing away.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup_file() { cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

@test "a stream is written in place, also where it is a job's output file" {
    printf '#!/bin/sh\necho earlier results\nstepcheck doctor --save /dev/stdout\nstepcheck doctor --save job.out\necho later results\n' >job
    on_cluster sbatch --quiet --wait --output=job.out job
    [ "$(grep -c results job.out)" = 2 ]
    [ "$(grep -c stepcheck_snapshot job.out)" = 2 ]
    echo earlier >log
    stepcheck doctor --save /dev/stderr 2>>log >/dev/null
    stepcheck doctor --save /dev/fd/7 7>>log >/dev/null
    [ "$(head -n1 log) $(grep -c stepcheck_snapshot log)" = "earlier 2" ]
    mkfifo pipe
    stepcheck doctor --save pipe >/dev/null &
    stepcheck report pipe
    stepcheck doctor --save /dev/null
    [[ -p pipe && -c /dev/null ]]
}

@test "only an earlier snapshot or an empty file is replaced, and the rest is refused before the step" {
    cp /bin/true app
    ln -s app link
    stepcheck doctor --format json >report.json
    stepcheck doctor --save /dev/fd/7 7>&1 >/dev/null | jq --slurp . >list.json
    for file in app link report.json list.json; do
        cp "$file" before
        run -2 stepcheck doctor --app ./app --save "$file"
        [ "$output" = "stepcheck: --save $file: this file exists and is not a snapshot, so it is kept; choose another name" ]
        cmp "$file" before
    done
    run -2 on_cluster srun -N2 -n8 stepcheck --save app
    [ "$(grep -c 'is not a snapshot' <<<"$output")" = 2 ]
    refute_contains RANK
    run -2 stepcheck doctor --save no/such/file.json
    [ "$output" = "stepcheck: cannot write no/such/file.json: No such file or directory" ]

    : >ticket.json
    stepcheck doctor --save ticket.json
    stepcheck --save ticket.json
    [ "$(jq -r .origin ticket.json)" = probed ]
    echo "results that a job wrote after it" >>ticket.json
    run -2 stepcheck --save ticket.json
    refute_contains RANK
    grep -q results ticket.json
}

@test "separate runs into one directory each keep their files, and give a report each" {
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    on_cluster salloc --quiet -N2 --ntasks-per-node=2 --gpus-per-node=2 bash -c '
        mpiexec.hydra -n 4 -ppn 2 stepcheck --no-mpi --save hydra/ 0<> <(:)
        mpiexec.hydra -n 4 -ppn 1 stepcheck --no-mpi --save hydra/ 0<> <(:)
        srun sh -c "stepcheck --no-mpi --save twice/; stepcheck --no-mpi --save twice/"' >/dev/null
    for directory in hydra twice; do
        [ "$(find $directory -type f | wc -l)" = 4 ]
        run stepcheck report $directory
        [ "$(grep -c ': 4 ranks on 2 nodes' <<<"$output")" = 2 ]
        refute_contains rank-silent
    done
    [ "$(jq -r .step.run hydra/* | sort -u | wc -l)" = 2 ]
    stepcheck doctor --save here/
    stepcheck --save here/
    [ "$(jq -r .origin here/* | sort | xargs)" = "probed shell" ]
}

@test "doctor on several nodes keeps a file for each, in place of an earlier snapshot" {
    stepcheck doctor --save ticket.json
    run on_cluster srun -N2 -n4 stepcheck doctor --save ticket.json
    assert_contains "ticket.json is a directory with a file for each"
    [ "$(jq -r '.hosts[].name' ticket.json/* | xargs)" = "node1 node2" ]
}

# A user whose ROCm, in a home directory with a space, has gone.
as_jdoe() {
    env -i PATH="$PATH" HOME="$PWD/the homes/jdoe42" USER=jdoe42 NCCL_PROXY_URL=https://u:FAKEPW@proxy.example \
        LD_LIBRARY_PATH="$PWD/the homes/jdoe42/rocm-6.0.0/lib:/scratch/jdoe42/rocm-5.0.0/lib:/scratch/jdoe42/lib" "$@"
}

@test "no output that is passed on has the user's name, home or secrets" {
    cat >job.log <<'END'
0: /scratch/jdoe42/app --token=FAKE1: error while loading shared libraries: libamdhip64.so.5: cannot open shared object file: No such file or directory
ERROR: ld.so: object '/scratch/project_1/jdoe42/libx.so' from LD_PRELOAD cannot be preloaded (cannot open shared object file): ignored.
slurm_script: line 9: 1234 Segmentation fault      (core dumped) WANDB_API_KEY=FAKE2 python train.py --hf-token FAKE3
END
    as_jdoe stepcheck doctor --save saved.json --format html >page.html
    as_jdoe stepcheck doctor --format json >report.json
    as_jdoe env -u USER stepcheck --save no-user.json >table.txt
    as_jdoe stepcheck plan --site lumi --app /scratch/jdoe42/app --format json >plan.json
    as_jdoe stepcheck explain --log "$PWD/job.log" >log.txt || true
    as_jdoe stepcheck explain --log job.log --format json >log.json || true
    for file in saved.json page.html report.json no-user.json plan.json log.txt log.json; do
        grep -q USER $file
        run ! grep -E 'jdoe42|FAKE' $file
    done
    run ! grep FAKE table.txt
    grep -F '/scratch/project_1/"$USER"/libx.so' log.txt
}

@test "a masked fix works when its owner pastes it" {
    as_jdoe stepcheck doctor --save saved.json --format json >live.json
    stepcheck report saved.json --format json >saved-report.json
    for file in live.json saved-report.json; do
        fix=$(jq --exit-status -r '.findings[] | select(.id == "rocm-path-missing") | .fix' $file)
        [ "$(as_jdoe sh -c "$fix"'; echo "$LD_LIBRARY_PATH"')" = /scratch/jdoe42/lib ]
    done
}

@test "a password in a snapshot of an earlier release is not shown" {
    jq '.software[].variables.NCCL_PROXY_URL = "https://u:FAKEPW@proxy.example"' "$ROOT/tests/cases/format-1/snapshot.json" >old.json
    run_json stepcheck report old.json
    assert_json '.software[0].variables.NCCL_PROXY_URL == "https://***@proxy.example"'
}
