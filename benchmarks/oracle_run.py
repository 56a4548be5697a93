"""Time a warm oracle run against the bare pytest process, and against reinstalling each time.

Usage: python benchmarks/oracle_run.py BENCH REPOS CASE_GLOB...

For each case, the first oracle runs on its reference fix in three ways, taken in turn:
  ours       a new sandbox, the patch, pytest and the verdict
  bare       `python -m pytest` in the same environment, with the patch already applied, bytecode
             warm and the time taken inside the sandbox, so that none of our costs are in it
  reinstall  c-CRAB's steps without its container: `pip install -e .` on the head and again after
             the patch, then pytest. It is timed once, and only where the project is installed
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.grader import open_grader
from reviewproof.environments.building import open_build
from reviewproof.sandbox import SYSTEM_PATH, Command, Mount

ROUNDS = 9
PYTEST = "-m pytest test_oracle.py -x -v --tb=short --no-header -c /dev/null -p no:cacheprovider"
APPLY = "git apply {0} || git apply --ignore-whitespace {0}"
STOPWATCH = """
import subprocess, sys, time
start = time.perf_counter()
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start)
sys.exit(code)
"""


def place(session, oracle, patch):
    """A shell command that puts the fix and the oracle in the workspace."""
    test, fix = session.write("oracle", oracle.code), session.write("fix", patch)
    return f"({APPLY.format(fix) if patch else 'true'}) && cp {test} test_oracle.py"


def checked(finished):
    assert finished.ok, finished.stdout + finished.stderr
    return finished


def bare_command(runner, session):
    """pytest on the placed oracle. It prints its seconds."""
    installation = runner.installation
    python = str(installation.python)
    env = {
        "PATH": f"{installation.python.parent}:{SYSTEM_PATH}",
        "PYTHONPATH": ":".join(runner.roots),
        "PYTHONPYCACHEPREFIX": f"{session.exchange}/bytecode",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # the same plugins on both sides
    }
    argv = [python, "-c", STOPWATCH, python, *PYTEST.split()]
    argv += [f"-p{plugin}" for plugin in installation.plugins]
    argv += [] if runner.loads_conftest else ["--noconftest"]
    return Command(argv, env, mounts=installation.mounts)


def ours_and_bare(runner, oracle, patch):
    layers = [*runner.request.checkout.layers(history=False), *runner.installation.layers]
    ours, bare = [], []
    with runner.request.sandbox.open(layers) as session:
        checked(session.run(Command(["sh", "-c", place(session, oracle, patch)])))
        command = bare_command(runner, session)
        runner.run(oracle, "")
        for _ in range(ROUNDS + 1):
            bare.append(float(checked(session.run(command)).stdout))
            start = time.perf_counter()
            verdict = runner.run(oracle, patch)
            ours.append(time.perf_counter() - start)
            assert verdict.outcome == "passed", verdict.output
    return statistics.median(ours[1:]), statistics.median(bare[1:])


def reinstalling(runner, oracle, patch):
    """In a copy of the environment. None if today's pip can't install the project."""
    request, installation = runner.request, runner.installation
    if not installation.layers:
        return None
    with tempfile.TemporaryDirectory() as folder:
        venv = Path(shutil.copytree(installation.python.parents[1], f"{folder}/v", symlinks=True))
        mounts = [*installation.mounts, Mount(venv, writable=True)]
        layers = [*request.checkout.layers(history=False), *installation.layers]
        with open_build(request, layers, mounts, ["PIP_INDEX_URL"]) as build:
            python = f"{venv}/bin/python"
            install = f"{python} -m pip install -q -e ./{runner.roots[-1]}"
            build.env["PIP_CERT"] = build.env.get("SSL_CERT_FILE", "")
            if not build.run("sh", "-c", f"{python} -m ensurepip && {install}").ok:
                return None
            steps = [install, place(build.session, oracle, patch), install, f"{python} {PYTEST}"]
            finished = build.run("sh", "-c", " && ".join(steps))
            return finished.seconds if finished.ok else None


def main(bench, repos, *cases):
    context = Context(bench, Config(repos=Path(repos), case=cases))
    rows = []
    for case in context.case_ids():
        prepared = open_grader(context, case, save=False)
        prepared.choose_environments()
        oracle = prepared.verified[0]
        runner, patch = prepared.environments["python"]._environment, prepared.references[oracle.id]
        ours, bare = ours_and_bare(runner, oracle, patch)
        slow = reinstalling(runner, oracle, patch)
        row = {
            "case": case,
            "ours_s": round(ours, 3),
            "bare_s": round(bare, 3),
            "ours/bare": round(ours / bare, 2),
            "reinstall/ours": slow and round(slow / ours, 1),
        }
        print(json.dumps(row), flush=True)
        rows.append(row)
    for ratio in ("ours/bare", "reinstall/ours"):
        if known := [row[ratio] for row in rows if row[ratio]]:
            print(json.dumps({f"median {ratio}": statistics.median(known), "cases": len(known)}))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
