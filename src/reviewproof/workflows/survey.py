"""What a repository and this machine have: the forge, language, tests, bots, keys and agents."""

import logging
import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reviewproof.environments.steering import is_test_file
from reviewproof.forge.address import parse_address, site_and_path
from reviewproof.forge.pulls import ForgeError
from reviewproof.git import Clone
from reviewproof.git.command import git_text
from reviewproof.llm import FoundKey, keys_in_environment
from reviewproof.mining.history.syntax import language_of
from reviewproof.util.errors import InputError, MissingKey, ReviewproofError

log = logging.getLogger(__name__)

_AGENTS = {"claude-code": "claude", "codex": "codex", "pr-agent": "pr-agent"}
# Without a token, a bot is known only by its settings.
_BOT_FILES = {
    ".coderabbit.yaml": "coderabbitai",
    ".coderabbit.yml": "coderabbitai",
    ".cursor/BUGBOT.md": "cursor",
    ".gemini/config.yaml": "gemini-code-assist",
    ".pr_agent.toml": "qodo-merge-pro",
    ".sourcery.yaml": "sourcery-ai",
    "greptile.json": "greptile-apps",
}


@dataclass(frozen=True)
class Survey:
    url: str | None  # of the repository on its forge
    has_token: bool
    language: str | None
    test_files: int
    bots: list[str]
    keys: list[FoundKey]
    agents: list[str]


def survey(folder: Path) -> Survey:
    """Only the forge is asked anything, and only if its token is set."""
    if not (clone := Clone(folder)).exists():
        raise InputError(f"{folder.absolute()} is not the top folder of a git repository")
    if not (tip := clone.default_tip()):
        raise InputError(f"{folder.absolute()} has no commits")
    files, url = list(clone.files(tip)), forge_url(folder)
    languages = Counter(filter(None, map(language_of, files)))
    seen = _recent_bots(url) if url else None
    configured = (bot for path, bot in _BOT_FILES.items() if path in files)
    return Survey(
        url=url,
        has_token=seen is not None,
        language=max(languages, key=languages.__getitem__, default=None),
        test_files=sum(map(is_test_file, files)),
        bots=list(dict.fromkeys([*(seen or ()), *configured])),
        keys=keys_in_environment(),
        agents=[spec for spec, program in _AGENTS.items() if shutil.which(program)],
    )


def forge_url(folder: Path) -> str | None:
    """The address of the clone's `origin`, without credentials, if that is on another machine."""
    origin = git_text(Clone(folder).git_dir, "config", "remote.origin.url", check=False)
    try:
        site, path = site_and_path(origin) if origin[:1] not in "/." else (None, "")
    except InputError:
        return None
    return f"{site.geturl()}{PurePosixPath(path)}".removesuffix(".git") if site else None


def _recent_bots(url: str) -> list[str] | None:
    """None if the forge can't be read. A token is sent only to the host that it belongs to."""
    from reviewproof.forge.bots.recent import recent_bots

    try:
        address = parse_address(url)
        is_own_host = address.api_url == parse_address(address.repo, kind=address.kind).api_url
        return [*recent_bots(address)] if is_own_host else None
    except (MissingKey, InputError):
        return None
    except (ReviewproofError, ForgeError) as error:
        log.warning("could not read %s: %s", url, error)
        return None
