"""`curate`: a local page on which a person accepts, rejects, edits and writes oracles."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from reviewproof.curate.actions import Actions
from reviewproof.curate.server import CurateServer
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.funnel import update_funnel
from reviewproof.util.errors import InputError


@contextmanager
def curating(benchmark: Path | str, config: Config | None = None, port: int = 0) -> Iterator[str]:
    """Serve the page while the block runs. Gives its address, which holds a secret token."""
    context = Context(benchmark, config)
    case_ids = context.case_ids()
    if not case_ids:
        raise InputError(f"{context.bench.path} has no cases; add some with `reviewproof mine`")
    _ = context.sandbox
    with CurateServer(Actions(context, context.with_clones(case_ids)), port) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()
            update_funnel(context.bench)
