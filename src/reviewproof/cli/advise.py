from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.advice import advise as pipeline
from reviewproof.cli.options import Bench, Dollars, Execution, Format
from reviewproof.cli.report import deliver
from reviewproof.report.comparison_text import render_comparison
from reviewproof.report.words import printable, some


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
    format: Format = "table",
    options: Execution | None = None,
) -> None:
    reviewers = {reviewer: spec} if spec else None
    config = (options or Execution()).load(fixer=fixer, budget=budget, reviewers=reviewers)
    advice = pipeline.advise(bench, reviewer, config, model=model, measure=measure)
    print(advice.model_dump_json(indent=1) if format == "json" else _describe(advice))
    if output:
        deliver(advice.instructions, output)


def _describe(advice: pipeline.Advice) -> str:
    drawn, held = some(len(advice.drawn_from), "case"), some(len(advice.held_out), "held-out case")
    misses = [f"  {m.missed:>4} of {m.total:<4} {m.category}" for m in advice.misses]
    blocks = [
        "\n".join([f"What {advice.reviewer} missed in {drawn}:", *misses]),
        f"DRAFT INSTRUCTIONS\n{advice.instructions}",
    ]
    if advice.comparison:
        measured = render_comparison(advice.comparison.model_copy(update={"notice": None}))
        blocks.append(f"MEASURED ON {held.upper()}\n{measured}")
    else:
        blocks.append(f"The draft is untested. `--measure` runs it on the {held}.")
    return "\n\n".join([printable(advice.notice), *blocks] if advice.notice else blocks)
