#!/usr/bin/env bats
# `stepcheck explain`, on the output of real failures wherever this machine can bring one about.

load testbed

# A request that Slurm queues instead of refusing would wait for ever.
export BATS_TEST_TIMEOUT=120

setup_file() {
    CORE_SPEC=1 NODES=1 cluster_up
}

teardown_file() {
    cluster_down
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# explain_failure COMMAND...: runs it, whatever its status, and explains what it printed.
explain_failure() {
    "$@" >job.log 2>&1 </dev/null || true
    cat job.log
    run --separate-stderr stepcheck explain --log job.log --format json
}

build_hip_program() {
    cc -D__HIP_PLATFORM_AMD__ -x c -o app - -lamdhip64 <<'END'
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char** argv) {
    int count;
    hipError_t status = hipGetDeviceCount(&count);
    if (status == hipSuccess) status = hipSetDevice(argc > 1 ? atoi(argv[1]) : 0);
    printf("HIP: %s\n", hipGetErrorName(status));
    return status != hipSuccess;
}
END
}

@test "without an id it lists ideas, findings and messages" {
    run stepcheck explain
    assert_status 0
    for id in reserved-cores gpu-far-from-cores miopen-cache-shared; do assert_contains "  $id "; done
}

@test "an id prints its page, and a mistyped one the nearest" {
    run stepcheck explain gpu-far-from-cores
    assert_status 0
    for heading in Symptom Cause Wrong Right "Silent when"; do assert_contains $'\n'"$heading"$'\n'; done
    run stepcheck explain gpu-far-form-cores
    assert_status 2
    assert_contains "did you mean 'gpu-far-from-cores'"
}

@test "a clean log gives nothing" {
    explain_failure on_cluster srun -l -n2 hostname
    assert_status 0
    assert_json '.findings == [] and .log.lines == 2'
}

@test "standard input, the status, --strict and --ignore" {
    local warning="perl: warning: Setting locale failed."
    run stepcheck explain --log <<<"$warning"
    assert_status 0
    assert_contains "warning[locale-invalid]"
    assert_contains "line 1: $warning"
    run stepcheck explain --log --strict <<<"$warning"
    assert_status 1
    run stepcheck explain --log - --strict --ignore locale-invalid <<<"$warning"
    assert_status 0
    refute_contains "warning["
}

@test "bad input is refused with the file and the cause" {
    echo hipErrorNoDevice | gzip >job.log.gz
    for attempt in "absent.log:No such file" ".:Is a directory" "job.log.gz:this is compressed"; do
        run stepcheck explain --log "${attempt%%:*}"
        assert_status 2
        assert_contains "${attempt%%:*}: ${attempt#*:}"
    done
    run stepcheck explain gcd --log job.log.gz
    assert_status 2
    run stepcheck explain --log - --ignore locale-invald </dev/null
    assert_status 2
    assert_contains "locale-invalid"
}

@test "the log's own bytes cannot steer the terminal or break the JSON" {
    printf '\033]0;title\007\377 "hipErrorNoDevice\\\n' >job.log
    run stepcheck explain --log job.log
    assert_status 1
    refute_contains $'\033'
    refute_contains $'\007'
    run stepcheck explain --log job.log --format json
    assert_findings gpu-none-visible
}

@test "a long stream needs little memory" {
    # shellcheck disable=SC2016
    run bash -c '{ yes "7: step done" | head -c 100M; echo; echo "9: hipErrorNoDevice"; } |
        command time -f "peak %M" stepcheck explain --log -'
    assert_contains "line 8065971: 9: hipErrorNoDevice"
    [[ $output =~ peak\ ([0-9]+) ]]
    [ "${BASH_REMATCH[1]}" -lt 48000 ]
}

@test "a site adds a signature without rebuilding" {
    mkdir signatures
    printf '%s\r\n' '[licence-down]' 'summary = "no licence from {server}"' \
        'match = ["cannot reach licence server {server}"]' 'cause = "It is down."' 'fix = "ping {server}"' \
        >signatures/site.toml
    export STEPCHECK_DATA_PATH=$PWD
    run stepcheck explain --log - <<<"cannot reach licence server lic1 (timed out)"
    assert_status 1
    assert_contains "error[licence-down]: no licence from lic1"
    assert_contains "fix: ping lic1"
    run stepcheck explain licence-down
    assert_contains "ping <server>"
}

@test "Slurm's refusals" {
    explain_failure on_cluster srun -I10 -N1 --mem=100G true
    assert_findings node-configuration-unavailable
    explain_failure on_cluster srun -p absent true
    assert_findings partition-invalid
    explain_failure on_cluster salloc -n1 srun -c8 true
    assert_findings step-too-large
    explain_failure on_cluster salloc -n1 srun --gpus=2 true
    assert_findings gres-invalid
    explain_failure on_cluster env SLURM_JOB_ID=999 srun true
    assert_findings slurm-job-expired
    explain_failure on_cluster srun -l -n2 ./absent
    assert_findings program-not-started
    printf '#!/bin/sh\r\ntrue\r\n' >job.sh
    explain_failure on_cluster sbatch job.sh
    assert_findings script-has-crlf
}

