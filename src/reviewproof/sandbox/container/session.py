"""Run one command in a new container, under caps on time and output."""

import threading
import time
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Literal

from reviewproof.sandbox.base import EXCHANGE, WORKSPACE, Command, Finished, Limits, Session
from reviewproof.sandbox.container.configuration import configuration, is_relayed
from reviewproof.sandbox.container.engine import Engine, engine_faults
from reviewproof.sandbox.container.images import Image
from reviewproof.sandbox.container.leftovers import remove_container
from reviewproof.sandbox.container.relay import relayed
from reviewproof.sandbox.container.stream import Stream
from reviewproof.sandbox.container.workspace import Options
from reviewproof.sandbox.process import POLL_SECONDS, as_text, cut_middle
from reviewproof.util.errors import StepError
from reviewproof.util.interruption import check_interrupted

_INPUT, _EXIT = ".input", ".exit"  # in the exchange folder; init.sh uses them
_STREAMS = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}


class ContainerSession(Session):
    def __init__(
        self, engine: Engine, image: Image, folder: Path, workspace: Options, hidden: Sequence[Path]
    ) -> None:
        super().__init__(WORKSPACE, EXCHANGE, folder / "exchange")
        self._engine = engine
        self._image = image
        self._folder = folder
        self._options = workspace
        self._hidden = hidden

    def run(self, command: Command) -> Finished:
        check_interrupted()
        self.write(_INPUT, command.stdin)
        self.write(_EXIT, "")
        engine, name = self._engine, f"reviewproof-{uuid.uuid4().hex}"
        config = configuration(
            engine, self._image, command, self._folder, self._options, self._hidden
        )
        with engine_faults(), ExitStack() as stack:
            stack.callback(remove_container, engine, name)
            engine.create(config, name)
            stream = stack.enter_context(closing(Stream(engine.api.attach_socket(name, _STREAMS))))
            engine.api.start(name)
            for mount in filter(is_relayed, command.mounts):
                stack.enter_context(relayed(engine, name, mount.path))
            started = time.monotonic()  # a slow engine takes none of the command's time
            stream.socket.sendall(b"start\n")
            (out, err), stopped = _collect(stream, started + command.limits.seconds, command.limits)
            seconds = time.monotonic() - started
        code = (self.read(_EXIT) or b"").strip()
        is_reported = code.isdigit() and len(code) <= 3
        exit_code = int(code) if is_reported and not stopped else 137
        finished = Finished(exit_code, as_text(out), as_text(err), seconds, stopped)
        if not is_reported and not stopped:
            message = f"the container ended before its command did: {finished.last_words()}"
            raise StepError("sandbox", "harness", message)
        return finished


def _collect(
    stream: Stream, deadline: float, limits: Limits
) -> tuple[list[bytes], Literal["time", "output"] | None]:
    outputs = [bytearray(), bytearray()]

    def read() -> None:
        for number, data in stream.chunks():
            (output := outputs[number != 1]).extend(data)
            if limits.cut_output:
                cut_middle(output, limits.output_bytes)
            if len(output) > limits.output_bytes:
                return

    (reader := threading.Thread(target=read, daemon=True)).start()
    stopped: Literal["time", "output"] | None = None
    while reader.is_alive() and not stopped:
        check_interrupted()
        stopped = "time" if time.monotonic() > deadline else None
        reader.join(POLL_SECONDS)
    if any(len(output) > limits.output_bytes for output in outputs):
        stopped = "output"
    return [bytes(output[: limits.output_bytes]) for output in outputs], stopped
