"""Against a stand-in that prints made-up events in the documented shape, and uses no network."""

import json

import pytest

from reviewproof.util.errors import SetupError, StepError
from tests.support.shop import Shop
from tests.support.tools import failure, make, script

pytestmark = pytest.mark.usefixtures("sandbox")

KEY = "cr-dummy-0123456789"
FINDING = {
    "type": "finding",
    "severity": "major",
    "fileName": "shop.py",
    "codegenInstructions": "Check first.\n\nIn @shop.py around lines 5 - 6, guard the division.",
    "suggestions": ["if not prices: return 0"],
}
STATUS = {"type": "status", "phase": "analyzing", "status": "reviewing"}


def complete(findings=0, **more):
    return {"type": "complete", "status": "review_completed", "findings": findings, **more}


def error(kind, message):
    return {"type": "error", "errorType": kind, "message": message}


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("CODERABBIT_API_KEY", KEY)


def coderabbit(shop, *events, **options):
    lines = "\n".join(map(json.dumps, events))
    text = f"""#!/bin/sh
[ "$1" = --version ] && echo 0.9.5 && exit
echo "$@" $(ls -A) "changed:$(git status --short)" >&2
cat <<'END'
Tip: a line that is not an event
{lines}
END
"""
    program = script(shop.folder / "coderabbit", text)
    return make("reviewer", shop, "coderabbit", program=str(program), **options)


def test_findings_get_their_lines_from_their_text(shop):
    comment = FINDING | {"codegenInstructions": "", "comment": "Name it.", "suggestions": None}
    reviewer = coderabbit(shop, STATUS, FINDING, {"type": "heartbeat"}, comment, complete(2))
    assert [
        (f.file, f.start_line, f.end_line, f.message) for f in reviewer.review(shop.task())
    ] == [
        ("shop.py", 5, 6, "guard the division.\n\nSuggested:\nif not prices: return 0"),
        ("shop.py", None, None, "Name it."),
    ]
    assert (reviewer.profile.version, reviewer.profile.confined) == ("0.9.5", False)


def test_it_gets_its_key_and_region_and_not_the_repositorys_settings(tmp_path):
    shop = Shop(tmp_path, {".coderabbit.yaml": "reviews: {}"})
    task = shop.task()
    reviewer = coderabbit(shop, complete(), region="eu")
    assert reviewer.review(task) == []
    arguments = f"review --agent --base base --region eu --api-key {KEY}"
    seen = dict(task.journal.logs)["standard error"]
    assert seen == f"{arguments} .git notes.txt shop.py changed:\n"
    assert "app.eu.coderabbit.ai:443" in reviewer.profile.settings["allow"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([error("connection", "Invalid or expired API key")], ("auth", "provider")),
        ([error("rate_limit", "Come back later")], ("rate-limit", "provider")),
        ([{"type": "action_required", "action": "rerun_with_use_credits"}], ("quota", "provider")),
        ([STATUS, FINDING], ("incomplete", "provider")),
        ([FINDING, complete(2)], ("incomplete", "provider")),
        ([complete(outcome="failed")], ("incomplete", "provider")),
        ([complete(unreviewedFileCount=1)], ("incomplete", "provider")),
        ([complete(status="review_skipped")], ("skipped", "reviewer")),
        ([{"type": "finding"}, complete(1)], ("unparsed", "reviewer")),
        ([], ("did-not-start", "harness")),
    ],
)
def test_a_failure_is_named_although_it_exits_0(shop, events, expected):
    assert failure(coderabbit(shop, *events).review, shop.task()) == expected


def test_a_refused_key_is_told_which_kind_it_must_be(shop):
    with pytest.raises(StepError, match="needs an Agentic API key"):
        coderabbit(shop, error("auth", "User API keys are not supported")).review(shop.task())


def test_a_missing_key_comes_before_any_trial(shop, monkeypatch):
    monkeypatch.delenv("CODERABBIT_API_KEY")
    with pytest.raises(SetupError, match=r"Agentic API key.*CODERABBIT_API_KEY, which is not set"):
        coderabbit(shop)
