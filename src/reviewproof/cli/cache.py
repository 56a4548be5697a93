from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import show
from reviewproof.cli.options import ConfigFile, Format
from reviewproof.engine.cache import CacheSize, cache_size, prune_cache
from reviewproof.engine.config import Config


def size(*, config: ConfigFile = None, format: Format = "table") -> None:
    _show(cache_size(Config.load(config)), format)


def prune(
    *,
    keep_gb: Annotated[
        float | None, Parameter(help="The size to come down to; `cache_gb`, or 50, by default.")
    ] = None,
    clones: Annotated[
        bool, Parameter(help="Remove clones too. A force-pushed commit may then be lost.")
    ] = False,
    config: ConfigFile = None,
    format: Format = "table",
) -> None:
    _show(prune_cache(Config.load(config, cache_gb=keep_gb), clones=clones), format)


def _show(result: CacheSize, format: str) -> None:
    rows = {**result.parts, "in all": result.total}
    rows |= {"removed": result.removed} if result.removed else {}
    lines = [f"{count / 2**30:8.2f} GB  {name}" for name, count in rows.items()]
    show(result, format, "\n".join([str(result.path), *lines]))
