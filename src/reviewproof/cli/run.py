import logging
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.table import Table

from reviewproof.cli.app import WORK_REMAINS
from reviewproof.cli.options import Bench, Details, Distributed, Dollars, Format, Margin
from reviewproof.engine.config import Config
from reviewproof.engine.plugins import split_name
from reviewproof.report.load import load_report
from reviewproof.report.render import render
from reviewproof.report.words import some
from reviewproof.trials import run as pipeline
from reviewproof.trials.plan import Plan, plan
from reviewproof.util.errors import InputError, SetupError
from reviewproof.util.files import validate

log = logging.getLogger(__name__)


def run(
    bench: Bench,
    /,
    *,
    reviewer: Annotated[
        tuple[str, ...], Parameter(help="NAME=SPEC, a spec, or a name from the config; repeatable.")
    ] = (),
    fixer: Annotated[str | None, Parameter(help="The fixer's spec, such as suggestions.")] = None,
    repeats: Annotated[int | None, Parameter(help="Run each trial this many times.")] = None,
    controls: Annotated[
        tuple[str, ...] | None, Parameter(help="Any of none, generic and human; or all, or off.")
    ] = None,
    harm: Annotated[bool | None, Parameter(help="Run related tests after each fix.")] = None,
    attribute: Annotated[bool | None, Parameter(help="Also fix findings one at a time.")] = None,
    retry_failed: Annotated[
        bool | None, Parameter(help="Review again where a reviewer failed or was unparsed.")
    ] = None,
    budget: Dollars = None,
    calls: Annotated[
        int | None, Parameter(help="How many reviews and fixes may wait on a model at once.")
    ] = None,
    max_findings: Annotated[
        int | None, Parameter(help="Keep only the first K findings, by severity and order.")
    ] = None,
    until_decided: Annotated[
        bool | None, Parameter(help="Stop once the reviewers are told apart, or shown to be close.")
    ] = None,
    margin: Margin = None,
    details: Details = False,
    dry_run: Annotated[bool, Parameter(help="Only show the work and its cost.")] = False,
    format: Format = "table",
    options: Distributed | None = None,
) -> int:
    config = (options or Distributed()).load(
        fixer=fixer,
        repeats=repeats,
        controls=controls,
        harm=harm,
        attribute=attribute,
        retry_failed=retry_failed,
        budget=budget,
        calls=calls,
        max_findings=max_findings,
        until_decided=until_decided,
        margin=margin,
    )
    config = _with_reviewers(config, reviewer)
    if dry_run:
        _show_plan(plan(bench, config), format)
        return 0
    summary = pipeline.run(bench, config)
    print(render(load_report(bench, config), format, details=details))
    for name, problem in summary.unusable.items():
        raise SetupError(f"{name} gave no usable review, so it has no score: {problem}")
    if summary.faults:
        log.warning("%s left work undone; run again to retry", some(len(summary.faults), "fault"))
        return WORK_REMAINS
    return 0


def _with_reviewers(config: Config, given: tuple[str, ...]) -> Config:
    """Reviewers on the command line replace the config's. A bare name picks one of the config's."""
    if not given:
        return config
    chosen: dict[str, object] = {}
    for text in given:
        name, spec = split_name(text)
        if name in chosen:
            raise InputError(f"two reviewers are named {name}; name each with NAME=SPEC")
        chosen[name] = config.reviewers.get(text, spec)
    return validate(Config, dict(config) | {"reviewers": chosen}, "--reviewer")


def _show_plan(planned: Plan, format: str) -> None:
    if format == "json":
        print(planned.model_dump_json(indent=1))
        return
    headers = ("reviewer", "trials", "reviews to do", "fixes, at most", "review cost", "fix cost")
    table = Table(*headers, title=f"Work to do on {planned.cases} cases", box=None)
    for name, work in planned.reviewers.items():
        costs = [
            "unknown" if d is None else f"${d:.2f}" for d in (work.review_dollars, work.fix_dollars)
        ]
        table.add_row(name, str(work.trials), str(work.reviews), str(work.fixes), *costs)
    Console().print(table)
