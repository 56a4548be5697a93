"""Against a mock of Devin's API, built from its reference pages. The real one was never met."""

import jsonschema
import pytest

from reviewproof.records import Review
from reviewproof.util.errors import InputError, SetupError, Stopped
from reviewproof.util.interruption import interrupted
from tests.support.loopback import Loopback
from tests.support.tools import failure, make

KEY, V1_KEY = "cog_dummy-0123456789", "apk_dummy-0123456789"
V3, V1 = "/v3/organizations/org-1/sessions", "/v1/sessions"
ANSWER = {"findings": [{"file": "./shop.py", "start_line": 6, "end_line": 6, "message": "zero"}]}
DRAFT = {"status_detail": "working", "structured_output": {"findings": []}}
DONE = {"status_detail": "finished", "structured_output": ANSWER}
SHARED = {"prompt", "knowledge_ids", "max_acu_limit", "secret_ids", "structured_output_schema"}
FIELDS = {V3: {*SHARED, "memory_enabled", "repos"}, V1: {*SHARED, "unlisted", "idempotent"}}


class MockDevin(Loopback):
    """Each poll gets the next state, or an HTTP status. `refusals` come before a session starts."""

    def __init__(self, *states, refusals=(), messages=()):
        super().__init__(self._answer)
        self._messages = messages
        self._states, self._refusals = list(states), list(refusals)

    @property
    def methods(self):
        return [request.method for request in self.requests]

    def _answer(self, request):
        root, key = (V1, V1_KEY) if request.path.startswith(V1) else (V3, KEY)
        if request.headers["Authorization"] != f"Bearer {key}":
            return 401, {"detail": "Unauthorized"}
        if (request.method, request.path) == ("POST", root):
            if self._refusals:
                return self._refusals.pop(0), {"detail": "scripted"}
            if not {"prompt"} <= set(request.json) <= FIELDS[root]:
                return 422, {"detail": []}
            name = "devin-1" if root == V1 else "1"
            return 200, {"session_id": name, "url": "https://devin.test/sessions/1"}
        if request.path.startswith(f"{V3}/devin-1/messages"):  # one message on each page
            at = int(request.path.partition("?after=")[2] or 0)
            more = {"has_next_page": at + 1 < len(self._messages), "end_cursor": str(at + 1)}
            return 200, {"items": self._messages[at : at + 1], **more}
        if request.path != f"{root}/devin-1":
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
    monkeypatch.setenv("DEVIN_ORG_ID", "org-1")


def devin(shop, mock, **options):
    return make("reviewer", shop, "devin", url=mock.url, poll_seconds=0.001, retries=2, **options)


def test_a_session_is_opened_polled_and_ended(shop):
    task = shop.task()
    with MockDevin({"status": "new"}, DRAFT, 502, DONE, refusals=[429]) as mock:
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
    said = [("devin", "Cloning."), ("devin", '{"findings": [{"message": "said"}]}'), ("user", "Ok")]
    messages = [{"source": source, "message": text} for source, text in said]
    with MockDevin({"status": "exit"}, messages=messages) as mock:
        assert [finding.message for finding in devin(shop, mock).review(shop.task())] == ["said"]


def test_a_repository_that_it_cannot_clone_is_no_miss(shop):
    messages = [{"source": "devin", "message": "I don't have access to acme/shop."}]
    with MockDevin({"status": "exit"}, messages=messages) as mock:
        assert failure(devin(shop, mock).review, shop.task()) == ("auth", "environment")


def test_an_older_key_goes_to_the_v1_api_under_the_same_profile(shop, monkeypatch):
    messages = [{"type": "devin_message", "message": '{"findings": [{"message": "said"}]}'}]
    states = [{"status_enum": "working"}, {"status_enum": "blocked", "messages": messages}]
    with MockDevin(*states, {"status_enum": "expired", "structured_output": ANSWER}) as mock:
        newer = devin(shop, mock)
        monkeypatch.setenv("DEVIN_API_KEY", V1_KEY)
        monkeypatch.delenv("DEVIN_ORG_ID")
        older = devin(shop, mock)
        assert [finding.message for finding in older.review(shop.task())] == ["said"]
        assert failure(older.review, shop.task()) == ("expired", "provider")
    assert older.profile == newer.profile


def test_a_review_that_release_770c275_stored_is_found(shop):
    profile, results = make("reviewer", shop, "devin").profile, shop.bench.results(shop.id)
    settings = profile.settings | {"url": "https://api.devin.ai/v1/sessions"}
    released = profile.model_copy(update={"settings": settings, "version": "API v1"})
    stored = results.put("review", {"reviewer": released}, Review(state="empty"))
    assert results.find("review", {"reviewer": profile}, Review) == stored


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (DRAFT, ("timeout", "reviewer")),
        (DRAFT | {"status": "suspended", "status_detail": "out_of_credits"}, ("quota", "provider")),
        (DONE | {"status": "error"}, ("incomplete", "provider")),
        (
            {"status_detail": "waiting_for_user", "structured_output": None},
            ("unparsed", "reviewer"),
        ),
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
    monkeypatch.delenv("DEVIN_ORG_ID")
    with pytest.raises(SetupError, match="DEVIN_ORG_ID or the option `organization`"):
        make("reviewer", shop, "devin")
    monkeypatch.delenv("DEVIN_API_KEY")
    with pytest.raises(SetupError, match="DEVIN_API_KEY, which is not set"):
        make("reviewer", shop, "devin")
