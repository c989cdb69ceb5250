#!/usr/bin/env bats
# The status of GPU-aware MPI, and the transfer test.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load testbed
load mpi

setup_file() {
    build_kit
}

@test "both of Debian's MPIs are named, are not GPU-aware as they come, and get no finding for that" {
    two_ranks map
    assert_json '.mpi | .library == "MPICH" and (.version | test("^[0-9.]+$")) and .gpu_aware == "no"'
    assert_json '.mpi | .built.answer == "no" and .confirmed.answer == "no"'
    assert_findings
    LAUNCHER=mpirun_openmpi two_ranks map
    assert_json '.mpi | .library == "Open MPI" and .gpu_aware == env.PLAIN_OPEN_MPI and (.linked.evidence | contains("UCX"))'
    assert_findings
}

@test "Open MPI on a UCX with ROCm is enabled by pml ucx, unless that module is left out" {
    export OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any
    LAUNCHER=mpirun_openmpi two_ranks map
    assert_json '.mpi.gpu_aware == env.PLAIN_OPEN_MPI'
    unset UCX_MODULES
    LAUNCHER=mpirun_openmpi two_ranks map
    assert_json --arg wanted "${PLAIN_OPEN_MPI/off/enabled}" '.mpi.gpu_aware == $wanted'
}

@test "doctor gives the answers that it can without starting MPI, and leaves out the others" {
    run stepcheck doctor --app "$KIT/hello_mpich"
    assert_contains "GPU-aware: no"
    assert_contains "transport linked"
    refute_contains "confirmed by its query"
}

@test "a job that asks a plain MPI for GPU support is warned" {
    MPICH_GPU_SUPPORT_ENABLED=1 two_ranks map
    assert_findings gpu-aware-unavailable
}

@test "the MPI of an active conda environment is the one that loads" {
    library "$BATS_TEST_TMPDIR/lib/libmpi.so.12" '#include <string.h>
        int MPI_Get_library_version(char* text, int* n) { strcpy(text, "MVAPICH2 Version      :\t2.3.7"); return *n = 0; }' \
        "-l:$HIP_SONAME"
    CONDA_PREFIX=$BATS_TEST_TMPDIR run --separate-stderr stepcheck --format json
    assert_json '.mpi | .library == "MVAPICH" and .gpu_aware == "off" and .reason == "MV2_USE_ROCM is unset"'
}

@test "Cray: the GTL with the variable is enabled, and without it off until the fix is pasted" {
    use_cray
    two_ranks map --app "$KIT/with_gtl"
    assert_json '.mpi | .library == "Cray MPICH" and .version == "8.1.31" and .gpu_aware == "off"'
    assert_findings gpu-aware-off
    eval "$(fix_of gpu-aware-off)"
    two_ranks map --app "$KIT/with_gtl"
    assert_json '.mpi | .gpu_aware == "enabled" and .confirmed.answer == "yes" and .own_settings == []'
    assert_findings
}

@test "Cray: the variable without the GTL is an error that still has the map, and the preload cures it" {
    use_cray
    export MPICH_GPU_SUPPORT_ENABLED=1
    run -255 "$KIT/without_gtl"
    two_ranks map --app "$KIT/without_gtl"
    assert_status 1
    assert_findings gtl-not-linked
    assert_json '.mpi.gpu_aware == "broken" and .mpi.own_settings == ["MPICH_GPU_SUPPORT_ENABLED=0"]'
    assert_json '[.ranks[].gpus[0].gcd] == [0, 1]'
    eval "$(fix_of gtl-not-linked)"
    run -0 "$KIT/without_gtl"
    two_ranks map --app "$KIT/without_gtl"
    assert_findings
    assert_json '.mpi.gpu_aware == "enabled"'
}

@test "Cray: a program without GPU code is told to unset the variable" {
    use_cray
    export MPICH_GPU_SUPPORT_ENABLED=1
    two_ranks map --app "$KIT/cpu_only"
    assert_json '.findings[0].fix == "unset MPICH_GPU_SUPPORT_ENABLED"'
    eval "$(fix_of gtl-not-linked)"
    run -0 "$KIT/cpu_only"
}

