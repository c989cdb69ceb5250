#!/usr/bin/env bats
# The report on each kind of node and under each launcher but Slurm.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load testbed
load report

@test "on this host it reports CPUs, and says why there is no GPU" {
    [ ! -e /dev/kfd ] || cannot_run "this host has an AMD GPU"
    run stepcheck
    assert_status 0
    assert_contains "No GPU: this host has no GPU"
    run_json taskset -c 0 stepcheck
    assert_json '.ranks[0] | .cpus == "0" and .gpus == []'
}

@test "a GPU node without ROCm says why, which is an error only if a GPU was meant" {
    without_hip() {
        unshare --map-root-user --mount sh -c 'mount --bind /dev/null "$0" && exec kfdemu --cpus 1-7 stepcheck "$@"' \
            "$(realpath "$(cc -print-file-name=libamdhip64.so)")" "$@"
    }
    run without_hip
    assert_status 0
    assert_contains "No GPU: the HIP runtime does not load"
    assert_contains "   0  1-7 "
    ROCR_VISIBLE_DEVICES=4 run_json without_hip
    assert_findings gpu-none-visible
    assert_status 1
}

@test "both MPI families give the same map" {
    for launcher in mpirun_openmpi mpirun_mpich; do
        run_json $launcher -n 8 per-rank "$RANKS" stepcheck
        assert_status 0
        assert_gcds 4,5,2,3,6,7,0,1
        assert_findings
        assert_json '.ranks[6] | .cpus == "49-55" and .l3 == [6] and .numa == [3] and (.threads | length) == 7'
        assert_json '.ranks[6].gpus == [{hip: 0, gcd: 0, pci: "0000:c1:00.0", partition: 0, model: "MI250X", gfx: "gfx90a",
            package: 0, numa: [3], nearest_cores: "48-55", nic: "hsn0"}]'
        assert_json '.hardware[0] | [.gpus[].package] == [0,0,1,1,2,2,3,3] and (.links | length) == 12'
        assert_json '.nodes[0].gpu_used_mib == [[0,0,0,0,0,0,0,0]]'
    done
}

# as_ranks 'VARIABLES' COMMAND...: starts eight ranks by hand, with @ in the variables standing for the rank.
as_ranks() {
    local rank variables
    for rank in 0 1 2 3 4 5 6 7; do
        read -ra variables <<<"${1//@/$rank}"
        SLURM_LOCALID=$rank per-rank "$RANKS" env "${variables[@]}" "${@:2}" &
    done
    wait
}

@test "Flux's and PALS's variables are enough to gather a node" {
    run_json as_ranks "FLUX_JOB_ID=f$$ FLUX_TASK_RANK=@ FLUX_TASK_LOCAL_ID=@ FLUX_JOB_SIZE=8 FLUX_JOB_NNODES=1" stepcheck
    assert_gcds 4,5,2,3,6,7,0,1
    assert_json '.step.launcher == "flux"'
    run_json as_ranks "PALS_APID=a$$ PALS_RANKID=@ PALS_LOCAL_RANKID=@ PMI_SIZE=8 PMI_LOCAL_SIZE=8" stepcheck
    assert_gcds 4,5,2,3,6,7,0,1
    assert_findings
}

@test "MI300A partitions are told apart in every mode" {
    need_hip6
    for mode in spx:3:0:0003 tpx:7:1:0002 cpx:11:5:0001; do
        IFS=: read -r name index partition domain <<<"$mode"
        run_json env LD_LIBRARY_PATH="$HIP6/lib" ROCR_VISIBLE_DEVICES="$index" kfdemu --node "mi300a-$name" stepcheck
        assert_json ".ranks[0].gpus | length == 1 and (.[0] | .gcd == $index and .partition == $partition
            and .pci == \"$domain:02:00.0\" and .model == \"MI300A\" and .gfx == \"gfx942\")"
        assert_json '.runtime.version | startswith("6.3")'
        assert_findings
    done
}

@test "an MI300X server keeps the driver's order, and a workstation has no NIC" {
    need_hip6
    run_json env LD_LIBRARY_PATH="$HIP6/lib" kfdemu --node mi300x stepcheck
    assert_gcds 0,1,2,3,4,5,6,7
    assert_json --arg buses "$(grep -o '^gpu pci=[^ ]*' "$TESTBED/kfdemu/nodes/mi300x.txt" | cut -d= -f2 | xargs)" \
        '[.ranks[0].gpus[].pci] | join(" ") == $buses'
    run_json kfdemu --node two-gpu --cpus 8-15 stepcheck
    assert_json '[.ranks[0].gpus[] | [.model, .numa[0], .nic]] == [["MI210", 0, null], ["MI210", 1, null]]'
    assert_findings
}

