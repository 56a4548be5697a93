"""Install commands in the sandbox, with network. Every language's builder uses this."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from reviewproof.environments.base import BuildRequest
from reviewproof.git.command import git
from reviewproof.sandbox import Command, Finished, Limits, Mount, Session
from reviewproof.util import secrets
from reviewproof.util.errors import StepError

BUILD_SECONDS = 3600
_LOG_CHARACTERS = 6000  # for each command
_NETWORK = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO")
_HARVEST = """
set -e
layer=$1 list=$2; shift 2
git ls-files -z --others "$@" > "$list"
printf %s "$WHOLE" | tr '\\n' '\\0' >> "$list"
if [ -s "$list" ]; then tar --exclude .git --null -T "$list" -cf - | tar -C "$layer" -xof -; fi
"""


class CannotBuild(Exception):
    """This attempt gives no environment. The message is one line."""


class Build:
    """A checkout that keeps its changes from one command to the next, and a log of them."""

    def __init__(
        self, request: BuildRequest, session: Session, env: dict[str, str], mounts: list[Mount]
    ) -> None:
        self.request = request
        self.session = session
        self.env = env
        self.log = ""
        self.notes: list[str] = []
        self._mounts = mounts
        self._deadline = time.monotonic() + BUILD_SECONDS

    def run(self, *argv: str, env: Mapping[str, str] | None = None) -> Finished:
        """Raises CannotBuild once the whole build has taken too long."""
        limits = Limits(self._deadline - time.monotonic(), max(self.request.limits.memory_mb, 8192))
        argv_with_variables = with_variables(self.request.recipe.variables, argv)
        variables = {**self.env, **(env or {})}
        finished = self.session.run(
            Command(argv_with_variables, variables, b"", self._mounts, network=True, limits=limits)
        )
        output = (finished.stdout + finished.stderr)[-_LOG_CHARACTERS:]
        self.log += secrets.redact(f"$ {' '.join(argv)[:1000]}\n{output}\n")
        if finished.stopped == "time":
            raise CannotBuild(f"the build took more than {BUILD_SECONDS} s")
        if "No space left on device" in finished.stderr:
            raise StepError("disk", "harness", "no space left to build an environment")
        return finished

    def run_recipe(self, env: Mapping[str, str] | None = None) -> None:
        for command in self.request.recipe.install:
            if not (finished := self.run("sh", "-ec", command, env=env)).ok:
                raise CannotBuild(f"`{command[:100]}` failed: {finished.last_words()}")

    def fetch_submodules(self) -> list[str]:
        """The submodules that could not be fetched."""
        update = ("git", "submodule", "update", "--init", "--depth=1", "--recursive", "--")
        return [path for path in submodules(self.request) if not self.run(*update, path).ok]

    def keep_new_files(self, layer: Path, without: Sequence[str] = ()) -> None:
        """Copy what the build added to the checkout into `layer`, a writable mount."""
        arguments = [str(layer), f"{self.session.exchange}/added", *(f"-x{p}" for p in without)]
        whole = "".join(f"./{path}\n" for path in submodules(self.request))
        finished = self.run("sh", "-c", _HARVEST, "sh", *arguments, env={"WHOLE": whole})
        if not finished.ok:
            raise CannotBuild(f"could not keep the built files: {finished.last_words()}")


@contextmanager
def open_build(
    request: BuildRequest,
    layers: Sequence[Path],
    mounts: Sequence[Mount],
    inherited: Sequence[str] = (),
    image: str | None = None,
) -> Iterator[Build]:
    """`inherited` names variables, such as a registry's address, that the build may see."""
    names = (*_NETWORK, *_CERTIFICATES, "GIT_ALLOW_PROTOCOL", *inherited)
    env = {name: os.environ[name] for name in names if os.environ.get(name)}
    for word in " ".join(env.values()).split():
        if "://" in word and "@" in word:
            secrets.remember(urlsplit(word[word.index("://") + 1 :]).netloc.rpartition("@")[0])
    # The sandbox already shows the system's certificates.
    trusted = [Path(env[name]).absolute() for name in _CERTIFICATES if name in env]
    own = [Mount(p) for p in trusted if p.exists() and not p.is_relative_to("/etc/ssl/certs")]
    with request.sandbox.open(layers, "keep", image) as session:
        yield Build(request, session, env | {"GIT_TERMINAL_PROMPT": "0"}, [*mounts, *own])


def with_variables(variables: Mapping[str, str], argv: Sequence[str]) -> list[str]:
    """A recipe's variables are set inside the sandbox: LD_PRELOAD must not reach its launcher."""
    pairs = [f"{name}={value}" for name, value in variables.items()]
    return ["env", "--", *pairs, *argv] if pairs else list(argv)


def submodules(request: BuildRequest) -> dict[str, str]:
    """The commit of each submodule, by path."""
    checkout = request.checkout
    listing = git(checkout.clone.git_dir, "ls-tree", "-r", "-d", "-z", checkout.head)
    rows = (row.split("\t", 1) for row in listing.decode(errors="replace").split("\0") if row)
    return {path: about.split()[2] for about, path in rows if about.startswith("160000")}
