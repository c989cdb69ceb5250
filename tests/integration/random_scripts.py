#!/usr/bin/env python3
"""Hold what `stepcheck lint` predicts against the real Slurm. Start it on a cluster that is set up like a centre.

    random_scripts.py SEED JOBS [--patches]

Each job has five random steps on whole nodes. A step agrees if every rank has the predicted node, CPUs and GPUs, or if
both refuse it. It fails under 99 % agreement, or if more than 3 % are declined.
With --patches each job has one step. Its script is patched, and must then lint clean and run with no warning.
"""
import collections
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CENTRE, RELEASE = os.environ["TESTBED_SLURM"].split("-")
USABLE = {cpu for cpu in range(128) if cpu % 8}
GROUPS = (6, 7, 2, 3, 0, 1, 4, 5)
CPU_BINDINGS = [*["mask_cpu:" + ",".join(f"{0xfe << 8 * group:x}" for group in GROUPS)] * 2,
                "map_cpu:" + ",".join(str(8 * group + 1) for group in GROUPS),
                "mask_cpu:" + ",".join(f"{0xff << 8 * group:x}" for group in GROUPS), "cores", "threads", "none"]
GPU_BINDINGS = [*["closest"] * 6, "map_gpu:4,5,2,3,6,7,0,1", "none", "single:1", "mask_gpu:0x30,0x0c,0xc0,0x03"]
WHERE = """#!/bin/sh
echo "$SLURM_PROCID $SLURMD_NODENAME $(taskset -cp $$) ${KFDEMU_ALLOW:-${ROCR_VISIBLE_DEVICES:-0-7}}" >>"$1"
"""
JUDGE = """#!/bin/sh
[ "$SLURM_STEP_NUM_NODES" != 1 ] || mpi=--no-mpi
exec stepcheck --format json $mpi >>"$1"
"""
SETTLE = "settle() { while squeue -hs -j$SLURM_JOB_ID -o%i | grep -q '[.][0-9]'; do sleep .05; done; }"


def maybe(pick, chance, name, values):
    return [f"--{name}={pick.choice(values)}"] if pick.random() < chance else []


def random_job(pick, steps):
    nodes, each = pick.choice([1, 1, 2]), pick.choice([1, 2, 4, 8, 8, 8, 8, 16])
    counts = [count for count in (1, 2, 3, 6, 7, 7, 7, 8, 14, 16, 28, 56) if count * each <= 56]
    tasks = pick.choice([[], [f"--ntasks={nodes * each}"], *[[f"--ntasks-per-node={each}"]] * 2])
    gpus = pick.choice([*["--gpus-per-node=8"] * 5, "--gres=gpu:8", f"--gpus={8 * nodes}", "--gpus-per-node=4",
                        *["--gpus-per-task=1"] * (each <= 8 and bool(tasks)), *[""] * (CENTRE == "frontier")])
    header = [f"--partition={'standard-g' if CENTRE == 'lumi' else 'batch'}", f"--nodes={nodes}", *tasks, gpus,
              *maybe(pick, .45, "cpus-per-task", counts), *maybe(pick, .15, "threads-per-core", [1, 2]),
              *maybe(pick, .12 * ("-per-" in gpus), "gpu-bind", ["closest"])]

    def step():
        own_nodes = maybe(pick, .35, "nodes", [nodes, nodes, nodes, 1])
        size = (1 if own_nodes == ["--nodes=1"] else nodes) * each
        own_gpus = ["--gpus-per-task=1"] * 3 + [f"--gpus-per-task={max(1, 8 // each)}", "--gpus-per-node=8",
                                                "--gres=gpu:8", f"--ntasks-per-gpu={max(1, each // 8)}"]
        return [*own_nodes, *maybe(pick, .55, "ntasks", [size] * 5 + [1, 6]),
                *maybe(pick, .2, "ntasks-per-node", [each]), *maybe(pick, .55, "cpus-per-task", counts * 3 + [8]),
                *maybe(pick, .1, "threads-per-core", [1, 1, 2]), *maybe(pick, .04, "hint", ["nomultithread"]),
                *maybe(pick, .35, "cpu-bind", CPU_BINDINGS), *maybe(pick, .4, "gpu-bind", GPU_BINDINGS),
                *maybe(pick, .1, "distribution", ["block:block", "block:cyclic", "cyclic", "block:fcyclic"]),
                *pick.choice([[]] * 7 + [[option] for option in own_gpus])]
    return list(filter(None, header)), [step() for _ in range(steps)]


def write_script(header, steps, program):
    directives = [f"#SBATCH {option}" for option in header]
    calls = [f"timeout 60 srun --mpi=none -I10 {' '.join(step)} {program} {i}.out; settle"
             for i, step in enumerate(steps)]
    Path("job.sh").write_text("\n".join(["#!/bin/bash", *directives, SETTLE, *calls, "touch done", ""]))


