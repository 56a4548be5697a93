"""Fill in what a case lacks (full commit ids, base, diff, final commit) from its clone."""

from reviewproof.git.base import find_base
from reviewproof.git.clone import Clone
from reviewproof.git.clones import pull_ref
from reviewproof.records import Case


def complete_case(case: Case, clone: Clone) -> Case:
    """Fill the case's gaps from its clone. What the clone can't give stays None."""
    change = case.change
    head = clone.commit(change.head)
    assert head is not None, "Clones.for_case checks the head"
    named = case.final or (change.pr_number is not None and pull_ref(case))
    final = (clone.commit(named) if named else None) or case.final
    base = change.base or find_base(clone, head)
    diff = change.diff if case.diff_base in (None, base) else None  # the base was edited
    diff_base = base
    if diff is None and base and (start := clone.merge_base(base, head)):
        diff = clone.diff(start, head)
        if clone.missing_blobs(start) or clone.missing_blobs(head):
            diff_base = head  # never the base, so a diff that may lack files is made again
    message = change.commit_message or clone.message(head)
    filled = {"head": head, "base": base, "diff": diff, "commit_message": message}
    filled["title"] = change.title or message.partition("\n")[0]
    change = change.model_copy(update=filled)
    return case.model_copy(
        update={"change": change, "final": final, "diff_base": None if diff is None else diff_base}
    )
