"""A recipe's own install and test commands."""

import shutil
from dataclasses import replace

import pytest

from reviewproof.authoring.audit import audit
from reviewproof.environments import candidates
from reviewproof.report.load import load_report
from reviewproof.sandbox import SYSTEM_PATH
from reviewproof.trials.run import run
from tests.support.builds import patch_for, request_at
from tests.support.languages import PLAIN, SHELL, Bench
from tests.support.repos import Repo
from tests.support.runs import FINDS


@pytest.fixture
def verdict(tmp_path, sandbox):
    def run(sample, files, **recipe):
        request = replace(sample, recipe=sample.recipe | recipe).request(
            tmp_path, sandbox, tmp_path
        )
        (environment,) = candidates(sample.oracle.language, request)
        return environment.run(sample.oracle, patch_for(request, files))

    return run


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_a_case_goes_from_fail_to_pass_and_audit_says_what_it_cannot_check(tmp_path):
    bench = Bench(SHELL, tmp_path, tmp_path / "cache")
    assert bench.run() == ["passed", "failed"]
    (result,) = audit(bench.path, bench.config(repeats=2)).oracles
    assert (result.flags, set(result.unchecked)) == ((), {"kind", "unguessable"})


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_an_environment_that_broke_since_it_was_verified_costs_no_reviewer(tmp_path):
    bench = Bench(SHELL, tmp_path, tmp_path / "cache")
    run(bench.path, bench.config(reviewers={"mine": FINDS}, fixer="suggestions"))
    (program,) = (tmp_path / "cache/environments").glob("*/layer/built/check")
    program.rename(aside := tmp_path / "check")

    fixer = f"{bench.fixer}\necho >>mean.sh"  # right, but not the reference's patch
    config = bench.config(reviewers={"mine": FINDS}, fixer=fixer, controls=("off",))
    assert [fault.fault for fault in run(bench.path, config).faults] == ["environment"]
    assert not load_report(bench.path).verdicts

    aside.rename(program)
    assert not run(bench.path, config).faults
    assert bench.verdict("mine") == "passed"


@pytest.mark.parametrize(("protect", "outcome"), [(None, "passed"), (("./tools/",), "failed")])
def test_protected_files_are_as_at_the_head(verdict, protect, outcome):
    forced = {"tools/settings": "sh() { true; }\n"}
    assert verdict(SHELL, forced, protect=protect).outcome == outcome


def test_a_script_that_the_command_names_is_put_back_with_its_mode(tmp_path, sandbox):
    repo = Repo(tmp_path / "repo")
    repo.commit(SHELL.files)
    (repo.path / "tools/check.in").chmod(0o755)
    test = './tools/check.in "$RP_TEST" "$RP_JUNIT"'
    request = request_at(repo, repo.commit({}), tmp_path, sandbox, test=test)
    repo.git("mv", "tools/check.in", "moved")
    (environment,) = candidates("shell", request)
    patch = repo.git("diff", "--cached", "-M") + "\n" + patch_for(request, SHELL.fix)
    assert "rename from" in patch
    assert environment.run(SHELL.oracle, patch).outcome == "passed"


@pytest.mark.parametrize(
    ("test", "reason"),
    [
        ("true", "never reported"),
        ("echo '<testsuite/>' >$RP_JUNIT", "no test ran"),
        ("echo '<a><testcase/></a>' >$RP_JUNIT; exit 3", "exit code 3"),
        ("echo '<a><testcase status=\"notrun\"/></a>' >$RP_JUNIT", "skipped"),
        ("echo '<testsuite><testcase/><error>set-up</error></testsuite>' >$RP_JUNIT", "set-up"),
        ("echo PASSED >$RP_JUNIT", "unreadable"),
    ],
)
def test_a_run_that_reaches_no_result_is_not_a_pass(verdict, test, reason):
    result = verdict(SHELL, {}, install=(), test=test)
    assert result.outcome == "errored"
    assert reason in result.reason


@pytest.mark.slow
def test_a_pass_must_show_the_tests_that_ran_on_the_head(verdict):
    """Node's own runner reports a file that exits early as one passed test."""
    if not shutil.which("node", path=SYSTEM_PATH):
        pytest.skip("needs Node.js 20.8 or later, installed for the whole system")
    code = (
        "const { mean } = require('./shop');\n"
        "require('node:test')('is 0', () => require('assert').equal(mean([]), 0));\n"
    )
    test = "node --test --test-reporter=junit $RP_TEST >$RP_JUNIT"
    sample = replace(PLAIN, oracle=PLAIN.with_code(code), recipe={"test": test})
    assert verdict(sample, PLAIN.fix).outcome == "passed"
    early = verdict(sample, {PLAIN.source: "process.exit(0);\n"})
    assert (early.outcome, early.reason) == ("errored", "the test test::is 0 did not run")


@pytest.mark.parametrize(
    ("recipe", "reason"),
    [({}, "no runner for shell"), ({"install": ("nonsense",), "test": "true"}, "not found")],
)
def test_no_environment_says_why(tmp_path, sandbox, recipe, reason):
    (failure,) = candidates(
        "shell", replace(SHELL, recipe=recipe).request(tmp_path, sandbox, tmp_path)
    )
    assert reason in failure.reason
