"""Devin as a reviewer: one session of its API for each review. It runs on Devin's machines."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

import httpx2
from pydantic import Field, JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event
from reviewproof.external.failures import one_line, service_failure
from reviewproof.external.launcher import KeyName, warn_if_budget
from reviewproof.formats.shapes import as_written
from reviewproof.records import Change, Finding, Profile, Usage, digest
from reviewproof.reviewers.agent_prompt import SCHEMA, Instructions, ReviewPrompt, read_answer
from reviewproof.util.errors import InputError, MissingKey, StepError
from reviewproof.util.interruption import pause

_DIFF_TOKENS = 4_000  # it has the repository, and a session's prompt must be short
_REQUEST_SECONDS = 60
_MAX_PAUSE_SECONDS = 120
_WHEREABOUTS = "Clone the repository {repo} and check out the commit {head}."
_HAS_BASE = " `git diff {base} {head}` shows the whole change."
_CLOSING = " Push nothing and post nothing. Put your answer in the structured output."
_V1_KEY = "apk_"  # these keys work only with the v1 API, and all newer ones only with v3
# It waits for a reply, which is how most sessions end. `blocked` is v1's word for that.
_ANSWERED = ("finished", "waiting_for_user", "blocked", "inactivity")
_ENDED = ("exit", "error", "suspended", "expired")
_NO_ACCESS = re.compile(r"\b(clon(e|ing)|access|permissions?|credentials?|not found)\b", re.I)


class _Options(Instructions):
    url: str = Field(default="https://api.devin.ai", pattern=r"^https?://[^\s@?#]+$")
    key_env: KeyName = "DEVIN_API_KEY"
    organization: str | None = None
    max_acu: int = Field(default=10, ge=1)
    timeout: float = Field(default=3600, gt=0, le=86_400)
    poll_seconds: float = Field(default=15, gt=0, le=600)
    retries: int = Field(default=6, ge=0, le=50)


class DevinReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        if spec.argument:
            raise InputError(f"{spec.name}: devin takes nothing after its name")
        self._options = options = spec.parse_options(_Options)
        self._key = services.key(options.key_env, spec.name)
        base = options.url.rstrip("/").removesuffix("/v1").removesuffix("/v3")
        self._is_v1 = self._key.startswith(_V1_KEY)
        self._url = f"{base}/v1/sessions"
        if self._key and not self._is_v1:
            self._url = f"{base}/v3/organizations/{_organization(spec, options)}/sessions"
        self._budget = services.budget
        self._prompt = ReviewPrompt(options.read_instructions(services), _DIFF_TOKENS)
        warn_if_budget(spec.name, services)
        settings: dict[str, JsonValue] = options.model_dump(include={"max_acu", "timeout"})
        settings["url"] = base
        settings["prompt"] = digest([self._prompt.version, _WHEREABOUTS, _HAS_BASE, _CLOSING])
        self.profile = Profile(kind="devin", settings=settings, paid=True, confined=False)

    def review(self, task: Task) -> Sequence[Finding]:
        self._budget.check()
        prompt = self._prompt.render(task.change, _whereabouts(task.change))
        task.journal.log("prompt", prompt)
        request = {
            "prompt": prompt,
            "structured_output_schema": SCHEMA,
            "max_acu_limit": self._options.max_acu,
            # Left out, these two give it all of the organisation's knowledge and secrets.
            "knowledge_ids": [],
            "secret_ids": [],
            # With memory, it could carry one review's findings into the next.
            **({"unlisted": True} if self._is_v1 else {"memory_enabled": False}),
        }
        headers = {"Authorization": f"Bearer {self._key}"}
        with httpx2.Client(headers=headers, timeout=_REQUEST_SECONDS) as client:
            created = _session(self._call(client, "POST", self._url, request))
            task.journal.spend(Usage())
            task.journal.note(f"Devin's session: {created.get('url') or created['session_id']}")
            name = "devin-" + created["session_id"].removeprefix("devin-")
            url = f"{self._url}/{quote(name, safe='')}"
            try:
                session = self._wait(client, url)
                task.journal.log("session", as_written(session))
                _check_ending(session)
                answer = session.get("structured_output") or self._last_words(client, url, session)
            finally:
                with suppress(httpx2.HTTPError):  # or it would go on spending
                    client.delete(url)
        if isinstance(answer, str) and "{" not in answer and _NO_ACCESS.search(answer):
            raise StepError("auth", "environment", f"Devin has no repository: {one_line(answer)}")
        return read_answer(answer)

    def _wait(self, client: httpx2.Client, url: str) -> Event:
        deadline = time.monotonic() + self._options.timeout
        while (left := deadline - time.monotonic()) > 0:
            pause(min(self._options.poll_seconds, left))
            session = _session(self._call(client, "GET", url))
            if _state(session) in (*_ANSWERED, *_ENDED) or session.get("status") in _ENDED:
                return session
        raise StepError("timeout", "reviewer", f"no answer in {self._options.timeout:g} s")

    def _last_words(self, client: httpx2.Client, url: str, session: Event) -> str:
        messages, cursor = list(session.get("messages") or []), ""
        while not self._is_v1:
            page = self._call(client, "GET", f"{url}/messages{cursor}")
            messages += page.get("items") or []
            if not (page.get("has_next_page") and page.get("end_cursor")):
                break
            cursor = f"?after={quote(page['end_cursor'], safe='')}"
        own = [m for m in messages if m.get("source", m.get("type")) in ("devin", "devin_message")]
        return str(own[-1].get("message", "")) if own else ""

    def _call(self, client: httpx2.Client, method: str, url: str, body: object = None) -> Event:
        """A POST is repeated only after a 429, since a lost answer may have started a session."""
        for attempt in range(self._options.retries + 1):
            delay = self._options.poll_seconds * 2**attempt
            try:
                response = client.request(method, url, json=body)
            except httpx2.HTTPError as error:
                failure = StepError("unreachable", "provider", one_line(f"{url}: {error!r}"))
                again = method == "GET"
            else:
                if response.is_success:
                    return _body(response)
                status = response.status_code
                failure = service_failure(f"HTTP {status} {response.text}", "reviewer")
                again = status == 429 or (status >= 500 and method == "GET")
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    delay = int(asked)
            if not again or attempt == self._options.retries:
                break
            pause(min(delay, _MAX_PAUSE_SECONDS))
        raise failure


def _whereabouts(change: Change) -> str:
    """The pull request's number is withheld: it leads straight to the human review."""
    text = _WHEREABOUTS + (_HAS_BASE if change.base else "") + _CLOSING
    return text.format(repo=change.repo, head=change.head, base=change.base)


def _organization(spec: Spec, options: _Options) -> str:
    if name := (options.organization or os.environ.get("DEVIN_ORG_ID", "")).strip():
        return quote(name, safe="")
    raise MissingKey(
        f"{spec.name} needs DEVIN_ORG_ID or the option `organization`; "
        "Devin shows the id under Settings, Devin API"
    )


def _body(response: httpx2.Response) -> Event:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict):
            return body
    raise StepError("bad-response", "provider", f"not a JSON object: {one_line(response.text)}")


def _session(body: Event) -> Event:
    if not isinstance(body.get("session_id"), str):
        raise StepError("bad-response", "provider", f"not a session: {one_line(str(body))}")
    return body


def _state(session: Event) -> str:
    return str(session.get("status_detail") or session.get("status_enum") or session.get("status"))


def _check_ending(session: Event) -> None:
    """A session that was broken off may hold a draft, which is not its review."""
    state = "error" if session.get("status") == "error" else _state(session)
    if state not in (*_ANSWERED, "exit"):
        is_quota = any(word in state for word in ("credits", "quota", "limit", "payment"))
        kind = "quota" if is_quota else "expired" if state == "expired" else "incomplete"
        raise StepError(kind, "provider", f"the session ended before it was done: {state}")
