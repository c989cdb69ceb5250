#!/usr/bin/env bats
# MPI and its launcher, under real Slurm.
# shellcheck disable=SC2016,SC2030,SC2031

load testbed
load mpi

setup_file() {
    export SRUN_MPI_STATUS=no
    [ "$SRUN_MPI" != openmpi ] || SRUN_MPI_STATUS=$PLAIN_OPEN_MPI
    build_kit
    cluster_up
}

teardown_file() {
    cluster_down
}

# mends_launch PLUGIN PROGRAM SUMMARY: the fix for a step under that plugin makes one MPI job of the program.
mends_launch() {
    run --separate-stderr on_cluster srun "--mpi=$1" -N1 -n2 stepcheck --app "$2" --format json
    assert_json --arg text "$3" '[.findings[] | select(.severity == "error")] |
        length == 1 and .[0].id == "launcher-mismatch" and (.[0].summary | contains($text))'
    assert_json '(.ranks | length) == 2'
    run -0 on_cluster bash -c "$(fix_of launcher-mismatch)"
    assert_contains "rank 1/2"
}

@test "MPICH under another plugin than pmi2 is two jobs of one rank" {
    mends_launch "$([ "$SRUN_MPI" = openmpi ] && echo pmix || echo none)" "$KIT/hello_mpich" "each of the 2 tasks is rank 0"
}

@test "Open MPI under pmi2 aborts, or from release 5 is two jobs of one rank" {
    if [ "$SRUN_MPI" != openmpi ]; then
        run --separate-stderr on_cluster srun -N1 -n2 stepcheck --app "$KIT/hello_openmpi" --format json
        assert_json '.findings[0] | .id == "launcher-mismatch" and (.summary | contains("each of the 2 tasks is rank 0"))'
    elif at_least openmpi 5; then
        mends_launch pmi2 "$KIT/hello_openmpi" "each of the 2 tasks is rank 0"
    else
        mends_launch pmi2 "$KIT/hello_openmpi" "MPI_Init aborts"
    fi
}

@test "MPICH finalizes across nodes, well before the timeout" {
    run -0 --separate-stderr on_cluster timeout 100 srun --mpi=pmi2 -N2 -n8 stepcheck --timeout 600 --format json
    assert_json '(.ranks | length) == 8 and .step.whole_job'
}

@test "a NIC policy that would abort MPI_Init is an error, and both nodes are still mapped" {
    use_cray
    MPICH_OFI_NIC_POLICY=NUMA run --separate-stderr on_cluster srun --mpi=pmi2 -N2 -n2 -c64 \
        stepcheck --app "$KIT/cpu_only" --format json
    assert_json '[.findings[] | select(.severity == "error") | .id] == ["nic-policy-aborts"]'
    assert_json '[.ranks[].host] == ["node1", "node2"] and .mpi.own_settings == ["MPICH_OFI_NIC_POLICY=BLOCK"]'
}

@test "device buffers go within and between nodes" {
    run --separate-stderr on_cluster srun -N2 -n4 --ntasks-per-node=2 --gpus-per-node=2 \
        env "ROCM_PATH=$KIT/copies" OMPI_MCA_mpi_yield_when_idle=1 stepcheck mpi --format json
    assert_json '[.mpi.transfers[] | [.link, .pairs]] == [["in a package", 2], ["between nodes", 2]]'
    assert_json '.mpi.gpu_aware == env.SRUN_MPI_STATUS and (.passed | index("transfer-failed"))'
}

@test "a crash on the second node does not cost the report, although PMIx kills a step that loses a rank" {
    library "$BATS_TEST_TMPDIR/crash.so" '#include <signal.h>
        #include <stdlib.h>
        int PMPI_Send(void*, int, void*, int, int, void*);
        int MPI_Send(void* bytes, int count, void* type, int to, int tag, void* world) {
            return atoi(getenv("SLURM_NODEID")) ? raise(SIGSEGV) : PMPI_Send(bytes, count, type, to, tag, world);
        }'
    run on_cluster srun -N2 -n2 --gpus-per-node=1 env "ROCM_PATH=$KIT/copies" \
        sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 exec stepcheck mpi --timeout 30' "$BATS_TEST_TMPDIR/crash.so"
    assert_contains "the test failed in rank 0: no progress"
    assert_contains "stepcheck: node2: error[gpu-aware-${SRUN_MPI_STATUS/no/unavailable}]"
}
