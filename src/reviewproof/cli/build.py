import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.authoring import build as pipeline
from reviewproof.cli.app import WORK_REMAINS, printable
from reviewproof.cli.options import Bench, Distributed, Dollars, Format
from reviewproof.records import Funnel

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
    print(summary.model_dump_json(indent=1) if format == "json" else printable(describe(summary)))
    if summary.faults:
        log.warning("faults left some work undone; run the same command again to go on")
        return WORK_REMAINS
    return 0


def describe(summary: pipeline.BuildSummary) -> str:
    funnel = summary.funnel
    lines = [*_table(funnel), ""] if funnel.stages else []
    lines.append(
        f"Oracles: {summary.oracles} ({summary.behavioural} measured as behavioural, "
        f"{summary.structural} as structural)."
    )
    if funnel.filter_labels:
        precision, recall = (
            "unknown" if share is None else f"{share:.0%}"
            for share in (funnel.filter_precision, funnel.filter_recall)
        )
        lines.append(
            f"Filter: precision {precision}, recall {recall}, "
            f"on {funnel.filter_labels} labelled comments."
        )
    return "\n".join(lines)


def _table(funnel: Funnel) -> list[str]:
    width = max(len(stage.name) for stage in funnel.stages)
    rows = [f"{'stage':<{width}}    PRs  comments     cost  comments left behind"]
    for stage in funnel.stages:
        cost = "unknown" if stage.dollars is None else f"${stage.dollars:.2f}"
        start = f"{stage.name:<{width}} {stage.cases:>6} {stage.comments:>9} {cost:>8}"
        reasons = [f"{count:>4} {reason}" for reason, count in stage.dropped.items()]
        if stage.added:
            reasons.append(f"{stage.added:>+4} added in curate or imported")
        rows.append(f"{start} {reasons[0]}" if reasons else start)
        rows += [f"{'':<{len(start)}} {reason}" for reason in reasons[1:]]
    return rows
