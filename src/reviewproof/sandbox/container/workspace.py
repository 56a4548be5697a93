"""The ways to give a container its workspace. Each yields part of a host configuration."""

import os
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

# Podman runs mount(8), which from util-linux 2.39 refuses a longer value (util-linux#2287).
_PODMAN_OPTION_BYTES = 255


def bind(source: Path, target: str, *, writable: bool) -> Options:
    source = source.resolve()
    return {"Type": "bind", "Source": str(source), "Target": target, "ReadOnly": not writable}


def in_place(layer: Path) -> AbstractContextManager[Options]:
    return nullcontext({"Mounts": [bind(layer, WORKSPACE, writable=True)]})


def copied(layers: Sequence[Path], folder: Path) -> AbstractContextManager[Options]:
    return in_place(copy_layers(layers, folder / "workspace"))


def can_overlay(engine: Engine, layers: Sequence[Path], folder: Path) -> bool:
    """Whether the paths fit in the engine's mount options, which have no escapes."""
    longest = max(len(os.fsencode(value)) for value in _places(layers, folder).values())
    is_too_long = engine.product == "Podman" and longest > _PODMAN_OPTION_BYTES
    return not is_too_long and not re.search(r"""[,:\\"]""", str(folder))


def _places(layers: Sequence[Path], folder: Path) -> dict[str, str]:
    """An overlay's folders. The layers go by short links, numbered from the top."""
    lower = ":".join(f"{folder}/{number}" for number in range(len(layers)))
    return {"lowerdir": lower, "upperdir": f"{folder}/upper", "workdir": f"{folder}/work"}


@contextmanager
def overlaid(
    engine: Engine, image: Image, layers: Sequence[Path], folder: Path
) -> Iterator[Options]:
    """A volume that the engine mounts as an overlay, while a container uses it."""
    for name in ("upper", "work"):
        (folder / name).mkdir()
    for number, layer in enumerate(reversed(layers)):
        (folder / str(number)).symlink_to(layer.resolve())
    options = ",".join(f"{name}={value}" for name, value in _places(layers, folder).items())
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
