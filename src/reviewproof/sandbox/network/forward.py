"""Runs inside the sandbox: listens on its loopback, then becomes the tool.

Usage: forward.py SOCKET HOST:PORT,... STARTED_FILE COMMAND...

It is copied in as a script and may meet an image's old Python, so it uses only the standard
library of Python 3.6. It decides nothing: the proxy behind SOCKET checks every connection.
"""

import os
import signal
import socket
import sys
import threading
from contextlib import suppress

_FOR_YARN = ("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")


def pump(source: socket.socket, target: socket.socket) -> None:
    try:
        for chunk in iter(lambda: source.recv(2**16), b""):
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def splice(one: socket.socket, other: socket.socket) -> None:
    """Copy both ways until both sides have finished."""
    back = threading.Thread(target=pump, args=(other, one), daemon=True)
    back.start()
    pump(one, other)
    back.join()


def _relay(client: socket.socket, proxy_path: str, target: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as proxy, suppress(OSError):
        proxy.connect(proxy_path)
        if target:
            proxy.sendall(f"CONNECT {target} HTTP/1.1\r\n\r\n".encode())
            with proxy.makefile("rb", buffering=0) as answer:
                if b" 200 " not in answer.readline():
                    return
                answer.readline()
        splice(client, proxy)


def _serve(listener: socket.socket, proxy_path: str, target: str) -> None:
    while True:
        client, _ = listener.accept()
        threading.Thread(target=_relay, args=(client, proxy_path, target)).start()


def _listen(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.bind((host, port))
    listener.listen(128)
    return listener


def _main(proxy_path: str, local: str, started: str, *command: str) -> None:
    # Many clients skip the proxy for loopback, so each allowed loopback port is also served here.
    targets = {}
    for entry in filter(None, local.split(",")):
        host, _, port = entry.rpartition(":")
        with suppress(OSError):  # a port below 1024 is reached through the proxy alone
            targets[_listen(host, int(port))] = f"[{host}]:{port}" if ":" in host else entry
    front = _listen("127.0.0.1", 0)
    targets[front] = ""
    if os.fork() == 0:
        if os.fork() == 0:  # twice, so that a tool that waits for all its children can end
            os.closerange(0, 3)
            for listener, target in targets.items():
                threading.Thread(target=_serve, args=(listener, proxy_path, target)).start()
            threading.Event().wait()
        os._exit(0)
    os.wait()
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", *_FOR_YARN):
        os.environ[name] = f"http://127.0.0.1:{front.getsockname()[1]}"
    os.environ["NODE_USE_ENV_PROXY"] = "1"
    for number in (
        signal.SIGPIPE,
        signal.SIGXFSZ,
    ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    os.write(os.open(started, os.O_WRONLY), b"yes")
    os.execv("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command])


if __name__ == "__main__":
    _main(*sys.argv[1:])
