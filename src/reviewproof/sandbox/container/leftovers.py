"""Remove containers and volumes, our own and those of a run that was killed."""

import os
import time
from contextlib import suppress
from pathlib import Path

from docker.errors import APIError, NotFound

from reviewproof.records import digest
from reviewproof.sandbox.container.engine import FAILURES, Engine
from reviewproof.sandbox.container.images import Image
from reviewproof.util.files import is_abandoned

_OWNER, _FOLDER = "reviewproof.owner", "reviewproof.folder"
_REMOVAL_SECONDS = 60


def labels(folder: Path) -> dict[str, str]:
    """Labels that tie a container or volume to a session's folder, and so to its lock."""
    return {_OWNER: _owner(), _FOLDER: str(folder)}


def _owner() -> str:
    """Identify this user and machine, since we can't see the locks of others."""
    return digest([os.getuid(), os.uname().nodename])


def remove_container(engine: Engine, container: str) -> None:
    """Returns once it is gone. The engine may be removing it already, and then refuses us."""
    deadline = time.monotonic() + _REMOVAL_SECONDS
    with suppress(NotFound):
        while True:
            with suppress(APIError):  # Podman's forced removal would first wait politely
                engine.api.kill(container)
            try:
                return engine.api.remove_container(container, v=True, force=True)
            except APIError as error:
                if isinstance(error, NotFound) or time.monotonic() > deadline:
                    raise
            time.sleep(0.02)


def remove_overlay(engine: Engine, image: Image, volume: str, folder: Path) -> None:
    with suppress(NotFound):
        engine.api.remove_volume(volume, force=True)
    scratch = folder / "work"
    try:
        (scratch / "work").rmdir()
    except OSError:
        # The kernel keeps files here in the name of the engine, which may be root.
        if (scratch / "work").exists() and (scratch / "work").stat().st_uid != os.getuid():
            _empty_as_root(engine, image, scratch, labels(folder))


def _empty_as_root(engine: Engine, image: Image, folder: Path, marks: dict[str, str]) -> None:
    host = {
        "Mounts": [{"Type": "bind", "Source": str(folder), "Target": "/scratch"}],
        "NetworkMode": "none",
        "SecurityOpt": ["label=disable"],
    }
    config = {"Image": image.id, "User": "0:0", "Labels": marks, "HostConfig": host}
    config |= {"Entrypoint": ["rm"], "Cmd": ["-rf", "/scratch/work"]}
    container = engine.create(config)
    try:
        engine.api.start(container)
        engine.api.wait(container)
    finally:
        remove_container(engine, container)


def remove_leftovers(engine: Engine, image: Image) -> None:
    """Remove what a kill leaves: containers that had not started, and unmounted volumes."""
    ours = {"label": f"{_OWNER}={_owner()}"}
    with suppress(*FAILURES):  # another run may be at it too, and the next will try again
        for container in engine.api.containers(all=True, filters=ours):
            if is_abandoned(Path(container["Labels"][_FOLDER])):
                remove_container(engine, container["Id"])
        for volume in engine.api.volumes(filters=ours)["Volumes"] or ():
            if is_abandoned(folder := Path(volume["Labels"][_FOLDER])):
                remove_overlay(engine, image, volume["Name"], folder)
