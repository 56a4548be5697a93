import json

import pytest
from pytest import approx

from reviewproof.records import Failure, Profile, Review
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.model_server import ModelServer
from tests.support.reviews import (
    bench_with,
    case,
    comment,
    finding,
    review,
    run_scorers,
    tables,
)

PLUGIN = """
from reviewproof.records import Profile

class Moody:
    profile = Profile(kind="moody")

    def __init__(self, spec, services):
        pass

    def score(self, task):
        number = task.case.change.pr_number
        return {1: 0.25, 2: 8}[number]
"""


def failed(fault):
    return Review(state="failed", failure=Failure(kind="crash", fault=fault, message="boom"))


def bench_of(folder, *reviews):
    pairs = ((case(comment(), number=n), its) for n, its in enumerate(reviews, 1))
    return bench_with(folder, *pairs)


@pytest.mark.slow
def test_the_default_is_rules_and_the_report_shows_it(tmp_path):
    bench = bench_of(tmp_path, review(finding()), review())
    assert "0.500" in reviewproof("score", bench.path).stdout
    assert reviewproof_json("report", bench.path)["reviewers"]["bot"]["scores"]["rules"] == 0.5


def test_a_reviewers_crash_scores_zero_and_a_providers_is_left_out(tmp_path):
    bench = bench_of(tmp_path, review(finding()), failed("reviewer"), failed("provider"))
    _, figures, notes = run_scorers(bench, rules="rules")
    assert figures["rules"] == 0.5
    assert "bot has no review of 1 of the 3 cases" in notes


def test_dropped_findings_are_not_scored(tmp_path):
    bench = bench_of(tmp_path, review(finding(), finding("other", dropped="unsure")))
    assert run_scorers(bench, rules="rules")[1]["rules"] == 1


def test_findings_known_only_by_number_are_missing_and_not_zero(tmp_path):
    bench = bench_of(tmp_path, Review(state="ok", recorded_count=3), review())
    summary, figures, notes = run_scorers(bench, rules="rules")
    assert (figures["rules"], summary.faults) == (None, ())
    assert "only the number of findings" in notes


def test_a_case_with_no_comments_is_left_out_of_the_mean(tmp_path):
    pairs = [(case(comment()), review(finding())), (case(number=2), review(finding()))]
    assert run_scorers(bench_with(tmp_path, *pairs), rules="rules")[1]["rules"] == 1


@pytest.mark.parametrize("edited", ["review", "comment"])
def test_a_score_is_never_shown_for_what_has_changed_since(tmp_path, edited):
    bench = bench_of(tmp_path, review(finding()))
    run_scorers(bench, rules="rules")
    if edited == "review":
        bench.add_reviews("bot", {case().id: review(finding(file="b.py"))}, "tests")
    else:
        bench.save_case(case(comment(file="b.py")))
    assert tables(bench).scores["bot"]["rules"] is None
    assert run_scorers(bench, rules="rules")[1]["rules"] == 0


def test_scoring_some_cases_gives_no_figure_for_all(tmp_path):
    bench = bench_of(tmp_path, review(finding()), review())
    shown = reviewproof_json("score", bench.path, "--case", "*-1@*")
    assert (shown["reviews"], shown["scores"]["bot"]["rules"]) == (1, 1)
    assert tables(bench).scores["bot"]["rules"] is None


def test_a_name_shows_only_its_current_scorer(tmp_path):
    bench = bench_of(tmp_path, review(finding(file="b.py")))
    assert run_scorers(bench, mine="rules")[1]["mine"] == 0
    assert run_scorers(bench, mine="text")[1]["mine"] == approx(1)


def test_controls_are_not_scored(tmp_path):
    bench = bench_of(tmp_path, review())
    control = {"name": "control-human", "control": "human", "reviewer": Profile(kind="human")}
    bench.save_entrant(bench.entrant("bot").model_copy(update=control))
    run_scorers(bench, rules="rules")
    assert list(tables(bench).scores) == ["bot"]


def test_both_published_overall_scores(tmp_path):
    bench = bench_of(tmp_path, review(finding()))
    row = {"case": case().id, "reviewer": "bot", "score": 0.2}
    (given := tmp_path / "given.jsonl").write_text(json.dumps(row))
    grades = dict.fromkeys(["correctness", "relevance", "clarity", "consistency", "language"], 0.6)
    with ModelServer(dict.fromkeys(["function", "quality", "style", "documentation"], grades)) as m:
        _, figures, notes = run_scorers(bench, judge=f"judge:{m.spec()}", paper="swe-care-rules")
    assert (figures["model-based"], figures["overall"]) == (None, None)
    assert figures["overall.flat"] == approx(0.8)
    assert "it also needs reward" in notes
    _, figures, _ = run_scorers(bench, reward=f"reward:{given}")
    combined = [figures[name] for name in ("model-based", "rule-based", "overall", "overall.flat")]
    assert combined == approx([0.4, 1, 0.7, 0.6])


def test_a_plug_ins_bugs_are_reported_and_the_rest_goes_on(tmp_path):
    bench = bench_of(tmp_path, review(), review(), review())
    (tmp_path / "moody.py").write_text(PLUGIN)
    command = ("score", bench.path, "--scorer", "moody:Moody", "--scorer", "rules")
    shown = reviewproof_json(*command, cwd=tmp_path, expect=3)
    assert [fault["kind"] for fault in shown["faults"]] == ["malformed", "exception"]
    assert (shown["scores"]["bot"]["moody"], shown["scores"]["bot"]["rules"]) == (None, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scorer", "bleu"], "use one of rules"),
        (["--scorer", "rules:strict"], "takes nothing"),
        (["--scorer", "overall=rules"], "is taken"),
        (["--scorer", "a=rules", "--scorer", "a=text"], "two scorers"),
        (["--scorer", "../a=rules"], "--scorer"),
        (["--judge", "cmd:cat"], "need --scorer judge"),
    ],
)
def test_a_wrong_scorer_is_refused_before_any_work(tmp_path, arguments, message):
    bench = bench_of(tmp_path, review())
    assert message in refusal("score", bench.path, "--scorer", "text", *arguments)
    assert not (bench.path / "scorers").exists()


def test_a_benchmark_with_no_reviews_is_refused(shop):
    assert "has no reviews" in refusal("score", shop.path)
