"""Keep compiled Python between test runs, whose workspaces are thrown away.

pytest's own bytecode is made once for each installation. Runs of a repository's own commits add
what they import to a copy for that repository. Runs on a fix only read it, so no fix can affect
another. The driver keeps the checkout's bytecode by content: Python's own check, by size and time
in whole seconds, could take one version of a file for another.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.cache import build_once
from reviewproof.environments.runner import Job
from reviewproof.records import Record, digest
from reviewproof.sandbox import WORKSPACE, Mount


class _Made(Record):
    pass


def bytecode_folder(
    request: BuildRequest, key: str, job: Job, warm_up: Callable[[Mount], None]
) -> Mount:
    """The folder for PYTHONPYCACHEPREFIX. `warm_up` runs a test of ours that fills one."""

    def make_common(folder: Path) -> _Made:
        (folder / "pyc").mkdir()
        warm_up(Mount(folder / "pyc", writable=True))
        return _Made()

    def make_own(folder: Path) -> _Made:
        shutil.copytree(common / "pyc", folder / "pyc", symlinks=True)
        (folder / "pyc/by-content").mkdir()
        (folder / f"pyc{WORKSPACE}").touch()  # a file, where Python would need a folder
        return _Made()

    common = request.cache / f"bytecode-{key}"
    build_once(common, _Made, make_common)
    if job.session.workspace != WORKSPACE:
        return Mount(common / "pyc")
    own = request.cache / f"bytecode-{digest([key, request.checkout.repo])}"
    build_once(own, _Made, make_own)
    return Mount(own / "pyc", writable=not job.is_patched)
