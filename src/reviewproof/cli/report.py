import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import GATE_FAILED, WORK_REMAINS
from reviewproof.cli.options import Bench, Details, Margin, Selection
from reviewproof.report import load
from reviewproof.report.comparison_text import ComparisonFormat, render_comparison
from reviewproof.report.render import ReportFormat, render
from reviewproof.report.schema import ClusterBy
from reviewproof.report.spreadsheet import Rows, spreadsheet
from reviewproof.util.errors import InputError
from reviewproof.util.files import write_atomic

log = logging.getLogger(__name__)

Clustering = Annotated[
    ClusterBy | None, Parameter(help="What counts as one independent sample; case by default.")
]
Pool = Annotated[bool | None, Parameter(help="One verdict over all sources, not one for each.")]
Output = Annotated[Path | None, Parameter(help="Write to this file instead of standard output.")]

_BY_SUFFIX: dict[str, ReportFormat] = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
}


def report(
    bench: Bench,
    /,
    *,
    format: Annotated[
        ReportFormat | None, Parameter(help="By default, what the output's suffix says, or table.")
    ] = None,
    output: Output = None,
    rows: Annotated[Rows | None, Parameter(help="What each row of a CSV is.")] = None,
    details: Details = False,
    reviewer: Annotated[
        tuple[str, ...] | None, Parameter(help="Only this reviewer; repeatable.")
    ] = None,
    pool: Pool = None,
    cluster_by: Clustering = None,
    options: Selection | None = None,
) -> None:
    format = format or _BY_SUFFIX.get(output.suffix.lower() if output else "", "table")
    if rows and format != "csv":
        raise InputError("`--rows` goes with `--format csv`")
    config = (options or Selection()).load()
    config = config.with_section("report", cluster_by=cluster_by, pool=pool, reviewers=reviewer)
    result = load.load_report(bench, config)
    deliver(spreadsheet(result, rows) if rows else render(result, format, details=details), output)


def compare(
    bench: Bench,
    a: Annotated[str, Parameter(help="The baseline, such as mine@previous.")],
    b: Annotated[str, Parameter(help="The candidate.")],
    /,
    *,
    fail_if_worse: Annotated[
        bool, Parameter(help="Exit 0 only if B is as good, 1 if it is worse, 3 if undecided.")
    ] = False,
    margin: Margin = None,
    planned: Annotated[
        bool, Parameter(help="The pair was chosen in advance: don't allow for the other pairs.")
    ] = False,
    scores: Annotated[
        bool, Parameter(help="Compare the stored scores, as is done where there are no verdicts.")
    ] = False,
    format: Annotated[ComparisonFormat, Parameter(help="How to print the result.")] = "table",
    output: Output = None,
    pool: Pool = None,
    cluster_by: Clustering = None,
    options: Selection | None = None,
) -> int:
    config = (options or Selection()).load(margin=margin)
    config = config.with_section("report", cluster_by=cluster_by, pool=pool)
    if scores or load.has_only_scores(bench, a, b):
        if fail_if_worse:
            raise InputError("`--fail-if-worse` needs verdicts for both reviewers, not only scores")
        scored = load.compare_scores(bench, a, b, config, planned=planned)
        deliver(render_comparison(scored, format), output)
        return 0
    result = load.compare(bench, a, b, config, planned=planned, gate=fail_if_worse)
    deliver(render_comparison(result, format), output)
    if result.gate is None or result.gate.outcome == "passed":
        return 0
    log.warning("the gate: %s, as %s", result.gate.outcome, result.gate.reason)
    return GATE_FAILED if result.gate.outcome == "failed" else WORK_REMAINS


def deliver(text: str, output: Path | None) -> None:
    if output is None:
        print(text)
    elif output.is_dir():
        raise InputError(f"{output} is a folder; `--output` takes a file")
    elif output.exists() and not output.is_file():  # a pipe or /dev/stdout can't be replaced
        output.write_text(text + "\n", encoding="utf-8")
    else:
        write_atomic(output.resolve(), text + "\n")
        log.info("wrote %s", output)
