"""`curate`: a local page on which a person accepts, rejects, edits and writes oracles."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

from reviewproof.curate.actions import Actions
from reviewproof.curate.server import CurateServer
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.funnel import update_funnel
from reviewproof.records import digest
from reviewproof.util.errors import InputError, SetupError


@contextmanager
def curating(benchmark: Path | str, config: Config | None = None, port: int = 0) -> Iterator[str]:
    """Serve the `curate` page while the block runs. Gives its address, which holds a secret token.

    Args:
        benchmark: The benchmark's folder.
        config: The cases to list, and where their clones and tests are.
        port: The port on 127.0.0.1. With 0, the benchmark's usual one, or else any free one.

    Example:
        >>> with curating("bench") as url:
        ...     input(f"Open {url}, and press Enter when you are done")
    """
    context = Context(benchmark, config)
    case_ids = context.case_ids()
    if not case_ids:
        raise InputError(f"{context.bench.path} has no cases; add some with `reviewproof mine`")
    if context.config.skip_missing:
        case_ids = context.with_clones(case_ids)
    with _server(Actions(context, case_ids), context.bench.path, port) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
            server.actions.runs.cancel_all()
            update_funnel(context.bench)


def _server(actions: Actions, bench: Path, port: int) -> CurateServer:
    """Open the server, on the benchmark's usual port if free, so tabs outlive a restart."""
    with suppress(SetupError):
        if port == 0:
            return CurateServer(actions, 20_000 + int(digest(str(bench.resolve())), 16) % 10_000)
    return CurateServer(actions, port)
