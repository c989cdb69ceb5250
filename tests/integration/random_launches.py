#!/usr/bin/env python3
"""Launch a HIP program in random ways, and hold the verdicts and the fixes against what it gets. Start it on a cluster.

    random_launches.py SEED COUNT [FIRST]

Launch number N of a seed is the same on every run; FIRST starts at another than 0. Those that Slurm or the program
refuses do not count. For each of the others:
  - a count that does not use stepcheck says whether it is crowded or far, and the findings must agree
  - every fix, both as its edit and as its whole line, must start, keep the program running, end its finding, and leave
    each rank its cores and threads
"""
import collections
import copy
import dataclasses
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORES = 64
# The NUMA domain of each GPU of the emulated node, by its bus. A domain has 16 cores.
DOMAIN_OF_BUS = {"c1": 3, "c6": 3, "c9": 1, "ce": 1, "d1": 0, "d6": 0, "d9": 2, "de": 2}
FAR = {"gpu-far-from-cores", "ranks-unbound"}
CROWDED = {"cores-shared", "threads-exceed-cpus"}
PILED = {"gpu-idle"}

APP = """#!/bin/sh
[ "$HINT" != variable ] || export LOCAL_RANK=$SLURM_LOCALID
place=$("$STEPCHECK_BUILD/tests/take_device" "$RULE") &&
    echo "$place ${OMP_NUM_THREADS:-1} $SLURM_GPUS_ON_NODE" >"$OUT/$SLURM_PROCID.rank"
[ "$HINT" != option ] || set -- --device "$([ "$RULE" = first ] && echo first || echo local-rank)"
[ "$SLURM_STEP_NUM_NODES" != 1 ] || set -- "$@" --no-mpi
exec stepcheck --format json "$@" >"$OUT/$SLURM_PROCID.json"
"""
SELECT_GPU = """#!/bin/sh
export ROCR_VISIBLE_DEVICES=$((SLURM_LOCALID % SLURM_GPUS_ON_NODE))
exec "$@"
"""


@dataclasses.dataclass
class Launch:
    submit: str  # salloc, sbatch, or srun for one that makes its own job
    job: list
    setup: list
    srun: list
    wrappers: list
    rule: str
    hint: str
    ranks: int
    cores: int  # Asked for, for each rank.
    has_siblings: bool
    neighbour: list
    before: list = dataclasses.field(default_factory=list)
    whole_line: str = ""

    def script(self):
        line = self.whole_line or " ".join([*self.before, "srun", *self.srun, *self.wrappers, "./app"])
        return "\n".join([*self.setup, line])

    def __str__(self):
        beside = f", beside {' '.join(self.neighbour)}" if self.neighbour else ""
        return f"{self.submit} {' '.join(self.job)} | {self.script()!r} | {self.rule}, told by {self.hint}{beside}"


def random_binding(pick, each, cpus):
    usable = [core for core in range(CORES) if core % 8]
    in_order = [usable[i * cpus:(i + 1) * cpus] for i in range(each)]
    return pick.choice([
        "--cpu-bind=mask_cpu:" + ",".join(hex(sum(1 << core for core in cores)) for cores in in_order),
        "--cpu-bind=map_cpu:" + ",".join(str(core) for core in pick.sample(usable, each)),
    ])


