"""The diffs of a row: the change under review, and what fixed it."""

from reviewproof.authoring.evidence import CaseEvidence
from reviewproof.git import Checkout
from reviewproof.records import Case, Comment, Oracle, Record


class Diff(Record):
    title: str
    text: str = ""
    note: str = ""  # why there is no text


def diffs_of(
    case: Case, comment: Comment, oracle: Oracle, checkout: Checkout | None, without: str = ""
) -> list[Diff]:
    """Return the diffs that a row shows. `without` says why there is no checkout."""
    evidence = CaseEvidence(case, checkout).of(comment)
    diffs = [Diff(title="The diff under review", text=evidence.under_review, note="Not known.")]
    if oracle.reference_patch:
        diffs.insert(0, Diff(title="The reference fix", text=oracle.reference_patch))
    if oracle.bug is None:
        note = without or lacking_final(case, checkout) or "Nothing changed after the review."
        title = "What the author changed afterwards"
        diffs.append(Diff(title=title, text=evidence.later, note=note))
    return diffs


def lacking_final(case: Case, checkout: Checkout | None) -> str | None:
    if case.final is None:
        return "The PR's final commit is not known."
    if checkout and not checkout.clone.commit(case.final):
        return (
            f"The clone lacks the PR's final commit. Run `git fetch origin {case.final}` in "
            f"{checkout.clone.path}, and start `curate` again."
        )
    return None
