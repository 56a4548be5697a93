"""No sham is a pass, no fault of ours is a miss, and no stale result stands as current."""

import os
import sys
from contextlib import contextmanager

import pytest

from reviewproof import Profile, SetupError, StepError, load_report
from reviewproof.environments.runner import Runner
from tests.support.runs import FINDS, run_shop, stored_steps, trial_of
from tests.support.shop import ORACLE, REPAIR, Shop

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

ABSENT = "def test_gone():\n    assert '/ len(prices)\\n' not in open('shop.py').read()\n"
PRESENT = "def test_there():\n    assert 'if prices else 0' in open('shop.py').read()\n"
PLUGIN = """
from reviewproof import Finding, Profile

class Reviewer:
    profile = Profile(kind="ours")

    def __init__(self, spec, services):
        pass

    def review(self, task):
        return [Finding(message="{}")]
"""


def set_aside(shop):
    return {left.oracle: left.reason for left in load_report(shop.path).set_aside}


def edit_case(shop, **fields):
    shop.bench.save_case(shop.bench.case(shop.id).model_copy(update=fields))


def edit_change(shop, **fields):
    edit_case(shop, change=shop.bench.case(shop.id).change.model_copy(update=fields))


def test_an_oracle_that_a_sham_passes_counts_only_if_a_person_accepted_it(shop):
    shop.set_oracle(ABSENT, "emptied", decision=None)
    shop.set_oracle(PRESENT, "pasted", decision=None)
    shop.set_oracle(PRESENT, "accepted")
    run_shop(shop)
    reasons = set_aside(shop)
    assert sorted(reasons) == ["emptied", "pasted"]
    assert "shop.py emptied" in reasons["emptied"] and "as comments" in reasons["pasted"]
    assert load_report(shop.path).reviewers["mine"].total == 2


def test_an_emptied_file_may_pass_where_the_comment_asks_for_a_removal(shop):
    (comment,) = shop.bench.case(shop.id).comments
    edit_case(shop, comments=(comment.model_copy(update={"text": "Remove this division."}),))
    shop.set_oracle(ABSENT, decision=None)
    run_shop(shop)
    assert set_aside(shop) == {}


def test_a_case_with_no_base_is_set_aside_and_nobody_reviews_it(shop):
    shop.repo.git("checkout", "-q", "--orphan", "rewritten")
    shop.repo.commit({}, "Start again")
    shop.repo.git("branch", "-m", "main", "old")
    shop.repo.git("branch", "-m", "rewritten", "main")
    shop.repo.git("update-ref", "refs/pull/1/head", "old")
    shop.repo.git("branch", "-D", "old")
    edit_change(shop, base=None)
    with pytest.raises(SetupError, match="the base is unknown"):
        run_shop(shop)
    assert "the base is unknown" in set_aside(shop)["c1"]
    assert not stored_steps(shop, "review")


@pytest.mark.parametrize("slow_run", [1, 2])  # on the reference, and on the fix
def test_one_time_out_is_neither_a_miss_nor_the_oracles_end(shop, monkeypatch, slow_run):
    real, runs = Runner.run, []

    def busy_once(self, oracle, patch):
        runs.append(patch)
        hangs = oracle.model_copy(update={"code": f"{ORACLE}    while True: pass\n"})
        verdict = real(self, hangs if len(runs) == slow_run + 1 else oracle, patch)
        return verdict.model_copy(update={"oracle_digest": oracle.digest})

    run_shop(Shop(shop.folder / "warm"))  # so that the limit below is not spent on bytecode
    monkeypatch.setattr(Runner, "run", busy_once)
    run_shop(shop, test_seconds=6)
    assert len(runs) > 3
    assert [verdict.outcome for verdict in trial_of(shop).verdicts] == ["passed"]


class Garbling:
    profile = Profile(kind="garbling")

    def __init__(self, spec, services):
        pass

    def fix(self, task, findings):
        return "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-no such line\n+pass\n"


def test_a_patch_that_does_not_apply_is_the_fixers_fault(shop):
    summary = run_shop(shop, fixer=f"{__name__}:Garbling")
    assert [(fault.kind, fault.fault) for fault in summary.faults] == [("unappliable", "fixer")]
    assert load_report(shop.path).verdicts == ()


def test_a_fault_in_measuring_harm_leaves_the_verdict(tmp_path, monkeypatch):
    def broken(*_):
        raise StepError("sandbox", "harness", "it would not start")

    shop = Shop(tmp_path, {"tests/test_shop.py": "import shop\n\ndef test_it():\n    pass\n"})
    monkeypatch.setattr(Runner, "run_suite", broken)
    run_shop(shop, harm=True)
    assert (trial_of(shop).verdicts[0].outcome, trial_of(shop).harm) == ("passed", None)


