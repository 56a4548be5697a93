"""`report` and `compare`. Both only read, so they work while a run is going."""

from pathlib import Path

from reviewproof.engine.config import Config
from reviewproof.report.build import build_report
from reviewproof.report.comparison import Comparison, compare_entrants
from reviewproof.report.rates import Estimator
from reviewproof.report.results import read_results
from reviewproof.report.schema import Report, ReportOptions
from reviewproof.store import Benchmark


def report(benchmark: Path | str, config: Config | None = None) -> Report:
    """Who is better, who is tied and at what cost, on the config's cases."""
    bench, config = Benchmark(benchmark), config or Config()
    options = config.section("report", ReportOptions)
    return build_report(bench, bench.case_ids(config.case), options)


load_report = report  # its public name, since `reviewproof.report` is a package


def compare(
    benchmark: Path | str, a: str, b: str, config: Config | None = None, *, planned: bool = False
) -> Comparison:
    """What `b` gained and lost against `a`. The two must have had the same fixer.

    The conclusion is the report's, which allows for every pair of reviewers. With `planned`, for a
    pair that was chosen before the results were seen, the two are tested alone.
    """
    bench, config = Benchmark(benchmark), config or Config()
    estimator = Estimator(config.section("report", ReportOptions).cluster_by)
    results = read_results(bench, bench.case_ids(config.case), bench.entrants())
    return compare_entrants(results, a, b, estimator, planned=planned, notice=bench.manifest.notice)
