#!/usr/bin/env bats
# exec and plan without Slurm.
# shellcheck disable=SC2016,SC2154

load testbed
load report

@test "arguments, standard input, the exit status and signals pass through" {
    run kfdemu stepcheck exec -- printf '[%s]' '' 'two words' --help -- '$x'
    [ "$output" = '[][two words][--help][--][$x]' ]
    run kfdemu stepcheck exec -- sh -c 'read -r status; exit $status' <<<42
    assert_status 42
    run kfdemu stepcheck exec -- sh -c 'kill -TERM $$'
    assert_status 143
    [ "$(stepcheck exec -- grep '^Sig\(Ign\|Blk\)' /proc/self/status)" = "$(grep '^Sig\(Ign\|Blk\)' /proc/self/status)" ]
    run -127 stepcheck exec -- ./no-such-program
    assert_contains "./no-such-program: No such file"
}

@test "exec leaves no descriptor or variable of its own, and starts no worker" {
    [ "$(stepcheck exec -- ls /proc/self/fd)" = "$(ls /proc/self/fd)" ]
    [ "$(env -i "$BUILD/bin/stepcheck" exec -- /usr/bin/env)" = "" ]
    run strace -f -e trace=execve stepcheck exec -- true
    refute_contains libexec/stepcheck
}

@test "unbound ranks get the plan, with the site's reserved cores left out" {
    run_json mpirun_mpich -n 8 kfdemu stepcheck exec --site lumi -- stepcheck --no-mpi
    assert_gcds 4,5,2,3,6,7,0,1
    assert_json '[.ranks[].cpus] | join(" ") == "1-7 9-15 17-23 25-31 33-39 41-47 49-55 57-63"'
}

@test "the partitions of an MI300A are dealt evenly" {
    need_hip6
    run_json mpirun_mpich -n 12 kfdemu --node mi300a-tpx stepcheck exec -- env LD_LIBRARY_PATH="$HIP6/lib" stepcheck --no-mpi
    assert_json '[.ranks[].gpus[].gcd] | sort == [range(12)]'
    assert_findings
}

@test "inside a cgroup, indices count within it" {
    run_json mpirun_mpich -n 2 kfdemu --allow 3,6 --cpuset 24-39 stepcheck exec -- stepcheck --no-mpi
    assert_gcds 3,6
    assert_json '[.ranks[].variables.ROCR_VISIBLE_DEVICES] == ["0", "1"]'
    assert_findings
}

@test "under mpirun, the fix for one exported GPU works as printed" {
    cd "$BATS_TEST_TMPDIR"
    printf '#!/bin/sh\nexec stepcheck --no-mpi --format json\n' >app && chmod +x app
    export ROCR_VISIBLE_DEVICES=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    run --separate-stderr kfdemu mpirun.openmpi -n 8 --map-by l3cache --bind-to l3cache ./app
    assert_findings gpu-idle
    fix=$(jq -r '.findings[0].fix' <<<"$output")
    run --separate-stderr kfdemu sh -c "${fix//mpirun /mpirun.openmpi }"
    assert_findings
    assert_gcds 4,5,2,3,6,7,0,1
}

@test "plan reads an hwloc file, also as Windows saves it, and a snapshot" {
    cd "$BATS_TEST_TMPDIR"
    kfdemu lstopo-no-graphics --of xml >node.xml
    printf '\xef\xbb\xbf' | cat - node.xml | sed 's/$/\r/' >windows.xml
    kfdemu stepcheck --save node.json >/dev/null
    for file in node.xml windows.xml node.json; do
        run_json stepcheck plan "$file" --site lumi
        assert_gcds 0,1,2,3,4,5,6,7
        assert_json '.ranks[0].cpus == "49-55", (.step.planned_launch | contains("mask_cpu:0xfe000000000000,"))'
    done
    head -c 3000 node.xml >cut.xml
    run stepcheck plan cut.xml
    assert_status 2
    assert_contains "cut.xml: not an XML topology"
}

@test "a plan with ranks that span NUMA domains changes the NIC policy that would abort" {
    run stepcheck plan --site frontier --ranks-per-node 2 --nodes 2
    [[ $output == "MPICH_OFI_NIC_POLICY=BLOCK "*" srun "* ]]
    run stepcheck plan --site frontier --nodes 2
    refute_contains NIC_POLICY
}

@test "a workstation's owner may put two ranks on one GPU" {
    ROCR_VISIBLE_DEVICES=1 run_json mpirun_mpich -n 2 kfdemu --node two-gpu stepcheck exec -- stepcheck --no-mpi
    assert_gcds 1,1
    assert_findings
}

@test "a program's name stays one word in a plan" {
    run stepcheck plan --site tuolumne --app 'my app; reboot'
    [ "$output" = "flux run -N1 -n4 --exclusive -o cpu-affinity=off -o gpu-affinity=off -o mpibind=off stepcheck exec --threads=21 -- 'my app; reboot'" ]
}

@test "plan never plans a login node in silence" {
    run --separate-stderr kfdemu --node login stepcheck plan
    [[ $stderr == *"which has no GPU and is in no job. If that is a login node"* ]] || fail_test "no warning"
    kfdemu --node login stepcheck doctor --save "$BATS_TEST_TMPDIR/login.json"
    run stepcheck plan "$BATS_TEST_TMPDIR/login.json"
    assert_contains "If that is a login node"
    # Some login nodes have a GPU of their own.
    for node in login two-gpu; do
        LOADEDMODULES=init-lumi/0.2:CrayEnv run kfdemu --node $node stepcheck plan
        [ "$output" = "$(stepcheck plan --site lumi)" ]
    done
    run --separate-stderr kfdemu stepcheck plan
    [ -z "$stderr" ]
}

@test "in a Flux allocation, plan and doctor ask for its size" {
    cd "$BATS_TEST_TMPDIR"
    export FLUX_URI=local:///nowhere LCSCHEDCLUSTER=tuolumne PATH=$PWD:$PATH
    printf '#!/bin/sh\nexit 1\n' >flux && chmod +x flux
    run kfdemu --node mi300a-spx stepcheck plan
    assert_contains "the plan is for one node; give --nodes"
    printf '#!/bin/sh\n[ "$*" = "getattr size" ] && echo 4\n' >flux
    run kfdemu --node mi300a-spx stepcheck plan
    [[ $output == "flux run -N4 -n16 "* ]]
    run_json kfdemu --node mi300a-spx stepcheck doctor
    assert_json '.software[0].shell.job | .nodes == 4 and .on_its_nodes'
}

@test "a plan for Setonix asks for GPUs as its guide does" {
    run stepcheck plan --site setonix --as sbatch
    assert_contains "--account=PROJECT-gpu"
    assert_contains "srun -N1 -n8 --gres=gpu:8 "
    refute_contains gpus-per-node
}

@test "a NIC of either generation of Slingshot is one of the node's" {
    cd "$BATS_TEST_TMPDIR"
    kfdemu lstopo-no-graphics --of xml | sed 's/\[17db:0501\]/[1590:0371]/' >node.xml
    run_json stepcheck plan node.xml
    assert_json '[.hardware[0].nics[].name] == ["hsn0", "hsn1", "hsn2", "hsn3"]'
}
