"""Pass rates by kind of oracle, category of comment, and the case's labels."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from reviewproof.report.rates import Estimator, share_of
from reviewproof.report.results import Row
from reviewproof.report.schema import Slice

UNLABELLED = "unlabelled"

DIMENSIONS: dict[str, Callable[[Row], str | None]] = {
    "source": lambda row: row.oracle.source,
    "kind": lambda row: row.audit.kind if row.audit else None,
    "category": lambda row: row.comment.category if row.comment else None,
    "domain": lambda row: row.case.labels.domain,
    "difficulty": lambda row: row.case.labels.difficulty,
    "repository": lambda row: row.case.change.repo,
}


def breakdowns(
    scored: Mapping[str, Sequence[Row]], estimator: Estimator
) -> dict[str, tuple[Slice, ...]]:
    """A dimension is left out if no oracle has a label for it, and a lone source is."""
    found = {name: _slices(label, scored, estimator) for name, label in DIMENSIONS.items()}
    if len(found["source"]) == 1:
        del found["source"]
    return {name: own for name, own in found.items() if any(s.value != UNLABELLED for s in own)}


def _slices(
    label: Callable[[Row], str | None], scored: Mapping[str, Sequence[Row]], estimator: Estimator
) -> tuple[Slice, ...]:
    parts: dict[str, dict[str, list[Row]]] = defaultdict(lambda: {name: [] for name in scored})
    for name, rows in scored.items():
        for row in rows:
            parts[label(row) or UNLABELLED][name].append(row)
    slices = [
        Slice(
            value=value,
            oracles=len({row for rows in part.values() for row in rows}),
            reviewers={name: estimator.rate(rows, share_of(name)) for name, rows in part.items()},
        )
        for value, part in parts.items()
    ]
    return tuple(sorted(slices, key=lambda s: (s.value == UNLABELLED, -s.oracles, s.value)))
