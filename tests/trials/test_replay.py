import pytest

from reviewproof.cli.replay import describe
from reviewproof.records import Entrant, Fix, Profile, Recipe, Review, Trial, Verdict
from reviewproof.trials.replay import replay
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.shop import FINAL, ORACLE

pytestmark = pytest.mark.usefixtures("sandbox")


def record(shop, name, patch, outcome, case=None):
    entrant = Entrant(name=name, reviewer=Profile(kind="imported"), fixer=Profile(kind="imported"))
    (oracle,) = shop.bench.oracles(shop.id)
    verdict = Verdict(oracle=oracle.id, oracle_digest=oracle.digest, outcome=outcome, recorded=True)
    steps = {"review": Review(state="ok"), "fix": Fix(patch=patch), "verdicts": (verdict,)}
    trial = Trial(case=case or shop.id, reviewer=name, **steps)
    shop.bench.save_entrant(entrant)
    shop.bench.results(trial.case).import_trial(entrant, trial)


def repair(shop):
    _, checkout = shop.context().open_case(shop.id, save=False)
    return checkout.patch_for({"shop.py": FINAL.encode()})


@pytest.mark.slow
def test_fixes_are_executed_and_the_report_stays_as_it_was(shop):
    record(shop, "honest", repair(shop), "passed")
    record(shop, "boastful", "", "passed")
    record(shop, "garbled", "not a patch", "failed")
    before = reviewproof_json("report", shop.path)
    verdicts = reviewproof_json("replay", shop.path, "--repos", shop.repos)["verdicts"]
    assert {v["reviewer"]: (v["recorded"], v["observed"]) for v in verdicts} == {
        "honest": ("passed", "passed"),
        "boastful": ("passed", "failed"),
        "garbled": ("failed", "errored"),
    }
    assert reviewproof_json("report", shop.path) == before
    table = reviewproof("replay", shop.path, "--repos", shop.repos).stdout
    assert "2 of 3 replayed verdicts match the record (66.6%)" in table
    assert "boastful: recorded passed, observed failed" in table


@pytest.mark.slow
def test_a_stored_verdict_is_never_handed_back(shop, tmp_path):
    switch = tmp_path / "switch"
    shop.set_oracle(f"import os\n{ORACLE}    assert not os.path.exists({str(switch)!r})\n")
    record(shop, "honest", repair(shop), "passed")
    config = shop.config(sandbox="none")
    assert replay(shop.path, config).verdicts[0].observed == "passed"
    switch.touch()
    assert replay(shop.path, config).verdicts[0].observed == "failed"


def test_what_cannot_be_replayed_is_null_with_a_reason(shop):
    case = shop.bench.case(shop.id)
    change = case.change.model_copy(update={"repo": "acme/other"})
    shop.bench.save_case(case.model_copy(update={"id": "other", "change": change}))
    shop.bench.save_oracle("other", shop.bench.oracles(shop.id)[0])
    record(shop, "tool", "", "failed", case="other")
    record(shop, "tool", "", "failed")
    shop.bench.save_recipe(shop.id, Recipe(python="3.99"))
    result = replay(shop.path, shop.config())
    assert [verdict.observed for verdict in result.verdicts] == [None, None]
    assert "Rebuilt 0 of 2 cases." in (text := describe(result))
    assert f"{shop.id}: no environment" in text
    assert "other: no clone of acme/other" in text


def test_a_verdict_of_an_edited_oracle_is_not_compared(shop):
    record(shop, "tool", "", "failed")
    shop.set_oracle(ORACLE + "# edited\n")
    (verdict,) = replay(shop.path, shop.config()).verdicts
    assert (verdict.observed, verdict.reason) == (None, "the oracle was edited after this verdict")


@pytest.mark.slow
def test_no_clone_at_all_is_refused(shop, tmp_path):
    record(shop, "tool", "", "failed")
    assert "no clone of acme/shop" in refusal("replay", shop.path, "--repos", tmp_path)


def test_nothing_stored(shop):
    assert describe(replay(shop.path, shop.config())) == "There is no stored verdict to replay."
