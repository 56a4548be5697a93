"""Where scores are kept: each scorer's settings once, and its scores beside each case."""

from collections.abc import Iterable

from reviewproof.records import Case
from reviewproof.records.scores import CaseScores, ScoredReview, ScorerEntry, case_key
from reviewproof.store import documents
from reviewproof.store.benchmark import Benchmark


def scorers(bench: Benchmark) -> list[ScorerEntry]:
    found = (documents.load(path, ScorerEntry) for path in bench.path.glob("scorers/[!.]*.json"))
    return sorted(found, key=lambda entry: entry.name)


def save_scorer(bench: Benchmark, entry: ScorerEntry) -> None:
    bench.save_note(f"scorers/{entry.name}", entry)


def load_scores(bench: Benchmark, case: Case, entry: ScorerEntry) -> tuple[ScoredReview, ...]:
    """Return a case's stored scores, or none if it or the scorer's settings have changed."""
    stored = bench.results(case.id).note(f"scores/{entry.name}", CaseScores)
    current = stored and stored.scorer == entry.key and stored.case == case_key(case)
    return stored.reviews if stored and current else ()


def save_scores(
    bench: Benchmark, case: Case, entry: ScorerEntry, reviews: Iterable[ScoredReview]
) -> None:
    scores = CaseScores(scorer=entry.key, case=case_key(case), reviews=tuple(reviews))
    bench.results(case.id).save_note(f"scores/{entry.name}", scores)
