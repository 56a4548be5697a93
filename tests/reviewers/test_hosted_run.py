"""Three scripted bots on 30 cases through one mirror, with a kill in the middle."""

import os
import signal
import subprocess
import sys
from collections import Counter

import pytest
import tomlkit

from reviewproof.records import Case, Change, Comment, Oracle, Recipe, case_id
from reviewproof.store import Benchmark
from tests.support.cli import reviewproof_json
from tests.support.mirror import GitHubMirror
from tests.support.repos import Repo

CASES = 30
ORACLE = """. ./price.py
[ "$PRICE" = 2 ] || failure='<failure message="wrong price"/>'
echo "<testsuite><testcase name='price'>$failure</testcase></testsuite>" > "$RP_JUNIT"
[ -z "$failure" ]
"""
RABBIT, COPILOT, QODO = "coderabbitai[bot]", "Copilot", "qodo-code-review[bot]"
FOUND = "The price must be 2."


def rabbit(pull):
    """Threads, on every case. Every tenth time it is rate-limited, in a comment that it edits."""
    if int(pull.title) % 10 == 0 and len(pull.comments) == 1:
        marker = "<!-- This is an auto-generated comment: rate limited by coderabbit.ai -->"
        pull.comment(f"{marker}\nPlease wait **1 second** before asking again.", RABBIT)
        pull.checks["CodeRabbit"] = ("success", "Review completed")
        return
    pull.review("**Actionable comments posted: 1**", RABBIT)
    pull.thread("price.py", 1, FOUND, by=RABBIT)


def copilot(pull):
    """Only a review's body, with a finding on every second case."""
    fold = "<details><summary>Comments suppressed due to low confidence (1)</summary>\n\n"
    fold += f"**price.py:1**\n* {FOUND}\n</details>"
    pull.review(f"## Pull request overview\nA price.\n{fold * (int(pull.title) % 2)}", COPILOT)


def qodo(pull):
    """Slow, in one comment that it edits, with a finding on every fifth case."""
    comment = pull.comment("Looking for bugs?", QODO)
    yield from range(7 if int(pull.title) % 10 == 0 else 1)
    fold = f"<details><summary>1. Price</summary>{FOUND}</details>"
    pull.edit(comment, f"<h3>Code Review by Qodo</h3>\n{fold * (int(pull.title) % 5 == 0)}")


def write_cases(folder):
    """One line of history, so that each case's files hold the fixes of all the earlier ones."""
    repo, bench = Repo(folder / "repos/acme/till"), Benchmark.create(folder / "bench")
    base = repo.commit({"price.py": "PRICE=0\n"})
    for pr in range(1, CASES + 1):
        head = repo.commit({"price.py": f"PRICE=1 # {pr}\n"})
        final = repo.commit({"price.py": f"PRICE=2 # {pr}\n", f"fixed-{pr}": f"{pr}\n"})
        change = Change(repo="acme/till", pr_number=pr, head=head, base=base, title=str(pr))
        name, comments = case_id("acme/till", pr, head), (Comment(id="c1", text=FOUND),)
        bench.save_case(Case(id=name, change=change, comments=comments, final=final))
        test = {"language": "shell", "filename": "oracle.sh", "code": ORACLE}
        bench.save_oracle(name, Oracle(id="c1", comment="c1", decision="accepted", **test))
        bench.save_recipe(name, Recipe(test='sh "$RP_TEST"'))
        base = final


@pytest.mark.slow
def test_three_bots_are_scored_on_thirty_cases_across_a_kill(tmp_path):
    write_cases(tmp_path)
    with GitHubMirror(tmp_path / "forge") as forge:
        forge.scripts = {
            "@coderabbitai full review": rabbit,
            "copilot-pull-request-reviewer[bot]": copilot,
            "/agentic_review": qodo,
        }
        logins = {"rabbit": "coderabbitai", "copilot": "Copilot", "qodo": "qodo-code-review"}
        config = {
            "repos": "repos",
            "cache": "cache",
            "sandbox": "bubblewrap",
            "controls": ["off"],
            "fixer": "cmd:grep -q 'must be 2' $RP_FINDINGS && echo PRICE=2 > price.py",
            "reviewers": {n: {"spec": f"hosted:{x}", **forge.options} for n, x in logins.items()},
            "bots": {"qodo-code-review": {"automatic": False}},
        }
        (tmp_path / "reviewproof.toml").write_text(tomlkit.dumps(config))
        here, seen, left_open = {"cwd": tmp_path, "env": forge.env}, [], []

        def watch(kind, _):
            """After each write, note every fix that a ref leads to, beside each case under way."""
            under_way = {int(p.title) for p in forge.pulls if p.is_open and p.head == p.reviewed}
            if under_way and kind in ("push", "open"):
                files = forge.project.git("log", "--all", "--format=", "--name-only").split()
                fixed = [int(name[6:]) for name in files if name.startswith("fixed-")]
                seen.append((min(under_way), max(fixed, default=0)))
            if kind == "comment" and len(forge.pulls) >= CASES * 3 // 2 and not left_open:
                left_open.extend(pull for pull in forge.pulls if pull.is_open)
                first.kill()

        forge.written = watch
        argv = [sys.executable, "-m", "reviewproof", "run", "bench"]
        first = subprocess.Popen(argv, cwd=tmp_path, env=os.environ | forge.env)
        assert first.wait() == -signal.SIGKILL and left_open
        report = reviewproof_json("run", "bench", **here)

        forge.check_tidy()
        sent = Counter((pull.branch.split("/")[1], pull.title) for pull in forge.pulls)
        assert len(sent) == 3 * CASES and set(sent.values()) == {1}
        assert len(seen) >= 3 * CASES and all(fixed == case - 1 for case, fixed in seen)
    scores = {
        name: (line["passed"], line["total"], line["findings"], line["reviews"]["empty"])
        for name, line in report["reviewers"].items()
    }
    assert scores == {
        "rabbit": (30, 30, 30, 0),
        "copilot": (15, 30, 15, 15),
        "qodo": (6, 30, 6, 24),
    }
    assert len(report["pairs"]) == 3
