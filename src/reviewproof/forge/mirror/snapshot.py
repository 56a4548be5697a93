"""A case as the mirror gets it: two commits without history, and text that notifies nobody."""

import re
from pathlib import Path

from reviewproof.git import Checkout
from reviewproof.git.command import APPLY, git, git_text
from reviewproof.records import Change

ASIDE = "reviewproof-aside/"  # the folder for files that would make a forge act
_ACTIVE = re.compile(
    rb"\.(github/workflows|circleci|buildkite)/.*|(\.github/|\.gitlab/|docs/)?CODEOWNERS|Jenkinsfile"
    rb"|\.?(gitlab-ci|travis|cirrus|drone|appveyor|azure-pipelines|readthedocs)\.ya?ml",
    re.I | re.S,
)
# A mirror is known by the ids of its first two commits, so neither this text nor theirs may change.
_README = b"reviewproof opens and closes pull requests here, to score review bots. Add nothing.\n"
_LONG_AGO = "946684800 +0000"
# After each: a mention, a reference, an entity that could spell one, a link, a slash command.
_LIVE = re.compile(
    r"@(?=\S)|[#!](?=\d)|\bGH-(?=\d)|&(?=[#\w])"
    r"|/(?:issues|pull|merge_requests|discussions|work_items|commit)/(?=\w)|^[ \t]*/(?=\w)",
    re.I | re.M,
)
_DRAFT = re.compile(r"^(\s*(\[(draft|wip)\]|\((draft|wip)\)|(draft|wip)\b:?))+", re.I)
_MAX_TITLE, _MAX_DESCRIPTION = 250, 60_000


def inert(text: str) -> str:
    """The text with a zero-width space in whatever would notify, link back or give a command."""
    return _LIVE.sub("\\g<0>\u200b", text.replace("\0", ""))


def title_of(change: Change) -> str:
    """The PR's title, without a draft's prefix, since bots skip drafts."""
    return inert(" ".join(_DRAFT.sub("", change.title).split()))[:_MAX_TITLE] or "Change"


def description_of(change: Change) -> str:
    return inert("\n\n".join(filter(None, (change.description, change.issue))))[:_MAX_DESCRIPTION]


def first_commits(git_dir: Path) -> tuple[str, str]:
    """Write the root of every branch, and an empty commit on it that replaces a finished case."""
    blob = git(git_dir, "hash-object", "-w", "--stdin", stdin=_README).strip()
    tree = git(git_dir, "mktree", stdin=b"100644 blob %s\tREADME.md\n" % blob).decode().strip()
    root = _commit(git_dir, tree, None, "Start")
    return root, _commit(git_dir, tree, root, "Nothing to review")


def case_commits(
    scratch: Path, root: str, change: Change, checkout: Checkout, key: str
) -> tuple[str, str]:
    """Write the base's files as a commit on `root`, and the head's on that.

    The head's id is new each time, since a forge keeps a bot's check with the commit.
    """
    old = checkout.base or _before(scratch, checkout.head, change.diff or "")
    missing = {
        blob.encode()
        for commit in filter(None, (checkout.base, checkout.head))
        for blob in checkout.clone.missing_blobs(commit)
    }
    listings = [_files(scratch, tree) for tree in (old, checkout.head)]
    lacking = {p for files in listings for p, about in files.items() if about[-40:] in missing}
    before, after = (_tree(scratch, files, lacking) for files in listings)
    base = _commit(scratch, before, root, "Base")
    message = inert(change.commit_message) or title_of(change)
    return base, _commit(scratch, after, base, message, key)


def _before(scratch: Path, head: str, diff: str) -> str:
    """The base's files, for a case that has only its diff."""
    git(scratch, "read-tree", head)
    git(scratch, *APPLY, "--cached", "--reverse", stdin=diff.encode())
    return git_text(scratch, "write-tree", "--missing-ok")


def _files(scratch: Path, tree: str) -> dict[bytes, bytes]:
    rows = (row.partition(b"\t") for row in git(scratch, "ls-tree", "-r", "-z", tree).split(b"\0"))
    return {path: about for about, _, path in rows if path}


def _tree(scratch: Path, files: dict[bytes, bytes], without: set[bytes]) -> str:
    entries = (
        b"%s\t%s%s\0" % (about, ASIDE.encode() if _ACTIVE.fullmatch(path) else b"", path)
        for path, about in files.items()
        if path not in without
    )
    (scratch / "index").unlink(missing_ok=True)
    git(scratch, "update-index", "-z", "--index-info", stdin=b"".join(entries))
    return git_text(scratch, "write-tree")


def _commit(git_dir: Path, tree: str, parent: str | None, message: str, key: str = "") -> str:
    """Without a key, the same files always give the same commit."""
    who = {"NAME": "Contributor", "EMAIL": f"{key or 'contributor'}@example.invalid"}
    who |= {} if key else {"DATE": _LONG_AGO}
    env = {f"GIT_{role}_{field}": who[field] for role in ("AUTHOR", "COMMITTER") for field in who}
    args = ("commit-tree", *(("-p", parent) if parent else ()), tree)
    return git(git_dir, *args, stdin=f"{message}\n".encode(), env=env).decode().strip()
