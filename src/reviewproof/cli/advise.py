from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.advice import advise as pipeline
from reviewproof.advice.text import render_advice
from reviewproof.cli.options import Bench, Dollars, Execution, Format
from reviewproof.cli.report import deliver


def advise(
    bench: Bench,
    reviewer: Annotated[str, Parameter(help="The reviewer's name in the report.")],
    /,
    *,
    model: Annotated[str | None, Parameter(help="A model to write the draft.")] = None,
    measure: Annotated[
        bool, Parameter(help="Run the reviewer with the draft on the held-out cases.")
    ] = False,
    spec: Annotated[
        str | None, Parameter(help="The reviewer's spec, if the config lacks it.")
    ] = None,
    fixer: Annotated[str | None, Parameter(help="The fixer that it was run with.")] = None,
    budget: Dollars = None,
    output: Annotated[Path | None, Parameter(help="Also save the instructions here.")] = None,
    details: Annotated[bool, Parameter(help="List every miss.")] = False,
    format: Format = "table",
    options: Execution | None = None,
) -> None:
    reviewers = {reviewer: spec} if spec else None
    config = (options or Execution()).load(fixer=fixer, budget=budget, reviewers=reviewers)
    advice = pipeline.advise(bench, reviewer, config, model=model, measure=measure)
    text = render_advice(advice, draft=bool(model or measure or output), details=details)
    print(advice.model_dump_json(indent=1) if format == "json" else text)
    if output:
        deliver(advice.instructions, output)
