"""Pass rates by kind of oracle, category of comment, and the case's labels."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from reviewproof.report.rates import Estimator, share_of
from reviewproof.report.results import Problem
from reviewproof.report.schema import Slice

UNLABELLED = "unlabelled"

_DIMENSIONS: dict[str, Callable[[Problem], str | None]] = {
    "source": lambda problem: problem.source,
    "kind": lambda problem: problem.audit.kind if problem.audit else None,
    "category": lambda problem: problem.comment.category if problem.comment else None,
    "severity": lambda problem: problem.comment.severity if problem.comment else None,
    "domain": lambda problem: problem.case.labels.domain,
    "difficulty": lambda problem: problem.case.labels.difficulty,
    "repository": lambda problem: problem.case.change.repo,
}


def labels_of(problem: Problem) -> dict[str, str]:
    return {name: label(problem) or UNLABELLED for name, label in _DIMENSIONS.items()}


def breakdowns(
    scored: Mapping[str, Sequence[Problem]], estimator: Estimator
) -> dict[str, tuple[Slice, ...]]:
    """Pass rates by each dimension that has labels, and by source if there are several."""
    found = {name: _slices(label, scored, estimator) for name, label in _DIMENSIONS.items()}
    if len(found["source"]) == 1:
        del found["source"]
    return {name: own for name, own in found.items() if own}


def _slices(
    label: Callable[[Problem], str | None],
    scored: Mapping[str, Sequence[Problem]],
    estimator: Estimator,
) -> tuple[Slice, ...]:
    parts: dict[str, dict[str, list[Problem]]] = defaultdict(lambda: {name: [] for name in scored})
    for name, rows in scored.items():
        for row in rows:
            parts[label(row) or UNLABELLED][name].append(row)
    if parts.keys() == {UNLABELLED}:
        return ()
    slices = [
        Slice(
            value=value,
            oracles=len({row for rows in part.values() for row in rows}),
            reviewers={name: estimator.rate(rows, share_of(name)) for name, rows in part.items()},
        )
        for value, part in parts.items()
    ]
    return tuple(sorted(slices, key=lambda s: (s.value == UNLABELLED, -s.oracles, s.value)))
