#!/usr/bin/env bats
# --timeout holds whatever file hangs, nothing outlives stepcheck, and bad input is refused with status 2.
# shellcheck disable=SC2016,SC2154

load testbed
load report

setup_file() { cluster_up; }
teardown_file() { cluster_down; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

# The outer limit only keeps a broken build from hanging the suite. A hang would last for ever.
with_dead_directory() {
    timeout -s KILL 30 env LD_PRELOAD="$BUILD/tests/faults/libdead_directory.so" "$@" --timeout 3
}

@test "a file of an option that never answers is given up on" {
    mkfifo pipe site.toml
    for command in doctor map mpi; do
        run -2 timeout -s KILL 30 stepcheck $command --timeout 2 --site ./site.toml
        assert_contains "site ./site.toml: the file system did not answer in time"
    done
    run -2 timeout -s KILL 30 stepcheck doctor --timeout 2 --save pipe
    assert_contains "checks passed"
    assert_contains "cannot write pipe"
    run -2 with_dead_directory stepcheck --save /dead/step.json
    assert_contains "--save /dead/step.json: the file system did not answer in time"
}

@test "a dead directory in any variable is given up on, and no other worker is blamed" {
    for setting in CONDA_PREFIX=/dead STEPCHECK_DATA_PATH=/dead ROCM_PATH=/dead; do
        run_json with_dead_directory $setting stepcheck
        assert_json '[.findings[] | select(.id == "probe-failed") | .summary, (.evidence[] | select(startswith("also")))] ==
            ["the software worker did not answer in time"]'
    done
    run_json with_dead_directory PATH="/dead:$PATH" "$BUILD/bin/stepcheck" mpi --app true
    assert_json '.findings[0].summary == "the software worker did not answer in time"'
    for setting in HOME=/dead MODULEPATH=/dead; do
        run_json with_dead_directory $setting stepcheck --save step.json
        assert_json '.ranks | length == 1'
        rm step.json
    done
}

@test "a worker that hangs before its main function, and a queued job, go when stepcheck is killed" {
    cc -shared -fPIC -D_GNU_SOURCE -x c - -o hang.so <<'END'
#include <errno.h>
#include <string.h>
#include <unistd.h>
__attribute__((constructor)) static void hang(void) { while (strstr(program_invocation_short_name, "-gpu")) pause(); }
END
    cat >kill.sh <<'END'
soon() { for _ in $(seq 200); do eval "$1" && return; sleep 0.05; done; echo "never: $1"; }
LD_PRELOAD=$PWD/hang.so stepcheck >/dev/null &
soon 'pgrep -x stepcheck-gpu >/dev/null'
kill -$1 $!
soon '! pgrep ^stepcheck >/dev/null'
stepcheck doctor --compute -- --begin=now+600 >/dev/null 2>&1 &
soon '[ -n "$(squeue -h)" ]'
kill -$1 $!
soon '[ -z "$(squeue -h)" ] && ! pgrep -x srun >/dev/null'
END
    for signal in HUP KILL; do
        run --separate-stderr on_cluster bash kill.sh $signal
        [ -z "$output" ] || fail_test "left after SIG$signal"
    done
}

@test "a mistake in the options is refused once, before the step" {
    run -2 on_cluster srun -N2 -n8 stepcheck --site lumo --save step.json
    [ "$(grep -c "unknown site 'lumo'" <<<"$output")" = 1 ]
    run -2 on_cluster srun -N1 -n8 stepcheck mpi --app ./absent
    [ "$(grep -c "no such file" <<<"$output")" = 1 ]
}

@test "XML that crashes hwloc, and a snapshot that is too large for the memory, are bad input" {
    lstopo-no-graphics --input "core:2 pu:1" --of xml | sed 's/ complete_[a-z]*="[^"]*"//g' >incomplete.xml
    python3 -c '
group = "<object type=\"Group\" cpuset=\"0x1\" complete_cpuset=\"0x1\" nodeset=\"0x1\" complete_nodeset=\"0x1\">"
print("<topology version=\"2.0\">" + group.replace("Group", "Machine") + group * 30000 + "</object>" * 30001 + "</topology>")' >deep.xml
    for file in incomplete.xml deep.xml; do
        run -2 stepcheck plan $file
        assert_contains "$file: "
    done
    python3 -c 'print("{\"stepcheck_snapshot\":1,\"a\":[" + "0," * 11000000 + "0]}")' >wide.json
    run -2 bash -c 'ulimit -v 200000; stepcheck report wide.json'
    assert_contains "wide.json: too large for the memory"
}
