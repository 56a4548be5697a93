"""Made-up cases and stored reviews for the scorers' tests."""

from reviewproof.contracts import Services
from reviewproof.engine import plugins
from reviewproof.engine.config import Config
from reviewproof.records import Case, Change, Comment, Entrant, Finding, Profile, Review
from reviewproof.report.results import read_results
from reviewproof.report.scores import summarise_scores
from reviewproof.scoring.base import ScoreTask
from reviewproof.scoring.score import score
from reviewproof.store import Benchmark

WORDS = "this loop never closes the file handle"
# Two hunks of a.py: lines 10 to 19, and 100 to 103.
DIFF = (
    "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -9,0 +10,10 @@\n"
    + "".join(f"+line_{n}()\n" for n in range(10, 20))
    + "@@ -89,0 +100,4 @@\n"
    + "+late()\n" * 4
)


def comment(text=WORDS, file="a.py", line=12, **fields):
    lines = {"start_line": line, "end_line": line, "latest_line": line}
    return Comment(
        **{"id": "c", "text": text, "file": file, "hunk": "@@ -9,0 +10,10 @@", **lines, **fields}
    )


def finding(message=WORDS, file="a.py", line=12, **fields):
    return Finding(**{"message": message, "file": file, "start_line": line, **fields})


def case(*comments, diff=DIFF, number=1, repo="acme/shop", **fields):
    change = Change(repo=repo, pr_number=number, head="a" * 40, diff=diff, **fields)
    numbered = (c.model_copy(update={"id": f"c{n}"}) for n, c in enumerate(comments, 1))
    return Case(id=f"acme__shop-{number}@aaaaaaa", change=change, comments=tuple(numbered))


def review(*findings, **fields):
    return Review(**{"state": "ok" if findings else "empty", "findings": findings, **fields})


def scored(spec, of_case, *findings):
    scorer = plugins.load("scorer", plugins.parse_spec("scorer", spec), Services())
    entrant = Entrant(name="bot", reviewer=Profile(kind="imported"))
    return scorer.score(ScoreTask(of_case, findings, entrant))


def bench_with(folder, *pairs):
    """A benchmark of (case, review) pairs, by a reviewer named bot."""
    bench = Benchmark.create(folder / "bench")
    for one, _ in pairs:
        bench.save_case(one)
    bench.add_reviews("bot", {one.id: its for one, its in pairs}, "tests")
    return bench


def tables(bench):
    return summarise_scores(read_results(bench, bench.case_ids(), bench.entrants()))


def run_scorers(bench, config=None, **scorers):
    """The summary, bot's figures and the notes as one text."""
    summary = score(bench.path, Config(scorers=scorers, jobs=1, **(config or {})))
    shown = tables(bench)
    return summary, shown.scores["bot"], "\n".join(shown.notes)