@test "Cray: a GTL for another ROCm is named, with the release that fits" {
    use_cray
    export MPICH_GPU_SUPPORT_ENABLED=1 LD_LIBRARY_PATH=$KIT/mpich/9.1.0/gtl/lib:$LD_LIBRARY_PATH
    run -127 "$KIT/with_gtl"
    two_ranks map --app "$KIT/with_gtl"
    assert_findings gtl-rocm-mismatch
    assert_json '.mpi.gpu_aware == "broken" and (.ranks | length) == 2'
    assert_json --arg major "${ROCM%%.*}" '.findings[0].summary == "the GTL was built for ROCm 7, and the program for ROCm \($major)"'
    assert_json '.findings[0].fix | startswith("module load cray-mpich/8.1.31\n")'
}

@test "Cray: without a program, an installed GTL is borrowed openly, and none at all is an error" {
    use_cray_worker
    export MPICH_GPU_SUPPORT_ENABLED=1
    two_ranks map
    assert_findings
    assert_json '.mpi | .gpu_aware == "unknown" and (.own_settings[0] | startswith("LD_PRELOAD="))'
    CRAY_ACCEL_TARGET=amd_gfx90a two_ranks map
    assert_json '.mpi.gpu_aware == "enabled"'
    unset CRAY_MPICH_ROOTDIR
    LD_LIBRARY_PATH=${LD_LIBRARY_PATH%:*} two_ranks map
    assert_findings gtl-not-linked
}

@test "Cray: its PMI is started once in a task, and not at all to name the library" {
    use_cray
    export MPICH_GPU_SUPPORT_ENABLED=1 PMI_STARTS=$BATS_TEST_TMPDIR/starts
    run --separate-stderr stepcheck doctor --app "$KIT/with_gtl" --format json
    assert_json '.mpi.library == "Cray MPICH"'
    two_ranks map --app "$KIT/with_gtl"
    assert_findings
    assert_json '.mpi.confirmed.answer == "yes"'
    [ "$(cat "$PMI_STARTS".* | xargs)" = "started started" ]
}

@test "Cray: without a program, the GTL is the one that the loader finds and not the module's" {
    use_cray
    export MPICH_GPU_SUPPORT_ENABLED=1 CRAY_ACCEL_TARGET=amd_gfx90a LOADEDMODULES=cray-mpich/9.1.0 CRAY_MPICH_ROOTDIR=$KIT/mpich/9.1.0
    mkdir -p "$BATS_TEST_TMPDIR/rocm-10.0.0/lib"
    cp "$KIT/hip7/libamdhip64.so.7" "$BATS_TEST_TMPDIR/rocm-10.0.0/lib"
    LD_LIBRARY_PATH=$BATS_TEST_TMPDIR/rocm-10.0.0/lib:$LD_LIBRARY_PATH
    run --separate-stderr stepcheck doctor --format json
    assert_json '.findings[] | select(.id == "gtl-rocm-mismatch") | .summary | endswith("the environment selects ROCm 10")'
    # ROCm 10 has kept HIP's soname 7.
    LD_LIBRARY_PATH=$CRAY_MPICH_ROOTDIR/gtl/lib:$LD_LIBRARY_PATH run --separate-stderr stepcheck doctor --format json
    assert_json '.mpi.gpu_aware == "enabled" and (.passed | index("gtl-rocm-mismatch"))'
}

@test "a library with the MPI 5 ABI is not run in a worker of another" {
    local lib=$BATS_TEST_TMPDIR/lib
    library "$lib/libmpi_abi.so.1" 'int MPI_Init(void) { return *(volatile int*)0; }'
    cc -x c - -x none -o "$lib/app" -Wl,--no-as-needed "$lib/libmpi_abi.so.1" <<<'int main(void) {}'
    LD_LIBRARY_PATH=$lib two_ranks map --app "$lib/app"
    assert_findings
    assert_json '(.ranks | length) == 2 and (.mpi.reason | contains("MPI 5 ABI"))'
}

@test "a profiler that defines PMPI_Init is not taken for the MPI library" {
    library "$BATS_TEST_TMPDIR/libdarshan.so" 'int PMPI_Init(void) { return 0; }'
    LD_PRELOAD=$BATS_TEST_TMPDIR/libdarshan.so run --separate-stderr stepcheck --save /dev/stderr
    output=$stderr assert_json '.layouts[0].ranks[0].mpi.library.path | contains("/libmpi")'
}

