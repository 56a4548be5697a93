from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.options import Format, Into
from reviewproof.datasets import import_c_crab as pipeline


def import_c_crab(
    path: Annotated[Path, Parameter(help="A release or its results: a folder or a zip.")],
    /,
    *,
    into: Into,
    format: Format = "table",
) -> None:
    done = pipeline.import_c_crab(path, into)
    if format == "json":
        print(done.model_dump_json(indent=1))
    else:
        print(
            f"Imported {done.cases} cases from {done.repositories} repositories, with "
            f"{done.oracles} oracles. Recorded results: {', '.join(done.reviewers) or 'none'}."
        )
