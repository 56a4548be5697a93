"""`judge`, `match` and `usefulness`, against a scripted model on loopback."""

import re

import pytest
from pytest import approx

from reviewproof.records import Profile, Trial
from reviewproof.store.scores import load_scores, scorers
from reviewproof.util.errors import InputError, Stopped
from tests.support.cli import reviewproof_json
from tests.support.model_server import DOLLARS, ModelServer, Status
from tests.support.reviews import WORDS, bench_with, case, comment, finding, review, run_scorers

DIMENSIONS = ("correctness", "relevance", "clarity", "consistency", "language")
FIELDS = ("function", "quality", "style", "documentation")


def grading(grade, **fields):
    return dict.fromkeys(FIELDS, dict.fromkeys(DIMENSIONS, grade)) | fields


def by_keywords(asked):
    """A finding matches a comment if they share a word in capitals. GOOD findings are valid."""
    first, *findings = re.split(r"## Finding \d+", asked.messages[1])
    if not findings:
        return {"category": "Error_Handling", "valid": "GOOD" in first}
    keys = re.findall(r"[A-Z]{4,}", first)
    return {"same_issue": [n for n, f in enumerate(findings, 1) if any(k in f for k in keys)]}


def labels(bench):
    (stored,) = load_scores(bench, next(bench.cases()), scorers(bench)[0])
    return stored.score.labels["by-gpt-4o"]


@pytest.fixture
def bench(tmp_path):
    one = case(comment("HUMAN-ONLY"), title="A title", issue="An issue", commit_message="A commit")
    return bench_with(tmp_path, (one, review(finding())))


@pytest.mark.parametrize("model", ["gpt-4o", "claude-sonnet-5-5"])
def test_the_judge_weighs_five_grades_in_four_fields(bench, model):
    uneven = dict(zip(DIMENSIONS, (1, 0.8, 0.6, 0.4, 0.2), strict=True))
    with ModelServer(grading(0.5, function=uneven)) as server:
        _, figures, _ = run_scorers(bench, judge=f"judge:{server.spec(model)}")
    assert figures["judge.function"] == approx(0.3 + 0.2 + 0.12 + 0.06 + 0.02)
    assert figures["judge"] == approx((0.7 + 1.5) / 4)
    (asked,) = server.requests
    assert all(part in asked.text for part in ("A title", "An issue", "A commit", "+late", WORDS))
    assert "HUMAN-ONLY" not in asked.text


@pytest.mark.parametrize("bad", [grading(8), {"function": grading(1)["function"]}, "Looks good"])
def test_a_bad_answer_is_asked_again_then_unscored_then_retried(bench, bad):
    with ModelServer(bad) as server:
        summary, figures, notes = run_scorers(bench, judge=f"judge:{server.spec()}")
        assert (len(server.requests), len(summary.faults), figures["judge"]) == (3, 1, None)
        assert "no usable answer" in notes
        server.script(bad, grading(1))
        summary, figures, _ = run_scorers(bench, judge=f"judge:{server.spec()}")
    assert (summary.faults, figures["judge"]) == ((), 1)


@pytest.mark.slow
def test_judges_and_repeats_show_their_spread_and_are_paid_for_once(bench):
    with ModelServer(*map(grading, (0.2, 0.4, 0.9, 0.5))) as server:
        judges = [server.spec(), server.spec("gpt-4.1")]
        summary, _, _ = run_scorers(bench, judge=f"judge:{judges[0]}")
        assert summary.dollars == approx(DOLLARS)
        options = ("--judge", judges[0], "--judge", judges[1], "--judge-repeats", 2)
        shown = reviewproof_json("score", bench.path, "--scorer", "judge", *options)
        assert run_scorers(bench, judge={"judges": judges, "repeats": 2})[0].dollars == 0
    figures = shown["scores"]["bot"]
    assert len(server.requests) == 4
    assert (figures["judge"], figures["judge.spread"]) == approx((0.5, 0.7))
    assert figures["judge.by-gpt-4o-take-1"] == approx(0.2)
    assert figures["judge.by-gpt-4.1-take-2"] == approx(0.5)


def test_the_budget_stops_a_panel_and_the_next_run_goes_on(bench):
    with ModelServer(grading(1)) as server:
        judge = {"judges": [server.spec()], "repeats": 3}
        with pytest.raises(Stopped):
            run_scorers(bench, {"budget": DOLLARS / 2}, judge=judge)
        assert len(server.requests) == 1
        assert run_scorers(bench, judge=judge)[1]["judge"] == 1
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("reviewer", "shared"),
    [("gpt-4o-2024-08-06", ["model"]), ("gpt-5", ["vendor"]), ("claude-opus-4-5", [])],
)
def test_a_judge_of_the_reviewers_kin_is_warned_of(bench, reviewer, shared):
    profile = Profile(kind="llm", model=reviewer)
    bench.save_entrant(entrant := bench.entrant("bot").model_copy(update={"reviewer": profile}))
    trial = Trial(case=bench.case_ids()[0], reviewer="bot", review=review(finding()))
    bench.results(trial.case).import_trial(entrant, trial)
    with ModelServer(grading(1)) as server:
        _, _, notes = run_scorers(bench, judge=f"judge:{server.spec()}")
    assert re.findall(r"shares the reviewer's (\w+)", notes) == shared


