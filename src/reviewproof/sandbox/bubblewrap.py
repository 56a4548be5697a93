"""The bubblewrap sandbox: Linux namespaces around the host's system folders."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from reviewproof.sandbox.base import (
    EXCHANGE,
    HOME,
    SYSTEM_PATH,
    WORKSPACE,
    Changes,
    Command,
    Finished,
    Mount,
    Sandbox,
    Session,
    covered_places,
)
from reviewproof.sandbox.copies import copy_layers
from reviewproof.sandbox.process import run_process, under_rlimits
from reviewproof.util.errors import SetupError, StepError

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Only these parts of /etc: the rest can hold passwords, keys and registry tokens.
_ETC = [
    "alternatives",
    "ca-certificates",
    "fonts",
    "group",
    "hosts",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "localtime",
    "mime.types",
    "nsswitch.conf",
    "os-release",
    "passwd",
    "pki/ca-trust",
    "pki/tls/certs",
    "protocols",
    "resolv.conf",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
]
# What bubblewrap says where AppArmor lets it make a user namespace, but not use it.
_APPARMOR_REFUSAL = re.compile("setting up uid map: Permission denied|loopback: Failed RTM_NEW")
_APPARMOR_REMEDY = (
    "AppArmor refuses it, as on Ubuntu 24.04. To allow it: `sudo apt-get install apparmor-profiles"
    " && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/"
    " && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    overlays = True  # they came with bubblewrap 0.11, and not every disk can hold one
    sizes = True  # whether a temporary folder can be capped, which came with 0.7

    @property
    def description(self) -> str:
        return f"bubblewrap, on {'overlays' if self.overlays else 'copies'}"

    def check(self) -> None:
        """Raise SetupError unless a command really runs, on an overlay or else on a copy."""
        if shutil.which("bwrap") is None:
            raise SetupError("bubblewrap is not installed (`apt-get install bubblewrap`)")
        with suppress(StepError):
            return self._try()
        self.overlays = False
        with suppress(StepError):
            return self._try()
        self.sizes = False
        try:
            self._try()
        except StepError as error:
            is_apparmor = _APPARMOR_REFUSAL.search(str(error))
            remedy = _APPARMOR_REMEDY if is_apparmor else "it needs unprivileged user namespaces"
            raise SetupError(f"bubblewrap can't run here ({error}); {remedy}") from error

    def _try(self) -> None:
        with self._session_folder() as layer, self.open([layer]) as session:
            if not (finished := session.run(Command(["mkdir", "exchange/made"]))).ok:
                raise StepError("sandbox", "harness", finished.last_words())

    @contextmanager
    def open(
        self, layers: Sequence[Path], changes: Changes = "keep", image: str | None = None
    ) -> Iterator[Session]:
        if image is not None:
            raise SetupError(f"the image {image} needs `--sandbox container`")
        with self._session_folder() as folder:
            if not self.overlays and changes != "in-place":
                layers, changes = [copy_layers(layers, folder / "workspace")], "in-place"
            yield _Session(self, _workspace_options(layers, changes, folder), folder)


class _Session(Session):
    def __init__(self, sandbox: Bubblewrap, workspace_options: list[str], folder: Path) -> None:
        super().__init__(WORKSPACE, EXCHANGE, folder / "exchange")
        self._sandbox = sandbox
        self._workspace_options = workspace_options

    def run(self, command: Command) -> Finished:
        # Variables go through the environment, not the arguments, which other users can read.
        env = {"PATH": SYSTEM_PATH, "HOME": HOME, "LANG": "C.UTF-8", **command.env}
        with tempfile.TemporaryFile() as status:
            argv = [
                shutil.which("bwrap") or "bwrap",
                *("--json-status-fd", str(status.fileno())),
                *self._options(command),
                # Not `--new-session`: the sandbox's first process must stay in the group that
                # we kill, since `--die-with-parent` misses a death in its first moments.
                *("--", shutil.which("setsid", path=SYSTEM_PATH) or "setsid"),
                *under_rlimits(command.argv, command.limits),
            ]
            finished = run_process(
                argv,
                env=env,
                limits=command.limits,
                stdin=command.stdin,
                pass_fds=[status.fileno()],
            )
            status.seek(0)
            # bubblewrap reports an exit code only for a command that it really started.
            if finished.stopped is None and b"exit-code" not in status.read():
                raise StepError("sandbox", "harness", finished.last_words())
        return finished

    def _options(self, command: Command) -> list[str]:
        size = ["--size", str(command.limits.disk_mb * 2**20)] if self._sandbox.sizes else []
        return [
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
            *(["--share-net"] if command.network else []),
            *("--die-with-parent", "--hostname", "sandbox"),
            *_system_options(),
            *("--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"),
            *("--dev", "/dev", *size, "--tmpfs", "/dev/shm", "--remount-ro", "/dev"),
            *(*size, "--tmpfs", "/tmp", "--dir", HOME),
            *_mount_options(command.mounts, self._sandbox),
            *self._workspace_options,
            *("--bind", str(self._exchange_on_host), EXCHANGE),
            *("--remount-ro", "/", "--chdir", WORKSPACE),
        ]


def _workspace_options(layers: Sequence[Path], changes: Changes, folder: Path) -> list[str]:
    if changes == "in-place":
        (layer,) = layers
        return ["--bind", str(layer), WORKSPACE]
    sources = [word for layer in layers for word in ("--overlay-src", str(layer))]
    if changes == "discard":
        return [*sources, "--tmp-overlay", WORKSPACE]
    (upper := folder / "upper").mkdir()
    (work := folder / "work").mkdir()
    return [*sources, "--overlay", str(upper), str(work), WORKSPACE]


def _system_options() -> Iterator[str]:
    for path in map(Path, _SYSTEM):
        if path.is_symlink():
            yield from ("--symlink", str(path.readlink()), str(path))
        elif path.exists():
            yield from ("--ro-bind", str(path), str(path))
    for name in _ETC:
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")


def _mount_options(mounts: Sequence[Mount], sandbox: Bubblewrap) -> Iterator[str]:
    """Bind the mounts, and cover each hidden folder that one of them or the system would show."""
    steps = {
        mount.path: ["--bind" if mount.writable else "--ro-bind", *[str(mount.path)] * 2]
        for mount in mounts
        if mount.writable or not any(map(mount.path.is_relative_to, _SYSTEM))
    }
    for place in covered_places([*steps, *map(Path, _SYSTEM)], sandbox.hidden):
        steps[place] = [*(["--size", "4096"] if sandbox.sizes else []), "--tmpfs", str(place)]
    for path in sorted(steps):  # parents first
        yield from steps[path]
