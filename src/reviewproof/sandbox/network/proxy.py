"""The proxy outside the sandbox: CONNECT and plain HTTP, to what an Access admits."""

import re
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from http.client import HTTPException
from typing import Self

from reviewproof.sandbox.network.access import Access
from reviewproof.sandbox.network.endpoints import Endpoint, endpoints_of
from reviewproof.sandbox.network.forward import splice
from reviewproof.sandbox.network.relay import relay
from reviewproof.sandbox.network.upstream import addresses_of, connect, users_proxy
from reviewproof.util.files import SHORT_TEMPORARY_PLACE, temporary_folder

MAX_HEAD_BYTES = 64 * 2**10
MAX_CONNECTIONS = 128  # further ones wait: npm 9 opens one for each package at once
MAX_NOTED_HOSTS = 20
_REQUEST = re.compile(
    r"CONNECT (?P<tunnel>\S{1,300}:\d+) HTTP/1\.[01]"
    r"|(?P<method>[A-Z]+) (?P<origin>http://[^\s/?#]{1,300})(?P<path>\S*) (?P<version>HTTP/1\.[01])"
)
_HOP_HEADERS = (b"connection:", b"keep-alive:", b"proxy-", b"host:")


@dataclass
class Traffic:
    """What went wrong for the tool: hosts that we refused, and allowed ones that were down."""

    refused: set[str] = field(default_factory=set)
    unreachable: set[str] = field(default_factory=set)
    last_failure: str = ""  # why the latest of those could not be reached


class Proxy:
    """Serves `socket` while the `with` block lasts. Leaving it cuts every connection."""

    def __init__(self, access: Access) -> None:
        self.traffic = Traffic()
        self._access = access
        self._slots = threading.Semaphore(MAX_CONNECTIONS)
        # A burst of connections shares one look-up, since resolvers drop a burst of queries.
        self._addresses_of, self._looking_up = lru_cache(addresses_of), threading.Lock()
        self._open: set[socket.socket] = set()
        self._closing = False
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        # Not under TMPDIR, which can be longer than the 107 bytes that a socket's path may have.
        self.socket = self._cleanup.enter_context(temporary_folder(SHORT_TEMPORARY_PLACE)) / "proxy"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self.socket))
        self._listener.listen(MAX_CONNECTIONS)
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        for connection in self._open.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        with socket.socket(socket.AF_UNIX) as waker, suppress(OSError):
            waker.setblocking(False)
            waker.connect(str(self.socket))
        self._acceptor.join(timeout=5)
        self._listener.close()
        self._cleanup.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while not self._closing:
                client, _ = self._listener.accept()
                self._slots.acquire()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    @contextmanager
    def _tracked(self, connection: socket.socket) -> Iterator[None]:
        self._open.add(connection)
        try:
            with connection:
                if self._closing:
                    connection.shutdown(socket.SHUT_RDWR)
                yield
        finally:
            self._open.discard(connection)

    def _serve(self, client: socket.socket) -> None:
        try:
            with suppress(OSError), self._tracked(client):
                self._answer(client)
        finally:
            self._slots.release()

    def _answer(self, client: socket.socket) -> None:
        head, rest = _read_head(client)
        first, *headers = head.split(b"\r\n")
        request = _REQUEST.fullmatch(first.decode("latin-1"))
        asked = endpoints_of(request["tunnel"] or request["origin"]) if request else []
        if request is None or not asked:
            return _reply(client, "400 Bad Request", "not a proxy request")
        (target,) = asked
        access, tunnel = self._access, bool(request["tunnel"])
        if logins := [login for login in access.logins if login.stand_in == target.host]:
            if request["method"] not in ("GET", "HEAD"):
                return _reply(client, "405 Method Not Allowed", "an index is only for downloads")
            if failure := relay(client, logins, request["method"], request["path"], headers):
                self.traffic.last_failure = f"{logins[0].origin}: {failure}"
                _reply(client, "502 Bad Gateway", f"could not connect to {logins[0].origin}")
            return None
        is_listed = access.lists(target)
        with self._looking_up:
            addresses = self._addresses_of(target) if is_listed or access.public else []
        admitted = (access.admits(target, a, request["method"] or "CONNECT") for a in addresses)
        if not (is_listed or (access.public and all(admitted))):
            _note(self.traffic.refused, target)
            why = "a private address" if access.public else "not in this tool's `allow` list"
            return _reply(client, "403 Forbidden", f"{target} is {why}")
        try:
            via = users_proxy(target, tunnel=tunnel)
            server = via.connect(target, tunnel=tunnel) if via else connect(addresses, target.port)
        except (OSError, ValueError, HTTPException) as error:
            self._addresses_of.cache_clear()
            _note(self.traffic.unreachable, target)
            self.traffic.last_failure = f"{target}: {error}"
            return _reply(client, "502 Bad Gateway", f"could not connect to {target}")
        self.traffic.unreachable.discard(str(target))
        with self._tracked(server):
            server.settimeout(None)
            if tunnel:
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(_passed_on(request, headers, via.headers if via else None))
            server.sendall(rest)
            return splice(client, server)


def _read_head(client: socket.socket) -> tuple[bytes, bytes]:
    """The request's head and the bytes after it. Empty if it is cut short or too long."""
    received = bytearray()
    while len(received) <= MAX_HEAD_BYTES and (chunk := client.recv(2**14)):
        received += chunk
        if (end := received.find(b"\r\n\r\n", max(len(received) - len(chunk) - 3, 0))) >= 0:
            return bytes(received[:end]), bytes(received[end + 4 :])
    return b"", b""


def _passed_on(
    request: re.Match[str], headers: list[bytes], for_proxy: Mapping[str, str] | None
) -> bytes:
    """The request for its server, or for the user's proxy.

    It closes the connection, since the next may be for another host.
    """
    origin = "" if for_proxy is None else request["origin"]
    path = f"{origin}/{request['path'].removeprefix('/')}"
    start = [
        f"{request['method']} {path} {request['version']}",
        f"Host: {request['origin'].removeprefix('http://')}",
        "Connection: close",
        *(f"{name}: {value}" for name, value in (for_proxy or {}).items()),
    ]
    kept = [header for header in headers if not header.lower().startswith(_HOP_HEADERS)]
    return b"\r\n".join([*(line.encode("latin-1") for line in start), *kept, b"", b""])


def _reply(client: socket.socket, status: str, text: str) -> None:
    body = f"reviewproof: {text}\n"
    head = f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    client.sendall((head + body).encode())


def _note(hosts: set[str], target: Endpoint) -> None:
    if len(hosts) < MAX_NOTED_HOSTS:
        hosts.add(str(target))
