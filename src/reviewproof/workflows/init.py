"""`init`: write a short `reviewproof.toml` for a repository, from what is at hand."""

import shlex
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import tomlkit
from jinja2 import StrictUndefined, Template
from pydantic import Field, PositiveInt

from reviewproof.engine.config import FILENAME, Config
from reviewproof.records import Record, Source
from reviewproof.trials.estimates import AGENT_PROVIDERS
from reviewproof.util.errors import InputError
from reviewproof.util.files import write_atomic
from reviewproof.workflows.evaluate import FREE_FIXER, MINING, SOURCES
from reviewproof.workflows.survey import Survey, survey

_FIRST_BUDGET = 20
_FREE = ("ruff", "cmd")

Ask = Callable[[str], bool]


class Choices(Record):
    """What is left out is worked out."""

    reviewers: tuple[str, ...] = ()  # NAME=SPEC, or a spec
    fixer: str | None = None
    source: tuple[Source, ...] | None = None
    enough: PositiveInt | None = None
    budget: float | None = Field(default=None, ge=0)
    into: Path | None = None


class Initialised(Record):
    path: Path
    found: dict[str, str]  # what was looked for, and what was found
    next_command: str


def init(
    folder: Path | str = ".",
    choices: Choices | None = None,
    *,
    force: bool = False,
    ask: Ask | None = None,
) -> Initialised:
    """Write a repository's `reviewproof.toml`, ready for `evaluate`.

    Args:
        folder: The top folder of the repository.
        choices: The reviewers, fixer and so on. Paid reviewers that are at hand but not chosen
            stand in the file as comments.
        force: Replace a file that exists.
        ask: Puts a yes-or-no question to the user, about each thing that costs money.

    Example:
        >>> init(".", Choices(reviewers=("mine=cmd:./review.sh",))).next_command
        'reviewproof evaluate'
    """
    folder, choices = Path(folder), choices or Choices()
    if (path := folder / FILENAME).exists() and not force:
        raise InputError(f"{path} exists; edit it, or pass `--force` to replace it")
    found = survey(folder)
    model = found.keys[0].spec if found.keys else None
    offered = {agent: agent for agent in found.agents}
    offered |= {key.provider: f"llm:{key.spec}" for key in found.keys}
    reviewers = {"ruff": "ruff"} if found.language == "python" else {}
    given = Config().choosing("reviewers", choices.reviewers).reviewers
    reviewers |= {name: str(spec) for name, spec in given.items()}
    for name, spec in offered.items():
        if ask and not given and _is_ready(spec, found) and ask(f"Score {spec}? It costs money."):
            reviewers[name] = spec
    fixer = choices.fixer or FREE_FIXER
    if (
        model
        and not choices.fixer
        and (not ask or ask(f"Let {model} act on findings? It costs money."))
    ):
        fixer = f"agent:{model}"
    is_paid = fixer != FREE_FIXER or any(
        s.partition(":")[0] not in _FREE for s in reviewers.values()
    )
    can_build = found.has_token and fixer.startswith("agent:")
    template = files(__package__).joinpath("reviewproof.toml.jinja").read_text("utf-8")
    text = Template(template, trim_blocks=True, undefined=StrictUndefined).render(
        toml=lambda value: tomlkit.item(value).as_string(),
        key=lambda name: tomlkit.key(name).as_string(),
        benchmark=str(choices.into or Config().benchmark),
        fixer=fixer,
        budget=_FIRST_BUDGET if choices.budget is None and is_paid else choices.budget,
        reviewers=reviewers,
        offered={name: spec for name, spec in offered.items() if name not in reviewers},
        bots=found.bots,
        source=list(choices.source or [*SOURCES, *["comments"] * can_build]),
        enough=choices.enough or MINING["enough"],
        limit=MINING["limit"],
        build_model=fixer.removeprefix("agent:") if fixer.startswith("agent:") else None,
    )
    write_atomic(path, text + "\n")
    there = "" if folder.resolve() == Path.cwd() else f"cd {shlex.quote(str(folder))} && "
    command = f"{there}reviewproof evaluate{' --dry-run' * is_paid}"
    return Initialised(path=path, found=_findings(found), next_command=command)


def _is_ready(spec: str, found: Survey) -> bool:
    provider = AGENT_PROVIDERS.get(spec)
    return provider is None or any(key.provider == provider for key in found.keys)


def _findings(found: Survey) -> dict[str, str]:
    token = "" if found.has_token else " (not read, for want of its token)"
    no_tests = "no test file, so the history will give no oracle"
    return {
        "Forge": f"{found.url}{token}" if found.url else "none",
        "Language": found.language or "none that history can be mined in",
        "Tests": f"{found.test_files:,} files" if found.test_files else no_tests,
        "Bots": ", ".join(found.bots) or "none seen",
        "Keys": ", ".join(key.variable for key in found.keys) or "none",
        "Agents": ", ".join(found.agents) or "none",
    }
