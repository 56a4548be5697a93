"""The folders on this machine that were mined, so that later commands find their commits.

They are listed in the user's own state folder, and never in a benchmark.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import RootModel

from reviewproof.git.clone import Clone
from reviewproof.util.files import locked, read_json, validate, write_atomic

_Folders = RootModel[dict[str, list[Path]]]


def _list_path() -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return home / "reviewproof/folders.json"


def _folders() -> dict[str, list[Path]]:
    path = _list_path()
    known = validate(_Folders, read_json(path), path).root if path.exists() else {}
    return {repo: list(filter(os.path.isdir, folders)) for repo, folders in known.items()}


def remember(repo: str, folder: Path) -> None:
    path = _list_path()
    with locked(path.with_suffix(".lock")):
        known = _folders()
        known[repo] = list(dict.fromkeys([folder.resolve(), *known.get(repo, [])]))
        kept = {name: list(map(str, folders)) for name, folders in known.items() if folders}
        write_atomic(path, json.dumps(kept, indent=1))


def folders_of(repo: str) -> list[Path]:
    """List the local folders that were mined for a repository, the latest first."""
    return _folders().get(repo, [])


def folders_behind(case_ids: Iterable[str]) -> list[Path]:
    """The folders that hold these cases' later commits, and their git folders wherever they lie."""
    known, ids = _folders(), list(case_ids)
    used = (repo for repo in known if any(i.startswith(f"{repo.replace('/', '__')}-") for i in ids))
    clones = [Clone(folder) for repo in used for folder in known[repo]]
    return [path for c in clones if c.exists() for path in (c.path, c.objects.parent)]
