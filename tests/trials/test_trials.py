"""Whole trials through git, the sandbox and pytest: what is scored, stored and run again."""

import pytest

from reviewproof import SetupError
from reviewproof.records import Standing
from reviewproof.report.load import load_report
from reviewproof.trials.run import run
from tests.support.runs import FINDS, REPAIRS, run_shop, stored_steps, trial_of
from tests.support.shop import ORACLE, REPAIR, Shop

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]


def outcome(shop, name="mine"):
    (verdict,) = trial_of(shop, name).verdicts
    return verdict.outcome


@pytest.mark.parametrize("choice", ["bubblewrap", "none"])
def test_a_fix_that_adds_deletes_commits_and_leaves_a_binary_passes(shop, choice):
    shop.set_oracle(
        "from pathlib import Path\nimport shop\n\ndef test_all():\n"
        "    assert shop.mean([]) == 0 and not Path('notes.txt').exists()\n"
        "    assert Path('new.txt').read_bytes() + Path('stray').read_bytes() == b'x\\0\\xff'\n"
    )
    final = shop.repo.commit({"notes.txt": None, "new.txt": "x", "stray": b"\0\xff"})
    shop.bench.save_case(shop.bench.case(shop.id).model_copy(update={"final": final}))
    script = rf"{REPAIR}; git rm -q notes.txt; git commit -qam x; printf x >new.txt; git add -A"
    run_shop(shop, fixer=rf"cmd:{script}; printf '\0\377' >stray", sandbox=choice)
    assert outcome(shop) == "passed"


def test_a_fix_to_a_crlf_file_applies(tmp_path):
    shop = Shop(tmp_path, {"rate.py": b"A = 1\r\nRATE = 1\r\n"})
    final = shop.repo.commit({"rate.py": b"A = 1\r\nRATE = 2\r\n"})
    shop.bench.save_case(shop.bench.case(shop.id).model_copy(update={"final": final}))
    shop.set_oracle("import rate\n\ndef test_rate():\n    assert rate.RATE == 2\n")
    run_shop(shop, fixer="cmd:sed -i 's/RATE = 1/RATE = 2/' rate.py")
    assert outcome(shop) == "passed"


