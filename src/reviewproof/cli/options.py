"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import reviewproof
from reviewproof.util.choices import SandboxChoice

Bench = Annotated[Path, Parameter(help="The benchmark folder.")]
Into = Annotated[Path, Parameter(help="The benchmark folder to make or add to.")]
ConfigFile = Annotated[
    Path | None, Parameter(help="The config file, instead of ./reviewproof.toml.")
]
Format = Annotated[Literal["table", "json"], Parameter(help="How to print the result.")]
Jobs = Annotated[int | None, Parameter(help="How much to run at once.")]
SandboxOption = Annotated[SandboxChoice | None, Parameter(help="Where code runs.")]
Dollars = Annotated[float | None, Parameter(help="Stop once this many dollars are spent.")]
Reviewers = Annotated[
    tuple[str, ...], Parameter(help="NAME=SPEC, a spec, or a name from the config; repeatable.")
]
Details = Annotated[bool, Parameter(help="Show every table and note, not only the verdict.")]
Margin = Annotated[
    float | None, Parameter(help="The points of pass rate that don't matter; 10 by default.")
]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Selection:
    """For commands that only read a benchmark."""

    case: Annotated[
        tuple[str, ...] | None, Parameter(help="Only cases whose id matches this glob; repeatable.")
    ] = None
    config: ConfigFile = None

    def load(self, **overrides: object) -> "reviewproof.Config":
        given = {name: value for name, value in vars(self).items() if name != "config"}
        return reviewproof.Config.load(self.config, **given, **overrides)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Execution(Selection):
    """For commands that check code out or run it."""

    repos: Annotated[
        Path | None, Parameter(help="Read clones at DIR/owner/name instead of cloning.")
    ] = None
    jobs: Jobs = None
    sandbox: SandboxOption = None
    skip_missing: Annotated[
        bool | None, Parameter(help="Leave out cases that lack a clone or commit.")
    ] = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Distributed(Execution):
    """For commands whose reviews, fixes and tests can run on a cluster."""

    cluster: Annotated[str | None, Parameter(help="The address of a Dask scheduler.")] = None
