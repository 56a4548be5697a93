"""`import c-crab`."""

from dataclasses import replace
from pathlib import Path

from reviewproof.datasets.c_crab import ImportedCase, Release, convert, read_release
from reviewproof.datasets.swe_care_merge import merge_case
from reviewproof.records import Entrant, Funnel, Profile, Record
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError


class CCrabImport(Record):
    cases: int
    repositories: int
    oracles: int
    reviewers: tuple[str, ...]


def import_c_crab(path: Path | str, into: Path | str) -> CCrabImport:
    """Import c-CRAB's cases, oracles and results. Importing again keeps edits and later results.

    Args:
        path: A folder or zip with the full release, or with its results alone.
        into: The benchmark folder to make or add to.

    Example:
        >>> import_c_crab("dataset", "crab")
    """
    release = read_release(Path(path))
    cases = list(convert(release))
    entrants = {tool: _entrant(release, tool) for tool in sorted(release.evaluated)}
    with Benchmark.filling(into) as bench:
        _check_names(bench, entrants)
        cases = [_joined(bench, imported) for imported in cases]
        for imported in cases:
            _store(bench, imported, entrants)
        for entrant in entrants.values():
            bench.save_entrant(entrant)
        if release.funnel and bench.note("funnel", Funnel) is None:
            bench.save_note("funnel", release.funnel)
    return CCrabImport(
        cases=len(cases),
        repositories=len({imported.case.change.repo for imported in cases}),
        oracles=sum(len(imported.oracles) for imported in cases),
        reviewers=tuple(entrants),
    )


def _entrant(release: Release, tool: str) -> Entrant:
    models = sorted({result.model for result in release.evaluated[tool].values() if result.model})
    return Entrant(
        name=tool,
        reviewer=Profile(kind="recorded", settings={"origin": "c-CRAB"}, confined=False),
        fixer=Profile(
            kind="recorded", settings={"origin": "c-CRAB"}, model=", ".join(models) or None
        ),
    )


def _store(bench: Benchmark, imported: ImportedCase, entrants: dict[str, Entrant]) -> None:
    case = imported.case
    known = {oracle.id for oracle in bench.oracles(case.id, rejected=True)}
    for oracle in imported.oracles:
        if oracle.id not in known:
            bench.save_oracle(case.id, oracle)
    results = bench.results(case.id)
    for trial in imported.trials:
        entrant, review = entrants[trial.reviewer], imported.reviews.get(trial.reviewer)
        is_news = review != bench.imported_review(case.id, entrant.name)
        if results.links(entrant, 0) is None or (review and is_news):
            results.import_trial(entrant, trial)
        if review and is_news:
            results.save_note(f"imported/{entrant.name}", review)
    bench.save_case(case)


def _check_names(bench: Benchmark, entrants: dict[str, Entrant]) -> None:
    for name, entrant in entrants.items():
        if bench.entrant(name) not in (None, entrant):
            raise InputError(f"{bench.path} already has another reviewer named {name}")


def _joined(bench: Benchmark, imported: ImportedCase) -> ImportedCase:
    """Merge the case with what the benchmark already holds about it."""
    case = imported.case
    if not bench.has_case(case.id):
        return imported
    known = bench.case(case.id)
    shared = {(c.id, c.text) for c in known.comments} & {(c.id, c.text) for c in case.comments}
    tested = {oracle.comment for oracle in imported.oracles}
    if known.source != case.source and not tested <= {name for name, _ in shared}:
        raise InputError(
            f"{bench.path} already has {case.id} from {known.source}, with its comments numbered "
            "otherwise; import c-CRAB into a new folder first, and add the other cases to that"
        )
    merged = merge_case(known, case).model_copy(update={"source": case.source})
    return replace(imported, case=merged)
