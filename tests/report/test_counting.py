"""What counts for whom."""

import pytest

from reviewproof.records import Failure, Finding, Harm, Profile, Review, Usage
from reviewproof.report.load import compare
from reviewproof.report.render import render
from tests.support.board import FAULT, Board, fractions


def test_pooled_and_per_case_rates_differ_and_only_passes_count(tmp_path):
    result = Board(tmp_path, [3, 1, 1]).add("a", "PPP E M").add("b", "FFF P F").report()
    a = result.reviewers["a"]
    assert (a.passed, a.total, a.pass_rate) == (3, 5, 0.6)
    assert a.pass_rate_per_case == pytest.approx(1 / 3)
    assert a.reviews == {"ok": 2, "empty": 0, "failed": 0, "unparsed": 0, "missing": 1}
    assert (result.union.passed, result.union.total) == (4, 5)
    assert not a.partial


@pytest.mark.parametrize("state", ["empty", "failed", "unparsed"])
def test_a_reviewers_own_failure_is_a_miss_once_it_has_ever_delivered(tmp_path, state):
    failure = None if state == "empty" else Failure(kind="crash", fault="reviewer", message="no")
    board = Board(tmp_path, 2).add("a", "MM", review=Review(state=state, failure=failure))
    assert board.report().reviewers["a"].pass_rate == (None if failure else 0)
    line = board.add("a", ".P").report().reviewers["a"]
    assert (line.total, line.pass_rate, line.reviews[state]) == (2, 0.5, 1)


def test_our_fault_changes_no_other_reviewers_denominator(tmp_path):
    result = Board(tmp_path, 4).add("a", "PP!F").add("b", "FFPP").report()
    assert fractions(result) == {"a": (2, 3), "b": (2, 4)}
    assert [(f.case, f.reviewer, f.kind) for f in result.faults] == [("case-002", "a", "auth")]
    assert [entry.case for entry in result.withheld] == ["case-002"]
    assert [pair.oracles for pair in result.pairs] == [3]
    assert "never counted as misses: a (1)" in " ".join(result.summary)


def test_an_expired_key_does_not_blank_the_others(tmp_path):
    board = Board(tmp_path, 4).add("a", "PPFF").add("b", "P!!!")
    board.add("c", "!!!!", review=Review(state="failed", failure=FAULT))
    result = board.report()
    assert fractions(result) == {"a": (2, 4), "b": (1, 1), "c": (0, 0)}
    assert result.groups[0].ranked == ("a",)
    assert result.reviewers["c"].pass_rate is None
    assert result.reviewers["c"].reviews["failed"] == 0


def test_a_partial_reviewer_is_marked_and_not_ranked_until_the_report_is_narrowed(tmp_path):
    board = Board(tmp_path, 4).add("a", "PFFF").add("b", "FFFF").add("late", "P...")
    result = board.report()
    late = result.reviewers["late"]
    assert (late.partial, late.ranked, late.not_run, late.total) == (True, False, 3, 1)
    assert list(result.reviewers) == ["a", "b", "late"]
    assert [(pair.a, pair.b) for pair in result.pairs] == [("a", "b")]
    assert "late (partial)" in render(result)
    narrowed = board.report(case=("case-000",))
    assert narrowed.groups[0].ranked == ("a", "late", "b")
    assert narrowed.benchmark_hash != result.benchmark_hash


def test_reviewers_run_on_the_same_few_cases_are_ranked_but_marked(tmp_path):
    result = Board(tmp_path, 4).add("a", "PF..").add("b", "FF..").report()
    assert all(line.partial and line.ranked for line in result.reviewers.values())
    assert "only some of the 4 tests: a (2) and b (2)" in " ".join(result.summary)


def test_reviewers_run_on_different_cases_are_not_ranked(tmp_path):
    result = Board(tmp_path, 4).add("a", "PP..").add("b", "..FF").report()
    assert result.pairs == ()
    assert result.summary[0].startswith("No ranking")


