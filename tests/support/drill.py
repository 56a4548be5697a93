"""A small run of the real command that can be stopped at any moment, and a look at what is left.

Two reviewers and a fixer, all sandboxed commands, ask a server on loopback what to say, so every
paid call is counted. The repository is cloned into the cache by the run itself.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reviewproof.records import Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.store import Benchmark
from tests.support.loopback import Loopback
from tests.support.repos import Repo

_ORACLES = {
    "shell": (
        "oracle.sh",
        """. ./price.py
[ "$PRICE" = 2 ] || failure='<failure message="wrong price"/>'
echo "<testsuite><testcase name='price'>$failure</testcase></testsuite>" > "$RP_JUNIT"
[ -z "$failure" ]
""",
        {"test": 'sh "$RP_TEST"'},
    ),
    "pytest": (
        "test_oracle.py",
        "from price import PRICE\n\n\ndef test_price():\n    assert PRICE == 2\n",
        {"python": "current"},
    ),
}
_PRICES = {"right": 2, "wrong": 3}  # what each reviewer asks for
_CONFIG = """
cache = "cache"
sandbox = "bubblewrap"
jobs = 2
controls = ["off"]
fixer = {{ spec = "cmd:curl -sf -d @$RP_FINDINGS {url}/fix/$RB_PR_NUMBER | sh", allow = "{url}" }}
[reviewers]
right = {{ spec = "cmd:curl -sf {url}/review/$RB_PR_NUMBER/right", allow = "{url}" }}
wrong = {{ spec = "cmd:curl -sf {url}/review/$RB_PR_NUMBER/wrong", allow = "{url}" }}
"""


class Service(Loopback):
    """`before(call)` runs ahead of each answer. `extra` is a line that every fix adds."""

    def __init__(self):
        super().__init__(self._answer)
        self.reset()

    def reset(self):
        self.calls, self.before, self.extra = [], lambda call: None, ""

    def _answer(self, request):
        step, pr, *name = request.path.split("/")[1:]
        name = name[0] if name else request.json["findings"][0]["message"]
        self.calls.append(call := (step, int(pr), name))
        self.before(call)
        if step == "review":
            return 200, {"findings": [{"message": name}]}
        return 200, f"printf '%s\\n' 'PRICE={_PRICES[name]}' '{self.extra}' > price.py"


def write_drill(folder, origin, service, runners):
    """A benchmark with a case for each of `runners`, and its config."""
    repo, bench = Repo(origin), Benchmark.create(folder / "bench")
    for pr, runner in enumerate(runners, 1):
        base = repo.commit({"price.py": "PRICE=0\n"})
        head = repo.commit({"price.py": "PRICE=1\n"})
        final = repo.commit({"price.py": "PRICE=2\n"})
        change = Change(repo="acme/till", pr_number=pr, head=head, base=base)
        name, comments = case_id("acme/till", pr, head), (Comment(id="c1", text="It costs 2."),)
        bench.save_case(
            Case(id=name, change=change, comments=comments, final=final, clone_url=str(origin))
        )
        filename, code, recipe = _ORACLES[runner]
        language = "python" if runner == "pytest" else runner
        oracle = Oracle(id="c1", comment="c1", language=language, filename=filename, code=code)
        bench.save_oracle(name, oracle)
        bench.save_recipe(name, Recipe(**recipe))
    (folder / "reviewproof.toml").write_text(_CONFIG.format(url=service.url))
    (folder / "tmp").mkdir()
    return folder


class Drill:
    """A copy of `template`. With `inside`, commands start through it and see the copy at `cwd`."""

    def __init__(self, template, folder, inside=(), cwd=None):
        self.folder = Path(shutil.copytree(template, folder, dirs_exist_ok=True))
        self._inside, self._cwd = inside, cwd or folder
        # Every descendant inherits this otherwise unused limit, wherever it moves to.
        self._mark = random.SystemRandom().randrange(10**11, 10**12)

    def start(self, *options, limits=()):
        argv = [*self._inside, "prlimit", f"--rttime={self._mark}", *limits]
        argv += ["env", "--default-signal=INT"]  # a background job, as CI may be, ignores Ctrl-C
        argv += [sys.executable, "-m", "reviewproof", "run", "bench", "--format=json", *options]
        return subprocess.Popen(
            argv,
            cwd=self._cwd,
            env={**os.environ, "TMPDIR": f"{self._cwd}/tmp"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def processes(self):
        """The command line of each living process that this drill's runs started, by its id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                marked = str(self._mark) in (entry / "limits").read_text()
                if marked and (words := (entry / "cmdline").read_text()):
                    found[int(entry.name)] = words.replace("\0", " ").strip()
        return found

    def join(self):
        """Start a second run, and return it once it is past its set-up."""
        entrant = self.folder / "bench/entrants/wrong.json"
        first, run = entrant.stat().st_mtime_ns, self.start()
        until(lambda: entrant.stat().st_mtime_ns != first or run.poll() is not None)
        time.sleep(0.3)  # for it to reach the steps that the first has begun
        return run

    def end_processes(self):
        for pid in self.processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def steps(self):
        """Each stored step, with what would change if it were written again."""
        results = self.folder / "bench/results"
        paths = [p for s in ("review", "fix", "verdict") for p in results.glob(f"*/{s}/*.json")]
        return {(path, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}

    def leftovers(self):
        patterns = ("tmp/*", "cache/work/*", "cache/**/.partial-*", "bench/.locks/*")
        return [path for pattern in patterns for path in self.folder.glob(pattern)]

    def check_no_process_is_left(self):
        with suppress(TimeoutError):
            until(lambda: not self.processes(), seconds=20)
        assert not (left := self.processes()), left

    def check_resumes(self, service, expected, *options):
        """It ends in the `expected` report, and does or pays for no stored step again."""
        self.check_no_process_is_left()
        stored = self.steps()
        service.reset()
        assert finish(self.start(*options)) == expected
        assert stored <= self.steps()
        paid = [path for path, *_ in self.steps() - stored if path.parent.name != "verdict"]
        assert len(service.calls) == len(paid) and set(Counter(service.calls).values()) <= {1}
        self.check_no_process_is_left()
        assert self.leftovers() == []

    def kill_at(self, share, reference, everything=False):
        """SIGKILL a run about this share of the way through. False if it had ended by then.

        The way is measured in stored steps, and only between them by the clock, so that the
        moments are spread over the run however busy the machine is.
        """
        steps, beyond = divmod(share * reference.steps, 1)
        run = self.start()
        until(lambda: (self.folder / "cache").exists() or run.poll() is not None)
        until(lambda: len(self.steps()) >= steps or run.poll() is not None)
        time.sleep(beyond * 2 * reference.seconds / reference.steps)
        run.kill()
        if everything:
            self.end_processes()
        run.communicate()
        return run.returncode == -signal.SIGKILL

    def socket_folders(self):
        """The folders outside TMPDIR that this drill's running tools have their proxies in."""
        commands = " ".join(self.processes().values())
        return {Path(found) for found in re.findall(r" (/tmp/reviewproof-[\w-]+)/proxy", commands)}


def finish(run):
    """The report of a run that ends well, without what depends on the clock."""
    output, errors = run.communicate(timeout=300)
    assert run.returncode == 0, errors
    report = json.loads(output)
    for figures in report["reviewers"].values():
        del figures["minutes_per_review"]
    return report


def stops(run):
    """The last line of a run that leaves work for the next."""
    _, errors = run.communicate(timeout=300)
    assert run.returncode == 3 and "Traceback" not in errors, errors
    return errors.splitlines()[-1]


class Reference(NamedTuple):
    """A run that nothing stops. `seconds` go from its start-up to its last step."""

    report: dict
    steps: int
    seconds: float


def undisturbed(drill):
    run = drill.start()
    until(lambda: (drill.folder / "cache").exists() or run.poll() is not None)
    started = time.time()
    report = finish(run)
    assert {n: r["pass_rate"] for n, r in report["reviewers"].items()} == {"right": 1, "wrong": 0}
    times = [written / 1e9 for *_, written in drill.steps()]
    return Reference(report, len(times), max(times) - started)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)
    return result
