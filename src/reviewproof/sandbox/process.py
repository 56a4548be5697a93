"""Run one process group under caps on time and output."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from reviewproof.sandbox import orphans
from reviewproof.sandbox.base import Finished, Limits
from reviewproof.util.interruption import check_interrupted

POLL_SECONDS = 0.1


def under_rlimits(argv: Sequence[str], limits: Limits, *, processes: bool = True) -> list[str]:
    """Wrap `argv` in a shell that lowers its limits first.

    Memory is capped as data size: Node, Go and Java reserve far more address space than they use.
    """
    steps = ["ulimit -c 0", f"ulimit -d {limits.memory_mb * 1024}"]
    steps.append(f"ulimit -f {limits.disk_mb * 2048}")  # in blocks of 512 bytes
    if processes:  # bash spells it -u, and dash -p
        steps.append(f"ulimit -u {limits.processes} || ulimit -p {limits.processes}")
    return ["/bin/sh", "-c", f'{{ {"; ".join(steps)}; }} 2>/dev/null; exec "$@"', "sh", *argv]


def run_process(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    limits: Limits,
    stdin: bytes = b"",
    cwd: Path | None = None,
    pass_fds: Sequence[int] = (),
) -> Finished:
    check_interrupted()
    started = time.monotonic()
    gate, opener = os.pipe()
    # The program starts only once it is watched. If we die before that, the gate's pipe just ends.
    gated = ["/bin/sh", "-c", f'read -r _ < /dev/fd/{gate} && exec "$@"', "sh", *argv]
    with tempfile.TemporaryFile() as source, os.fdopen(gate), os.fdopen(opener, "wb", 0) as go:
        source.write(stdin)
        source.seek(0)
        process = subprocess.Popen(
            gated,
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=env,
            cwd=cwd,
            pass_fds=[gate, *pass_fds],
            start_new_session=True,
        )
        with process, go, orphans.child(process, group=True):
            try:
                go.write(b"\n")
                (out, err), stopped = _collect(process, started + limits.seconds, limits)
            finally:
                _kill_group(process)
    return Finished(
        exit_code=process.returncode,
        stdout=as_text(out),
        stderr=as_text(err),
        seconds=time.monotonic() - started,
        stopped=stopped,
    )


def as_text(output: bytes | bytearray) -> str:
    return output.decode("utf-8-sig", errors="replace")


def cut_middle(output: bytearray, limit: int) -> None:
    if len(output) > limit:
        output[limit // 4 : -limit // 4] = b"\n[... cut ...]\n"


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _collect(
    process: subprocess.Popen[bytes], deadline: float, limits: Limits
) -> tuple[list[bytearray], Literal["time", "output"] | None]:
    outputs = [bytearray(), bytearray()]
    with selectors.DefaultSelector() as selector:
        for pipe, output in zip((process.stdout, process.stderr), outputs, strict=True):
            assert pipe is not None
            selector.register(pipe, selectors.EVENT_READ, output)
        while selector.get_map() or process.poll() is None:
            check_interrupted()
            if time.monotonic() > deadline:
                return outputs, "time"
            ended = process.poll() is not None
            ready = selector.select(POLL_SECONDS if selector.get_map() and not ended else 0.001)
            if ended and not ready:  # only a stray child still holds the pipes
                break
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 2**16)):
                    selector.unregister(key.fileobj)
                key.data.extend(chunk)
                if limits.cut_output:
                    cut_middle(key.data, limits.output_bytes)
                if len(key.data) > limits.output_bytes:
                    del key.data[limits.output_bytes :]
                    return outputs, "output"
    return outputs, None