@test "the trace follows a GPU through all three filters" {
    run env ROCR_VISIBLE_DEVICES=2,1,9 HIP_VISIBLE_DEVICES=1 kfdemu --allow 2,5,7 stepcheck --trace
    assert_contains "device cgroup         keeps GCD 2 as 0, GCD 5 as 1, GCD 7 as 2"
    assert_contains "ROCR_VISIBLE_DEVICES  is 2,1,9, and keeps GCD 7 as 0, GCD 5 as 1"
    assert_contains "'9' is out of range: the GPUs left at this point are numbered 0-2"
    assert_contains "device 0 is GCD 5 at 0000:d6:00.0"
    assert_contains "RT_GPU_ID 0"
}

@test "the model agrees with HIP 5 on random settings" {
    run "$BATS_TEST_DIRNAME/random_visibility.py" 5 60
    assert_status 0
}

@test "the model agrees with HIP 6 on random settings" {
    need_hip6
    LD_LIBRARY_PATH=$HIP6/lib run "$BATS_TEST_DIRNAME/random_visibility.py" 6 60
    assert_status 0
}

@test "GPUs that a cgroup hides keep their numbers and places" {
    run_json kfdemu --allow 5 stepcheck
    assert_gcds 5
    assert_json '.hardware[0].gpus[0] | .pci == "0000:c1:00.0" and .nearest_cpus == "48-55,112-119"'
    need_hip6
    run_json env LD_LIBRARY_PATH="$HIP6/lib" kfdemu --node mi300a-tpx --allow 4 stepcheck
    assert_json '[.hardware[0].gpus[].partition] == [0,1,2,0,1,2,0,1,2,0,1,2] and .ranks[0].gpus[0].gcd == 4'
}

@test "pinned threads show their places, and the rank keeps its whole mask" {
    export OMP_NUM_THREADS=2 OMP_PLACES=cores OMP_PROC_BIND=spread
    run_json kfdemu --cpus 17-20,81-84 stepcheck
    assert_json '.ranks[0] | .cpus == "17-20,81-84" and .cores == "17-20"
        and .threads == [{place: 0, cpus: "17,81"}, {place: 2, cpus: "19,83"}]'
    OMP_PROC_BIND=master run_json kfdemu --cpus 17-20 stepcheck
    assert_findings threads-piled
    eval "$(jq -r '.findings[0].fix' <<<"$output")"
    run_json kfdemu --cpus 17-20 stepcheck
    assert_findings
}

@test "a list that makes HIP abort is one finding" {
    ROCR_VISIBLE_DEVICES=1,,2 run_json kfdemu stepcheck
    assert_findings visible-devices-invalid
    assert_status 1
}

@test "a memory policy and a denied /dev/kfd are seen" {
    run_json kfdemu --cpus 1-7 numactl --membind=3 stepcheck
    assert_findings memory-bound-far
    KFDEMU_KFD_ERRNO=13 run_json kfdemu stepcheck
    assert_findings kfd-permission-denied
    assert_status 1
}

