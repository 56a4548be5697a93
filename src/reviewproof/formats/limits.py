"""How large a review may be, wherever it comes from."""

from collections.abc import Sequence

from pydantic_core import to_json

from reviewproof.records import Finding

MAX_FINDINGS = 10_000
MAX_REVIEW_BYTES = 32 * 2**20


def excess(findings: Sequence[Finding]) -> str | None:
    """Say which limit these findings pass, if any."""
    if len(findings) > MAX_FINDINGS:
        return f"{len(findings)} findings; the limit is {MAX_FINDINGS}"
    if len(to_json(findings)) > MAX_REVIEW_BYTES:
        return f"its findings are larger than the limit of {MAX_REVIEW_BYTES // 2**20} MB"
    return None
