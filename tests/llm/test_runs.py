"""Whole runs with a model as reviewer, judge and fixer."""

import pytest

from reviewproof.trials.plan import plan
from reviewproof.trials.run import run
from reviewproof.util.errors import Stopped
from tests.support.cli import refusal, reviewproof
from tests.support.model_server import DOLLARS, KEY, Call, Hang, ModelServer, Status, Truncated
from tests.support.shop import REPAIR

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]

FINDING = {"file": "shop.py", "start_line": 6, "message": "Divides by zero."}


def by_role(asked):
    if asked.model == "gpt-4o":
        return {"findings": [FINDING]}
    if asked.model == "gemini":
        return {"groups": [{"findings": [1], "reason": "Unlikely.", "confidence": 0.1}]}
    return f"Done, with {asked.key}." if "Exit code" in asked.text else Call("run", command=REPAIR)


def trial(shop, name):
    (only,) = shop.bench.results(shop.id).trials(shop.bench.entrant(name))
    return only


def test_a_config_file_lines_up_reviewer_judge_and_fixer(shop):
    with ModelServer(by_role, key=KEY) as server:
        (shop.folder / "reviewproof.toml").write_text("""
            repos = "repos"
            controls = "off"
            fixer = "agent:anthropic:claude-sonnet-4-6"
            [models.second]
            spec = "openai:gemini"
            [reviewers.mine]
            spec = "llm:openai:gpt-4o"
            judge = "second"
        """)
        env = {"OPENAI_BASE_URL": server.url, "ANTHROPIC_BASE_URL": server.url}
        env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": ""}
        assert "ANTHROPIC_API_KEY" in refusal("run", "bench", cwd=shop.folder, env=env)
        assert server.requests == []
        done = reviewproof("run", "bench", cwd=shop.folder, env=env | {"ANTHROPIC_API_KEY": KEY})
    plain, judged = trial(shop, "mine"), trial(shop, "mine+judge")
    assert [v.outcome for v in (*plain.verdicts, *judged.verdicts)] == ["passed", "failed"]
    assert plain.review.usage.dollars == DOLLARS and plain.fix.usage.dollars == 0.009
    assert judged.review.findings[0].dropped and len(server.requests) == 4
    stored = b"".join(path.read_bytes() for path in shop.path.rglob("*") if path.is_file())
    assert b"Done, with [redacted]." in stored
    assert KEY not in stored.decode() + done.stdout + done.stderr


def test_a_budget_stops_between_steps_and_the_next_run_goes_on(shop):
    with ModelServer(by_role) as server:
        options = {"reviewers": {"mine": f"llm:{server.spec()}"}, "controls": ["off"]}
        options["fixer"] = f"agent:{server.spec('gpt-4o-mini')}"
        assert plan(shop.path, shop.config(**options)).reviewers["mine"].review_dollars > 0
        with pytest.raises(Stopped, match="budget"):
            run(shop.path, shop.config(budget=1e-6, **options))
        assert len(server.requests) == 1
        for _ in range(2):
            run(shop.path, shop.config(budget=1e-6, **options))
            assert len(server.requests) == 3
    assert trial(shop, "mine").verdicts[0].outcome == "passed"


@pytest.mark.parametrize(
    ("reply", "state", "kind", "scored"),
    [
        ({"findings": []}, "empty", None, True),
        ("Looks fine.", "unparsed", "malformed", True),
        (Truncated('{"findings": ['), "failed", "truncated", True),
        (Status(401), "failed", "auth", False),
        (Hang(), "failed", "timeout", False),
    ],
)
def test_each_way_to_fail_is_a_stored_state(shop, reply, state, kind, scored):
    with ModelServer(reply) as server:
        model = {"spec": server.spec(), "timeout": 0.3 if kind == "timeout" else 60}
        reviewers = {"mine": {"spec": "llm", "model": model}}
        run(shop.path, shop.config(reviewers=reviewers, fixer="suggestions", controls=["off"]))
    stored = trial(shop, "mine")
    assert stored.review.state == state and (stored.fault is None) == scored
    assert (stored.review.failure and stored.review.failure.kind) == kind