@test "the compatible formats are exact, and keep findings off standard output" {
    ln -s "$BUILD/bin/stepcheck" "$BATS_TEST_TMPDIR/hello_jobstep"
    export OMP_NUM_THREADS=2 host
    host=$(uname -n)
    ROCR_VISIBLE_DEVICES=5,2 run --separate-stderr kfdemu --cpus 1-7 "$BATS_TEST_TMPDIR/hello_jobstep"
    [ "$output" = "MPI 000 - OMP 000 - HWT 001 - Node $host - RT_GPU_ID 0,1 - GPU_ID 5,2 - Bus_ID d6,c9
MPI 000 - OMP 001 - HWT 002 - Node $host - RT_GPU_ID 0,1 - GPU_ID 5,2 - Bus_ID d6,c9" ]
    [[ $stderr == *gpu-other-l3* ]]
    export OMP_NUM_THREADS=1
    ROCR_VISIBLE_DEVICES=4,5 run --separate-stderr kfdemu --cpus 1-7 stepcheck --format gpu_check
    [ "$output" = "MPI 000 - OMP 000 - HWT 001 (CCD0) - Node $host - RT_GPU_ID 0,1 - GPU_ID 4,5 - Bus_ID d1(GCD4/CCD0),d6(GCD5/CCD1)" ]
    run --separate-stderr kfdemu --cpus 1 --hide 0-7 stepcheck --format gpu_check
    [ "$output" = "MPI 000 - OMP 000 - HWT 001 (CCD0) - Node $host - GPU N/A" ]
    run --separate-stderr kfdemu --cpus 1 --hide 0-7 stepcheck --format hello_jobstep
    [ "$output" = "MPI 000 - OMP 000 - HWT 001 - Node $host" ]
    run --separate-stderr kfdemu --cpus 1 --allow 4 stepcheck --format hello_jobstep
    assert_contains "RT_GPU_ID 0 - GPU_ID N/A - Bus_ID d1"
    ROCR_VISIBLE_DEVICES=GPU-4eb70592bfd16845 run --separate-stderr kfdemu stepcheck --format hello_jobstep
    assert_contains "GPU_ID GPU-4eb70592bfd16845 - Bus_ID d1"
}

@test "colour needs a terminal and no NO_COLOR, and foreign text stays plain ASCII" {
    TERM=xterm run script -qec stepcheck /dev/null
    assert_contains $'\033[1m'
    TERM=xterm NO_COLOR=1 run script -qec stepcheck /dev/null
    refute_contains $'\033'
    LC_ALL=C ROCR_VISIBLE_DEVICES=$'\033[2J\xc3\xa4$(id)' run kfdemu stepcheck --trace
    assert_contains 'fix: unset ROCR_VISIBLE_DEVICES'
    run ! env LC_ALL=C grep -q '[^ -~]' <<<"$output"
}

@test "a saved snapshot is judged as the run was" {
    cd "$BATS_TEST_TMPDIR"
    ROCR_VISIBLE_DEVICES=0 run kfdemu --cpus 1-7 stepcheck --site frontier --strict --save step.json
    assert_status 1
    live=$output
    run stepcheck report --strict step.json
    assert_status 1
    [ "$output" = "$live" ]
    run stepcheck report --strict --ignore gpu-far-from-cores step.json
    assert_status 0
}

@test "bad usage is refused once, with status 2" {
    run mpirun_mpich -n 4 stepcheck --format yaml
    assert_status 2
    [ "$(grep -c 'takes one of' <<<"$output")" = 1 ]
    run mpirun_mpich -n 4 stepcheck --app ./no-such-program
    assert_status 2
    [ "$(grep -c no-such-program <<<"$output")" = 1 ]
    run stepcheck --ignore gpu-idel
    assert_status 2
    assert_contains "did you mean 'gpu-idle'"
    run stepcheck plna
    assert_contains "did you mean 'plan'"
    run stepcheck exec ls -d /
    assert_contains "goes after '--'"
    run stepcheck --timeout soon
    assert_status 2
}

@test "what a cgroup hides comes from the board or is unknown, and the job's own GPUs are marked" {
    run_json kfdemu --cpus 1-7 --allow 4,5 stepcheck --no-mpi
    assert_json '[.hardware[0].gpus[].package] == [0, 0, 1, 1, 2, 2, 3, 3]'
    assert_json '.nodes[0] | .job_gcds == [4, 5] and .hidden_gcds == [0, 1, 2, 3, 6, 7]'
    run kfdemu --cpus 1-7 --allow 4,5 stepcheck --no-mpi
    [ "$(grep -cE '^  [45]  yes .* hsn2  [0-9]|^  [0-367]  no .* unknown ' <<<"$output")" = 8 ] || fail_test "wrong rows"

    sed 's/EX235A/OTHER/' "$TESTBED/kfdemu/nodes/lumi-g.txt" >"$BATS_TEST_TMPDIR/other.txt"
    run_json kfdemu --node "$BATS_TEST_TMPDIR/other.txt" --cpus 1-7 --allow 4 stepcheck --no-mpi
    assert_json '[.hardware[0].gpus[].package] == [-1, -1, -1, -1, 0, 0, -1, -1]'
}

@test "help takes a command" {
    [ "$(stepcheck help doctor)" = "$(stepcheck doctor --help)" ]
}
