"""Package indexes that want a login, served by the proxy so that no build holds the password.

The build is given a stand-in address on plain HTTP. The proxy downloads from the real one.
"""

import re
import socket
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from reviewproof.records import digest
from reviewproof.sandbox.network.endpoints import endpoints_of
from reviewproof.util import secrets

if TYPE_CHECKING:
    import httpx2

_SECONDS = 120
_PACKAGE = re.compile(r".*\.(whl|zip|tgz|tar\.\w+)(\.metadata)?")
_ASKED = (b"accept", b"range", b"user-agent", b"if-none-match", b"if-modified-since")
_ANSWERED = ("content-type", "content-range", "accept-ranges", "cache-control", "etag", "location")


@dataclass(frozen=True)
class Login:
    url: str  # the index's, with no login in it
    user: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def origin(self) -> str:
        return "/".join(self.url.split("/")[:3])

    @property
    def stand_in(self) -> str:
        """A host name that never changes, so that downloads stay cached."""
        return f"{digest(str(endpoints_of(self.origin)))[:8]}.index.invalid"

    @property
    def pattern(self) -> str:
        """An extended regular expression for the origin. Its last group is the next character."""
        url = urlsplit(self.url)
        usual = ":443" if url.scheme == "https" else ":80"
        host = re.sub(r"[.\[\]]", r"\\\g<0>", url.netloc.removesuffix(usual))
        return rf"{url.scheme}:\\?/\\?/([^/@ \"]*@)?{host}({usual})?([^a-zA-Z0-9_.:@-]|$)"

    @property
    def token(self) -> str:
        return b64encode(f"{self.user}:{self.password}".encode()).decode()

    def covers(self, path: str) -> bool:
        """Only the index's pages and packages, not what else its server would give that user."""
        plain = unquote(path.partition("?")[0])
        is_inside = f"{plain}/".startswith(unquote(urlsplit(self.url).path).rstrip("/") + "/")
        return not re.search(r"\.\.|[;#]", plain) and (is_inside or bool(_PACKAGE.fullmatch(plain)))


def with_stand_ins(text: str, logins: Iterable[Login]) -> str:
    for login in logins:
        text = re.sub(login.pattern, rf"http://{login.stand_in}\3", text)
    return text


def relay(
    client: socket.socket, logins: Sequence[Login], method: str, path: str, headers: Sequence[bytes]
) -> str | None:
    """Answer a download from the server that `logins` share. If it can't be reached, say why."""
    import httpx2

    origin, path = logins[0].origin, f"/{path.removeprefix('/')}"
    pairs = (header.partition(b":") for header in headers)
    sent = {name: value.strip() for name, _, value in pairs if name.lower() in _ASKED}
    sent[b"Accept-Encoding"] = b"identity"
    if covering := [login for login in logins if login.covers(path)]:
        wanted = origin + path
        nearest = max(covering, key=lambda c: len(commonprefix([c.url, wanted])))  # noqa: RUF071
        sent[b"Authorization"] = f"Basic {nearest.token}".encode()
    is_local = any(endpoint.is_loopback for endpoint in endpoints_of(origin))
    try:
        with httpx2.stream(
            method, origin + path, headers=sent, timeout=_SECONDS, trust_env=not is_local
        ) as response:
            for chunk in _answer(response, logins):
                client.sendall(chunk)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return str(error) or type(error).__name__
    return None


def _answer(response: "httpx2.Response", logins: Sequence[Login]) -> Iterator[bytes]:
    """Packages pass as they are. In pages, links lead to the stand-in, and no login is echoed."""

    def cleared(text: str) -> str:
        hidden = (secret for login in logins for secret in (login.token, login.password))
        return secrets.blank(with_stand_ins(text, logins), [s for s in hidden if len(s) >= 8])

    fields = {name: cleared(value) for name in _ANSWERED if (value := response.headers.get(name))}
    body: Iterable[bytes]
    if re.search("html|json|text/", fields.get("content-type", "")) and not _is_file(response):
        body = [page := cleared(response.read().decode("latin-1")).encode("latin-1")]
        fields["content-length"] = str(len(page))
    else:
        body = response.iter_raw()
        raw = ("content-length", "content-encoding")
        fields |= {name: response.headers[name] for name in raw if name in response.headers}
    head = [f"HTTP/1.1 {response.status_code} {response.reason_phrase}", "Connection: close"]
    yield "\r\n".join([*head, *(f"{n}: {v}" for n, v in fields.items()), "", ""]).encode()
    yield from body


def _is_file(response: "httpx2.Response") -> bool:
    """Whether it has a checksum somewhere, whatever type the server gives it."""
    path = response.url.path
    return response.is_success and (path.endswith(".mod") or bool(_PACKAGE.fullmatch(path)))
