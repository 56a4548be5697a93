import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import GATE_FAILED, WORK_REMAINS
from reviewproof.cli.options import Bench, Selection
from reviewproof.engine.config import Config
from reviewproof.report import load as pipeline
from reviewproof.report.comparison import ComparisonFormat, render_comparison
from reviewproof.report.render import ReportFormat, render
from reviewproof.report.schema import ClusterBy
from reviewproof.report.spreadsheet import Rows, spreadsheet
from reviewproof.util.errors import InputError
from reviewproof.util.files import write_atomic

log = logging.getLogger(__name__)

Clustering = Annotated[
    ClusterBy | None, Parameter(help="What counts as one independent sample; case by default.")
]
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
    cluster_by: Clustering = None,
    options: Selection | None = None,
) -> None:
    format = format or _BY_SUFFIX.get(output.suffix.lower() if output else "", "table")
    if rows and format != "csv":
        raise InputError("`--rows` goes with `--format csv`")
    result = pipeline.report(bench, _config(options, cluster_by))
    deliver(spreadsheet(result, rows) if rows else render(result, format), output)


def compare(
    bench: Bench,
    a: Annotated[str, Parameter(help="The reviewer to compare against.")],
    b: Annotated[str, Parameter(help="The candidate.")],
    /,
    *,
    fail_if_worse: Annotated[
        bool, Parameter(help="Exit 1 if B is distinguishably worse, or 3 if verdicts are lacking.")
    ] = False,
    planned: Annotated[
        bool, Parameter(help="The pair was chosen in advance: don't allow for the other pairs.")
    ] = False,
    format: Annotated[ComparisonFormat, Parameter(help="How to print the result.")] = "table",
    output: Output = None,
    cluster_by: Clustering = None,
    options: Selection | None = None,
) -> int:
    result = pipeline.compare(bench, a, b, _config(options, cluster_by), planned=planned)
    deliver(render_comparison(result, format), output)
    if fail_if_worse and result.worse:
        return GATE_FAILED
    if fail_if_worse and result.unpaired:
        log.warning("the gate is undecided: `run` the lacking trials, or narrow it with `--case`")
        return WORK_REMAINS
    if fail_if_worse and result.unusable[b] == 1:
        log.warning("the gate is undecided: %s gave no usable review; `report` says why", b)
        return WORK_REMAINS
    return 0


def _config(options: Selection | None, cluster_by: ClusterBy | None) -> Config:
    config = (options or Selection()).load()
    given = {"cluster_by": cluster_by} if cluster_by else {}
    return config.model_copy(update={"report": config.report | given})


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
