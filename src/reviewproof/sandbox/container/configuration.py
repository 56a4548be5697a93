"""What the engine is asked to create for one command."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from reviewproof.sandbox.base import EXCHANGE, HOME, SYSTEM_PATH, Command, Mount, covered_places
from reviewproof.sandbox.container.engine import Engine
from reviewproof.sandbox.container.images import Image
from reviewproof.sandbox.container.leftovers import labels
from reviewproof.sandbox.container.workspace import Options, bind
from reviewproof.sandbox.process import under_rlimits

_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy")
# Engines add these. Podman copies the proxies, passwords included, from its own environment.
_ADDED = ("HOSTNAME", "TERM", "container", *_PROXIES, *map(str.upper, _PROXIES))
_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")


def configuration(
    engine: Engine,
    image: Image,
    command: Command,
    folder: Path,
    workspace: Options,
    hidden: Sequence[Path],
) -> Options:
    limits, variables = command.limits, _variables(engine, image, command)
    unwanted = [name for name in _ADDED if name not in variables]
    # With a root engine, the rlimit on processes would count all that the user has outside.
    argv = under_rlimits(command.argv, limits, processes=engine.is_rootless)
    mounts = [*_mounts(command.mounts, hidden, folder), *workspace.get("Mounts", ())]
    temporary = f"rw,exec,nosuid,nodev,mode=1777,size={limits.disk_mb}m"
    if engine.product == "Podman":
        temporary += ",notmpcopyup"
    host = {
        **workspace,
        "Mounts": [*mounts, bind(folder / "exchange", EXCHANGE, writable=True)],
        "Tmpfs": dict.fromkeys(("/tmp", "/var/tmp", "/run"), temporary),
        "ShmSize": limits.disk_mb * 2**20,
        "ReadonlyRootfs": True,
        "NetworkMode": "host" if command.network else "none",
        "IpcMode": "private",
        "CapDrop": ["ALL"],
        # SELinux would refuse every mount, unless we changed the labels of the user's files.
        "SecurityOpt": ["no-new-privileges", "label=disable"],
        "Memory": limits.memory_mb * 2**20,
        "MemorySwap": limits.memory_mb * 2**20,
        "PidsLimit": limits.processes,
        "AutoRemove": True,
        "Init": False,
        "LogConfig": {"Type": "none"},
    }
    return {
        "Image": image.id,
        "Entrypoint": ["/bin/sh"],
        "Cmd": ["-c", _init(), "sh", " ".join(unwanted), *argv],
        "Env": [f"{k}={v}" for k, v in (dict.fromkeys(unwanted, "") | variables).items()],
        "User": engine.user,
        "WorkingDir": "/",
        "Hostname": "sandbox",
        "Labels": labels(folder),
        "Healthcheck": {"Test": ["NONE"]},
        **dict.fromkeys(("OpenStdin", "StdinOnce"), True),
        **dict.fromkeys(("AttachStdin", "AttachStdout", "AttachStderr"), True),
        "HostConfig": host,
    }


def _variables(engine: Engine, image: Image, command: Command) -> dict[str, str]:
    """The image's own PATH stands for the system's."""
    variables = {**image.variables, "PATH": SYSTEM_PATH, "HOME": HOME, "LANG": "C.UTF-8"}
    # Docker Desktop shows mounted files as another user's, and git would refuse to work in them.
    variables["GIT_CONFIG_PARAMETERS"] = "'safe.directory=*'"
    if engine.user != "0:0":  # the image has no account with this number
        variables["USER"] = "sandbox"
    variables |= command.env
    own = image.variables.get("PATH", SYSTEM_PATH)
    return variables | {"PATH": variables["PATH"].replace(SYSTEM_PATH, own)}


def _mounts(mounts: Sequence[Mount], hidden: Sequence[Path], folder: Path) -> Iterator[Options]:
    trusted = [Mount(_CERTIFICATES)] if _CERTIFICATES.is_file() else []
    places = {
        mount.path: bind(mount.path, str(mount.path), writable=mount.writable)
        for mount in (*trusted, *mounts)
        if not is_relayed(mount)
    }
    (empty := folder / "empty").mkdir(exist_ok=True)
    for place in covered_places(list(places), hidden):
        places[place] = bind(empty, str(place), writable=False)
    for path in sorted(places):  # parents first
        yield places[path]


def is_relayed(mount: Mount) -> bool:
    return mount.path.is_relative_to("/tmp") and mount.path.is_socket()


@cache
def _init() -> str:
    return files(__package__).joinpath("init.sh").read_text("utf-8")
