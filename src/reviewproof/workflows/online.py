"""`doctor --online`: one tiny call to each model and forge that the config names."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any

from reviewproof.contracts import Services, Spec
from reviewproof.engine.config import Config
from reviewproof.engine.plugins import parse_spec
from reviewproof.forge.address import parse_address
from reviewproof.forge.client import Client
from reviewproof.forge.github import GitHub
from reviewproof.forge.gitlab import GitLab
from reviewproof.llm import ModelSpec, Request, example_spec, open_model
from reviewproof.llm.options import read_options
from reviewproof.mining.mine import MineOptions, read_repository
from reviewproof.records.journal import Journal
from reviewproof.trials.estimates import AGENT_PROVIDERS
from reviewproof.util.errors import InputError
from reviewproof.workflows.survey import forge_url

_QUESTION = Request("", ["Answer with the one word OK."])
_AT_ONCE = {"retries": 0, "timeout": 60}
_TAKE_A_MODEL = ("llm", "agent", "judge", "match", "usefulness")


def online_checks(config: Config) -> Iterator[tuple[str, Callable[[], str]]]:
    """Each check's name, and a call that says what it found or raises what is wrong."""
    tables = [*config.reviewers.items(), *config.scorers.items(), ("fixer", config.fixer)]
    specs = [parse_spec(name, entry) for name, entry in tables if entry]
    asked = set()
    for model in _models(config, specs):
        table = {"spec": model} if isinstance(model, str) else dict(model)
        identity = repr(table)
        with suppress(InputError):  # the check reports it
            identity = repr(read_options(table, config.models))
        if identity not in asked:
            asked.add(identity)
            # A URL or a command may hold a key.
            name = re.split(r"[@\s]", str(table.get("spec")))[0]
            yield f"model {name}", partial(_ask, table | _AT_ONCE, config)
    if config.mine or config.repository != ".":
        options = config.section("mine", MineOptions)
        folder = config.folder / config.repository
        url = forge_url(folder) if folder.is_dir() else config.repository
        if url and "comments" in options.source:
            yield "forge", partial(_read, url, options.api_url, options.forge)
    for spec in (spec for spec in specs if spec.kind == "hosted"):
        given = spec.options
        mirror = str(given.get("mirror") or os.environ.get("REVIEWPROOF_MIRROR", ""))
        read = partial(_read, mirror, given.get("api_url"), given.get("forge"))
        yield f"mirror of {spec.name}", read


def _models(config: Config, specs: list[Spec]) -> Iterator[ModelSpec]:
    embedders = {spec.argument for spec in specs if spec.kind == "embedding"}
    named: list[Any] = [name for name in config.models if name not in embedders]
    named += [config.build.get("model"), config.mine.get("model")]
    for spec in specs:
        options = spec.options
        if spec.kind in _TAKE_A_MODEL:
            judges = options.get("judges")
            named += [spec.argument or options.get("model")]
            named += judges if isinstance(judges, list | tuple) else [judges]
        elif spec.kind in AGENT_PROVIDERS:
            named.append(_model_behind(spec))
        judge = options.get("judge")
        named.append(judge.get("model") if isinstance(judge, Mapping) else judge)
    return (model for model in named if model and isinstance(model, str | Mapping))


def _model_behind(tool: Spec) -> ModelSpec:
    """Where the tool chooses its model, or knows it by an alias, a current one tries the key."""
    name = tool.argument or str(tool.options.get("model", ""))
    if not name.startswith(("openai:", "anthropic:")):
        provider = AGENT_PROVIDERS[tool.kind]
        is_alias = not re.search(r"[-\d]", name)
        name = example_spec(provider) if is_alias else f"{provider}:{name}"
    table = {key: tool.options[key] for key in ("url", "key_env") if key in tool.options}
    return {"spec": name, **table, **({"api": "responses"} if tool.kind == "codex" else {})}


def _ask(spec: ModelSpec, config: Config) -> str:
    model = open_model(spec, Services(folder=config.folder, models=config.models))
    model.send(_QUESTION, Journal())
    price = "" if model.priced else "; its price is unknown, so a budget can't count it"
    return f"answered; its window is taken as {model.window:,} tokens{price}"


def _read(repo: str, api_url: Any, kind: Any) -> str:
    address = parse_address(repo, api_url, kind)
    with closing(Client(address)) as client:
        forge = GitHub(client) if address.kind == "github" else GitLab(client)
        return f"read {read_repository(forge, client).name} at {address.api_url}"
