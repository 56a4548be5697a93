from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.options import Format, Into
from reviewproof.datasets import import_martian as pipeline
from reviewproof.datasets.martian import MartianProfile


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
    done = pipeline.import_martian(path, into, profile)
    summary = (
        f"Imported {done.comments} golden comments on {done.cases} cases, with the findings of "
        f"{len(done.reviewers)} reviewers and the verdicts of {len(done.scorers)} judges."
    )
    print(done.model_dump_json(indent=1) if format == "json" else summary)
