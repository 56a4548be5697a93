import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.authoring import build as pipeline
from reviewproof.cli.app import WORK_REMAINS, show
from reviewproof.cli.options import Bench, Distributed, Dollars, Format
from reviewproof.report import sections
from reviewproof.report.document import Document, terminal

log = logging.getLogger(__name__)


def build(
    bench: Bench,
    /,
    *,
    model: Annotated[
        str | None, Parameter(help="The model that filters comments and writes tests.")
    ] = None,
    fixer: Annotated[
        str | None, Parameter(help="The fixer that must pass each test; agent:MODEL by default.")
    ] = None,
    labels: Annotated[
        Path | None, Parameter(help="A CSV file with the columns case, comment and testable.")
    ] = None,
    budget: Dollars = None,
    funnel_only: Annotated[bool, Parameter(help="Only show the funnel; build nothing.")] = False,
    format: Format = "table",
    options: Distributed | None = None,
) -> int:
    if funnel_only:
        summary = pipeline.funnel(bench, labels=labels)
    else:
        config = (options or Distributed()).load(fixer=fixer, budget=budget)
        summary = pipeline.build(bench, config, model=model, labels=labels)
    show(summary, format, describe(summary))
    if summary.faults:
        log.warning("faults left some work undone; run the same command again to go on")
        return WORK_REMAINS
    return 0


def describe(summary: pipeline.BuildSummary) -> str:
    oracles = (
        f"Oracles: {summary.oracles} ({summary.behavioural} measured as behavioural, "
        f"{summary.structural} as structural)."
    )
    return terminal(Document("", None, (), [sections.funnel(summary.funnel)], oracles))
