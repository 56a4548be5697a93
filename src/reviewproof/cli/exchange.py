import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from reviewproof.cli.options import Bench, Format, Into, Selection
from reviewproof.datasets import exchange


def import_swe_care(
    source: Annotated[str, Parameter(help="A JSONL or parquet file, a folder, or a hub name.")],
    /,
    *,
    into: Into,
    revision: Annotated[
        str | None, Parameter(help="The hub revision: 0.2.0 for inclusionAI/SWE-CARE, else main.")
    ] = None,
    split: Annotated[str | None, Parameter(help="The split, instead of test.")] = None,
    format: Format = "table",
) -> None:
    done = exchange.import_swe_care(source, into, revision=revision, split=split)
    if format == "json":
        print(done.model_dump_json(indent=1))
    else:
        print(f"Cases: {done.added} added, {done.filled} filled in, {done.unchanged} unchanged.")


def import_reviews(
    path: Annotated[
        Path,
        Parameter(help="Predictions as JSONL, or a folder or zip of <case id>.<suffix> files."),
    ],
    /,
    *,
    into: Annotated[Path, Parameter(help="The benchmark that holds the reviewed cases.")],
    name: Annotated[str | None, Parameter(help="The reviewer's name in reports.")] = None,
    root: Annotated[
        tuple[str, ...], Parameter(help="Where the tool had its checkout; repeatable.")
    ] = (),
    format: Format = "table",
) -> None:
    done = exchange.import_reviews(path, into, name, roots=root)
    if format == "json":
        print(done.model_dump_json(indent=1))
        return
    for reviewer, states in done.reviewers.items():
        counts = ", ".join(f"{number} {state}" for state, number in states.items())
        print(f"Reviews by {reviewer}: {counts}.")


def export(
    benchmark: Bench,
    /,
    *,
    format: Annotated[Literal["swe-care"], Parameter(help="The format of the rows.")],
    repos: Annotated[
        Path | None, Parameter(help="Read diffs that cases lack from clones at DIR/owner/name.")
    ] = None,
    selection: Selection | None = None,
) -> None:
    config = (selection or Selection()).load(repos=repos)
    for row in exchange.export_swe_care(benchmark, config):
        print(json.dumps(row))
