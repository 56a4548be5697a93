"""The ways to give a container its workspace. Each yields part of a host configuration."""

import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from reviewproof.sandbox.base import WORKSPACE
from reviewproof.sandbox.container.engine import FAILURES, Engine, engine_faults
from reviewproof.sandbox.container.images import Image
from reviewproof.sandbox.container.leftovers import labels, remove_overlay
from reviewproof.sandbox.copies import copy_layers

Options = dict[str, Any]


def bind(source: Path, target: str, *, writable: bool) -> Options:
    source = source.resolve()
    return {"Type": "bind", "Source": str(source), "Target": target, "ReadOnly": not writable}


def in_place(layer: Path) -> AbstractContextManager[Options]:
    return nullcontext({"Mounts": [bind(layer, WORKSPACE, writable=True)]})


def copied(layers: Sequence[Path], folder: Path) -> AbstractContextManager[Options]:
    return in_place(copy_layers(layers, folder / "workspace"))


def can_overlay(paths: Sequence[Path]) -> bool:
    """Whether the paths fit in an engine's mount options, which have no escapes."""
    return not any(re.search(r"""[,:\\"]""", str(path.resolve())) for path in paths)


@contextmanager
def overlaid(
    engine: Engine, image: Image, layers: Sequence[Path], folder: Path
) -> Iterator[Options]:
    """A volume that the engine mounts as an overlay, while a container uses it."""
    for name in ("upper", "work"):
        (folder / name).mkdir()
    lower = ":".join(str(layer.resolve()) for layer in reversed(layers))
    options = f"lowerdir={lower},upperdir={folder}/upper,workdir={folder}/work"
    options += ",userxattr" if engine.is_rootless else ""
    volume = f"reviewproof-{uuid.uuid4().hex}"
    try:
        with engine_faults():
            mount = {"type": "overlay", "device": "overlay", "o": options}
            engine.api.create_volume(volume, "local", mount, labels(folder))
        # Without `nocopy`, an empty volume is filled from the image's own /workspace.
        yield {"Binds": [f"{volume}:{WORKSPACE}:nocopy"]}
    finally:
        with suppress(*FAILURES):  # the next run removes it
            remove_overlay(engine, image, volume, folder)