def lint(*options):
    return subprocess.run(["stepcheck", "lint", "job.sh", "--site", CENTRE, "--slurm", RELEASE, *options],
                          capture_output=True, text=True).stdout


def runs():
    """Slurm refuses some jobs, and queues others for ever."""
    for old in [*Path().glob("*.out"), *Path().glob("done")]:
        old.unlink()
    job = subprocess.run(["sbatch", "--parsable", "-o", "log", "job.sh"], capture_output=True, text=True).stdout.strip()
    next_look = time.monotonic() + 8
    while job and not Path("done").exists():
        if time.monotonic() > next_look:
            next_look += 8
            if b"RUNNING" not in subprocess.run(["squeue", "-h", "-j", job, "-o%T"], capture_output=True).stdout:
                subprocess.run(["scancel", job])
                break
        time.sleep(0.05)
    return Path("done").exists()


def numbers(text):
    """Of a list such as 1-7,9-25:8, where the last range has a stride."""
    parts = [part.partition(":") for part in text.split(",")]
    ranges = [(span.split("-"), int(stride or 1)) for span, _, stride in parts]
    return {number for ends, stride in ranges for number in range(int(ends[0]), int(ends[-1]) + 1, stride)}


def numbered_by_first_use(ranks):
    hosts = list(dict.fromkeys(host for host, _, _ in ranks))
    return [(hosts.index(host), sorted(cpus), sorted(gpus)) for host, cpus, gpus in ranks]


def real_ranks(path):
    """The emulated nodes have no cpusets, which would take the reserved cores out of a mask."""
    lines = sorted((line.split() for line in path.read_text().splitlines()), key=lambda words: int(words[0]))
    return [(words[1], numbers(words[-2]) & USABLE, numbers(words[-1])) for words in lines]


def compare(header, steps, tally):
    write_script(header, steps, "where")
    if not runs():
        return
    for i, predicted in enumerate(json.loads(lint("--format", "json"))["steps"]):
        if "ranks" not in predicted and not predicted["is_refused"]:
            tally["declined"] += 1
            print(" ".join(header[1:]), "|", *steps[i], "\n  declined:", predicted["not_predicted"],
                  "(it ran)" if Path(f"{i}.out").exists() else "(it did not run)")
            continue
        real = numbered_by_first_use(real_ranks(Path(f"{i}.out")) if Path(f"{i}.out").exists() else [])
        ours = numbered_by_first_use([(rank["host"], numbers(rank["cpus"]), {gpu["gcd"] for gpu in rank["gpus"]})
                                      for rank in predicted.get("ranks", [])])
        tally["differ" if real != ours else "same placement" if real else "same refusal"] += 1
        if real != ours:
            first = next((pair for pair in zip(real, ours) if pair[0] != pair[1]), None)
            print(" ".join(header[1:]), "|", *steps[i], f"\n  {len(real)} ranks, predicted {len(ours)}; {first}")


def alarms(report):
    return sorted({finding["id"] for finding in report["findings"] if finding["severity"] != "note"})


def try_patch(header, steps, tally):
    write_script(header, steps, "judge")
    before = json.loads(lint("--format", "json"))
    if not alarms(before) or "ranks" not in before["steps"][0]:
        return
    patch = lint("--diff")
    subprocess.run(["patch", "--quiet", "-p0"], input=patch, text=True, check=True)
    left = alarms(json.loads(lint("--format", "json")))
    if not left:
        has_report = runs() and Path("0.out").exists() and Path("0.out").read_text()
        # Without MPI, a step of several nodes has its report from one of them too.
        left = alarms(json.loads(has_report)) if has_report else ["no report: " + Path("log").read_text()[-200:]]
    tally["no patch" if not patch else "differ" if left else "mended"] += 1
    if left:
        print(" ".join(header[1:]), "|", *steps[0], "\n ", alarms(before), "leaves", left, "\n" + patch)


def main(seed, jobs, patches=None):
    for name, text in {"where": WHERE, "judge": JUDGE}.items():
        Path("bin").mkdir(exist_ok=True)
        Path("bin", name).write_text(text)
        Path("bin", name).chmod(0o755)
    os.environ["PATH"] = f"{Path('bin').resolve()}:{os.environ['PATH']}"
    tally = collections.Counter()
    for number in range(int(jobs)):
        pick = random.Random(f"{seed}/{number}")
        (try_patch if patches else compare)(*random_job(pick, 1 if patches else 5), tally)
    print(", ".join(f"{name}: {count}" for name, count in sorted(tally.items())))
    total = sum(tally.values())
    return total == 0 or tally["differ"] > total / 100 or tally["declined"] > max(total * 0.03, 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        sys.exit(main(*sys.argv[1:]))