def test_an_edited_plug_in_reviews_again_and_could_look_the_fix_up(shop, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for message in ("First.", "Second."):
        (shop.folder / "edited_plugin.py").write_text(PLUGIN.format(message))
        sys.modules.pop("edited_plugin", None)
        run_shop(shop, reviewers={"mine": "edited_plugin:Reviewer"})
    report = load_report(shop.path)
    assert [finding.message for finding in report.findings] == ["Second."]
    assert "could have looked the fix up" in report.summary[0]


def test_a_command_that_may_reach_a_forge_could_look_the_fix_up(shop):
    run_shop(shop, reviewers={"mine": {"spec": FINDS, "allow": ["github.com"]}})
    assert "may reach github.com, so it could have" in load_report(shop.path).summary[0]


def test_a_new_base_is_reviewed_again(shop):
    fixer = f'cmd:if grep -q {shop.base} "$RP_FINDINGS"; then {REPAIR}; fi'
    says_base = """cmd:echo '{"findings": [{"message": "'$RB_BASE'"}]}'"""
    run_shop(shop, reviewers={"mine": says_base}, fixer=fixer)
    assert load_report(shop.path).reviewers["mine"].passed == 1
    edit_change(shop, base=shop.head, diff="diff --git a/x b/x\n")
    assert load_report(shop.path).reviewers["mine"].total == 0
    run_shop(shop, reviewers={"mine": says_base}, fixer=fixer)
    assert load_report(shop.path).reviewers["mine"].pass_rate == 0


def test_a_new_way_of_grading_grades_the_stored_fixes_again(shop, monkeypatch):
    run_shop(shop)
    paid, verdicts = stored_steps(shop, "review", "fix"), stored_steps(shop, "verdict")
    monkeypatch.setattr("reviewproof.engine.grader.GRADING_VERSION", -1)
    run_shop(shop)
    assert stored_steps(shop, "review", "fix") == paid
    assert len(stored_steps(shop, "verdict")) == 2 * len(verdicts)


def test_an_upgraded_program_reviews_again_and_the_old_one_keeps_its_results(shop, monkeypatch):
    """The program is not hashed as a file of the tool, since only the tool's script calls it."""
    (folder := shop.folder / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    (shop.folder / "review.sh").write_text(f"true | linter\n{FINDS.removeprefix('cmd:')}\n")
    counts = []
    for version in (1, 2, 1):
        (folder / "linter").write_text(f"#!/bin/sh\necho {version}\n")
        (folder / "linter").chmod(0o755)
        run_shop(shop, reviewers={"mine": "cmd:sh review.sh"})
        counts.append(len(stored_steps(shop, "review")))
    assert counts == [1, 2, 2]
    assert "installed" not in shop.bench.entrant("mine").reviewer.settings


IMPORTS = "cmd:sed -i '1i import scales' shop.py"


@pytest.mark.parametrize(
    ("finding", "fixer", "faults"),
    [
        ("It divides by zero.", IMPORTS, ["fixer"]),
        ("Use scales.", f"{IMPORTS}; echo scales > requirements.txt", ["environment"]),
        ("Use scales.", IMPORTS, []),
    ],
)
def test_whose_fault_a_package_that_is_not_installed_is(shop, finding, fixer, faults):
    says = f"""cmd:echo '{{"findings": [{{"message": "{finding}"}}]}}'"""
    summary = run_shop(shop, reviewers={"mine": says}, fixer=fixer)
    assert [fault.fault for fault in summary.faults] == faults
    assert len(load_report(shop.path).verdicts) == 1 - len(faults)
    assert trial_of(shop).fix.unsettled == (faults == ["fixer"])


@contextmanager
def lacking(shop, name):
    blob = shop.repo.git("rev-parse", name)
    path = shop.repo.path / ".git/objects" / blob[:2] / blob[2:]
    aside = path.rename(shop.folder / "aside")
    yield
    aside.rename(path)


def test_nothing_made_without_a_file_stands_once_the_clone_has_it(shop):
    reviewers = {"mine": f"cmd:test -f notes.txt && {FINDS[4:]} || echo '[]'"}
    with lacking(shop, "HEAD:notes.txt"):
        run_shop(shop, reviewers=reviewers)
    assert load_report(shop.path).reviewers["mine"].passed == 0
    run_shop(shop, reviewers=reviewers)
    assert load_report(shop.path).reviewers["mine"].passed == 1


def test_a_diff_without_the_faulty_file_is_shown_to_nobody_and_is_not_kept(shop):
    with lacking(shop, f"{shop.base}:shop.py"):
        assert [fault.kind for fault in run_shop(shop).faults] == ["partial-clone"]
    assert not stored_steps(shop, "review")
    assert not run_shop(shop).faults
    assert "+def mean" in shop.bench.case(shop.id).change.diff


def test_a_power_cut_loses_nothing_that_was_paid_for(shop, monkeypatch):
    """Every file that was not synced is left empty."""
    synced, before = set(), {*shop.path.rglob("*")}
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    shop.set_oracle(ORACLE, "c2")
    run_shop(shop)
    paid = stored_steps(shop, "review", "fix")
    assert all(p.stat().st_ino in synced for path, _ in paid for p in path.parents[:4])
    for path in {*shop.path.rglob("*")} - before:
        if path.is_file() and path.stat().st_ino not in synced:
            path.write_bytes(b"")
    run_shop(shop)
    assert stored_steps(shop, "review", "fix") == paid
    assert load_report(shop.path).reviewers["mine"].passed == 2
