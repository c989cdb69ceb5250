#!/usr/bin/env python3
"""Run the Wrong and Right blocks of the finding pages. Start it in the classroom.

    page_examples.py [ID...]

The wrong block must give the page's finding, and the right one must not. The sentence before the wrong block says
where: "On LUMI" or else on Frontier, "on the login node", "with cray-mpich loaded", with which release of Slurm or
ROCm, or that the tests cannot run it.
Prints the id of each page that ran.
"""
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
APP = """#!/bin/bash
exec -a app stepcheck --format json >"$REPORTS/app-$$.json"
"""


def section(page, heading):
    """The sentence before the block, and the block."""
    text = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    block = re.search(r"(?:^    .*\n)+", text + "\n", re.MULTILINE)
    return " ".join(text[: block.start()].split()), textwrap.dedent(block.group())


def finding_ids(setting, block):
    """Runs a block as a batch script, or on the login node if it makes its own job. doctor looks at its shell."""
    reports = Path(tempfile.mkdtemp(dir=".")).resolve()
    if "stepcheck lint" in setting:
        report = subprocess.run(["stepcheck", "lint", "-", "--site=lumi", "--format=json"], text=True,
                                input=f"#!/bin/bash\n{block}", capture_output=True).stdout
        return {finding["id"] for finding in json.loads(report)["findings"]}
    options = "".join(re.findall(r"^#SBATCH.*\n", block, re.MULTILINE))
    nodes = 2 if "-N2" in block else 1
    options = options or f"#SBATCH --nodes={nodes} --exclusive --gres=gpu:8\n"
    modules = "module load cray-mpich\n" if "with cray-mpich loaded" in setting.lower() else ""
    doctor = "" if "./app" in block and "cpus-per-task" not in options else "stepcheck doctor --format json"
    Path("job").write_text(f"#!/bin/bash\n{options}{modules}{block}{doctor} >$REPORTS/doctor.json\n")
    command = ["bash", "job"] if "login node" in setting else ["sbatch", "--quiet", f"--output={reports}/log", "job"]
    subprocess.run(command, env={**os.environ, "REPORTS": str(reports)}, stdin=subprocess.DEVNULL, timeout=120)
    while subprocess.check_output(["squeue", "--noheader"]):
        time.sleep(0.1)
    texts = [text for text in map(Path.read_text, reports.glob("*.json")) if text]
    assert texts, f"no report from:\n{block}" + "".join(map(Path.read_text, reports.glob("log")))
    return {finding["id"] for text in texts for finding in json.loads(text)["findings"]}


def release_of(part):
    return subprocess.check_output([ROOT / "tests/testbed/release-of", part], text=True)


def applies(setting):
    if "Slurm 22.05 and 23.02" in setting:
        return release_of("slurm") < "23.11"
    oldest = re.search(r"(Slurm|ROCm) ([0-9.]+) or later", setting)
    return not oldest or release_of(oldest[1].lower()) >= oldest[2]


def main(*only):
    Path("app").write_text(APP)
    Path("app").chmod(0o755)
    failed = False
    for path in sorted(ROOT.glob("docs/findings/*.md")):
        setting, wrong = section(path.read_text(), "Wrong")
        centre = "lumi" if "On LUMI" in setting else "frontier"
        if "tests cannot run" in setting or centre != os.environ["CENTRE"] or (only and path.stem not in only):
            continue
        print(path.stem)
        for block, wanted in (wrong, applies(setting)), (section(path.read_text(), "Right")[1], False):
            found = finding_ids(setting, block)
            if (path.stem in found) != wanted:
                failed = True
                print(f"  FAILED: {sorted(found)} from:\n{block}")
    return failed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        sys.exit(main(*sys.argv[1:]))
