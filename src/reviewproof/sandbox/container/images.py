"""Find, pull and build images."""

import logging
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from docker.errors import APIError, InvalidRepository, NotFound
from docker.utils import tar

from reviewproof.records import digest
from reviewproof.sandbox.container.engine import Engine, engine_faults, explain
from reviewproof.util import secrets
from reviewproof.util.errors import SetupError
from reviewproof.util.files import temporary_folder
from reviewproof.util.interruption import check_interrupted
from reviewproof.util.text import error_line

log = logging.getLogger(__name__)

BASE = "docker.io/library/python:3.11-bookworm"  # with git and compilers, for x86-64 and Arm
AGENTS = "agents"  # as `image` in the config, it stands for agents.Dockerfile
_TOOLS = ("pytest", "ruff", "uv")
_DOCKERFILE = ".reviewproof.dockerfile"
_SILENT_SECONDS = 3600
_LOG_CHARACTERS = 6000


class NoImage(SetupError):
    """The engine works, but could not pull or build this image."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(secrets.redact(message))
        self.log = secrets.redact(log)


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    variables: Mapping[str, str]


def find_image(engine: Engine, name: str) -> Image | None:
    with engine_faults():
        try:
            found = engine.api.inspect_image(name)  # type: ignore[no-untyped-call]
        except APIError as error:  # engines differ on the status for a malformed name
            if isinstance(error, NotFound) or "reference" in explain(error):
                return None
            raise
    pairs = (entry.partition("=") for entry in (found.get("Config") or {}).get("Env") or ())
    return Image(name, found["Id"], {key: value for key, _, value in pairs})


def pulled_image(engine: Engine, name: str) -> Image:
    """Pull an image, unless the engine already has it."""
    if image := find_image(engine, name):
        return image
    log.info("pulling the image %s", name)
    with engine_faults():
        try:
            _follow(engine.api.pull(name, stream=True, decode=True), f"could not pull {name}")
        except (APIError, InvalidRepository) as error:
            raise NoImage(f"could not pull {name}: {explain(error)}") from error
    return _made(engine, name)


def built_image(engine: Engine, dockerfile: str, context: Path | None = None) -> Image:
    """Built once for each text and `context`, a folder that must never change."""
    name = f"localhost/reviewproof:{digest([dockerfile, context])}"
    if image := find_image(engine, name):
        return image
    log.info("building the image %s", name)
    with tempfile.TemporaryFile() as archive, engine_faults():
        _pack(dockerfile, context, archive)
        try:
            events = engine.api.build(
                fileobj=archive,
                custom_context=True,
                tag=name,
                dockerfile=_DOCKERFILE,
                network_mode="host",
                rm=True,
                forcerm=True,
                decode=True,
                timeout=_SILENT_SECONDS,
            )
            _follow(events, "could not build the image")
        except APIError as error:
            raise NoImage(f"could not build the image: {explain(error)}") from error
    return _made(engine, name)


def default_image(engine: Engine) -> Image:
    """Build the default image, with our own versions of the tools that tests need."""
    install = f"python3 -m pip install --no-cache-dir --disable-pip-version-check {_pins()}"
    # Containers are read-only, so the modules that every test run needs are compiled here.
    return built_image(engine, f"FROM {BASE}\nRUN {install} && python3 -m pytest --help\n")


def agents_image(engine: Engine) -> Image:
    """The default image's tools, with Claude Code, Codex and PR-Agent."""
    text = files(__package__).joinpath("agents.Dockerfile").read_text("utf-8")
    return built_image(engine, text.replace(" ".join(_TOOLS), _pins()))


def _pins() -> str:
    return " ".join(f"{tool}=={version(tool)}" for tool in _TOOLS)


def _pack(dockerfile: str, context: Path | None, archive: IO[bytes]) -> None:
    """Pack a build's context. The SDK's way follows links, and hides the Dockerfile from Podman."""
    with temporary_folder() as empty:
        folder = context or empty
        ignore, lines = folder / ".dockerignore", []
        if ignore.is_file() and not ignore.is_symlink():
            lines = ignore.read_text("utf-8-sig", errors="replace").splitlines()
        patterns = [line for line in map(str.strip, lines) if line and not line.startswith("#")]
        tar(folder, patterns, (_DOCKERFILE, dockerfile), archive)


def _follow(events: Iterable[dict[str, Any]], failure: str) -> None:
    output = ""
    for event in events:
        check_interrupted()
        output = (output + event.get("stream", ""))[-_LOG_CHARACTERS:]
        if error := event.get("error"):
            raise NoImage(f"{failure}: {error_line(error, 500)}", output)


def _made(engine: Engine, name: str) -> Image:
    if image := find_image(engine, name):
        return image
    raise NoImage(f"the engine gave no image {name}, and no reason")
