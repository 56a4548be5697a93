"""Requests to a forge: one at a time, within its rate limits, on smaller pages when it chokes."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any, TypeVar

import httpx2

from reviewproof.forge.address import TOKEN_NEEDS, TOKEN_VARIABLES, Address
from reviewproof.forge.pulls import ForgeError
from reviewproof.util.errors import SetupError, Stopped
from reviewproof.util.text import error_line

log = logging.getLogger(__name__)

T = TypeVar("T")
C = TypeVar("C")

# Each divides the one before, so that numbered pages still line up after a change of size.
PAGE_SIZES = (100, 50, 25, 5, 1)
MAX_PAGES = 20_000
MAX_WAIT_SECONDS = 3700  # both forges count by the hour at most
_MAX_WAITS = 6
_PAUSES = (0.25, 0.5, 1, 2, 4)
_PAGES_BEFORE_GROWING = 5
_LIMITED = re.compile(r"rate.limit|abuse detection", re.I)


class Client:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.token = address.token()
        self.requests = 0
        self._owed = 0.0
        headers = {"Authorization": f"Bearer {self.token}", "User-Agent": "reviewproof"}
        self._http = httpx2.Client(headers=headers, timeout=httpx2.Timeout(60, connect=10))

    def close(self) -> None:
        self._http.close()

    @property
    def advice(self) -> str:
        kind = self.address.kind
        return f"{TOKEN_VARIABLES[kind]} must hold a token with {TOKEN_NEEDS[kind]}"

    def send(self, method: str, path: str = "", **options: Any) -> tuple[Any, httpx2.Headers]:
        """The answer's JSON and headers, after waiting out any rate limit."""
        for waits in range(_MAX_WAITS):
            self._wait()
            self.requests += 1
            try:
                response = self._http.request(method, self.address.api_url + path, **options)
            except httpx2.RequestError as error:
                raise ForgeError("unavailable", str(error) or type(error).__name__) from error
            try:
                body = response.json()
            except (ValueError, RecursionError):
                body = None
            asked = _asked_wait(response.headers)
            if not _is_limited(response, body, asked):
                self._owed = asked or 0
                self._check(response, body)
                return body, response.headers
            # With no word on how long, GitHub asks for a minute, and for longer each time.
            self._owed = 60 * 2**waits if asked is None else asked
        raise Stopped("the forge's rate limit does not lift; run the same command later to go on")

    def _wait(self) -> None:
        seconds, self._owed = self._owed, 0
        if seconds > MAX_WAIT_SECONDS:
            raise Stopped(
                f"the forge's rate limit lifts in {seconds / 3600:.1f} hours; "
                "run the same command then to go on"
            )
        if seconds > 0:
            log.info("waiting %.0f s for the forge's rate limit", seconds)
            sleep(seconds)

    def _check(self, response: httpx2.Response, body: object) -> None:
        status = response.status_code
        said = body.get("message") or body.get("error") if isinstance(body, dict) else None
        text = f"HTTP {status}" + (f": {error_line(str(said))}" if said else "")
        if status == 401:
            raise SetupError(f"the forge refused the token ({text}); {self.advice}")
        if response.is_redirect:
            raise ForgeError("bad", f"{text}: moved to {response.headers.get('location')}")
        if status >= 500 or status == 408:
            raise ForgeError("unavailable", text)
        if status >= 400:
            raise ForgeError({403: "forbidden", 404: "not-found"}.get(status, "bad"), text)
        if body is None:  # cut off, or a proxy's page
            raise ForgeError("unavailable", "the answer is not JSON")


def _asked_wait(headers: httpx2.Headers) -> float | None:
    """The wait that the server asks for, measured by its own clock."""
    now = time.time()
    with suppress(KeyError, ValueError):
        now = parsedate_to_datetime(headers["date"]).timestamp()
    with suppress(KeyError, ValueError):
        after = headers["retry-after"]
        return (
            float(after) if after[:1].isdigit() else parsedate_to_datetime(after).timestamp() - now
        )
    for prefix in ("x-ratelimit", "ratelimit"):
        with suppress(KeyError, ValueError):
            if headers[f"{prefix}-remaining"] == "0":
                return float(headers[f"{prefix}-reset"]) - now + 1
    return None


def _is_limited(response: httpx2.Response, body: object, asked: float | None) -> bool:
    if response.status_code == 403:
        return asked is not None or bool(_LIMITED.search(response.text))
    errors = body.get("errors") if isinstance(body, dict) else None
    kinds = (error.get("type") for error in errors or () if isinstance(error, dict))
    return response.status_code == 429 or any(_LIMITED.match(str(kind)) for kind in kinds)


def patiently(ask: Callable[[], T]) -> T:
    """`ask()`, repeated while the forge is unavailable."""
    return next(pages(lambda size, cursor: (ask(), None)))


def pages(ask: Callable[[int, C | None], tuple[T, C | None]]) -> Iterator[T]:
    """`ask(size, cursor)` gives a page and the next cursor. A failed page is asked for smaller."""
    cursor: C | None = None
    step = failures = successes = passed = 0
    for _ in range(MAX_PAGES):
        try:
            page, following = ask(PAGE_SIZES[step], cursor)
        except ForgeError as error:
            if error.kind != "unavailable" or failures == len(_PAUSES):
                raise
            sleep(_PAUSES[failures])
            step, failures, successes = min(step + 1, len(PAGE_SIZES) - 1), failures + 1, 0
            continue
        yield page
        if following is None:
            return
        if following == cursor:
            break
        cursor, failures, successes = following, 0, successes + 1
        passed += PAGE_SIZES[step]
        if step and successes >= _PAGES_BEFORE_GROWING and passed % PAGE_SIZES[step - 1] == 0:
            step, successes = step - 1, 0
    raise ForgeError("bad", "a list does not end")


@contextmanager
def reading_answers() -> Iterator[None]:
    """Turn an answer of an unexpected shape into a fault of the forge."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise ForgeError("bad", f"an answer of an unexpected shape ({error!r})") from error
