import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from reviewproof.util.errors import InputError, SetupError
from tests.support.shop import Shop
from tests.support.tools import failure, make, script

pytestmark = pytest.mark.usefixtures("sandbox")

ONE = """'{"findings": [{"file": "/workspace/shop.py", "start_line": 6, "message": "zero"}]}'"""
NONE = """'{"findings": []}'"""
SAY = """printf '{"findings": [{"message": "%s"}]}' """


def sarif(**run):
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, **run}]}
    return f"echo '{json.dumps(log)}'"


def messages(shop, text, **options):
    return [f.message for f in make("reviewer", shop, f"cmd:{text}", **options).review(shop.task())]


def test_the_command_gets_the_contract_and_only_named_variables(shop, monkeypatch):
    monkeypatch.setenv("MY_KEY", "dummy-key-for-cmd")
    monkeypatch.setenv("OTHER_KEY", "not-for-this-tool")
    reviewer = make(
        "reviewer",
        shop,
        f'cmd:env >&2; cat "$RB_DIFF" "$RB_PR_JSON" >&2; echo {NONE}',
        env=["MY_KEY"],
        config={"max-tokens": 5, "deep": True},
        model_base_url="http://127.0.0.1:9999/v1",
    )
    task = replace(shop.task(), repeat=1)
    assert reviewer.review(task) == []
    lines = dict(task.journal.logs)["standard error"].splitlines()
    assert {
        *("RB_NWO=acme/shop", "RB_PR_NUMBER=1", f"RB_BASE={shop.base}", f"RB_HEAD={shop.head}"),
        *("RB_AGENT=mine", "RB_ATTEMPT=2", "RB_CONFIG_MAX_TOKENS=5", "RB_CONFIG_DEEP=true"),
        *("RB_MODEL_BASE_URL=http://127.0.0.1:9999/v1", "MY_KEY=dummy-key-for-cmd"),
        "+def mean(prices):",
    } <= set(lines)
    assert not any("OTHER_KEY" in line for line in lines)
    assert list(json.loads(lines[-1])) == [
        "repo",
        "pr_number",
        "base",
        "head",
        "nwo",
        "title",
        "body",
    ]
    assert "dummy-key" not in reviewer.profile.model_dump_json()
    assert reviewer.profile.paid


@pytest.mark.parametrize(
    "text", [f"echo {ONE}", f'echo {ONE} > "$RB_OUT"; echo {NONE}', f"echo {ONE}; exit 1"]
)
def test_findings_arrive_with_their_place(shop, text):
    (finding,) = make("reviewer", shop, f"cmd:{text}").review(shop.task())
    assert (finding.file, finding.start_line, finding.message) == ("shop.py", 6, "zero")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("echo Looks good to me.", ("unparsed", "reviewer")),
        ("true", ("unparsed", "reviewer")),
        ("exit 3", ("crash", "reviewer")),
        (f"echo {NONE}; exit 1", ("crash", "reviewer")),
        ("echo rate limited >&2; exit 75", ("temporary", "provider")),
        ("""echo '{"findings": [], "error": "no model"}'""", ("crash", "reviewer")),
        (sarif(results=[], invocations=[{"executionSuccessful": False}]), ("crash", "reviewer")),
        (sarif(), ("crash", "reviewer")),
        ("yes", ("too-much-output", "reviewer")),
        ('truncate -s 65M "$RB_OUT"', ("too-much-output", "reviewer")),
        ("true; no-such-linter", ("no-program", "harness")),
        ("sh not-in-the-repository.sh", ("no-program", "harness")),
    ],
)
def test_a_failure_is_named_and_never_an_empty_review(shop, text, expected):
    assert failure(make("reviewer", shop, f"cmd:{text}").review, shop.task()) == expected


def test_the_time_limit(shop):
    reviewer = make("reviewer", shop, f"cmd:echo {ONE}; sleep 60", timeout=0.3)
    assert failure(reviewer.review, shop.task()) == ("timeout", "reviewer")


