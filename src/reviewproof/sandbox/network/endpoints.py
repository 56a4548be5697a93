"""The hosts and ports that a tool may reach."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from reviewproof.util.errors import InputError

_PORTS = {"": (80, 443), "http": (80,), "https": (443,)}
_HOST = re.compile(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f:]+")
_THIS_MACHINE = {"localhost", "127.0.0.1"}
_FORGES = ("github.com", "githubusercontent.com", "gitlab.com")


@dataclass(frozen=True, order=True)
class Endpoint:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def admits(self, asked: "Endpoint") -> bool:
        if self.port != asked.port:
            return False
        if self.host.startswith("*."):
            return asked.host.endswith(self.host[1:])
        return self.host == asked.host or {self.host, asked.host} == _THIS_MACHINE


def endpoints_of(text: str) -> list[Endpoint]:
    """What `host`, `host:port` or a URL stands for. Empty if it is none of those."""
    try:
        url = urlsplit(text if "://" in text else f"//{text}")
        host, port = (url.hostname or "").removesuffix("."), url.port
    except ValueError:
        return []
    if url.scheme not in _PORTS or not _HOST.fullmatch(host) or url.username or port == 0:
        return []
    return [Endpoint(host, number) for number in ([port] if port else _PORTS[url.scheme])]


def endpoints_in(text: str) -> list[Endpoint]:
    """The hosts of all the http(s) URLs in a text, whatever logins they hold."""
    urls = re.findall(r"(https?://)(?:[^/\s]*@)?([^/\s,|\"']+)", text)
    return [endpoint for scheme, host in urls for endpoint in endpoints_of(scheme + host)]


def reaches_forge(entries: Iterable[str], clone_url: str | None = None) -> bool:
    """Whether a tool that may reach these hosts could look up a PR's later commits.

    Args:
        entries: Hosts, as in an `allow` list or under `allow` in a profile's settings.
        clone_url: The case's own, for a forge other than github.com and gitlab.com.

    Example:
        reaches_forge(["api.github.com:443"])  # True
    """
    own = re.match(r"(?:\w+://)?(?:[^/]*@)?([\w.-]+)", clone_url or "")
    forges = [*_FORGES, *([own[1].lower()] if own else [])]
    for host in {endpoint.host for entry in entries for endpoint in endpoints_of(entry.strip())}:
        for forge in forges:
            covers_forge = host.startswith("*.") and forge.endswith(host[1:])
            if covers_forge or f".{host}".endswith(f".{forge}"):
                return True
    return False


def parse_endpoints(entries: Iterable[str], owner: str) -> list[Endpoint]:
    found: set[Endpoint] = set()
    for entry in entries:
        if not (endpoints := endpoints_of(entry.strip())):
            shown = re.sub(r"[^/]*@", "...@", entry)  # a password may stand there
            raise InputError(
                f"{owner}: {shown!r} is not a host, host:port, *.domain, "
                "or an http(s) URL without a user name"
            )
        found.update(endpoints)
    return sorted(found)