def random_launch(pick):
    nodes = pick.choice([1] * 7 + [2])
    gpus = pick.choice([1, 2, 3, 4, 8, 8, 8, 8])
    each = min(pick.choice([1, 2, 4, gpus, gpus, gpus, gpus, 2 * gpus]), 12 // nodes)
    has_siblings = pick.random() < 0.12
    cores = min(pick.choice([1, 2, 3, 5, 6, 7, 7, 7, 14]), 56 // each)
    cpus = 2 * cores if has_siblings else cores
    submit = pick.choice(["salloc", "salloc", "sbatch", "sbatch", "srun"])
    is_whole = submit != "srun" and pick.random() < 0.5

    forms = [f"--gpus-per-node={gpus}"] * 3 + [f"--gres=gpu:{gpus}"] + [f"--gpus={gpus}"] * (nodes == 1)
    gpu_option = pick.choice(forms + [f"--gpus-per-task={gpus // each}"] * 2 * (gpus % each == 0))
    job = [f"-N{nodes}", pick.choice([f"-n{nodes * each}", f"--ntasks-per-node={each}"]), gpu_option]
    job += ["--exclusive"] * is_whole + ["--threads-per-core=2"] * has_siblings
    count_goes = pick.choice(["job", "both", "both"] + ["step"] * is_whole + ["nowhere"] * (not has_siblings))
    job += [f"-c{cpus}"] * (count_goes in ("job", "both"))
    srun = [f"-c{cpus}"] * (count_goes in ("step", "both") and submit != "srun")

    cpu_options = ["", "", "", "--cpu-bind=none", "--cpu-bind=cores", "-mblock:block", "-mblock:cyclic"]
    srun += [pick.choice(cpu_options + [random_binding(pick, each, cores)] * 2 * is_whole)]
    gpu_options = ["", "", "", "--gpu-bind=closest", "--gpu-bind=none"] + ["--gpus-per-task=1"] * (each <= gpus)
    srun += [pick.choice(gpu_options)]
    if submit == "srun":
        job, srun = [], job + srun
    srun = [option for option in srun if option]

    rule = pick.choice(["first", "local-rank", "local-rank", "modulo"])
    rule = "modulo" if rule == "local-rank" and each > gpus else rule
    is_bound = any("per-task" in option or "closest" in option for option in job + srun)
    hints = ["option", "variable"] + ["nothing"] * (each > 1 and not is_bound)
    hint = "option" if rule == "first" else pick.choice(hints)
    wrappers = ["./select_gpu"] * (rule == "first" and pick.random() < 0.4)
    has_room = nodes == 1 and not is_whole and gpus <= 4 and os.environ["TESTBED_SLURM"].startswith("lumi")
    neighbour = [f"--gpus={pick.randint(1, 4)}", f"-c{pick.randint(1, 12)}"] * (has_room and pick.random() < 0.4)
    setup = [f"export OMP_NUM_THREADS={cores}"] * (pick.random() < 0.5)
    asked = 1 if count_goes == "nowhere" and not setup else cores
    return Launch(submit, job, setup, srun, wrappers, rule, hint, nodes * each, asked, has_siblings, neighbour)


@dataclasses.dataclass
class Rank:
    host: str
    bus: str
    cpus: set
    threads: int
    gpus_of_step: int

    @property
    def cores(self):
        return {cpu % CORES for cpu in self.cpus}


def read_rank(path):
    host, address, _, _, cpus, threads, gpus = path.read_text().split()
    return Rank(host, address.split(":")[1], set(map(int, cpus.split(","))), int(threads), int(gpus))


def wait_for_empty_queue(job):
    """Slurm queues for ever some requests that no node can meet."""
    start = time.monotonic()
    while state := subprocess.run(["squeue", "-h", "-j", job, "-o", "%T"], capture_output=True, text=True).stdout:
        if state.startswith("PENDING") and time.monotonic() - start > 5:
            subprocess.run(["scancel", job])
        time.sleep(0.05)


def start(launch):
    """The ranks and the findings, or None and what went wrong."""
    out = Path(tempfile.mkdtemp(dir=".")).resolve()
    (out / "script").write_text(f"#!/bin/bash\n{launch.script()}\n")
    environment = {**os.environ, "OUT": str(out), "RULE": launch.rule, "HINT": launch.hint}
    command = {
        "srun": ["bash"],
        "salloc": ["salloc", "--quiet", "--immediate=5", *launch.job, "bash"],
        "sbatch": ["sbatch", "--parsable", f"--output={out}/log", *launch.job],
    }[launch.submit]
    if launch.submit == "srun":
        environment["SLURM_IMMEDIATE"] = "5"
    run = subprocess.run([*command, out / "script"], env=environment, capture_output=True, text=True, timeout=300,
                         stdin=subprocess.DEVNULL)
    if launch.submit == "sbatch" and run.returncode == 0:
        wait_for_empty_queue(run.stdout.strip())
    ranks = [read_rank(path) for path in out.glob("*.rank")]
    reports = [json.loads(text) for text in map(Path.read_text, out.glob("*.json")) if text]
    if len(ranks) != launch.ranks or len(reports) != 1:
        log = "".join(map(Path.read_text, out.glob("log")))
        return None, f"{len(ranks)} ranks ran, with {len(reports)} reports: {(run.stderr + log)[-300:]}"
    return ranks, reports[0]["findings"]


def is_crowded(ranks, has_siblings):
    """Whether some rank, with all that may run on its CPUs alone, has more threads than those can run at once."""
    def room(rank):
        return rank.cpus if has_siblings else rank.cores
    return any(sum(other.threads for other in ranks if room(other) <= room(rank)) > len(room(rank)) for rank in ranks)


def is_far(rank, is_alone):
    """A rank that has the node to itself is not blamed for the cores that it has beside the near ones."""
    is_away = [core // 16 != DOMAIN_OF_BUS[rank.bus] for core in rank.cores]
    return all(is_away) if is_alone else any(is_away)


def faults_of(ranks, launch):
    faults = set()
    for host in {rank.host for rank in ranks}:
        here = [rank for rank in ranks if rank.host == host]
        used = len({rank.bus for rank in here})
        faults |= {"crowded"} if is_crowded(here, launch.has_siblings) else set()
        faults |= {"far"} if any(is_far(rank, len(here) == 1) for rank in here) else set()
        faults |= {"piled"} if used < min(len(here), here[0].gpus_of_step) else set()
    return faults


def complaints_of_verdict(ranks, findings, launch):
    faults = faults_of(ranks, launch)
    named = {one["id"] for finding in findings for one in [finding, *finding["consequences"]]}
    alarms = {finding["id"] for finding in findings if finding["severity"] != "note"}
    for fault, ids in {"far": FAR, "crowded": CROWDED, "piled": PILED}.items():
        if fault in faults and not named & ids:
            yield f"it is {fault}, and the findings are {sorted(named)}"
    is_true = {"gpu-far-from-cores": any(is_far(rank, False) for rank in ranks), "gpu-idle": "piled" in faults}
    yield from (f"{alarm} is a false alarm" for alarm in alarms if not is_true.get(alarm, True))


def with_request(launch, actions):
    changed = copy.deepcopy(launch)
    for action in actions:
        if action["verb"] == "batch-option":
            changed.job.append(action["subject"])
        elif action["verb"] == "set":
            changed.setup.append(f"export {action['subject']}={shlex.quote(action['value'])}")
        elif action["verb"] == "unset":
            changed.setup.append(f"unset {action['subject']}")
    return changed


def edited(launch, actions):
    changed = with_request(launch, actions)
    for action in actions:
        verb, subject = action["verb"], action["subject"]
        if verb == "drop-option":
            start = subject + "=" if subject.startswith("--") and "=" not in subject else subject
            changed.srun = [option for option in changed.srun if not option.startswith(start)]
        elif verb == "add-option":
            changed.srun.append(subject)
        elif verb == "unwrap":
            changed.wrappers.remove(subject)
        elif verb == "wrap":
            (changed.before if action["value"] == "srun" else changed.wrappers).append(subject)
    return changed


def fixed_launches(launch, finding):
    yield "edit", edited(launch, finding["actions"])
    if any(action["verb"] == "launch" for action in finding["actions"]):
        pasted = copy.deepcopy(launch)
        lines = finding["fix"].splitlines()
        pasted.job += [line.split()[1] for line in lines if line.startswith("#SBATCH")]
        pasted.whole_line = "\n".join(lines)
        yield "line", pasted


def complaints_of_fix(launch, before, fixed, cured, tally):
    if (fixed.job, fixed.script()) == (launch.job, launch.script()):
        yield "it changes nothing"
    ranks, findings = start(fixed)
    if ranks is None:
        yield findings
        return
    left = {finding["id"]: finding["severity"] for finding in findings}
    for finding in cured:
        if finding["id"] in left and (left[finding["id"]] != "note" or finding["severity"] == "note"):
            yield f"{finding['id']} is still there"
    if min(len(rank.cores) for rank in ranks) < launch.cores:
        yield f"a rank has fewer than {launch.cores} cores"
    if min(rank.threads for rank in ranks) < min(rank.threads for rank in before):
        yield "a rank has fewer threads"
    tally["fixes that leave another warning"] += any(severity != "note" for severity in left.values())


def complaints_of_launch(launch, tally):
    ranks, findings = start(launch)
    if ranks is None:
        tally["refused"] += 1
        return
    tally.update(["launches", launch.rule, *faults_of(ranks, launch)])
    yield from complaints_of_verdict(ranks, findings, launch)
    by_fix = collections.defaultdict(list)
    for finding in findings:
        if finding["actions"]:
            by_fix[json.dumps(finding["actions"])].append(finding)
    for cured in by_fix.values():
        for form, fixed in fixed_launches(launch, cured[0]):
            tally["fixes"] += 1
            for complaint in complaints_of_fix(launch, ranks, fixed, cured, tally):
                yield f"the {form} for {cured[0]['id']}: {complaint}\n    {fixed}"


def main(seed, count, first="0"):
    for name, text in {"app": APP, "select_gpu": SELECT_GPU}.items():
        Path(name).write_text(text)
        Path(name).chmod(0o755)
    os.environ["SLURM_MPI_TYPE"] = "none"
    tally = collections.Counter()
    number = int(first)
    while tally["launches"] < int(count) and tally["refused"] <= int(count):
        launch = random_launch(random.Random(f"{seed}/{number}"))
        if launch.neighbour:
            job = subprocess.check_output(["sbatch", "--parsable", "-o/dev/null", "-wnode1", *launch.neighbour,
                                           "--wrap=sleep 600"], text=True).strip()
            while subprocess.check_output(["squeue", "-h", "-tPENDING"]):
                time.sleep(0.05)
        for complaint in complaints_of_launch(launch, tally):
            tally["complaints"] += 1
            print(f"launch {number}: {launch}\n  {complaint}", flush=True)
        if launch.neighbour:
            subprocess.run(["scancel", job])
            wait_for_empty_queue(job)
        number += 1
    print(", ".join(f"{name}: {value}" for name, value in sorted(tally.items())))
    return tally["complaints"] > 0 or tally["launches"] < int(count)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        sys.exit(main(*sys.argv[1:]))