def test_nothing_is_asked_about_an_empty_review(tmp_path):
    bench = bench_with(tmp_path, (case(comment()), review()))
    with ModelServer(Status(500)) as server:
        kinds = {kind: f"{kind}:{server.spec()}" for kind in ("judge", "match", "usefulness")}
        _, figures, _ = run_scorers(bench, **kinds)
    assert not server.requests
    assert [figures[kind] for kind in kinds] == [0, 0, None]
    assert figures["match.precision"] is None


def test_a_case_with_no_code_gets_a_reason(tmp_path):
    bench = bench_with(tmp_path, (case(comment(), diff=None), review(finding())))
    with ModelServer(Status(500)) as server:
        kinds = {kind: f"{kind}:{server.spec()}" for kind in ("judge", "usefulness")}
        summary, figures, notes = run_scorers(bench, {"repos": tmp_path}, **kinds)
    assert (summary.faults, figures["judge"], figures["usefulness"]) == ((), None, None)
    assert notes.count("the case has no diff") == 2


def test_a_long_patch_is_cut_and_the_review_is_not(tmp_path):
    bench = bench_with(tmp_path, (case(diff="+padding\n" * 9000), review(finding())))
    with ModelServer(grading(1)) as server:
        judges = [{"spec": server.spec(), "window": 8000}]
        _, _, notes = run_scorers(bench, judge={"judges": judges})
    assert "cut to fit" in notes
    assert WORDS in server.requests[0].text and len(server.requests[0].text) < 3 * 6000


def test_the_judge_never_sees_what_a_filter_dropped(tmp_path):
    filtered = review(finding(), finding("DROPPED", dropped="unsure"), text=f"{WORDS} DROPPED")
    with ModelServer(grading(1)) as server:
        run_scorers(bench_with(tmp_path, (case(), filtered)), judge=f"judge:{server.spec()}")
    assert "DROPPED" not in server.requests[0].text


def test_matches_are_one_to_one_and_the_rest_are_unmatched(tmp_path):
    one = case(comment("LEAK"), comment("RACE"), comment("TYPO"))
    findings = [finding(text) for text in ("LEAK RACE", "LEAK", "LEAK", "a valid point")]
    bench = bench_with(tmp_path, (one, review(*findings)))
    with ModelServer(by_keywords) as server:
        _, figures, _ = run_scorers(bench, match=f"match:{server.spec()}")
        assert figures == approx({"match": 4 / 7, "match.precision": 0.5, "match.recall": 2 / 3})
        assert labels(bench) == ("matches c2", "matches c1", "repeat", "unmatched")
        bench.add_reviews("bot", {one.id: review(*reversed(findings))}, "tests")
        assert run_scorers(bench, match=f"match:{server.spec()}")[1] == figures
    assert len(server.requests) == 3


def test_many_findings_are_asked_about_in_batches(tmp_path):
    findings = [*(finding(f"a point {n}") for n in range(44)), finding("z LEAK")]
    bench = bench_with(tmp_path, (case(comment("LEAK")), review(*findings)))
    with ModelServer({"same_issue": [21]}, by_keywords) as server:
        run_scorers(bench, match=f"match:{server.spec()}")
    assert len(server.requests) == 4  # one number was out of range
    assert labels(bench) == ("unmatched",) * 44 + ("matches c1",)


def test_usefulness_reads_each_unmatched_finding_with_its_code(shop):
    texts = ("LEAK", "GOOD", "GOOD", "wrong")
    one = shop.bench.case(shop.id).model_copy(update={"comments": (comment("LEAK", id="c1"),)})
    shop.bench.save_case(one)
    shop.bench.add_reviews("bot", {one.id: review(*(finding(t, "shop.py", 6) for t in texts))}, "")
    with ModelServer(by_keywords) as server:
        kinds = {"useful": f"usefulness:{server.spec()}", "would-match": f"match:{server.spec()}"}
        _, figures, _ = run_scorers(shop.bench, {"repos": shop.repos}, **kinds)
    assert len(server.requests) == 3  # the two scorers share their question about the comment
    assert "    2     return sum(prices)" in server.requests[1].text
    assert "+def mean" in server.requests[1].text
    assert "if prices else 0" not in server.requests[1].text
    assert (figures["useful"], figures["useful.unmatched_valid"]) == (0.5, 0.5)
    assert figures["useful.unmatched_error_handling"] == 1
    assert labels(shop.bench) == (
        *("matches c1", "valid: error handling"),
        *("repeat", "not valid: error handling"),
    )
    assert reviewproof_json("report", shop.path)["reviewers"]["bot"]["useful_share"] == 0.5


@pytest.mark.parametrize(
    ("entry", "message"),
    [("judge", "needs a model"), ({"judges": ["cmd:cat", "cmd:cat"]}, "twice")],
)
def test_a_wrong_panel_is_refused(bench, entry, message):
    with pytest.raises(InputError, match=message):
        run_scorers(bench, judge=entry)
