"""Find the repository whose history is mined: a local folder, a user's clone or one of ours."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from reviewproof.forge.address import parse_address, site_and_path
from reviewproof.git import Clone, Clones, local
from reviewproof.git.command import git_text
from reviewproof.util.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repository:
    name: str
    clone: Clone
    clone_url: str | None  # None means github.com, or nowhere
    tip: str


def open_repository(given: str, clones: Clones) -> Repository:
    """`given` is a folder, owner/name or a URL. A folder is remembered for later commands."""
    folder = Path(given).expanduser()
    if folder.is_dir():
        clone, tip = Clone(folder), None
        if not clone.exists():
            raise InputError(f"{folder} is not the top folder of a git repository")
        origin = git_text(clone.git_dir, "config", "remote.origin.url", check=False)
        name, url = _remote(origin) or (_name_of(folder), None)
        local.remember(name, folder)
    elif given.startswith((".", "/", "~")):
        raise InputError(f"{folder} is not a folder")
    else:
        name, url = _remote(given) or (parse_address(given).repo, None)
        clone, tip = _clone_of(name, url or f"https://github.com/{name}.git", clones)
    if not (tip := tip or clone.default_tip()):
        raise InputError(f"{given} has no commits")
    if clone.is_shallow:
        log.warning("the clone is shallow; `git fetch --unshallow` would give more history")
    return Repository(name, clone, url, tip)


def _clone_of(name: str, url: str, clones: Clones) -> tuple[Clone, str | None]:
    if clones.repos:
        return clones.users(name), None
    clone = clones.cached(name, url)
    clones.fetch(clone, url, ["HEAD"])
    return clone, clone.commit("refs/kept/HEAD")


def _remote(address: str) -> tuple[str, str | None] | None:
    """The owner/name and clone URL, with no credentials, of an address on another machine."""
    if address.startswith(("/", ".", "file:")):
        return None
    try:
        site, _ = site_and_path(address)
        if site is None:
            return None
        is_github = urlsplit(site.geturl()).hostname in ("github.com", "www.github.com")
        name = parse_address(address, kind="github" if is_github else "gitlab").repo
    except InputError:
        return None
    return name, None if is_github else f"{site.geturl()}/{name}.git"


def _name_of(folder: Path) -> str:
    """The last two parts of its path, in the letters that a case's id may have."""
    parts = ("local", "local", *folder.absolute().parts[1:])
    if folder.name in ("", "..", ".git"):
        parts = ("local", "local", *(p for p in folder.resolve().parts[1:] if p != ".git"))
    cleaned = (re.sub(r"[^\w.-]+", "-", part.removesuffix(".git")) for part in parts[-2:])
    return "/".join(part.lstrip(".-")[:60] or "local" for part in cleaned)
