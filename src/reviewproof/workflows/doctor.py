"""`doctor`: what this machine can run, found by trying where that is safe and free."""

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal

from reviewproof.engine.config import Config
from reviewproof.git.command import git_version
from reviewproof.records import Record
from reviewproof.sandbox import Sandbox, choose_sandbox
from reviewproof.sandbox.caps import caps_that_hold
from reviewproof.util import secrets
from reviewproof.util.errors import ReviewproofError, SetupError, StepError, Stopped
from reviewproof.util.interruption import check_interrupted

_LOW_DISK_GB = 10
_PROGRAMS = {
    "node": "JavaScript oracles",
    "go": "Go oracles",
    "claude": "claude-code",
    "codex": "codex",
    "pr-agent": "pr-agent",
    "coderabbit": "coderabbit",
}
_KEYS = {
    "ANTHROPIC_API_KEY": "Anthropic's models",
    "OPENAI_API_KEY": "OpenAI's models",
    "DEVIN_API_KEY": "devin",
    "GITHUB_TOKEN": "mining GitHub",
    "GITLAB_TOKEN": "mining GitLab",
}
_EXTRAS = {
    "hub": "huggingface_hub",
    "embedding": "sentence_transformers",
    "reward": "peft",
    "cluster": "distributed",
    "bedrock": "boto3",
}


class Diagnosis(Record):
    """A `problem` stops `run`. What is `absent` is needed only for the use that `detail` names."""

    name: str
    status: Literal["ok", "warning", "absent", "problem"]
    detail: str


def doctor(config: Config | None = None, *, online: bool = False) -> list[Diagnosis]:
    """Check what this machine can run. It starts the sandbox, but no outside tool.

    Args:
        config: The sandbox and cache to try, and the models and forges to call.
        online: Also make one tiny call to each of them. Models bill it. Otherwise only a missing
            container image needs the network.

    Example:
        problems = [check for check in doctor(Config.load()) if check.status == "problem"]
    """
    config = config or Config()
    calls = _online(config) if online else ()
    return [_git(), _cache(config), *_sandbox(config), *_optional(), *calls]


def _online(config: Config) -> Iterator[Diagnosis]:
    from reviewproof.workflows.online import online_checks

    checks = list(online_checks(config))
    if not checks:
        yield Diagnosis(name="online", status="absent", detail="the config names no model or forge")
    for name, check in checks:
        try:
            yield Diagnosis(name=name, status="ok", detail=check())
        except Stopped as error:  # a forge's rate limit
            check_interrupted()
            yield Diagnosis(name=name, status="warning", detail=str(error))
        except ReviewproofError as error:
            said = f"{error.kind}: {error}" if isinstance(error, StepError) else str(error)
            yield Diagnosis(name=name, status="problem", detail=secrets.redact(said))


def _git() -> Diagnosis:
    try:
        version = git_version(os.environ.get("PATH", os.defpath))
    except (SetupError, StepError) as error:
        return Diagnosis(name="git", status="problem", detail=str(error))
    return Diagnosis(name="git", status="ok", detail=version)


def _cache(config: Config) -> Diagnosis:
    try:
        config.cache.mkdir(parents=True, exist_ok=True)
        free = shutil.disk_usage(config.cache).free / 2**30
    except OSError as error:
        return Diagnosis(name="cache", status="problem", detail=f"{config.cache}: {error.strerror}")
    detail = f"{config.cache}, with {free:.0f} GB free"
    return Diagnosis(
        name="cache", status="ok" if free >= _LOW_DISK_GB else "warning", detail=detail
    )


def _sandbox(config: Config) -> Iterator[Diagnosis]:
    try:
        sandbox = choose_sandbox(config.sandbox, config.cache / "work", image=config.image)
    except (SetupError, OSError) as error:
        yield Diagnosis(name="sandbox", status="problem", detail=str(error))
        return
    if sandbox.name == "none":
        detail = "none: code from repositories and models runs with all your rights"
        yield Diagnosis(name="sandbox", status="warning", detail=detail)
    else:
        yield Diagnosis(name="sandbox", status="ok", detail=sandbox.description)
        yield _caps(sandbox)


def _caps(sandbox: Sandbox) -> Diagnosis:
    try:
        caps = caps_that_hold(sandbox)
    except StepError as error:
        return Diagnosis(name="caps", status="warning", detail=str(error))
    detail = f"these hold: {', '.join(cap for cap in caps if caps[cap])}"
    if failing := ", ".join(cap for cap in caps if not caps[cap]):
        detail += f"; these do not: {failing} (see docs/sandbox.md)"
    return Diagnosis(name="caps", status="warning" if failing else "ok", detail=detail)


def _optional() -> Iterator[Diagnosis]:
    for program, use in _PROGRAMS.items():
        yield _present(program, shutil.which(program), f"not on PATH; needed for {use}")
    for key, use in _KEYS.items():
        yield _present(key, os.environ.get(key) and "set", f"not set; needed for {use}")
    for extra, module in _EXTRAS.items():
        hint = f'not installed; `pip install ".[{extra}]"` in the checkout'
        yield _present(f"extra {extra}", "installed" if find_spec(module) else None, hint)


def _present(name: str, found: str | None, otherwise: str) -> Diagnosis:
    return Diagnosis(name=name, status="ok" if found else "absent", detail=found or otherwise)
