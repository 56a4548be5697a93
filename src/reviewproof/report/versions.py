"""Each reviewer's stored versions, by the names that `compare` takes."""

from pathlib import Path

from reviewproof.records import Entrant, Record
from reviewproof.report.words import describe
from reviewproof.store import Benchmark


class Version(Record):
    name: str  # such as mine@1
    also: str | None  # mine, for the current version, or mine@previous
    reviewer: str
    changed: str  # since the version before
    cases: int  # with a stored trial


def reviewer_versions(benchmark: Path | str) -> list[Version]:
    """List each reviewer's versions, oldest first. A changed setting or script makes a new one.

    Args:
        benchmark: The benchmark's folder.

    Example:
        >>> [version.name for version in reviewer_versions("bench")]
    """
    bench = Benchmark(benchmark)
    results = [bench.results(case) for case in bench.case_ids()]
    found = []
    for current in (entrant for entrant in bench.entrants() if entrant.control is None):
        every = [*bench.versions(current.name), current]
        aliases = {len(every): current.name, len(every) - 1: f"{current.name}@previous"}
        found += [
            Version(
                name=f"{current.name}@{number}",
                also=aliases.get(number),
                reviewer=describe(entrant.reviewer),
                changed=_changed(every[number - 2], entrant) if number > 1 else "",
                cases=sum(case.links(entrant, 0) is not None for case in results),
            )
            for number, entrant in enumerate(every, 1)
        ]
    return found


def _changed(old: Entrant, new: Entrant) -> str:
    before, after = (
        {**e.reviewer.model_dump(exclude={"settings"}), **e.reviewer.settings}
        | e.model_dump(include={"filter", "fixer", "max_findings"})
        for e in (old, new)
    )
    return ", ".join(key for key in before | after if before.get(key) != after.get(key))
