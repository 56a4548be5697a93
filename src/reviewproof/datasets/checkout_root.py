"""Work out where a tool on another machine had its checkout, from the files of the case."""

from collections.abc import Collection, Sequence

from reviewproof.records import Case, Review
from reviewproof.util.diff import parse_diff


def absolute_paths(review: Review) -> set[str]:
    files = {finding.file or "" for finding in review.findings}
    return {file for file in files if file.startswith("/") or file[1:3] == ":/"}


def root_from_files(paths: Collection[str], case: Case) -> str | None:
    """Return the folder below which most paths are changed or commented files of the case."""
    files = {file.path for file in parse_diff(case.change.diff or "")}
    files |= {comment.file for comment in case.comments if comment.file}
    roots = [
        path[:cut]
        for path in paths
        for cut, character in enumerate(path)
        if character == "/" and path[cut + 1 :] in files
    ]
    fitting = sorted((root for root in set(roots) if _fits(root, paths)), key=len)
    return max(fitting, key=roots.count, default=None)


def root_among(paths: Collection[str], roots: Sequence[str]) -> str | None:
    """Return the one of the other reviews' roots that holds these paths too."""
    holding = {r for r in roots if _fits(r, paths) and any(p.startswith(f"{r}/") for p in paths)}
    return holding.pop() if len(holding) == 1 else None


def _fits(root: str, paths: Collection[str]) -> bool:
    """A path right beside the root suggests that the root is really a folder of the checkout."""
    parent = root.rpartition("/")[0]
    return not parent or all(p.startswith(f"{root}/") for p in paths if p.startswith(f"{parent}/"))
