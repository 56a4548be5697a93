"""Data and programs that a test may need and a newcomer may lack."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def shared_data(name):
    """A file or folder of public test data, which is not part of this repository."""
    path = Path(os.environ.get("REVIEWPROOF_DATA", ROOT.parent / "shared/data")) / name
    if not path.exists():
        pytest.skip(f"needs the public data set {name}; see CONTRIBUTING.md")
    return path


def program(name, how_to_get):
    return shutil.which(name) or pytest.skip(f"needs the program {name}: {how_to_get}")
