#!/usr/bin/env python3
"""Run the testbed's Slurm cases, then each printed fix in the same kind of allocation. Start it on the cluster.

    fix_loop.py PROFILE [NAME...]     PROFILE is p, s or o, as in cases.txt, or "all" for every case of both files

Prints "CASE: FINDINGS" for each case, and fails if a fix leaves a warning.
"""
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

TESTBED = Path(__file__).resolve().parents[1] / "testbed/slurm"
WHOLE_NODE = "-N1 --exclusive --gpus-per-node=8"
# Slurm queues for ever some requests that no node can meet.
PATIENCE = "--immediate=60"
# A step of one node needs no MPI, and is twice as quick without.
# Reports go to files, since srun mixes the output of nodes that report on their own.
PROBE = """#!/bin/bash
[ "${SLURM_STEP_NUM_NODES:-1}" = 1 ] && mpi=--no-mpi
exec -a "${0##*/}" stepcheck --format json $mpi >"$REPORTS/$$.json"
"""
PLANRUN = """#!/bin/bash
line=$(stepcheck plan "$@") && eval "$line"
"""
BATCH = """batch() {
    job=$(sbatch --parsable $1 -o /dev/null --wrap "$2")
    while [ -n "$(squeue -h -j "$job")" ]; do
        sleep 0.1
        [ $SECONDS -lt 60 ] || scancel --state=PENDING "$job"
    done
}
"""


def alarms(allocation, command):
    """The warnings and errors of a step, or None if it gave no report."""
    if allocation == "-" and command.startswith("srun "):
        command = command.replace("srun", f"srun {PATIENCE}", 1)
    shell = ["bash", "-c", BATCH + command]
    if allocation != "-":
        shell = ["salloc", "-Q", PATIENCE, *shlex.split(WHOLE_NODE if allocation == "X" else allocation), *shell]
    reports = Path(tempfile.mkdtemp(dir=".")).resolve()
    environment = {**os.environ, "REPORTS": str(reports)}
    # In Slurm 22.05 a heterogeneous step can hang: srun at its end under PMIx, and MPI_Init under PMI2.
    if " : " in command:
        environment["SLURM_MPI_TYPE"] = "none"
    subprocess.run(shell, env=environment, capture_output=True, timeout=120, stdin=subprocess.DEVNULL)
    documents = [json.loads(text) for text in map(Path.read_text, reports.iterdir()) if text]
    if not documents:
        return None
    return [finding for report in documents for finding in report["findings"] if finding["severity"] != "note"]


def with_fix(allocation, command, fix):
    """The allocation and the command after the fix."""
    request = "".join(" " + line.split()[1] for line in fix.splitlines() if line.startswith("#SBATCH"))
    if command.startswith("batch "):
        return allocation, shlex.join(["batch", shlex.split(command)[1] + request, fix])
    return allocation + request, fix


def cases(profile):
    """Name, allocation and command."""
    for name, profiles, rest in (line.split("|", 2) for line in case_lines("cases.txt")):
        # This Slurm has no Cray network behind its cray_shasta plugin.
        if (profile == "all" or profile in profiles) and name.strip() != "cray-shasta":
            yield [field.strip() for field in (name, *rest.split("|", 1))]
    if profile == "all":
        yield from ([field.strip() for field in line.split("|", 2)] for line in case_lines("job-options.txt"))


def case_lines(name):
    return [line for line in (TESTBED / name).read_text().splitlines() if not line.startswith("#")]


def main(profile, *only):
    for name, text in {"probe": PROBE, "app": PROBE, "planrun": PLANRUN}.items():
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    os.environ["PATH"] = f"{Path.cwd()}:{os.environ['PATH']}"
    failed = False
    for name, allocation, command in cases(profile):
        if only and name not in only:
            continue
        found = alarms(allocation, command)
        print(f"{name}:", "does not start" if found is None else " ".join(sorted({f["id"] for f in found})) or "clean",
              flush=True)
        for fix in sorted({finding["fix"] for finding in found or []}):
            left = alarms(*with_fix(allocation, command, fix)) if fix else found
            if left != []:
                failed = True
                print(f"  FAILED: after '{fix}':", "no report" if left is None else [f["summary"] for f in left],
                      *(f["evidence"] for f in left or []))
    return failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        sys.exit(main(*sys.argv[1:]))
