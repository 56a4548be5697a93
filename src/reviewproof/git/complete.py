"""Fill in what a case lacks (full commit ids, base, diff, final commit) from its clone."""

from reviewproof.git.clone import Clone
from reviewproof.git.clones import pull_ref
from reviewproof.git.command import git_text
from reviewproof.records import Case


def complete_case(case: Case, clone: Clone) -> Case:
    """What the clone can't give stays None."""
    change = case.change
    head = clone.commit(change.head)
    assert head is not None, "Clones.for_case checks the head"
    named = case.final or (change.pr_number is not None and pull_ref(case))
    final = (clone.commit(named) if named else None) or case.final
    base = change.base or _recover_base(clone, head)
    diff = change.diff
    if diff is None and base and (start := clone.merge_base(base, head)):
        diff = clone.diff(start, head)
    message = change.commit_message or clone.message(head)
    filled = {"head": head, "base": base, "diff": diff, "commit_message": message}
    filled["title"] = change.title or message.partition("\n")[0]
    return case.model_copy(update={"change": change.model_copy(update=filled), "final": final})


def _recover_base(clone: Clone, head: str) -> str | None:
    """The merge base with the default branch as it stood before the PR was merged."""
    tip = clone.default_tip()
    if tip is None:
        return None
    if not clone.is_ancestor(head, tip):  # squashed or rebased, so the branch never held the head
        return clone.merge_base(tip, head)
    holders = set(git_text(clone.git_dir, "rev-list", "--ancestry-path", f"{head}..{tip}").split())
    trunk = git_text(clone.git_dir, "rev-list", "--first-parent", tip).split()
    before = next(commit for commit in trunk if commit not in holders)
    # After a fast-forward the head is on the trunk itself, and nothing marks where the PR began.
    return None if before == head else clone.merge_base(before, head)
