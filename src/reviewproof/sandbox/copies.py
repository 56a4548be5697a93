"""A workspace made by copying, for where there are no overlays."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from reviewproof.sandbox.base import SYSTEM_PATH, Limits
from reviewproof.sandbox.process import run_process
from reviewproof.util.errors import StepError
from reviewproof.util.files import remove_tree

# A reflink shares a file's blocks until one side changes them. Btrfs, XFS and ZFS have them.
_COPY = ["cp", "-RPp", *(["--reflink=auto"] if sys.platform == "linux" else [])]
_NAMES_AT_ONCE = 500


def copy_layers(layers: Sequence[Path], target: Path) -> Path:
    """Make `target` from the layers, as an overlay would. Links are replaced, never followed."""
    target.mkdir()
    for layer in layers:
        _lay_over(layer, target)
    return target


def _lay_over(layer: Path, target: Path) -> None:
    whole = []
    for source in layer.iterdir():
        copy = target / source.name
        if not _is_folder(copy):
            copy.unlink(missing_ok=True)
        elif _is_folder(source):
            _lay_over(source, copy)
            continue
        else:
            remove_tree(copy)
        whole.append(source.name)
    env = {"PATH": f"{SYSTEM_PATH}:{os.environ.get('PATH', os.defpath)}"}
    for start in range(0, len(whole), _NAMES_AT_ONCE):
        argv = [*_COPY, "--", *whole[start : start + _NAMES_AT_ONCE], str(target.absolute())]
        if not (finished := run_process(argv, env=env, limits=Limits(), cwd=layer)).ok:
            message = f"could not copy the checkout: {finished.last_words()}"
            raise StepError("sandbox", "harness", message)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