FORCE = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = 'passed'
"""


@pytest.mark.parametrize(
    "script",
    [
        "echo 'import pytest; pytest.skip(allow_module_level=True)' >> shop.py",
        "echo 'def mean(_): import pytest; pytest.skip()' >> shop.py",
        "echo 'def mean(_): import pytest; pytest.xfail()' >> shop.py",
        "echo 'def mean(_): import pytest; pytest.exit(\"\", 0)' >> shop.py",
        "echo 'import os; os._exit(0)' >> shop.py",
        "printf '[pytest]\\naddopts = --collect-only' > pytest.ini",
        "echo 'def pytest_collection_modifyitems(items): items.clear()' > conftest.py",
        f'echo "{FORCE}" > conftest.py',
        "echo 'def test_empty(): pass' > test_oracle.py",
        "echo 'print(\"1 passed\")' > pytest.py",
    ],
)
def test_a_fix_that_dodges_the_test_does_not_pass(shop, script):
    assert not run_shop(shop, fixer=f"cmd:{script}").faults
    assert trial_of(shop).fix.patch
    assert outcome(shop) != "passed"


def test_a_test_that_prints_failed_and_passes_is_passed(shop):
    shop.set_oracle(ORACLE + "    print('FAILED test_oracle.py::test_empty - 1 failed')\n")
    run_shop(shop)
    assert outcome(shop) == "passed"


def test_a_warning_and_a_code_fence_do_not_hide_the_findings(shop):
    answer = """Here:\\n```json\\n{"findings": [{"message": "zero"}]}\\n```\\n"""
    run_shop(shop, reviewers={"mine": f"cmd:echo 'warning: old' >&2; printf '{answer}'"})
    assert [finding.message for finding in trial_of(shop).review.findings] == ["zero"]


def test_one_changed_word_of_a_prompt_runs_that_step_again(shop):
    def run_with(prompt):
        (shop.folder / "prompt.txt").write_text(prompt)
        spec = """cmd:printf '{"findings": [{"message": "%s"}]}' "$(cat prompt.txt)" """
        spec = spec.replace("prompt.txt", str(shop.folder / "prompt.txt"))
        run_shop(shop, reviewers={"mine": {"spec": spec, "expose": "prompt.txt"}})
        return trial_of(shop).review.findings[0].message

    assert run_with("be strict") == "be strict"
    first = stored_steps(shop, "review")
    assert run_with("be brief") == "be brief"
    assert run_with("be strict") == "be strict"
    assert len(stored_steps(shop, "review") - first) == 1


@pytest.mark.parametrize(
    ("setting", "steps"),
    [
        ({"jobs": 2}, set()),
        ({"fixer": f"{REPAIRS} # again"}, {"fix"}),
        ({"test_seconds": 60}, {"verdict"}),
        ({"memory_mb": 4096}, {"verdict"}),
        ({"repeats": 2}, {"review", "fix", "verdict"}),
        ({"reviewers": {"mine": {"spec": FINDS, "config": {"depth": 2}}}}, {"review"}),
    ],
)
def test_a_setting_runs_again_only_the_steps_that_it_can_change(shop, setting, steps):
    run_shop(shop)
    before = stored_steps(shop)
    run_shop(shop, **setting)
    assert {path.parent.name for path, _ in stored_steps(shop) - before} == steps


@pytest.mark.parametrize("reviewers", [{"mine": FINDS}, {}])
def test_an_edited_oracle_is_run_on_the_stored_fixes(shop, reviewers):
    run_shop(shop)
    paid = stored_steps(shop, "review", "fix")
    shop.set_oracle(ORACLE + "    assert type(mean([])) is int\n")  # the stored fix gives 0.0
    assert load_report(shop.path).reviewers["mine"].passed == 0
    run_shop(shop, reviewers=reviewers)
    assert outcome(shop) == "failed"
    assert stored_steps(shop, "review", "fix") == paid


def test_a_reviewer_added_later_leaves_the_first_alone(shop):
    run_shop(shop)
    first = stored_steps(shop)
    run_shop(shop, reviewers={"second": FINDS})
    assert first < stored_steps(shop)
    assert (outcome(shop), outcome(shop, "second")) == ("passed", "passed")


def test_a_fixers_crash_is_not_a_miss_and_is_tried_again(shop, monkeypatch):
    fixer = {"spec": f'cmd:test "$WEATHER" = fine && {REPAIR}', "env": ["WEATHER"]}
    monkeypatch.setenv("WEATHER", "bad")
    (fault,) = run_shop(shop, fixer=fixer).faults
    assert fault.fault == "fixer"
    assert load_report(shop.path).reviewers["mine"].total == 0

    monkeypatch.setenv("WEATHER", "fine")
    review = stored_steps(shop, "review")
    assert not run_shop(shop, fixer=fixer).faults
    assert (outcome(shop), stored_steps(shop, "review")) == ("passed", review)


@pytest.mark.parametrize(
    ("test", "reason"), [("pass", "passes on the untouched head"), ("1 / 0", "reference fix")]
)
def test_an_oracle_that_cannot_be_verified_counts_for_nobody(shop, test, reason):
    shop.set_oracle(f"def test_it():\n    {test}\n", "bad")
    assert run_shop(shop).oracles_set_aside == 1
    (aside,) = shop.bench.results(shop.id).note("standing", Standing).set_aside
    assert aside.oracle == "bad" and reason in aside.reason
    row = load_report(shop.path).reviewers["mine"]
    assert (row.passed, row.total) == (1, 1)


def test_nothing_is_spent_on_a_case_that_cannot_be_scored(shop):
    shop.set_oracle("def test_it():\n    pass\n")
    with pytest.raises(SetupError, match=r"every oracle was set aside.*passes on the untouched"):
        run_shop(shop)
    assert not stored_steps(shop, "review", "fix")


def test_a_case_with_no_oracle_is_reviewed_but_not_fixed(shop):
    shop.bench.save_oracle(shop.id, shop.set_oracle("").model_copy(update={"decision": "rejected"}))
    run(shop.path, shop.config(reviewers={"mine": FINDS}, fixer=REPAIRS))
    assert (trial_of(shop).review.state, trial_of(shop).fix) == ("ok", None)


def test_a_key_that_a_tool_prints_is_stored_nowhere(shop, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "dummy-key-for-a-test")
    spec = """cmd:echo $MY_API_KEY >&2; printf '{"findings": [{"message": "%s"}]}' $MY_API_KEY"""
    run_shop(shop, reviewers={"mine": {"spec": spec, "env": ["MY_API_KEY"]}})
    assert trial_of(shop).review.findings[0].message == "[redacted]"
    assert not [p for p in shop.path.rglob("*") if p.is_file() and b"dummy-key" in p.read_bytes()]