@pytest.mark.parametrize(
    "text", ["./my\\ tools/r.sh", "A=1 sh -eu 'my tools/r.sh' x", 'exec "{}/my tools/r.sh" 2>&1']
)
def test_the_users_script_runs_and_its_content_is_in_the_profile(shop, text):
    text = text.format(shop.folder)
    path = script(shop.folder / "my tools/r.sh", f"#!/bin/sh\n{SAY} first")
    before = make("reviewer", shop, f"cmd:{text}").profile
    assert messages(shop, text) == ["first"]
    script(path, f"#!/bin/sh\n{SAY} second")
    assert make("reviewer", shop, f"cmd:{text}").profile != before


def test_programs_of_the_users_virtual_environment_run(shop, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    code = (
        "import json, pydantic\nprint(json.dumps({'findings': [{'message': pydantic.__name__}]}))"
    )
    (shop.folder / "review.py").write_text(code)
    assert messages(shop, "python -u review.py") == ["pydantic"]
    assert len(messages(shop, "ruff check --select D103 --output-format sarif shop.py")) == 2


def test_other_files_are_shown_only_when_exposed(shop):
    rules = script(shop.folder / "rules/one.txt", "secret")
    text = f'{SAY} "$(cat {rules} {shop.path}/*.json || echo -)"'
    assert messages(shop, text) == ["-"]
    assert messages(shop, text, expose=["."]) == ["secret-"]
    before = make("reviewer", shop, f"cmd:{text}", expose="rules").profile
    rules.write_text("changed")
    assert make("reviewer", shop, f"cmd:{text}", expose="rules").profile != before


def test_an_exposed_program_is_on_the_path(shop):
    script(shop.folder / "bin/helper", f"#!/bin/sh\n{SAY} helped")
    assert messages(shop, "git diff base | helper", expose=["bin/helper"]) == ["helped"]


def test_a_script_of_the_reviewed_repository_runs(tmp_path):
    assert messages(Shop(tmp_path, {"ci/r.sh": f"{SAY} theirs"}), "sh ci/r.sh") == ["theirs"]


@pytest.mark.parametrize(
    ("text", "options", "error", "words"),
    [
        ("", {}, InputError, "needs a command"),
        ("A=1 no-such-linter --json", {}, SetupError, "no-such-linter is not on PATH"),
        ("/no/such/linter", {}, SetupError, "/no/such/linter does not exist"),
        ("sh /no/such.sh", {}, SetupError, "/no/such.sh does not exist"),
        ("./repos/acme/shop/shop.py", {}, SetupError, "not an executable"),
        ("sh repos/acme/shop/shop.py", {}, SetupError, "never shown to a tool"),
        ("true", {"expose": ["bench"]}, SetupError, "never shown to a tool"),
        ("true", {"env": ["NO_SUCH_KEY"]}, SetupError, "NO_SUCH_KEY, which is not set"),
        ("true", {"env": ["KEY=value"]}, InputError, "without their values"),
        ("true", {"allow": ["not a host"]}, InputError, "is not a host"),
        ("true", {"timout": 5}, InputError, "timout: unknown key"),
    ],
)
def test_set_up_errors_come_before_any_trial(shop, text, options, error, words):
    with pytest.raises(error, match=words):
        make("reviewer", shop, f"cmd:{text}", **options)


@pytest.mark.parametrize(
    "text",
    [
        "cd sub && lint",
        "f() { lint; }; f",
        "for f in *; do lint; done",
        "X=$(git log -1) ; lint",
        "X=`git log -1`",
        "2>/dev/null lint",
        "$LINT .",
        "(lint)",
        "{ lint; }",
        "! lint",
        "# note\nlint",
        "PATH=bin lint",
        "./in/the/repository.sh",
        "sh -ec '/bin/echo hi'",
        "env -i lint",
        "echo 'unclosed",
    ],
)
def test_shell_syntax_is_not_taken_for_a_missing_program(shop, text):
    assert "files" not in make("reviewer", shop, f"cmd:{text}").profile.settings


def test_an_unknown_base_is_empty_and_noted(shop):
    task = shop.task()
    task = replace(task, change=task.change.model_copy(update={"base": None, "diff": None}))
    reviewer = make("reviewer", shop, f'cmd:{SAY} "<$RB_BASE$(cat "$RB_DIFF")>"')
    assert reviewer.review(task)[0].message == "<>"
    assert "base is unknown" in task.journal.notes[0]
