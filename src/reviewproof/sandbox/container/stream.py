"""Read the stream in which an engine interleaves standard output and standard error."""

import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_HEAD = struct.Struct(">BxxxI")


class Stream:
    """`attached` is what the SDK returns for an attachment or an exec."""

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        self.socket: socket.socket = attached._sock  # the SDK's wrapper can't write
        self.socket.settimeout(None)

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """Pieces of output, with 1 for standard output and 2 for standard error."""
        with suppress(ConnectionResetError), self.socket.makefile("rb") as file:
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                number, size = _HEAD.unpack(head)
                yield number, file.read(size)

    def close(self) -> None:
        """End the container's standard input, and any read in another thread."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self._attached._response.close()
        self.socket.close()
