"""A real Dask scheduler and workers on loopback, and a benchmark that the workers can't see."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.records import Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.report.load import load_report
from reviewproof.store import Benchmark
from tests.support.repos import Repo

KEY_VARIABLE = "TILL_KEY"
_LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
_ORACLE = "from price import PRICE\n\n\ndef test_price():\n    assert PRICE == 2\n"


def key_of(machine):
    return f"dummy-key-0123456789-{machine}"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def is_running(word):
    """Whether any process has this word in its command."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if word.encode() in path.read_bytes():
                return True
    return False


class Cluster:
    """Each worker has its own folder, cache and key. To them, `private` is an empty folder."""

    def __init__(self, folder):
        self.folder = folder
        self.private = folder / "driver"
        self.private.mkdir()
        self.workers = {}
        self._parent = ThreadPoolExecutor(1)  # bwrap dies with the thread that started it
        file = folder / "scheduler.json"
        self._scheduler = self._start(
            "scheduler", "scheduler", "--port=0", "--scheduler-file", file
        )
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, name, *arguments, **env):
        (home := self.folder / name).mkdir(exist_ok=True)
        argv = [shutil.which("bwrap"), "--dev-bind", "/", "/", "--tmpfs", self.private]
        argv += ["--die-with-parent", sys.executable, "-m", "dask", *arguments, *_LOOPBACK]
        own = {KEY_VARIABLE: key_of(name), "REVIEWPROOF_CACHE": str(self.cache(name))}
        env = os.environ | own | {"DASK_TEMPORARY_DIRECTORY": str(home)} | env
        with (home / "log").open("w") as log:
            options = {"cwd": home, "env": env, "stdout": log, "stderr": log}
            return self._parent.submit(subprocess.Popen, argv, **options).result()

    def cache(self, name):
        return self.folder / name / "cache"

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def staff(self, *names, **env):
        """Have just these workers. Those that must be started get the variables."""
        for name in self.workers.keys() - set(names):
            self.kill(name)
        for name in set(names) - self.workers.keys():
            options = ("--nthreads=1", "--no-nanny", "--memory-limit=0")
            self.workers[name] = self._start(name, "worker", self.address, *options, **env)
        until(lambda: all("Registered to" in self.log(name) for name in names))

    def kill(self, name):
        removed = self.log("scheduler").count("Remove worker")
        (worker := self.workers.pop(name)).kill()
        worker.wait()
        until(lambda: self.log("scheduler").count("Remove worker") > removed)

    def close(self):
        for process in (*self.workers.values(), self._scheduler):
            process.kill()
            process.wait()
        self._parent.shutdown()


class Till:
    """Cases from one repository, in each of which the price should be 2."""

    def __init__(self, folder, cases, repos="repos"):
        self.folder = folder
        self.bench = Benchmark.create(folder / "bench")
        self.path = self.bench.path
        self.repos = folder / repos
        repo = Repo(self.repos / "acme" / folder.name)
        name = f"acme/{folder.name}"
        for pr in range(1, cases + 1):
            base, head, final = (repo.commit({"price.py": f"PRICE = {n}\n"}) for n in range(3))
            case = Case(
                id=case_id(name, pr, head),
                change=Change(repo=name, pr_number=pr, head=head, base=base, title=f"PR {pr}"),
                comments=(Comment(id="c1", text="It costs 2."),),
                final=final,
            )
            self.bench.save_case(case)
            self.bench.save_recipe(case.id, Recipe(python="current"))
            oracle = Oracle(id="c1", comment="c1", filename="test_oracle.py", code=_ORACLE)
            self.bench.save_oracle(case.id, oracle)

    def config(self, **options):
        defaults = {"sandbox": "bubblewrap", "controls": ("off",), "fixer": "suggestions"}
        repos = None if self.repos.parent == self.path else self.repos
        places = {"repos": repos, "folder": self.folder, "cache": self.folder / "cache"}
        return Config(**defaults | places | options)

    def stored(self, step):
        return sorted(
            path.relative_to(self.path) for path in self.path.glob(f"results/*/{step}/*.json")
        )

    def outcomes(self):
        return [(v.case, v.reviewer, v.outcome) for v in load_report(self.path).verdicts]

    def figures(self):
        """The report, without what depends on the clock."""
        timed = {"reviewers": {"__all__": {"minutes_per_review"}}}
        return load_report(self.path).model_dump(exclude=timed)