def test_a_set_aside_holds_only_until_the_oracle_is_edited(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF").add("b", "PFF").add("c", ".FF")
    board.set_aside(0)
    result = board.report()
    assert fractions(result) == {"a": (1, 2), "b": (0, 2), "c": (0, 2)}
    assert (result.oracles, result.set_aside[0].reason) == (3, "no environment")
    assert not any(line.partial or line.not_run for line in result.reviewers.values())
    board.set_oracle(0, code="assert mended()")
    assert board.report().set_aside == ()


def test_an_edited_oracle_voids_its_verdicts_and_audit(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF").add("b", "MFF")
    board.audit(0, "flaky")
    before = board.report()
    board.set_oracle(0, code="assert mended()")
    after = board.report()
    assert (len(before.flagged), len(after.flagged)) == (1, 0)
    assert fractions(after) == {"a": (1, 2), "b": (0, 3)}
    assert after.withheld[0].reason == "a: no current verdict"
    assert after.benchmark_hash != before.benchmark_hash


def test_a_persons_decisions(tmp_path):
    board = Board(tmp_path, 3).add("a", "PPF")
    board.set_oracle(0, decision="rejected")
    board.set_oracle(1, decision="accepted")
    result = board.report()
    assert (result.oracles, result.oracles_accepted, fractions(result)) == (2, 1, {"a": (1, 2)})
    assert "1 accepted and 1 more rejected by a person" in render(result)


def test_without_a_fixer_rates_are_null(tmp_path):
    board = Board(tmp_path, 2)
    reviews = [Review(state="ok", findings=[Finding(message="x")]), Review(state="empty")]
    board.bench.add_reviews("bot", dict(zip(board.ids, reviews, strict=True)), "tests")
    result = board.report()
    line = result.reviewers["bot"]
    assert (line.pass_rate, line.interval, line.pass_rate_per_case) == (None, None, None)
    assert (line.findings, line.findings_per_case, line.partial) == (1, 0.5, False)
    assert result.union.pass_rate is None
    assert result.verdicts == ()
    assert "no fixer" in result.summary[0]


def test_only_reviewers_with_one_fixer_are_paired(tmp_path):
    other = {"fixer": Profile(kind="made-up", settings={"text": "other"})}
    board = Board(tmp_path, 4).add("a", "PFFF").add("b", "FFFF").control("generic", "FFFF")
    result = board.add("c", "PPP!", entrant=other).add("d", "FFFF", entrant=other).report()
    assert [(pair.a, pair.b, pair.oracles) for pair in result.pairs] == [
        ("a", "b", 4),
        ("c", "d", 3),
    ]
    assert result.reviewers["c"].lift is None
    assert len({group.fixer for group in result.groups}) == 2
    assert "different fixers are not compared" in " ".join(result.summary)


def test_controls_stand_apart_and_give_lift(tmp_path):
    board = Board(tmp_path, 4).add("a", "PPPF").add("b", "FFFF")
    result = board.control("generic", "PF!F").control("human", "PPPP").report()
    assert list(result.controls) == ["control-human", "control-generic"]
    assert fractions(result)["a"] == (3, 4)
    assert (result.union.passed, len(result.pairs)) == (3, 1)
    lifts = [(line.lift.difference, line.lift.oracles) for line in result.reviewers.values()]
    assert lifts == [(pytest.approx(1 / 3), 3), (pytest.approx(-1 / 3), 3)]


def test_repeats_are_averaged_and_buy_no_certainty(tmp_path):
    board = Board(tmp_path, 4).add("once", "PPFF").add("same", "PPFF", "PPFF", "PPFF")
    lines = board.add("varied", "PPPF", "PFFF", "P!FF").report().reviewers
    assert lines["same"].interval == lines["once"].interval
    assert lines["same"].findings == lines["once"].findings == 4
    assert lines["varied"].passed == pytest.approx(1 + 1 / 2 + 1 / 3)
    assert lines["varied"].pass_rate_by_repeat == pytest.approx((2 / 3, 1 / 3, 1 / 3))
    assert "33.3 to 66.7 (3)" in render(board.report(), details=True)


def test_unflagged_means_audited_and_sound(tmp_path):
    board = Board(tmp_path, 5, categories=("design", None)).add("a", "PPPPF").add("b", "FFFFP")
    board.audit(0, "passes-when-emptied", kind="structural")
    board.audit(1, unchecked={"all": "no environment"})
    board.audit(4, kind="behavioural")
    result = board.report()
    assert (result.reviewers["a"].unflagged.total, result.oracles_audited) == (1, 2)
    assert "not flagged as weak, b leads" in " ".join(result.summary)
    by = {
        dimension: {part.value: part.reviewers["a"].passed for part in parts}
        for dimension, parts in result.breakdowns.items()
    }
    assert by == {
        "kind": {"behavioural": 0, "structural": 1, "unlabelled": 3},
        "category": {"design": 2, "unlabelled": 2},
        "repository": {"acme/r0": 4},
    }


def test_cost_is_unknown_if_any_part_is(tmp_path):
    findings = [Finding(message="x"), Finding(message="y"), Finding(message="z", dropped="weak")]
    priced = Review(state="ok", findings=findings, usage=Usage(dollars=0.25), seconds=90)
    board = Board(tmp_path, 2).add("a", "PF", review=priced)
    lines = board.add("b", "PF", review=priced).add("b", ".F").report().reviewers
    a, b = lines["a"], lines["b"]
    assert (a.dollars_per_review, a.review_dollars, a.minutes_per_review) == (0.25, 0.5, 1.5)
    assert (a.findings, a.findings_per_catch, a.fix_dollars) == (4, 4, None)
    assert (b.dollars_per_review, b.minutes_per_review) == (None, None)


def test_harm_and_attribution(tmp_path):
    findings = [Finding(message="w", dropped="weak"), Finding(message="x"), Finding(message="y")]
    review = Review(state="ok", findings=findings)
    board = Board(tmp_path, 3).add("a", ".F.", harm=Harm(tests=2))
    board.add("a", "P..", review=review, earned_by={"c0": (1,)}, harm=Harm(broken=["test_old"]))
    result = board.add("a", "..F", harm=Harm(reason="no related test")).report()
    assert dict(result.reviewers["a"].harm) == {"cases": 1, "measured": 2, "known": 2}
    assert "broken by acting on a (1 of 2 cases)" in " ".join(result.summary)
    earned = [(f.message, f.earned) for f in result.findings[:3]]
    assert earned == [("x", ()), ("y", ("c0",)), ("Something is off", None)]


def test_clustering_by_repository_is_less_sure(tmp_path):
    board = Board(tmp_path, 12, repositories=2).add("a", "P" * 12).add("b", "F" * 12)
    by_case, by_repository = board.report(), board.report(report={"cluster_by": "repository"})
    assert (by_case.groups[0].winner, by_repository.groups[0].winner) == ("a", None)
    assert by_repository.reviewers["a"].interval[0] < 0.2 < by_case.reviewers["a"].interval[0]


@pytest.mark.parametrize("format", ["table", "json", "markdown", "csv", "html"])
def test_every_format_shows_the_notice_and_survives_emptiness(tmp_path, format):
    for name, sizes in {"none": [], "bare": [0], "unrun": [1]}.items():
        board = Board(tmp_path / name, sizes, notice="Invented data")
        assert render(board.report(), format)
    board.add("a", "!").control("none", "F")
    assert "Invented data" in render(board.report(), format)


def test_compare_agrees_with_the_report(tmp_path):
    board = Board(tmp_path, 8).add("a", "PPPPPPFF").add("b", "FFFFFFFF").add("c", "PFPFPFPF")
    (pair,) = [pair for pair in board.report().pairs if (pair.a, pair.b) == ("a", "b")]
    result = compare(board.path, "a", "b")
    assert (result.p_adjusted, result.worse) == (pair.p_adjusted, False)
    assert compare(board.path, "a", "b", planned=True).worse


def test_cases_with_one_head_are_one_sample(tmp_path):
    board = Board(tmp_path, 8)
    for case in map(board.bench.case, board.ids):
        change = case.change.model_copy(update={"head": "a" * 7})
        board.bench.save_case(case.model_copy(update={"change": change}))
    (pair,) = board.add("a", "P" * 8).add("b", "F" * 8).report().pairs
    assert (pair.p, pair.distinguishable) == (1, False)


def test_published_verdicts_stay_when_an_oracle_is_set_aside(tmp_path):
    board = Board(tmp_path, 3).add("ours", "PPF")
    board.add("theirs", "PPF", entrant={"fixer": Profile(kind="recorded")}).set_aside(0)
    result = board.report()
    assert fractions(result) == {"theirs": (2, 3), "ours": (1, 2)}
    assert "theirs: these are published results" in " ".join(result.summary)


def test_a_fixer_is_the_same_in_and_out_of_the_sandbox(tmp_path):
    loose = {"fixer": Profile(kind="made-up", confined=False)}
    board = Board(tmp_path, 2).add("a", "PP").add("b", "PF", entrant=loose)
    assert [(group.fixer, group.ranked) for group in board.report().groups] == [
        ("made-up", ("a", "b"))
    ]
    assert compare(board.path, "a", "b").difference == -0.5


def test_reviewers_on_overlapping_cases_are_compared_on_those_they_share(tmp_path):
    board = (
        Board(tmp_path, 50).add("all", "F" * 12 + "P" * 38).add("few", "P" * 9 + "FFF" + "." * 38)
    )
    result = board.report()
    assert result.groups[0].ranked == ("all", "few")
    assert [(p.a, p.oracles, p.difference) for p in result.pairs] == [("few", 12, 0.75)]
    assert result.groups[0].winner == "few"
