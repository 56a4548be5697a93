"""Find the commit at which a PR left its target branch, for a case that doesn't name it."""

from collections import Counter

from reviewproof.git.clone import Clone
from reviewproof.git.command import git_text

_MOST_COMMITS = 250  # a longer PR is more likely the old history of a branch that was rewritten
_PULLS_ASKED = 15


def find_base(clone: Clone, head: str) -> str | None:
    """The base by the default branch, else by the other PRs. None if neither shows it."""
    if base := base_on_trunk(clone, head):
        return base
    tip = clone.default_tip()
    return _base_by_other_pulls(clone, head) or (_fork(clone, tip, head) if tip else None)


def base_on_trunk(clone: Clone, head: str) -> str | None:
    """The base as the default branch shows it, if that leaves a PR of a likely length."""
    tip = clone.default_tip()
    if not (base := _fork(clone, tip, head) if tip else None):
        return None
    length = git_text(clone.git_dir, "rev-list", "--count", "--first-parent", f"{base}..{head}")
    return base if int(length) <= _MOST_COMMITS else None


def _base_by_other_pulls(clone: Clone, head: str) -> str | None:
    """The next PRs began on the same branch as it then was, so they hold its history.

    One may be stale, or built on this PR, so the answer is the one that most of them give.
    """
    options = ("--sort=committerdate", "--format=%(committerdate:unix) %(objectname)")
    rows = clone.ask_refs(
        "for-each-ref", *options, "refs/pull/*/head", "refs/merge-requests/*/head"
    )
    since = clone.date(head).timestamp()
    later = [tip for time, tip in map(str.split, rows.splitlines()) if int(time) >= since]
    votes = Counter(filter(None, (_fork(clone, tip, head) for tip in later[:_PULLS_ASKED])))
    return max(votes, key=lambda base: (votes[base], clone.date(base)), default=None)


def _fork(clone: Clone, tip: str, head: str) -> str | None:
    """The merge base with `tip`'s branch as it stood before the PR was merged into it."""
    if not clone.is_ancestor(head, tip):  # squashed or rebased, so the branch never held the head
        return clone.merge_base(tip, head)
    holders = set(git_text(clone.git_dir, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    trunk = git_text(clone.git_dir, "rev-list", "--first-parent", tip).split()
    before = next(commit for commit in trunk if commit not in holders)
    # After a fast-forward the head is on the trunk itself, and nothing marks where the PR began.
    return None if before == head else clone.merge_base(before, head)
