"""Controls, harm, attribution and repeats."""

import json

import pytest

from reviewproof.report.load import load_report
from tests.support.runs import FINDS, REPAIRS, run_shop, stored_steps, trial_of
from tests.support.shop import REPAIR, Shop

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

OWN_TESTS = """\
import shop

def test_total():
    assert shop.total([1, 2]) == 3

def test_broken_all_along():
    assert False

def test_pins_the_fault():
    import pytest
    pytest.raises(ZeroDivisionError, shop.mean, [])
"""


def passes(rows):
    return {name: row.passed for name, row in rows.items()}


def test_free_controls_run_by_default_and_stand_apart(shop):
    run_shop(shop, fixer=f'cmd:if grep -q zero "$RP_FINDINGS"; then {REPAIR}; fi', controls=None)
    result = load_report(shop.path)
    assert passes(result.reviewers) == {"mine": 1}
    assert sorted(passes(result.controls).items()) == [
        ("control-generic", 0),
        ("control-human", 1),
        ("control-none", 0),
    ]


def test_a_fixer_that_needs_no_review_shows_in_the_generic_control(shop):
    run_shop(shop, controls=("none,generic",))
    assert passes(load_report(shop.path).controls) == {"control-generic": 1, "control-none": 0}


def test_the_generic_control_runs_by_default_with_a_paid_fixer(shop):
    nit = FINDS.replace("divides by zero", "nit: add a blank line")
    fixer = {"spec": REPAIRS, "model_base_url": "http://127.0.0.1:9"}
    run_shop(shop, reviewers={"mine": nit}, fixer=fixer, controls=None)
    result = load_report(shop.path)
    assert passes(result.controls) == {"control-generic": 1, "control-none": 0}
    assert result.reviewers["mine"].lift.difference == 0


@pytest.mark.parametrize(
    ("script", "broken"), [(REPAIR, []), ("sed -i s/sum/max/ shop.py", ["test_total"])]
)
def test_harm_is_a_test_that_the_fix_broke_and_the_humans_fix_did_not(tmp_path, script, broken):
    shop = Shop(tmp_path, {"tests/test_shop.py": OWN_TESTS})
    run_shop(shop, fixer=f"cmd:{script}", harm=True)
    harm = trial_of(shop).harm
    assert (harm.tests, [test.rpartition("::")[2] for test in harm.broken]) == (2, broken)
    run_shop(shop, fixer=f"cmd:{script}")
    assert trial_of(shop).harm == harm


def test_deleting_the_broken_test_hides_no_harm(tmp_path):
    shop = Shop(tmp_path, {"tests/test_shop.py": OWN_TESTS})
    run_shop(shop, fixer="cmd:sed -i s/sum/max/ shop.py; rm tests/test_shop.py", harm=True)
    assert len(trial_of(shop).harm.broken) == 1


def test_harm_with_no_related_test_is_unknown_rather_than_absent(shop):
    run_shop(shop, harm=True)
    assert "no test is related" in trial_of(shop).harm.reason


def test_attribution_names_the_finding_that_earned_the_pass(shop):
    findings = json.dumps({"findings": [{"message": m} for m in ("rename", "zero", "docs")]})
    fixer = f'cmd:if grep -q zero "$RP_FINDINGS"; then {REPAIR}; else echo >> notes.txt; fi'
    run_shop(shop, reviewers={"mine": f"cmd:echo '{findings}'"}, fixer=fixer, attribute=True)
    assert trial_of(shop).earned_by == {"c1": (1,)}


def test_every_repeat_is_kept(shop):
    fixer = f'cmd:if [ "$RB_ATTEMPT" = 2 ]; then {REPAIR}; fi'
    run_shop(shop, fixer=fixer, repeats=3)
    run_shop(shop, fixer=fixer)
    outcomes = [trial_of(shop, repeat=n).verdicts[0].outcome for n in range(3)]
    assert outcomes == ["failed", "passed", "failed"]
    assert load_report(shop.path).reviewers["mine"].pass_rate == pytest.approx(1 / 3, abs=1e-3)


def test_an_equal_patch_is_graded_once(shop):
    run_shop(shop, reviewers={"a": FINDS, "b": FINDS.replace("divides", "fails")})
    assert len(stored_steps(shop, "fix")) == 2
    assert len(stored_steps(shop, "verdict")) == 3  # the head, the reference and the one patch
