"""Devin as a reviewer: one session of its v1 API for each review. It runs on Devin's machines."""

import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

import httpx2
from pydantic import Field, JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event, of_type
from reviewproof.external.failures import one_line, service_failure
from reviewproof.external.launcher import KeyName, warn_if_budget
from reviewproof.formats.shapes import as_written
from reviewproof.records import Change, Finding, Profile, Usage, digest
from reviewproof.reviewers.agent_prompt import SCHEMA, Instructions, ReviewPrompt, read_answer
from reviewproof.util.errors import InputError, StepError
from reviewproof.util.interruption import pause

_DIFF_TOKENS = 4_000  # it has the repository, and a session's prompt must be short
_REQUEST_SECONDS = 60
_MAX_PAUSE_SECONDS = 120
_WHEREABOUTS = "Clone the repository {repo} and check out the commit {head}."
_HAS_BASE = " `git diff {base} {head}` shows the whole change."
_CLOSING = " Push nothing and post nothing. Put your answer in the structured output."


class _Options(Instructions):
    url: str = Field(default="https://api.devin.ai", pattern=r"^https?://[^\s@?#]+$")
    key_env: KeyName = "DEVIN_API_KEY"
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
        self._url = options.url.rstrip("/").removesuffix("/v1") + "/v1/sessions"
        self._budget = services.budget
        self._prompt = ReviewPrompt(options.read_instructions(services), _DIFF_TOKENS)
        warn_if_budget(spec.name, services)
        settings: dict[str, JsonValue] = options.model_dump(include={"max_acu", "timeout"})
        settings["url"] = self._url
        settings["prompt"] = digest([self._prompt.version, _WHEREABOUTS, _HAS_BASE, _CLOSING])
        self.profile = Profile(
            kind="devin", settings=settings, version="API v1", paid=True, confined=False
        )

    def review(self, task: Task) -> Sequence[Finding]:
        self._budget.check()
        prompt = self._prompt.render(task.change, _whereabouts(task.change))
        task.journal.log("prompt", prompt)
        request = {
            "prompt": prompt,
            "structured_output_schema": SCHEMA,
            "max_acu_limit": self._options.max_acu,
            "unlisted": True,
            # Left out, these two give it all of the organisation's knowledge and secrets.
            "knowledge_ids": [],
            "secret_ids": [],
        }
        headers = {"Authorization": f"Bearer {self._key}"}
        with httpx2.Client(headers=headers, timeout=_REQUEST_SECONDS) as client:
            created = self._call(client, "POST", self._url, request)
            task.journal.spend(Usage())
            task.journal.note(f"Devin's session: {created.get('url') or created['session_id']}")
            url = f"{self._url}/{quote(created['session_id'], safe='')}"
            try:
                session = self._wait(client, url)
            finally:
                with suppress(httpx2.HTTPError):  # or it would go on spending
                    client.delete(url)
        task.journal.log("session", as_written(session))
        return _findings(session)

    def _wait(self, client: httpx2.Client, url: str) -> Event:
        """`blocked` means that it waits for a reply, which is how most sessions end."""
        deadline = time.monotonic() + self._options.timeout
        while (left := deadline - time.monotonic()) > 0:
            pause(min(self._options.poll_seconds, left))
            session = self._call(client, "GET", url)
            if session.get("status_enum") in ("blocked", "finished", "expired"):
                return session
        raise StepError("timeout", "reviewer", f"no answer in {self._options.timeout:g} s")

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
                    return _session(response)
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


def _session(response: httpx2.Response) -> Event:
    with suppress(ValueError):
        if isinstance(body := response.json(), dict) and isinstance(body.get("session_id"), str):
            return body
    raise StepError("bad-response", "provider", f"not a session: {one_line(response.text)}")


def _findings(session: Event) -> list[Finding]:
    """An expired session may hold a draft, which is not its review."""
    if session["status_enum"] == "expired":
        raise StepError("expired", "provider", "the session expired before it was done")
    messages = of_type(session.get("messages") or [], "devin_message")
    last_words = messages[-1].get("message", "") if messages else ""
    return read_answer(session.get("structured_output") or last_words)
