#!/usr/bin/env bats
# The login node against the compute nodes, on a real Slurm whose hosts each have their own /opt.
# shellcheck disable=SC2016,SC2030,SC2031

load testbed
load doctor

setup_file() {
    cluster_up
}

teardown_file() {
    cluster_down
}

setup() {
    clean_shell
    rm -rf "$CLUSTER"/opt/*/*
}

# host_has VERSION HOST...
host_has() {
    for host in "${@:2}"; do
        install_rocm "$CLUSTER/opt/$host/rocm-$1" "$1"
        ln -sfn "rocm-$1" "$CLUSTER/opt/$host/rocm"
    done
}

compute_report() {
    run --separate-stderr on_cluster stepcheck doctor --format json --compute "$@"
}

step_report() {
    run_json on_cluster "$@" -N2 -n2 --gpus-per-node=8 stepcheck --ignore gpu-far-from-cores
}

# add_library DIRECTORY NAME
add_library() {
    mkdir -p "$1"
    cc -shared -x c /dev/null -Wl,-soname,"$2" -o "$1/$2"
}

# link_app ARGUMENT...
link_app() {
    cc -x c - -x none -Wl,--no-as-needed "$@" -o app <<<'int main(void) { return 0; }'
}

assert_fits_the_page() {
    [ "$(wc --max-line-length <<<"$output")" -le 100 ] || fail_test "wider than 100 columns"
}

assert_no_job_is_left() {
    run on_cluster squeue --noheader --name=stepcheck --states=pending,running
    [ -z "$output" ] || fail_test "a job was left"
}

@test "login has rocm-5.0.2 and compute rocm-5.1.0: both commands name it, and the fix works" {
    host_has 5.0.2 login
    host_has 5.1.0 node1 node2
    rocm_module 5.0.2 /opt/rocm-5.0.2
    rocm_module 5.1.0 /opt/rocm-5.1.0
    module load rocm/5.0.2
    run ! on_cluster srun sh -c '$ROCM_PATH/bin/rocminfo'

    run on_cluster stepcheck doctor --compute -- --gpus=1
    assert_contains "Waiting for a compute node"
    assert_contains "LOGIN: login"
    assert_contains "warning[rocm-version-mismatch]"
    compute_report --save both.json
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch warning /opt/rocm-5.0.2 /opt/rocm-5.1.0 rocminfo LD_LIBRARY_PATH
    run stepcheck plan both.json
    assert_contains "-N1 -n8"
    run_json stepcheck report both.json
    assert_findings rocm-version-mismatch
    step_report srun
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch warning /opt/rocm-5.0.2 /opt/rocm-5.1.0 rocminfo "node[1-2]"

    apply_fix rocm-version-mismatch
    on_cluster srun --gpus=1 sh -c '$ROCM_PATH/bin/rocminfo' >/dev/null
    step_report srun
    assert_findings
    compute_report
    assert_findings
}

@test "a library lost with the login node's ROCm is one error, in doctor, in a step and for the log" {
    host_has 5.0.2 login
    host_has 5.1.0 node1 node2
    for prefix in "$CLUSTER"/opt/*/rocm-*; do add_library "$prefix/lib" librocalution.so.0; done
    link_app "$CLUSTER/opt/login/rocm/lib/librocalution.so.0" "$SYSTEM_HIP"
    export ROCM_PATH=/opt/rocm-5.0.2 LD_LIBRARY_PATH=/opt/rocm-5.0.2/lib
    run ! on_cluster srun ./app
    echo "$output" >job.log

    run on_cluster srun -N2 --gpus-per-node=1 stepcheck --app ./app --save step.json
    run_json stepcheck explain --log job.log --snapshot step.json
    assert_findings rocm-version-mismatch
    assert_json '.findings[0].causes | length == 1 and (.[0].cause | contains("hold another ROCm"))'
    assert_finding rocm-version-mismatch error "node[1-2] have"
    run stepcheck explain --log job.log --snapshot step.json
    run grep snapshot: <<<"$output"
    assert_status 0
    assert_fits_the_page

    compute_report --app ./app --save both.json -- --gpus=1
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch error "cannot start without librocalution.so.0"
    refute_contains "build the program again"
    apply_fix rocm-version-mismatch
    on_cluster srun ./app

    run stepcheck report both.json
    assert_contains "${SYSTEM_HIP##*/}"
    assert_fits_the_page
}

