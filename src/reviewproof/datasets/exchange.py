"""`import swe-care`, `import reviews` and `export`."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from reviewproof.datasets.reviews import UNNAMED, FoundReviews
from reviewproof.datasets.swe_care import read_cases
from reviewproof.datasets.swe_care_merge import merge_case
from reviewproof.datasets.swe_care_rows import row_from_case
from reviewproof.engine.config import Config
from reviewproof.git import Clones, complete_case
from reviewproof.records import Case, Name, Record, Review, ReviewState
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError, SetupError
from reviewproof.util.files import validate

log = logging.getLogger(__name__)


class SweCareImport(Record):
    """Cases that were new, that the benchmark had with gaps, and that it had in full."""

    added: int
    filled: int
    unchanged: int


class ReviewsImport(Record):
    """`reviewers` counts each one's reviews by state. `unknown` names what was skipped."""

    reviewers: dict[str, dict[ReviewState, int]]
    unknown: tuple[str, ...] = ()


class _Reviewer(Record):
    name: Name


def import_swe_care(
    source: Path | str, into: Path | str, *, revision: str | None = None, split: str | None = None
) -> SweCareImport:
    """Add SWE-CARE's cases. A case that exists keeps what it holds, and gains the rest.

    Args:
        source: A JSONL or parquet file, a folder, or a name on the hub.
        into: The benchmark folder to make or add to.
        revision: The revision on the hub.
        split: The split to read; `test` by default.

    Example:
        >>> import_swe_care("test.jsonl", "bench")
    """
    cases: dict[str, Case] = {}
    for case in read_cases(source, revision, split):
        cases[case.id] = merge_case(cases[case.id], case) if case.id in cases else case
    with Benchmark.filling(into) as bench:
        added = [case for case in cases.values() if not bench.has_case(case.id)]
        known = (bench.case(name) for name in cases if bench.has_case(name))
        filled = [new for old in known if (new := merge_case(old, cases[old.id])) != old]
        for case in (*added, *filled):
            bench.save_case(case)
    unchanged = len(cases) - len(added) - len(filled)
    return SweCareImport(added=len(added), filled=len(filled), unchanged=unchanged)


def import_reviews(
    path: Path | str, into: Path | str, name: str | None = None, *, roots: Sequence[str] = ()
) -> ReviewsImport:
    """Store reviews of the benchmark's cases.

    A file that can't be read stores nothing, and raises InputError once the others are stored.

    Args:
        path: A file of predictions, or a folder or zip of `<case id>.<suffix>` files.
        into: The benchmark that holds the cases.
        name: The reviewer's name in reports.
        roots: Where the tool had its checkout, if the case's files don't show it.

    Example:
        import_reviews("out", "bench", "bot")
    """
    bench = Benchmark(into)
    cases = bench.case_ids()
    found = FoundReviews(bench, roots)
    found.read(Path(path))
    if not found.by_tool:
        _raise_if_unreadable(found)
        held = f"; it has {_some(found.unknown)}" if found.unknown else ""
        raise InputError(f"{path} has no review of a case in {into}{held}")
    reviewers = _named(found.by_tool, name, path)
    for reviewer in reviewers:
        entrant = bench.entrant(validate(_Reviewer, {"name": reviewer}, repr(reviewer)).name)
        if entrant is not None and entrant.reviewer.kind != "imported":
            raise InputError(f"{into} already has a reviewer named {reviewer}; pass another --name")
    for reviewer, reviews in reviewers.items():
        bench.add_reviews(reviewer, reviews, origin="import reviews")
        _warn_of_gaps(bench, reviewer, reviews, cases)
    if found.unknown:
        log.warning("skipped %d that match no case: %s", len(found.unknown), _some(found.unknown))
    _raise_if_unreadable(found)
    states = {who: Counter(r.state for r in each.values()) for who, each in reviewers.items()}
    return ReviewsImport(reviewers=dict(states), unknown=tuple(sorted(found.unknown)))


def _raise_if_unreadable(found: FoundReviews) -> None:
    if found.unreadable:
        others = ", and the others were stored" if found.by_tool else ""
        listed = "; ".join(found.unreadable)
        raise InputError(f"{len(found.unreadable)} could not be read{others}: {listed}")


def _named(
    by_tool: Mapping[str, dict[str, Review]], name: str | None, path: Path | str
) -> dict[str, dict[str, Review]]:
    if UNNAMED in by_tool and len(by_tool) > 1:
        raise InputError(f"{path} mixes result.json files with other reviews; import them apart")
    if name is None:
        if UNNAMED in by_tool:
            raise InputError(f"{path} doesn't say which reviewer wrote it; pass --name")
        return dict(sorted(by_tool.items()))
    if name in by_tool or len(by_tool) == 1:
        return {name: by_tool.get(name) or next(iter(by_tool.values()))}
    return {f"{name}-{tool}": reviews for tool, reviews in sorted(by_tool.items())}


def _warn_of_gaps(
    bench: Benchmark, name: str, reviews: Mapping[str, Review], cases: Sequence[str]
) -> None:
    if failures := [f"{case}: {r.failure.message}" for case, r in reviews.items() if r.failure]:
        log.warning("%s: %d failed or unparsed, such as %s", name, len(failures), failures[0])
    if lacking := [c for c in cases if c not in reviews and not bench.imported_review(c, name)]:
        log.warning("%s has no review of %d of the %d cases", name, len(lacking), len(cases))


def _some(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:3]) + (", ..." if len(listed) > 3 else "")


def export_swe_care(
    benchmark: Path | str, config: Config | None = None
) -> Iterator[dict[str, Any]]:
    """Yield a SWE-CARE row for each case.

    Args:
        benchmark: The benchmark's folder.
        config: The cases, and the clones that supply the diffs that they lack.

    Example:
        >>> next(export_swe_care("bench"))["instance_id"]
    """
    config = config or Config()
    bench = Benchmark(benchmark)
    cases = list(bench.cases(config.case))  # a broken one stops us before any row
    if repos := config.repos or bench.repos:
        clones = Clones(repos, config.cache.resolve() / "clones", bench.bundle_path)
        cases = [_with_diffs(case, clones) for case in cases]
    if lacking := [case.id for case in cases if not (case.change.diff and case.final_diff)]:
        hint = "" if repos else "; --repos DIR reads them from clones"
        log.warning("%d rows have an empty patch (%s)%s", len(lacking), _some(lacking), hint)
    return map(row_from_case, cases)


def _with_diffs(case: Case, clones: Clones) -> Case:
    if case.change.diff and case.final_diff:
        return case
    try:
        clone = clones.for_case(case)
    except SetupError as error:
        log.warning("%s", error)
        return case
    case = complete_case(case, clone)
    base, final = case.change.base, case.final
    start = clone.merge_base(base, final) if base and final else None
    if case.final_diff or start is None or final is None:
        return case
    return case.model_copy(update={"final_diff": clone.diff(start, final)})
