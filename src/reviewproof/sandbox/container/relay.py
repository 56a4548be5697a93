"""Let a container connect to one of this machine's sockets.

A mounted socket is dead where the engine is in a virtual machine, as on macOS. So connections
travel over the engine's own stream, on every system.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from itertools import chain
from pathlib import Path

from reviewproof.sandbox.container.engine import Engine
from reviewproof.sandbox.container.stream import Stream
from reviewproof.sandbox.container.tunnel import READY, Tunnel
from reviewproof.util.errors import StepError

_START_SECONDS = 120


@contextmanager
def relayed(engine: Engine, container: str, path: Path) -> Iterator[None]:
    """Serve `path`, which lies under /tmp, at the same path in a running container."""
    script = files(__package__).joinpath("tunnel.py").read_text("utf-8")
    argv = ["python3", "-I", "-S", "-c", script, str(path)]
    process = engine.api.exec_create(container, argv, stdin=True)["Id"]
    with closing(Stream(engine.api.exec_start(process, socket=True))) as stream:
        stream.socket.settimeout(_START_SECONDS)
        output = (data for number, data in stream.chunks() if number == 1)
        if not (first := next(output, b"")).startswith(READY):
            message = "the network relay did not start; the image needs python3"
            raise StepError("network", "harness", message)
        stream.socket.settimeout(None)
        tunnel = Tunnel(stream.socket.sendall, is_outer=True)
        arguments = (chain([first.removeprefix(READY)], output), lambda: _connect(path))
        threading.Thread(target=tunnel.receive, args=arguments, daemon=True).start()
        yield


def _connect(path: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    with suppress(OSError):
        connection.connect(str(path))
        return connection
    connection.close()
    return None