@test "a library that only the program's RPATH leads to is judged, and not run" {
    local lib=$BATS_TEST_TMPDIR/private
    library "$lib/libmpi_cray.so.12" "#include <stdio.h>
        __attribute__((constructor)) static void run(void) { fopen(\"$lib/ran\", \"w\"); }"
    cc -x c - -x none -o "$lib/app" "-Wl,--no-as-needed,-rpath,$lib" "$lib/libmpi_cray.so.12" <<<'int main(void) {}'
    MPICH_GPU_SUPPORT_ENABLED=1 two_ranks map --app "$lib/app"
    assert_findings gtl-not-linked
    [ ! -e "$lib/ran" ]
}

@test "an MPI_Init that changes the affinity is reported" {
    use_cray_worker
    INJECT=affinity two_ranks map
    assert_findings mpi-changed-affinity
    assert_json '.findings[0] | .ranks == [1] and (.evidence[0] | endswith("CPUs 57-63, and left MPI_Init on 57"))'
}

@test "ranks that MPI numbers otherwise than the launcher are reported" {
    run --separate-stderr mpirun_openmpi -n 2 \
        sh -c 'OMPI_COMM_WORLD_RANK=$((1 - OMPI_COMM_WORLD_RANK)) exec stepcheck --format json'
    assert_json '[.ranks[].launcher_rank] == [1, 0]'
    assert_json '.findings[] | select(.id == "ranks-reordered") | .severity == "note" and .ranks == [0, 1]'
}

@test "another MPI's launcher is named, and the library's own then works" {
    run --separate-stderr mpirun_openmpi -n 2 stepcheck --app "$KIT/hello_mpich" --format json
    local outcome="rank 0"
    ! at_least openmpi 6 || outcome="MPI_Init aborts" # The MPICH beside it does not fall back to one rank.
    assert_json --arg text "$outcome" '.findings[] | select(.id == "launcher-mismatch") | .summary | contains($text)'
    local fix
    fix=$(fix_of launcher-mismatch)
    run --separate-stderr eval "${fix% *} stepcheck --app $KIT/hello_mpich --format json 3>&-"
    assert_json '.passed | index("launcher-mismatch")'
}

@test "where the GPU cannot be copied to, the transfers are not checked" {
    use_cray
    MPICH_GPU_SUPPORT_ENABLED=1 two_ranks mpi --app "$KIT/with_gtl"
    assert_json '.mpi.gpu_aware == "enabled" and .mpi.transfers == []'
    assert_json '.not_checked[] | select(.id == "transfer-failed") | .reason | contains("a plain copy to the GPU failed")'
    assert_findings
}

@test "bytes that arrive because the CPU can read them do not make an MPI verified" {
    ROCM_PATH=$KIT/copies two_ranks mpi
    assert_json '.mpi.gpu_aware == "no"'
    assert_json '.mpi.transfers[0] | .link == "in a package" and .megabytes_per_second > 0 and .staged_nanoseconds > 0'
    assert_json '.findings[] | select(.id == "gpu-aware-unavailable") | .evidence | any(contains("CPU can read"))'
}

# inject FAULT EVIDENCE [OPTION...]. Where the partner is left waiting, a short timeout shortens that.
inject() {
    use_cray_worker
    INJECT=$1 MPICH_GPU_SUPPORT_ENABLED=1 CRAY_ACCEL_TARGET=amd_gfx90a ROCM_PATH=$KIT/copies two_ranks mpi "${@:3}"
    [ "$status" != 0 ]
    assert_json '.mpi.gpu_aware == "broken" and (.ranks | length) == 2'
    assert_json --arg text "$2" '[.findings[] | select(.severity == "error")] | length == 1 and
        .[0].id == "transfer-failed" and (.[0].evidence | (.[0] | contains($text)) and (.[1] | startswith("likely")))'
}

@test "one wrong bit at the end of a message is found" {
    inject corrupt "rank 1 got 1 of 65536 bytes wrong, the first at offset 65535"
}

@test "one wrong bit in a reduction is found" {
    inject collective "offset 5, from MPI_Allreduce"
}

@test "a crash during a transfer is a finding" {
    inject crash "Segmentation fault in exchanging 65536 bytes" --timeout 30
}

@test "a hang during a transfer is a finding" {
    inject hang "no progress in exchanging 65536 bytes" --timeout 30
}

@test "an error from MPI during a transfer is a finding" {
    inject error "Invalid count" --timeout 30
}