@test "a map with reserved cores is told from its mask, and the fix launches" {
    local launch=(on_cluster salloc -N1 --exclusive srun -n8)
    explain_failure "${launch[@]}" --cpu-bind=map_cpu:48,56,16,24,0,8,32,40 true
    assert_findings cpu-bind-outside-step
    assert_json '.findings[0].causes | length == 1'
    "${launch[@]}" "$(jq -r '.findings[0].fix' <<<"$output" | grep -o -- '--cpu-bind=[^ ]*')" true
}

@test "a crash names its ranks and host" {
    # shellcheck disable=SC2016
    explain_failure on_cluster srun -n3 sh -c 'ulimit -c 0; [ "$SLURM_PROCID" = 0 ] || kill -SEGV $$'
    assert_findings segmentation-fault
    assert_json '.findings[0] | .ranks == [1, 2] and .hosts == ["node1"]'
}

@test "HIP sees no GPU: the log lists the causes, a snapshot chooses, and its fix works" {
    build_hip_program
    export ROCR_VISIBLE_DEVICES=4 HIP_VISIBLE_DEVICES=4
    explain_failure kfdemu ./app
    assert_findings gpu-none-visible
    assert_json '.findings[0] | (.causes | length > 1) and (.check | contains("stepcheck"))'

    run kfdemu stepcheck --no-mpi --save step.json
    run --separate-stderr stepcheck explain --log job.log --snapshot step.json --format json
    assert_findings visible-devices-stacked
    eval "$(jq -r '.findings[0].fix' <<<"$output")"
    kfdemu ./app
}

@test "HIP refuses an index" {
    build_hip_program
    ROCR_VISIBLE_DEVICES=4 explain_failure kfdemu ./app 4
    assert_findings gpu-index-out-of-range
}

@test "the ROCm tools without a GPU or without permission" {
    explain_failure kfdemu --node login rocminfo
    assert_findings gpu-driver-absent
    KFDEMU_KFD_ERRNO=13 explain_failure kfdemu rocminfo
    assert_findings kfd-permission-denied
}

@test "the loader and the linker" {
    cc -shared -x c -o libgone.so - <<<'void f(void) {}'
    cc -x c -o app - -L. -lgone <<<'void f(void); int main(void) { f(); }'
    explain_failure on_cluster srun -l -n4 "$PWD/app"
    assert_findings library-missing
    assert_json '.findings[0] | .ranks == [0, 1, 2, 3] and (.summary | contains("libgone.so"))'
    cc -shared -x c -o libgone.so - <<<'void g(void) {}'
    explain_failure env LD_LIBRARY_PATH=. LD_PRELOAD=absent.so ./app
    assert_findings preload-ignored symbol-missing
    explain_failure env LC_ALL=C cc -x c <(echo 'int omp_get_thread_num(void); int main(void) { omp_get_thread_num(); }')
    assert_findings openmp-not-linked
}

@test "libgomp, Perl and Lmod" {
    cc -fopenmp -x c -o app - <<<'int main(void) { _Pragma("omp parallel") {} }'
    explain_failure env OMP_NUM_THREADS= OMP_PLACES='{0},{1}' kfdemu --cpus 1-7 ./app
    assert_findings openmp-setting-invalid openmp-places-unusable
    explain_failure env -u LC_ALL LC_CTYPE=UTF-8 perl -e 1
    assert_findings locale-invalid

    echo 'conflict("rocm")' >amd.lua
    echo 'prereq("rocm")' >hipfort.lua
    touch rocm.lua
    local lmod=(env "HOME=$PWD" "MODULEPATH=$PWD" /usr/share/lmod/lmod/libexec/lmod sh load)
    explain_failure "${lmod[@]}" absent
    assert_findings module-unknown
    explain_failure "${lmod[@]}" rocm amd
    assert_findings module-conflict
    explain_failure "${lmod[@]}" hipfort
    assert_findings module-prerequisite-missing
}

@test "Open MPI and MPICH" {
    cat >app.c <<'END'
#include <mpi.h>
int main(int argc, char** argv) {
    int rank, data[2] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) MPI_Send(data, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}
END
    mpicc.mpich -o app app.c
    # Written to a file, the message does not depend on Hydra passing it on while it ends the job.
    mpirun_mpich -n 2 sh -c 'exec ./app 2>>ranks.log' || true
    explain_failure cat ranks.log
    assert_findings mpi-message-truncated
    mpicc.openmpi -o app app.c
    # Later releases do not fail here: they run each task as a job of its own, and leave nothing in a log.
    if ! at_least openmpi 5; then
        explain_failure on_cluster srun --mpi=none -n1 ./app
        assert_findings launcher-mismatch
    fi
    explain_failure mpirun.openmpi --allow-run-as-root --host localhost:1 -n 2 ./app
    assert_findings mpi-slots-exhausted
}

@test "an ignored message hides none of those that it led to" {
    printf '%s\n' './app: error while loading shared libraries: libhdf5.so.310: cannot open shared object file: No such file or directory' \
        'srun: error: nid001: task 0: Exited with exit code 127' >"$BATS_TEST_TMPDIR/job.log"
    run --separate-stderr stepcheck explain --log "$BATS_TEST_TMPDIR/job.log" --format json
    assert_findings library-missing
    run --separate-stderr stepcheck explain --log "$BATS_TEST_TMPDIR/job.log" --format json --ignore library-missing
    assert_status 1
    assert_json '[.findings[].line] == [2]'
}
