"""Connect to an allowed host, through the user's own HTTPS proxy if there is one."""

import socket
from base64 import b64encode
from http.client import HTTPConnection
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from reviewproof.sandbox.network.endpoints import Endpoint

_SECONDS = 30


def connect(target: Endpoint, *, tunnel: bool) -> socket.socket:
    address = getproxies().get("https")
    if not address or not tunnel or target.is_loopback or proxy_bypass(str(target)):
        return socket.create_connection((target.host, target.port), _SECONDS)
    proxy = urlsplit(address if "://" in address else f"//{address}")
    headers = {"Host": str(target)}
    if proxy.username:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        headers["Proxy-Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    connection = HTTPConnection(proxy.hostname or "", proxy.port or 80, _SECONDS)
    connection.set_tunnel(target.host, target.port, headers)
    connection.connect()
    opened: socket.socket = connection.sock
    return opened
