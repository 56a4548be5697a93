"""`report` and `compare`. Both only read, so they work while a run is going."""

from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.records import Entrant
from reviewproof.report.build import build_report
from reviewproof.report.comparison import Comparison, compare_entrants
from reviewproof.report.results import read_results
from reviewproof.report.schema import Report, ReportOptions
from reviewproof.report.score_comparison import ScoreComparison, compare_scored
from reviewproof.store import Benchmark
from reviewproof.store.scores import scorers
from reviewproof.util.errors import InputError


def load_report(benchmark: Path | str, config: Config | None = None) -> Report:
    """Say who is better, who is tied and at what cost.

    Args:
        benchmark: The benchmark's folder.
        config: Its `case` patterns and `report` table narrow and shape the report.

    Example:
        >>> load_report("bench").reviewers["mine"].pass_rate
    """
    bench, config = Benchmark(benchmark), config or Config()
    options, entrants = config.section("report", ReportOptions), bench.entrants()
    if chosen := [bench.find_entrant(name) for name in options.reviewers]:
        if earlier := [entrant.name for entrant in chosen if entrant not in entrants]:
            raise InputError(f"to see an earlier version of {earlier[0]}, use `compare`")
        entrants = [entrant for entrant in entrants if entrant.control or entrant in chosen]
    return build_report(bench, entrants, config.case, options)


def compare(
    benchmark: Path | str,
    a: str,
    b: str,
    config: Config | None = None,
    *,
    planned: bool = False,
    gate: bool = False,
) -> Comparison:
    """Show what `b` gained and lost against `a`. The two must have had the same fixer.

    Args:
        benchmark: The benchmark's folder.
        a: The baseline: a name, `NAME@previous`, or `NAME@N` for its Nth version.
        b: The candidate, named in the same way.
        config: Its `case` patterns, `report` table and `margin`.
        planned: The pair was chosen before the results were seen, so it is tested alone.
            Otherwise the conclusion is the report's, which allows for every pair of reviewers.
        gate: Also decide whether `b` may replace `a`. This tests the pair alone.

    Example:
        >>> compare("bench", "mine@previous", "mine", gate=True).gate.outcome
    """
    bench, config = Benchmark(benchmark), config or Config()
    pair = {name: executed_entrant(bench, name) for name in (a, b)}
    current = {entrant.name: entrant for entrant in bench.entrants()}
    is_alone = planned or gate or not pair.keys() <= current.keys()
    results = read_results(bench, bench.case_ids(config.case), pair if is_alone else current)
    options, margin = config.section("report", ReportOptions), config.margin / 100
    comparison = compare_entrants(results, a, b, options, margin if gate else None)
    return comparison.model_copy(update={"notice": bench.manifest.notice})


def compare_scores(
    benchmark: Path | str, a: str, b: str, config: Config | None = None, *, planned: bool = False
) -> ScoreComparison:
    """Test `b` against `a` on each stored score, such as a judge's precision, recall and F1.

    Args:
        benchmark: The benchmark's folder.
        a: The baseline's name.
        b: The candidate's name.
        config: Its `case` patterns and `report` table.
        planned: The pair was chosen before the results were seen, so it is tested alone.

    Example:
        >>> compare_scores("martian", "augment", "bugbot").summary[0]
    """
    bench, config = Benchmark(benchmark), config or Config()
    pair = {name: bench.find_entrant(name) for name in (a, b)}
    others = {} if planned else {entrant.name: entrant for entrant in bench.entrants()}
    results = read_results(bench, bench.case_ids(config.case), others | pair)
    comparison = compare_scored(results, a, b, config.section("report", ReportOptions))
    return comparison.model_copy(update={"notice": bench.manifest.notice})


def has_only_scores(benchmark: Path | str, *names: str) -> bool:
    """Whether there are scores, and one of these reviewers has never had a fixer."""
    bench = Benchmark(benchmark)
    return any(bench.find_entrant(name).fixer is None for name in names) and bool(scorers(bench))


def executed_entrant(bench: Benchmark, name: str) -> Entrant:
    """The entrant of that name, which a fixer must have acted for."""
    if (entrant := bench.find_entrant(name)).fixer is None:
        raise InputError(
            f"{name} has no verdicts yet; run it with `--reviewer {name} --fixer SPEC`"
        )
    return entrant
