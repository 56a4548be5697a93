import pytest

from reviewproof.store import Benchmark
from tests.support.cli import refusal, reviewproof, reviewproof_json


@pytest.mark.slow
def test_the_demo_shows_all_that_it_promises_even_with_no_sandbox(tmp_path, no_sandbox):
    bench = tmp_path / "bench"
    done = reviewproof("demo", "--into", bench, env=no_sandbox)
    assert "made-up data" in done.stdout
    assert "with no sandbox" in done.stderr
    assert "thorough is better than own-words, hasty and ruff" in done.stdout
    assert len(done.stdout.splitlines()) <= 25
    details = reviewproof("report", bench, "--details").stdout
    for shown in ("control-human", "passes-when-emptied", "hasty: broke"):
        assert shown in details

    report = reviewproof_json("report", bench)
    rows = report["reviewers"]
    assert report["cases"] == 20
    assert rows["thorough"]["passed"] > rows["ruff"]["passed"] > rows["hasty"]["passed"] > 0
    assert [row["passed"] for row in report["controls"].values()] == [20, 0, 0]
    assert (len(report["flagged"]), len(report["harmed"])) == (1, 1)
    # A right review in other words passes the tests, though it shares no wording with the human's.
    assert rows["own-words"]["by_source"]["comments"]["passed"] == 4
    assert rows["own-words"]["scores"]["text.bleu"] < rows["thorough"]["scores"]["text.bleu"] / 2


def test_the_demo_leaves_another_benchmark_alone(tmp_path):
    Benchmark.create(tmp_path)
    assert "is another benchmark" in refusal("demo", "--into", tmp_path)
    assert not (tmp_path / "cases").exists()
