"""The model layer over each real wire protocol."""

import json
import threading
import time
from functools import partial

import pytest
from pydantic import BaseModel, Field

from reviewproof.contracts import Services
from reviewproof.llm import open_model
from reviewproof.records import Usage
from reviewproof.records.journal import Journal
from reviewproof.util.budget import Budget
from reviewproof.util.errors import StepError, Stopped
from reviewproof.util.interruption import interrupted
from tests.support.model_server import (
    DOLLARS,
    KEY,
    Hang,
    ModelServer,
    Raw,
    Refused,
    Said,
    Status,
    Truncated,
)
from tests.support.tools import failure

GOOD = {"score": 0.5}


class Rating(BaseModel):
    score: float = Field(ge=0, le=1)


@pytest.fixture(params=["chat", "responses", "messages"])
def api(request):
    return request.param


def opened(server, api="chat", services=None, **options):
    spec = server.spec("claude-sonnet-4-6" if api == "messages" else "gpt-4o")
    table = {"spec": spec, **({"api": api} if api == "responses" else {}), **options}
    return open_model(table, services or Services(), fault="reviewer")


def ask(model, journal=None):
    return model.ask("Rate this.", Rating, journal or Journal(), system="Be fair.")


@pytest.mark.slow
def test_a_typed_answer_comes_with_its_cost_and_transcript(api):
    services, journal = Services(), Journal()
    with ModelServer(GOOD) as server:
        assert ask(opened(server, api, services), journal) == Rating(score=0.5)
    (asked,) = server.requests
    assert api in asked.path
    assert asked.messages[0].startswith("Be fair.") and asked.messages[1] == "Rate this."
    assert "json_schema" in str(asked.json)
    dollars = 0.0045 if api == "messages" else DOLLARS
    assert journal.usage == Usage(input_tokens=1000, output_tokens=100, dollars=dollars)
    assert services.budget.spent == dollars
    for part in ("Be fair.", "Rate this.", '{"score": 0.5}', "1000 tokens in, 100 out"):
        assert part in journal.text()


def test_cached_tokens_cost_less(api):
    journal = Journal()
    with ModelServer(Said('{"score": 1}', cached=800)) as server:
        ask(opened(server, api), journal)
    assert journal.usage.input_tokens == 1000
    assert journal.usage.dollars == pytest.approx(0.00234 if api == "messages" else 0.0025)


def test_a_bad_answer_goes_back_with_the_reason(api):
    journal = Journal()
    with ModelServer({"score": 8}, "", GOOD) as server:
        assert ask(opened(server, api), journal).score == 0.5
    assert "score: Input should be less than or equal to 1" in server.requests[1].messages[-1]
    assert "no JSON object" in server.requests[2].messages[-1]
    assert journal.usage.input_tokens == 3000


@pytest.mark.parametrize(
    ("reply", "expected", "calls"),
    [
        ("Looks fine to me.", ("malformed", "reviewer"), 3),
        (Truncated('{"score": 0.5}'), ("truncated", "reviewer"), 1),
        (Truncated(""), ("truncated", "reviewer"), 1),
        (Refused(), ("refused", "reviewer"), 1),
        (Status(401, kind="authentication_error"), ("auth", "provider"), 1),
        (Status(429, kind="rate_limit_error"), ("rate-limit", "provider"), 3),
        (Status(500), ("server", "provider"), 3),
        (Status(400), ("rejected", "provider"), 1),
        (Raw("<html>Sign in</html>", "text/html"), ("bad-response", "provider"), 1),
        (Raw("{}"), ("bad-response", "provider"), 1),
    ],
)
def test_every_failure_has_a_name_and_an_owner(api, reply, expected, calls):
    with ModelServer(reply) as server:
        assert failure(ask, opened(server, api, retries=2)) == expected
    assert len(server.requests) == calls


def test_an_answer_that_a_gateway_broke_off_is_not_held_against_the_model():
    with ModelServer(Said('{"sco', ended="error")) as server:
        assert failure(ask, opened(server)) == ("bad-response", "provider")


def test_a_timeout_leaves_the_cost_unknown(api):
    journal = Journal()
    with ModelServer(Hang()) as server:
        model = opened(server, api, timeout=0.2)
        assert failure(ask, model, journal) == ("timeout", "provider")
    assert journal.usage == Usage()


def test_a_server_that_went_away_is_unreachable():
    with ModelServer(GOOD) as server:
        model = opened(server, retries=0)
    assert failure(ask, model) == ("unreachable", "provider")


@pytest.mark.parametrize("api", ["chat", "messages"])
def test_a_rate_limit_is_waited_out(api):
    times = []

    def timed(reply):
        return lambda _: times.append(time.monotonic()) or reply

    limited = Status(429, kind="rate_limit_error", headers={"Retry-After": "1"})
    with ModelServer(timed(limited), timed(GOOD)) as server:
        assert ask(opened(server, api)).score == 0.5
    assert times[1] - times[0] >= 0.95  # longer than the first wait without the header


