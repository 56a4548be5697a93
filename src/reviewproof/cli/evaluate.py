import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import reviewproof
from reviewproof.cli.app import printable
from reviewproof.cli.options import Details, Dollars, Format, Reviewers
from reviewproof.cli.run import DryRun, Trials, Yes, exit_code
from reviewproof.records import Source

Sources = Annotated[
    tuple[Source, ...] | None, Parameter(help="Where oracles come from; repeatable.")
]
Enough = Annotated[int | None, Parameter(help="Stop mining at this many bugs of a source.")]
Into = Annotated[Path | None, Parameter(help="The benchmark folder; reviewproof-bench by default.")]


def init(
    folder: Annotated[Path, Parameter(help="The repository.")] = Path(),
    /,
    *,
    reviewer: Annotated[
        tuple[str, ...], Parameter(help="NAME=SPEC, or a spec, to score beside ruff; repeatable.")
    ] = (),
    fixer: Annotated[
        str | None, Parameter(help="By default, a model that you have a key for.")
    ] = None,
    source: Sources = None,
    enough: Enough = None,
    budget: Dollars = None,
    into: Into = None,
    yes: Annotated[bool, Parameter(help="Ask nothing, even on a terminal.")] = False,
    force: Annotated[bool, Parameter(help="Replace an existing reviewproof.toml.")] = False,
) -> None:
    from reviewproof.cli.cost import ask

    on_terminal = sys.stdin.isatty() and sys.stderr.isatty() and not yes
    chosen = {"fixer": fixer, "source": source, "enough": enough, "budget": budget, "into": into}
    choices = reviewproof.Choices.model_validate({"reviewers": reviewer, **chosen})
    done = reviewproof.init(folder, choices, force=force, ask=ask if on_terminal else None)
    lines = [f"{name + ':':<12}{value}" for name, value in done.found.items()]
    print(printable("\n".join([*lines, "", f"Wrote {done.path}.", f"Next: {done.next_command}"])))


def evaluate(
    *,
    reviewer: Reviewers = (),
    source: Sources = None,
    enough: Enough = None,
    limit: Annotated[int | None, Parameter(help="Mine only this many changes, the last.")] = None,
    into: Into = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    details: Details = False,
    format: Format = "table",
    options: Trials | None = None,
) -> int:
    from reviewproof.cli import cost

    config = (options or Trials()).load(benchmark=into).choosing("reviewers", reviewer)
    config = config.with_section("mine", source=source, enough=enough, limit=limit)
    if dry_run:
        print(cost.describe(reviewproof.plan_evaluation(config), format))
        return 0
    if not yes:
        cost.confirm(config, lambda: reviewproof.plan_evaluation(config))
    done = reviewproof.evaluate(config)
    print(reviewproof.render(done.report, format, details=details))
    print(printable(f"The page: {done.page}"), file=sys.stderr if format == "json" else sys.stdout)
    return exit_code(done.unusable, done.faults)
