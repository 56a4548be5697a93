import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import reviewproof
from reviewproof.cli.app import show
from reviewproof.cli.options import Bench, Format, Into, Selection
from reviewproof.datasets.martian import MartianProfile


def import_c_crab(
    path: Annotated[Path, Parameter(help="A release or its results: a folder or a zip.")],
    /,
    *,
    into: Into,
    format: Format = "table",
) -> None:
    done = reviewproof.import_c_crab(path, into)
    summary = (
        f"Imported {done.cases} cases from {done.repositories} repositories, with "
        f"{done.oracles} oracles. Recorded results: {', '.join(done.reviewers) or 'none'}."
    )
    show(done, format, summary)


def import_martian(
    path: Annotated[Path, Parameter(help="The folder with golden_comments and results.")],
    /,
    *,
    into: Into,
    profile: Annotated[
        MartianProfile, Parameter(help="Which of Martian's categories of comment count.")
    ] = "all",
    format: Format = "table",
) -> None:
    done = reviewproof.import_martian(path, into, profile)
    summary = (
        f"Imported {done.comments} golden comments on {done.cases} cases, with the findings of "
        f"{len(done.reviewers)} reviewers and the verdicts of {len(done.scorers)} judges."
    )
    show(done, format, summary)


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
    done = reviewproof.import_swe_care(source, into, revision=revision, split=split)
    summary = f"Cases: {done.added} added, {done.filled} filled in, {done.unchanged} unchanged."
    show(done, format, summary)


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
    done = reviewproof.import_reviews(path, into, name, roots=root)
    lines = [
        f"Reviews by {reviewer}: {', '.join(f'{n} {state}' for state, n in states.items())}."
        for reviewer, states in done.reviewers.items()
    ]
    show(done, format, "\n".join(lines))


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
    for row in reviewproof.export_swe_care(benchmark, config):
        print(json.dumps(row))
