"""Which of a reviewer's failures count against it, and which stop the run."""

import pytest

from reviewproof import InputError, load_report
from reviewproof.records import Finding, Review
from reviewproof.trials.reviews import first_findings
from tests.support.cli import reviewproof
from tests.support.runs import FINDS, REPAIRS, run_shop, stored_steps, trial_of

pytestmark = pytest.mark.usefixtures("sandbox")


def finds_except_on_other(script):
    return f'cmd:if grep -q other "$RB_PR_JSON"; then {script}; else {FINDS[4:]}; fi'


@pytest.mark.slow
def test_empty_failed_and_unparsed_reviews_are_misses_and_are_not_asked_again(shop):
    shop.add_case("other")
    scripts = {"empty": "echo []", "failed": "exit 1", "unparsed": "echo Fine"}
    reviewers = {state: finds_except_on_other(script) for state, script in scripts.items()}
    run_shop(shop, reviewers=reviewers)
    before = {path: path.stat().st_mtime_ns for path in shop.path.glob("results/*/review/*.json")}
    run_shop(shop, reviewers=reviewers)
    assert before == {path: path.stat().st_mtime_ns for path in before}
    for state, line in load_report(shop.path).reviewers.items():
        assert (line.passed, line.total, line.reviews[state]) == (1, 2, 1)


@pytest.mark.slow
def test_a_crash_is_tried_again_before_it_counts(shop):
    flag = shop.folder / "tried"
    script = f"cmd:if [ -e {flag} ]; then {FINDS[4:]}; else touch {flag}; exit 1; fi"
    run_shop(shop, reviewers={"mine": script}, sandbox="none")
    assert trial_of(shop).verdicts[0].outcome == "passed"


@pytest.mark.slow
def test_a_rate_limit_is_no_miss_and_is_asked_again(shop):
    reviewers = {"mine": "cmd:echo 'HTTP 429 Too Many Requests' >&2; exit 1"}
    (fault,) = run_shop(shop, reviewers=reviewers).faults
    before = stored_steps(shop, "review")
    assert (fault.fault, load_report(shop.path).verdicts) == ("provider", ())
    run_shop(shop, reviewers=reviewers)
    assert stored_steps(shop, "review") != before


@pytest.mark.slow
def test_a_reviewer_that_always_crashes_is_stopped_early_with_no_score(shop):
    for number in range(6):
        shop.add_case(f"more-{number}")
    broken = "mine=cmd:echo 'No module named openai' >&2; exit 1"
    options = ("--repos", shop.repos, "--fixer", REPAIRS, "--controls", "off", "--jobs", 1)
    done = reviewproof("run", shop.path, "--reviewer", broken, *options, expect=2)
    assert "No module named openai" in done.stderr
    line = load_report(shop.path).reviewers["mine"]
    assert (line.pass_rate, line.reviews["failed"]) == (None, 5)


def test_an_unknown_ruff_rule_is_refused_before_anything_runs(shop):
    with pytest.raises(InputError, match="NOSUCH9"):
        run_shop(shop, reviewers={"lint": "ruff:NOSUCH9"})
    assert not stored_steps(shop)


def test_the_first_findings_go_by_severity_and_then_order():
    severities = {"a": "nit", "b": None, "c": "Critical", "d": "warning", "e": "low"}
    findings = [Finding(message=name, severity=word) for name, word in severities.items()]
    review = first_findings(Review(state="ok", findings=findings), 2)
    assert ([finding.message for finding in review.active], len(review.findings)) == (["b", "c"], 5)


@pytest.mark.slow
def test_max_findings_reuses_the_review(shop):
    two = """cmd:echo '[{"message": "nit"}, {"message": "zero", "severity": "error"}]'"""
    run_shop(shop, reviewers={"mine": two})
    before = stored_steps(shop, "review")
    run_shop(shop, reviewers={"mine": two}, max_findings=1)
    assert stored_steps(shop, "review") > before
    assert [finding.message for finding in load_report(shop.path).findings] == ["zero"]
