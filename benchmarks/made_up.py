"""Made-up benchmarks of any size and their reviewers, for timing whole runs."""

import json
import subprocess
import sys
import time
from pathlib import Path

from reviewproof import Edit, Finding, Profile
from reviewproof.records import Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.store import Benchmark

ROOT = Path(__file__).parents[1]
PRICES = {"right": 2, "too-high": 3, "far-too-high": 4, "silent": None}
SHELL = """. ./price.py
printf %20000s output
[ "$PRICE" = 2 ] || failure='<failure message="wrong price"/>'
echo "<testsuite><testcase name='price'>$failure</testcase></testsuite>" > "$RP_JUNIT"
[ -z "$failure" ]
"""
PYTEST = "from price import PRICE\n\n\ndef test_price():\n    assert PRICE == 2\n"
ORACLES = {
    "shell": ("oracle.sh", SHELL, Recipe(test='sh "$RP_TEST"')),
    "python": ("test_oracle.py", PYTEST, Recipe(python="current")),
}
# The real command, which then says what it used, not counting its children.
DRIVER = """
import atexit, json, os, resource, sys
from reviewproof.cli.app import main

@atexit.register
def tell():
    used, peak = os.times(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    figures = {"driver_cpu": sum(used[:2]), "driver_mb": peak / 1024}
    print(json.dumps(figures), file=sys.stderr)

main()
"""


class Reviewer:
    """Suggests the price that goes with its name, if any, among four remarks of 500 characters."""

    def __init__(self, spec, services):
        self._price = PRICES[spec.name]
        self.profile = Profile(kind="made-up", settings={"price": self._price})

    def review(self, task):
        if self._price is None:
            return []
        edit = Edit(file="price.py", start_line=1, end_line=1, text=f"PRICE={self._price}\n")
        remarks = [Finding(message=f"Remark {n}. " * 50, file="price.py") for n in range(4)]
        return [Finding(message="Change the price.", file="price.py", edits=(edit,)), *remarks]


def make(folder, cases, language, cases_per_repository=10):
    """Each case has commits of its own and one oracle, which wants the price to be 2."""
    bench = Benchmark.create(folder / "bench")
    filename, code, recipe = ORACLES[language]
    oracle = Oracle(id="c1", comment="c1", language=language, filename=filename, code=code)
    comments = (Comment(id="c1", text="It costs 2."),)
    for first in range(0, cases, cases_per_repository):
        repo, count = f"acme/till-{first}", min(cases_per_repository, cases - first)
        for pr, (base, head, final) in enumerate(_history(folder / "repos" / repo, count), 1):
            change = Change(repo=repo, pr_number=pr, head=head, base=base)
            name = case_id(repo, pr, head)
            bench.save_case(Case(id=name, change=change, comments=comments, final=final))
            bench.save_oracle(name, oracle)
            bench.save_recipe(name, recipe)
    return folder


def _history(path, prs):
    script = ""
    for number in range(3 * prs):
        text = f"PRICE={number % 3}\n# {path.name}, PR {number // 3}\n"
        script += "commit refs/heads/main\ncommitter test <test@example.org> 1700000000 +0000\n"
        script += f"data 6\nChange\nM 100644 inline price.py\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "init", "-q", "--bare", "--template=", "-bmain", path], check=True)
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input=script.encode(), check=True)
    commits = subprocess.check_output(["git", "-C", path, "rev-list", "--reverse", "main"])
    return zip(*[iter(commits.decode().split())] * 3, strict=True)


def run(folder, jobs, *options):
    """Time the whole of `reviewproof run`, with an empty cache, and check its report."""
    lines = ["repos = 'repos'", "cache = 'cache'", "fixer = 'suggestions'", "controls = ['off']"]
    lines += [f"reviewers.{name} = 'benchmarks.made_up:Reviewer'" for name in PRICES]
    (config := folder / "reviewproof.toml").write_text("\n".join(lines))
    argv = [sys.executable, "-c", DRIVER, "run", folder / "bench", f"--config={config}"]
    argv += [f"--jobs={jobs}", "--format=json", *options]
    started = time.time()
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True)
    seconds = time.time() - started
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    for name, figures in report["reviewers"].items():
        cases = report["cases"]
        assert (figures["passed"], figures["total"]) == (cases * (name == "right"), cases)
    # From the first result to the last, which leaves out the start-up and the report.
    written = [path.stat().st_mtime for path in folder.glob("bench/results/*/*/**/*.json")]
    times = {"seconds": seconds, "working_seconds": max(written) - min(written)}
    return {"trials": len(report["verdicts"]), **times, **json.loads(done.stderr.splitlines()[-1])}


def show(title, figures):
    print(title, json.dumps({key: round(value, 2) for key, value in figures.items()}), flush=True)
