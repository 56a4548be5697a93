"""Against a mock of Devin's v1 API, built from its reference pages. The real one was never met."""

import jsonschema
import pytest

from reviewproof.util.errors import InputError, SetupError, Stopped
from reviewproof.util.interruption import interrupted
from tests.support.loopback import Loopback
from tests.support.tools import failure, make

KEY = "apk_dummy-0123456789"
ANSWER = {"findings": [{"file": "./shop.py", "start_line": 6, "end_line": 6, "message": "zero"}]}
DRAFT = {"status_enum": "working", "structured_output": {"findings": []}}
DONE = {"status_enum": "finished", "structured_output": ANSWER}
FIELDS = {
    *("prompt", "idempotent", "knowledge_ids", "max_acu_limit", "playbook_id", "secret_ids"),
    *("session_secrets", "snapshot_id", "structured_output_schema", "tags", "title", "unlisted"),
}


class MockDevin(Loopback):
    """Each poll gets the next state, or an HTTP status. `refusals` come before a session starts."""

    def __init__(self, *states, refusals=()):
        super().__init__(self._answer)
        self._states, self._refusals = list(states), list(refusals)

    @property
    def methods(self):
        return [request.method for request in self.requests]

    def _answer(self, request):
        if request.headers["Authorization"] != f"Bearer {KEY}":
            return 401, {"detail": "Unauthorized"}
        if (request.method, request.path) == ("POST", "/v1/sessions"):
            if self._refusals:
                return self._refusals.pop(0), {"detail": "scripted"}
            if not {"prompt"} <= set(request.json) <= FIELDS:
                return 422, {"detail": []}
            return 200, {"session_id": "devin-1", "url": "https://devin.test/sessions/1"}
        if request.path != "/v1/sessions/devin-1":
            return 404, {"detail": "Not Found"}
        if request.method == "DELETE":
            return 200, {"detail": "Session terminated successfully"}
        state = self._states.pop(0) if len(self._states) > 1 else self._states[0]
        if isinstance(state, int):
            return state, {"detail": "scripted"}
        return 200, {"session_id": "devin-1", "status": "running", **state}


pytestmark = pytest.mark.usefixtures("sandbox")


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("DEVIN_API_KEY", KEY)


def devin(shop, mock, **options):
    return make("reviewer", shop, "devin", url=mock.url, poll_seconds=0.001, retries=2, **options)


def test_a_session_is_opened_polled_and_ended(shop):
    task = shop.task()
    with MockDevin({"status_enum": None}, DRAFT, 502, DONE, refusals=[429]) as mock:
        reviewer = devin(shop, mock, max_acu=3)
        (finding,) = reviewer.review(task)
    assert (finding.file, finding.start_line, finding.message) == ("shop.py", 6, "zero")
    assert mock.methods == ["POST", "POST", "GET", "GET", "GET", "GET", "DELETE"]
    sent = mock.requests[1].json
    assert f"git diff {shop.base} {shop.head}" in sent["prompt"]
    assert (sent["max_acu_limit"], sent["knowledge_ids"], sent["secret_ids"]) == (3, [], [])
    jsonschema.Draft7Validator(sent["structured_output_schema"]).validate(ANSWER)
    assert not reviewer.profile.confined
    assert task.journal.usage.dollars is None


def test_an_answer_in_its_last_message_is_read(shop):
    messages = [
        {"type": "devin_message", "message": '```json\n{"findings": [{"message": "said"}]}\n```'},
        {"type": "user_message", "message": "Thanks."},
    ]
    with MockDevin({"status_enum": "blocked", "messages": messages}) as mock:
        assert [finding.message for finding in devin(shop, mock).review(shop.task())] == ["said"]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (DRAFT, ("timeout", "reviewer")),
        (DRAFT | {"status_enum": "expired"}, ("expired", "provider")),
        ({"status_enum": "blocked", "structured_output": None}, ("unparsed", "reviewer")),
        (DONE | {"structured_output": {"summary": "Fine."}}, ("unparsed", "reviewer")),
        ({"session_id": None}, ("bad-response", "provider")),
        (503, ("server", "provider")),
    ],
)
def test_a_failure_is_named_and_the_session_is_ended(shop, state, expected):
    with MockDevin(state) as mock:
        assert failure(devin(shop, mock, timeout=0.05).review, shop.task()) == expected
    assert mock.methods[-1] == "DELETE"


@pytest.mark.parametrize(("status", "kind"), [(401, "auth"), (500, "server")])
def test_a_refused_start_is_not_sent_twice(shop, status, kind):
    with MockDevin(DONE, refusals=[status]) as mock:
        assert failure(devin(shop, mock).review, shop.task()) == (kind, "provider")
    assert mock.methods == ["POST"]


def test_an_interruption_ends_the_session(shop):
    task = shop.task()
    with MockDevin(DRAFT) as mock:
        reviewer = devin(shop, mock)
        interrupted.set()
        try:
            with pytest.raises(Stopped):
                reviewer.review(task)
        finally:
            interrupted.clear()
    assert mock.methods == ["POST", "DELETE"]


def test_set_up_errors_come_before_any_session(shop, monkeypatch):
    with pytest.raises(InputError, match="url"):
        make("reviewer", shop, "devin", url="https://me:secret@devin.test")
    monkeypatch.delenv("DEVIN_API_KEY")
    with pytest.raises(SetupError, match="DEVIN_API_KEY, which is not set"):
        make("reviewer", shop, "devin")
