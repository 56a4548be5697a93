"""`import martian`."""

from collections import defaultdict
from pathlib import Path

from reviewproof.datasets.martian import MartianBench, MartianProfile, read_martian
from reviewproof.records import Profile, Record, Review
from reviewproof.records.scores import ScoredReview, ScorerEntry, review_key
from reviewproof.store import Benchmark
from reviewproof.store.scores import save_scorer, save_scores
from reviewproof.util.errors import InputError

_ORIGIN = "Martian"


class MartianImport(Record):
    """What `import martian` stored. `scorers` has one name for each of Martian's judges."""

    cases: int
    comments: int
    reviewers: tuple[str, ...]
    scorers: tuple[str, ...]


def import_martian(
    path: Path | str, into: Path | str, profile: MartianProfile = "all"
) -> MartianImport:
    """Import the offline bench. It records no commits, so its cases can be scored but not run.

    Args:
        path: Martian's `offline` folder.
        into: The benchmark's folder.
        profile: Which golden comments count. `core` leaves out style and speculation, and
            `strict` also speed, tests and docs.

    Example:
        >>> import_martian("code-review-benchmark/offline", "martian", "core")
    """
    data = read_martian(Path(path), profile)
    by_tool: dict[str, dict[str, Review]] = defaultdict(dict)
    for (case, tool), review in data.reviews.items():
        by_tool[tool][case] = review
    with Benchmark.filling(into) as bench:
        for entrant in bench.entrants():
            if entrant.name in by_tool and entrant.reviewer.settings.get("origin") != _ORIGIN:
                raise InputError(f"{into} already has another reviewer named {entrant.name}")
        for imported in data.cases:
            bench.save_case(imported)
        for tool, reviews in by_tool.items():
            bench.add_reviews(tool, reviews, _ORIGIN)
        scorers = tuple(
            _store_verdicts(bench, data, judge, profile, list(by_tool)) for judge in data.scores
        )
    return MartianImport(
        cases=len(data.cases),
        comments=sum(len(case.comments) for case in data.cases),
        reviewers=tuple(sorted(by_tool)),
        scorers=scorers,
    )


def _store_verdicts(
    bench: Benchmark, data: MartianBench, judge: str, profile: MartianProfile, tools: list[str]
) -> str:
    settings = {"origin": _ORIGIN} | ({} if profile == "all" else {"profile": profile})
    scorer = Profile(kind="recorded", settings={**settings}, model=judge)
    entry = ScorerEntry(name=f"martian-{judge}", profile=scorer)
    for case in data.cases:
        scored = [
            # The review as stored, in which keys have been blanked.
            ScoredReview(reviewer=tool, review=review_key(review), score=score)
            for tool in tools
            if (score := data.scores[judge].get((case.id, tool)))
            and (review := bench.imported_review(case.id, tool))
        ]
        save_scores(bench, bench.case(case.id), entry, scored)
    save_scorer(bench, entry)
    return entry.name