def test_an_interruption_ends_a_call_under_way():
    try:
        with ModelServer(lambda _: interrupted.set() or Hang()) as server, pytest.raises(Stopped):
            ask(opened(server))
    finally:
        interrupted.clear()


def test_an_echoed_key_is_blanked(api, monkeypatch):
    monkeypatch.setenv("MY_KEY", "wrong-key-0123456789")
    journal = Journal()
    with ModelServer(GOOD, key=KEY) as server, pytest.raises(StepError) as raised:
        ask(model := opened(server, api, key_env="MY_KEY"), journal)
    assert "Incorrect API key: [redacted]" in str(raised.value)
    assert "check MY_KEY" in str(raised.value)
    assert "wrong-key" not in journal.text() + str(model.settings)


def test_a_vendors_key_is_not_sent_to_another_url(api, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, KEY)
    with ModelServer(GOOD) as server:
        ask(opened(server, api))
    assert KEY not in str(server.requests[0].headers)


@pytest.mark.parametrize("spec", ["openai:gpt-4o", "anthropic:claude-sonnet-4-6"])
def test_the_vendors_own_variables_work_together(spec, monkeypatch):
    vendor = spec.partition(":")[0].upper()
    with ModelServer(GOOD, key=KEY) as server:
        monkeypatch.setenv(f"{vendor}_BASE_URL", server.url)
        monkeypatch.setenv(f"{vendor}_API_KEY", f"{KEY}\r\n")
        assert ask(open_model(spec, Services())).score == 0.5


def test_a_spent_budget_stops_the_next_question_but_not_a_repair():
    with ModelServer("prose", GOOD) as server:
        model = opened(server, services=Services(Budget(0.001)))
        assert ask(model).score == 0.5
        with pytest.raises(Stopped, match="budget"):
            ask(model)
    assert len(server.requests) == 2


def test_unknown_cost_is_not_zero():
    services, uncounted, unlisted, priced = Services(), Journal(), Journal(), Journal()
    with ModelServer(Said('{"score": 1}', counted=False), GOOD) as server:
        ask(opened(server, services=services), uncounted)
        ask(opened(server, spec=server.spec("home-made")), unlisted)
        ask(opened(server, spec=server.spec("home-made"), input_price=1, output_price=10), priced)
    assert uncounted.usage == Usage() and services.budget.spent > 0
    assert unlisted.usage == Usage(input_tokens=1000, output_tokens=100)
    assert priced.usage.dollars == 0.002


def test_options_reach_the_service():
    with ModelServer(GOOD) as server:
        ask(opened(server, temperature=0, max_tokens=50, constrain=False))
        ask(opened(server, spec=server.spec("home-made"), thinking="high"))
    plain, thinking = (asked.json for asked in server.requests)
    assert plain["temperature"] == 0 and "response_format" not in plain
    assert 50 in (plain.get("max_tokens"), plain.get("max_completion_tokens"))
    assert thinking["reasoning_effort"] == "high"


def test_a_dictionary_is_not_constrained_to_be_empty(api):
    class Counts(BaseModel):
        counts: dict[str, int]

    with ModelServer({"counts": {"a": 1}}) as server:
        assert opened(server, api).ask("Count.", Counts, Journal()).counts == {"a": 1}
    assert "json_schema" not in str(server.requests[0].json)


def test_calls_from_threads_overlap():
    together, scores = threading.Barrier(4, timeout=30), []
    with ModelServer(lambda _: {"score": together.wait() / 4}) as server:
        model = opened(server)
        threads = [threading.Thread(target=lambda: scores.append(ask(model).score)) for _ in "abcd"]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(scores) == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize(
    ("words", "read", "options", "is_cut"),
    [
        (3000, 4096, {}, True),
        (3000, 2050, {}, True),
        (9000, 3000, {}, True),
        (3000, 3700, {}, False),
        (1000, 4096, {}, False),
        (3000, 4096, {"window": 32768}, False),
    ],
)
def test_a_prompt_that_a_local_server_cut_is_no_miss(words, read, options, is_cut):
    message = {"role": "assistant", "content": '{"score": 0.5}'}
    body = {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "local",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": 5, "total_tokens": read + 5},
    }
    with ModelServer(Raw(json.dumps(body))) as server:
        model = open_model({"spec": server.spec("local"), **options}, Services(), fault="reviewer")
        asking = partial(model.ask, "word " * words, Rating, Journal())
        if is_cut:
            assert failure(asking) == ("cut-prompt", "provider")
        else:
            assert asking() == Rating(score=0.5)
