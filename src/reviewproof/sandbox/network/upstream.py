"""Connect to an allowed host, through the user's own proxy if there is one."""

import socket
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPConnection
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from reviewproof.sandbox.network.endpoints import Endpoint

_SECONDS = 30


@dataclass(frozen=True)
class UsersProxy:
    host: str
    port: int
    headers: dict[str, str]

    def connect(self, target: Endpoint, *, tunnel: bool) -> socket.socket:
        connection = HTTPConnection(self.host, self.port, _SECONDS)
        if tunnel:
            connection.set_tunnel(target.host, target.port, {"Host": str(target), **self.headers})
        connection.connect()
        opened: socket.socket = connection.sock
        return opened


def users_proxy(target: Endpoint, *, tunnel: bool) -> UsersProxy | None:
    address = getproxies().get("https" if tunnel else "http")
    if not address or target.is_loopback or proxy_bypass(str(target)):
        return None
    proxy = urlsplit(address if "://" in address else f"//{address}")
    headers = {}
    if proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        headers["Proxy-Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    return UsersProxy(proxy.hostname or "", proxy.port or 80, headers)


def addresses_of(target: Endpoint) -> list[str]:
    """Look a host up. Empty if it is unknown, as any name may be behind a company's proxy."""
    try:
        found = socket.getaddrinfo(target.host, target.port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return []
    return [str(entry[4][0]) for entry in found]


def connect(addresses: Sequence[str], port: int) -> socket.socket:
    """Connect to the first address that answers, with no second look-up of the name."""
    failure = OSError("its name is unknown")
    for address in addresses:
        try:
            return socket.create_connection((address, port), _SECONDS)
        except OSError as error:
            failure = error
    raise failure