@test "the login side shows which libraries are ROCm's, whatever their name and however they are found" {
    host_has 5.0.2 login
    host_has 5.1.0 node1 node2
    add_library "$CLUSTER/opt/login/rocm/lib" libmigraphx.so.2
    add_library elsewhere libsolver.so.1
    link_app "$CLUSTER/opt/login/rocm/lib/libmigraphx.so.2" elsewhere/libsolver.so.1
    LD_LIBRARY_PATH=/opt/rocm-5.0.2/lib compute_report --app ./app
    assert_finding rocm-version-mismatch error "cannot start without libmigraphx.so.2" "build the program again"
    assert_json '.findings[] | select(.id == "library-missing") | .summary == "./app cannot load libsolver.so.1"'

    add_library lib libmigraphx.so.2
    link_app lib/libmigraphx.so.2
    export LD_LIBRARY_PATH=/opt/rocm-5.0.2/lib
    compute_report --app ./app
    apply_fix rocm-version-mismatch
    on_cluster srun ./app
    rm -r lib
    unset ROCM_PATH LD_LIBRARY_PATH
    PATH=${PATH#/opt/rocm-5.1.0/bin:}

    for host in node1 node2; do add_library "$CLUSTER/opt/$host/rocm/lib" libmigraphx.so.2; done
    link_app "$CLUSTER/opt/login/rocm/lib/libmigraphx.so.2" -Wl,-rpath,/opt/rocm-5.0.2/lib
    run ! on_cluster srun ./app
    compute_report --app ./app
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch error libmigraphx.so.2
    apply_fix rocm-version-mismatch
    on_cluster srun ./app
}

@test "hosts that differ under /opt but run one runtime are not said to use different releases" {
    host_has 5.0.2 login
    host_has 5.1.0 node1 node2
    compute_report -- -N2
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch warning "holds ROCm 5.0.2 under /opt" "node[1-2] hold ROCm 5.1.0" \
        "ROCm $SHOWN_ROCM (/usr) on both"
    refute_contains "other libraries"
    STEPCHECK_LOGIN_ROCM=5.0.2 step_report srun
    assert_finding rocm-version-mismatch warning "holds ROCm 5.0.2 under /opt" "ROCm $SHOWN_ROCM (/usr) in the job"
    ROCM_PATH=/opt/rocm compute_report -- -N2
    assert_finding rocm-version-mismatch warning "uses ROCm 5.0.2" "node[1-2] use ROCm 5.1.0"
}

@test "a selected release that is on both sides is fine, and the fix finds it without modules" {
    host_has 5.2.0 login node1 node2
    host_has 5.0.2 login
    host_has 5.1.0 node1 node2
    export ROCM_PATH=/opt/rocm-5.0.2 LD_LIBRARY_PATH=/opt/rocm-5.0.2/lib
    compute_report
    assert_findings rocm-version-mismatch
    apply_fix rocm-version-mismatch
    [ "$ROCM_PATH:$LD_LIBRARY_PATH" = /opt/rocm-5.2.0:/opt/rocm-5.2.0/lib ]
    compute_report -- -N2
    assert_findings
    assert_json '[.ranks[].host] == ["login", "node1", "node2"]'
}

@test "with only /opt/rocm on both sides, a step needs the modulefile to compare" {
    install_rocm "$CLUSTER/opt/login/rocm" 5.0.2
    install_rocm "$CLUSTER/opt/node1/rocm" 5.1.0
    install_rocm "$CLUSTER/opt/node2/rocm" 5.1.0
    export ROCM_PATH=/opt/rocm
    step_report srun
    assert_findings
    assert_json '[.not_checked[].id] | index("rocm-version-mismatch")'
    compute_report
    assert_findings rocm-version-mismatch

    mkdir -p moved/share/modulefiles/{lua,tcl}/stepcheck
    cp "$ROOT/modulefiles/stepcheck.lua.in" moved/share/modulefiles/lua/stepcheck/1.lua
    cp "$ROOT/modulefiles/stepcheck.tcl.in" moved/share/modulefiles/tcl/stepcheck/1
    for language in lua tcl; do
        export MODULEPATH=$PWD/moved/share/modulefiles/$language
        run on_cluster bash -c '. "$LMOD_INIT"; module load stepcheck; echo "$STEPCHECK_LOGIN_ROCM ${PATH%%:*}"
                                module unload stepcheck; echo "${STEPCHECK_LOGIN_ROCM-unset}"'
        [ "$output" = "5.0.2 $PWD/moved/bin"$'\nunset' ] || fail_test "the $language modulefile"
    done
    step_report bash -c '. "$LMOD_INIT"; module load stepcheck; srun "$@"' -
    assert_findings rocm-version-mismatch
    assert_finding rocm-version-mismatch warning 5.0.2 5.1.0
}

@test "a node with another ROCm than the rest is named, and can be left out" {
    host_has 5.1.0 login node1
    host_has 5.0.2 node2
    step_report srun
    assert_findings rocm-version-mismatch
    assert_json '.findings[0].hosts == ["node2"]'
    printf '%s\n' '#!/bin/sh' "$(jq -r '.findings[0].fix' <<<"$output")" 'srun stepcheck --no-mpi' >job
    on_cluster sh -c 'id=$(sbatch --parsable --output=log job); while [ -n "$(squeue -h -j "$id")" ]; do sleep 0.1; done'
    run cat log
    assert_contains node1
    refute_contains "warning[rocm-version-mismatch]"
}

@test "srun's refusal is passed on, after the login side's report" {
    run on_cluster stepcheck doctor --compute -- --partition=none
    assert_status 2
    assert_contains "invalid partition specified: none"
    assert_contains "ROCm $SHOWN_ROCM"
    run on_cluster stepcheck doctor -- -N1
    assert_status 2
    assert_contains "--compute"
}

@test "it gives up at the timeout or an interruption, and leaves no job" {
    blocker=$(on_cluster sbatch --parsable -N2 --exclusive --output=/dev/null --wrap 'sleep 120')
    until [ "$(on_cluster squeue -h -j "$blocker" -o %T)" = RUNNING ]; do sleep 0.1; done
    run on_cluster stepcheck doctor --compute --timeout 1
    assert_status 2
    assert_contains "no compute node answered within 1 s"
    assert_fits_the_page
    assert_no_job_is_left

    run on_cluster bash -c 'stepcheck doctor --compute &
                            until [ -n "$(squeue -h -n stepcheck)" ]; do sleep 0.1; done; kill $!; wait $!'
    assert_contains "the job was withdrawn"
    assert_no_job_is_left
    on_cluster scancel "$blocker"
}

@test "an salloc shell is told where it is, and when its job has ended" {
    for command in doctor map; do
        run_json on_cluster salloc --quiet stepcheck $command
        assert_findings
        assert_finding salloc-on-login-node note
    done
    run_json on_cluster srun stepcheck doctor
    refute_finding salloc-on-login-node

    # shellcheck disable=SC2046
    export $(on_cluster salloc --quiet -n2 env | grep -E '^SLURM_(JOB_?ID|JOB_NODELIST|NTASKS)=')
    run ! on_cluster srun true
    run_json on_cluster stepcheck doctor
    assert_findings slurm-job-expired
    apply_fix slurm-job-expired
    on_cluster srun true
}
