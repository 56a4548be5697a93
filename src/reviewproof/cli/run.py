import logging
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

import reviewproof
from reviewproof.cli.app import WORK_REMAINS
from reviewproof.cli.options import Bench, Details, Distributed, Dollars, Format, Margin, Reviewers
from reviewproof.util.errors import SetupError

log = logging.getLogger(__name__)

DryRun = Annotated[bool, Parameter(help="Only show the work and its cost. It needs no key.")]
Yes = Annotated[bool, Parameter(help="Don't ask before paid work that has no budget.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Trials(Distributed):
    """For commands that run reviewers."""

    fixer: Annotated[str | None, Parameter(help="The fixer's spec, such as suggestions.")] = None
    repeats: Annotated[int | None, Parameter(help="Run each trial this many times.")] = None
    controls: Annotated[
        tuple[str, ...] | None, Parameter(help="Any of none, generic and human; or all, or off.")
    ] = None
    harm: Annotated[bool | None, Parameter(help="Run related tests after each fix.")] = None
    attribute: Annotated[bool | None, Parameter(help="Also fix findings one at a time.")] = None
    retry_failed: Annotated[
        bool | None, Parameter(help="Review again where a reviewer failed or was unparsed.")
    ] = None
    budget: Dollars = None
    calls: Annotated[
        int | None, Parameter(help="How many reviews and fixes may wait on a model at once.")
    ] = None
    max_findings: Annotated[
        int | None, Parameter(help="Keep only the first K findings, by severity and order.")
    ] = None
    until_decided: Annotated[
        bool | None, Parameter(help="Stop once the reviewers are told apart, or shown to be close.")
    ] = None
    margin: Margin = None


def run(
    bench: Bench,
    /,
    *,
    reviewer: Reviewers = (),
    dry_run: DryRun = False,
    yes: Yes = False,
    details: Details = False,
    format: Format = "table",
    options: Trials | None = None,
) -> int:
    from reviewproof.cli import cost

    config = (options or Trials()).load().choosing("reviewers", reviewer)
    if dry_run:
        print(cost.describe(reviewproof.plan(bench, config), format))
        return 0
    if not yes:
        cost.confirm(config, lambda: reviewproof.plan(bench, config))
    summary = reviewproof.run(bench, config)
    print(reviewproof.render(reviewproof.load_report(bench, config), format, details=details))
    return exit_code(summary.unusable, len(summary.faults))


def exit_code(unusable: dict[str, str], faults: int) -> int:
    for name, problem in unusable.items():
        raise SetupError(f"{name} gave no usable review, so it has no score: {problem}")
    if faults:
        log.warning("faults left work undone (%d); run again to retry", faults)
    return WORK_REMAINS if faults else 0
