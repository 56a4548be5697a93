"""A way out of the sandbox to what an Access admits.

The sandbox keeps its empty network namespace. A forwarder inside it passes connections over a
mounted unix socket to a proxy outside, which makes every decision.
"""

import sys
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from reviewproof.sandbox import Command, Finished, Mount, Sandbox, Session
from reviewproof.sandbox.network.access import Access
from reviewproof.sandbox.network.endpoints import Endpoint, parse_endpoints
from reviewproof.sandbox.network.proxy import Proxy, Traffic
from reviewproof.sandbox.programs import Program, require_program
from reviewproof.util.errors import StepError

__all__ = ["Access", "Endpoint", "Traffic", "parse_endpoints", "run_with_network"]


def run_with_network(
    sandbox: Sandbox, session: Session, command: Command, access: Access
) -> tuple[Finished, Traffic]:
    """Run `command` so that it reaches what `access` admits and nothing else."""
    if sandbox.name == "none":
        return session.run(replace(command, network=True)), Traffic()
    if not (access.listed or access.public):
        return session.run(command), Traffic()
    python, mounts = "python3", list(command.mounts)
    if sandbox.runs_host_programs:
        python = str(_own_python().path)
        mounts += _own_python().mounts
    script = session.write("forward.py", files(__package__).joinpath("forward.py").read_bytes())
    started = session.write("forwarding", "")
    local = ",".join(sorted({f"{e.host}:{e.port}" for e in access.listed if e.is_loopback}))
    with Proxy(access) as proxy:
        argv = [python, "-I", "-S", script, str(proxy.socket), local, started, *command.argv]
        mounts.append(Mount(proxy.socket))
        finished = session.run(replace(command, argv=argv, mounts=mounts))
    if not finished.stopped and session.read("forwarding") == b"":
        message = f"the network forwarder, which needs python3, failed: {finished.last_words()}"
        raise StepError("network", "harness", message)
    return finished, proxy.traffic


@cache
def _own_python() -> Program:
    """The interpreter behind our virtual environment, whose packages a tool has no need to see."""
    return require_program(str(Path(sys.executable).resolve()), "Python can't find itself")
