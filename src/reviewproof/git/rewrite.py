"""Make new versions of files and commits, without writing to the clone."""

from collections.abc import Mapping
from typing import Literal

from reviewproof.git.bundle import make_bundle
from reviewproof.git.checkout import stage
from reviewproof.git.clone import Clone
from reviewproof.git.command import git, git_text
from reviewproof.git.merged import Merged

_AUTHOR = {"NAME": "Contributor", "EMAIL": "contributor@example.invalid"}


def rewritten(
    clone: Clone, merged: Merged, files: Mapping[str, bytes | None], message: str
) -> tuple[str, bytes]:
    """The change with these files replaced, as one new commit on its base, and a bundle of it.

    The commit has the change's date, and nothing else that leads back to it.
    """
    who = _AUTHOR | {"DATE": f"{merged.date.timestamp():.0f} +0000"}
    env = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
    with clone.scratch() as scratch:
        stage(clone, scratch, merged.commit, files)
        tree = git_text(scratch, "write-tree", "--missing-ok")
        args = ("commit-tree", "-p", merged.base, tree)
        commit = git(scratch, *args, stdin=f"{message}\n".encode(), env=env).decode().strip()
        bundle = make_bundle(scratch, [commit], [merged.base])
    assert bundle is not None
    return commit, bundle


def merge_file(
    clone: Clone, ours: bytes, base: bytes, theirs: bytes, winner: Literal["ours", "theirs"]
) -> bytes:
    """`ours` with the change from `base` to `theirs`. `winner` settles each conflict."""
    with clone.scratch() as scratch:
        paths = [scratch / name for name in ("ours", "base", "theirs")]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(content)
        git(scratch, "merge-file", f"--{winner}", *map(str, paths), check=False)
        return paths[0].read_bytes()
