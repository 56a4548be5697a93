"""Install commands in the sandbox, behind our proxy. Every language's builder uses this."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from reviewproof.environments.base import BuildRequest
from reviewproof.environments.logins import ALLOW, login_variables, read_logins
from reviewproof.git.command import git
from reviewproof.sandbox import Command, Finished, Limits, Mount, Session
from reviewproof.sandbox.network.endpoints import endpoints_in
from reviewproof.sandbox.network.relay import with_stand_ins
from reviewproof.sandbox.network.run import Access, Traffic, parse_endpoints, run_with_network
from reviewproof.util import secrets
from reviewproof.util.errors import StepError
from reviewproof.util.text import error_line

BUILD_SECONDS = 3600
_LOG_CHARACTERS = 6000  # for each command
_NETWORK = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO"),
    "NODE_EXTRA_CA_CERTS",
)
_KILLED = (-9, -15, 128 + 9, 128 + 15)  # by SIGKILL or SIGTERM, directly or under a shell
# A company may give these names to its own mirror.
_USUAL_INDEXES = (
    *("pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "registry.yarnpkg.com"),
    *("proxy.golang.org", "sum.golang.org"),
)
# How uv, Go and Yarn, then npm, then pnpm, then pip say that an index wants a login.
_NO_LOGIN = re.compile(
    r"\b(401 \(?Unauthorized|403 \(?Forbidden|407 \(?Proxy Auth)|^npm \S+ code E40[137]\b"
    r"|ERR_PNPM_FETCH_40[137]|\b40[137] Client Error|^User for \S+: "
)
_HARVEST = """
set -e
layer=$1 list=$2; shift 2
git ls-files -z --others "$@" > "$list"
printf %s "$WHOLE" | tr '\\n' '\\0' >> "$list"
if [ -s "$list" ]; then tar --exclude .git --null -T "$list" -cf - | tar -C "$layer" -xof -; fi
"""
# The files that may name an index. git is told not to see the edit, which would alter a version.
_REDIRECT = """
list=$1 from=$2 to=$3; shift 3
git grep -I -l -z -E -e "$from" -- "$@" > "$list" || exit 0
xargs -0 sed -i -E "s#$from#$to#g" -- < "$list"
git update-index --assume-unchanged -z --stdin < "$list"
"""
_NAMING_INDEXES = ("*.toml", "*.txt", "*.in", "*.cfg", "*lock*", "*.npmrc", "*.yarnrc*")


class CannotBuild(Exception):
    """This attempt gives no environment. The message is one line."""


class Build:
    """A checkout that keeps its changes from one command to the next, and a log of them."""

    def __init__(
        self,
        request: BuildRequest,
        session: Session,
        env: dict[str, str],
        mounts: list[Mount],
        access: Access | None = None,
    ) -> None:
        self.request = request
        self.session = session
        self.env = env
        self.log = ""
        self.notes: list[str] = []
        self._mounts = mounts
        self._access = access or Access()
        self._deadline = time.monotonic() + BUILD_SECONDS

    def use_indexes(self, urls: Sequence[str]) -> None:
        """Let the build download from the indexes that the repository names."""
        self._access = replace(self._access, indexes=endpoints_in(" ".join(urls)))

    def reachable(self, text: str) -> str:
        """The text, with a stand-in for the address of each index that has a login."""
        return with_stand_ins(text, self._access.logins)

    def use_stand_ins(self) -> None:
        """Lead the build's variables and the checkout's files to the proxy, which logs in."""
        self.env = {name: self.reachable(value) for name, value in self.env.items()}
        logins = {login.stand_in: login for login in self._access.logins}
        for host, login in logins.items():
            arguments = (f"{self.session.exchange}/naming", login.pattern, rf"http://{host}\3")
            self.run("sh", "-c", _REDIRECT, "sh", *arguments, *_NAMING_INDEXES)
        if logins:  # these two refuse plain HTTP
            self.env["PIP_TRUSTED_HOST"] = " ".join(logins)
            self.env["YARN_UNSAFE_HTTP_WHITELIST"] = "*.index.invalid"

    def run(self, *argv: str, env: Mapping[str, str] | None = None) -> Finished:
        """Run a command of the build. Raises CannotBuild once the build has taken too long.

        Raises StepError where the set-up is at fault, so that the failure is not cached.
        """
        limits = Limits(self._deadline - time.monotonic(), max(self.request.limits.memory_mb, 8192))
        argv_with_variables = with_variables(self.request.recipe.variables, argv)
        variables = {**self.env, **(env or {})}
        command = Command(argv_with_variables, variables, b"", self._mounts, limits=limits)
        finished, traffic = run_with_network(
            self.request.sandbox, self.session, command, self._access
        )
        output = secrets.redact(finished.stdout + finished.stderr)[-_LOG_CHARACTERS:]
        self.log += secrets.redact(f"$ {' '.join(argv)[:1000]}\n{output}\n")
        if finished.stopped == "time":
            raise CannotBuild(f"the build took more than {BUILD_SECONDS} s")
        if "No space left on device" in finished.stderr:
            raise StepError("disk", "harness", "no space left to build an environment")
        if finished.exit_code in _KILLED and not finished.stopped:
            raise StepError("killed", "environment", "a build was killed, as for lack of memory")
        if not finished.ok:
            _check_access(finished, traffic)
        if traffic.refused:
            self.notes.append(f"the build was refused {', '.join(sorted(traffic.refused))}")
        return finished

    def run_recipe(self, env: Mapping[str, str] | None = None) -> None:
        for command in self.request.recipe.install:
            if not (finished := self.run("sh", "-ec", command, env=env)).ok:
                raise CannotBuild(f"`{command[:100]}` failed: {finished.last_words()}")

    def fetch_submodules(self) -> list[str]:
        """Fetch the submodules, and return those that could not be fetched."""
        update = ("git", "submodule", "update", "--init", "--depth=1", "--recursive", "--")
        return [path for path in submodules(self.request) if not self.run(*update, path).ok]

    def keep_new_files(self, layer: Path, without: Sequence[str] = ()) -> None:
        """Copy what the build added to the checkout into `layer`, a writable mount."""
        arguments = [str(layer), f"{self.session.exchange}/added", *(f"-x{p}" for p in without)]
        whole = "".join(f"./{path}\n" for path in submodules(self.request))
        finished = self.run("sh", "-c", _HARVEST, "sh", *arguments, env={"WHOLE": whole})
        if not finished.ok:
            raise CannotBuild(f"could not keep the built files: {finished.last_words()}")


def _check_access(finished: Finished, traffic: Traffic) -> None:
    if hosts := ", ".join(sorted(traffic.refused)):
        message = f"the build failed without {hosts}, a private address; allow it in {ALLOW}"
        raise StepError("refused", "environment", message)
    lines = f"{traffic.last_failure}\n{finished.stderr}\n{finished.stdout}".splitlines()
    if said := next(filter(_NO_LOGIN.search, lines), None):
        message = f"the package index or the proxy refused the login: {error_line(said)}"
        raise StepError("auth", "environment", secrets.redact(message))


@contextmanager
def open_build(
    request: BuildRequest,
    layers: Sequence[Path],
    mounts: Sequence[Mount],
    inherited: Sequence[str] = (),
    image: str | None = None,
    indexes: Mapping[str, str] | None = None,
) -> Iterator[Build]:
    """`inherited` names variables, such as a registry's address, that the build may see.

    It reaches public addresses, and the hosts in those variables and in REVIEWPROOF_BUILD_ALLOW.
    `indexes` are the addresses of the project's own, by name. No login enters the sandbox.
    """
    sandbox = request.sandbox
    names = (*_CERTIFICATES, "GIT_ALLOW_PROTOCOL", *inherited)
    names += _NETWORK if sandbox.name == "none" else ()  # else only our proxy knows the user's
    env = {name: os.environ[name] for name in names if os.environ.get(name)}
    text = " ".join(env.values())
    allowed = os.environ.get(ALLOW, "").replace(",", " ").split()
    own = [*parse_endpoints(allowed, ALLOW), *endpoints_in(text)]
    logins = read_logins(text, indexes or {}, own)
    if sandbox.name == "none":  # there is no proxy, and nothing to keep a login from
        names = tuple(name for index in indexes or () for name in login_variables(index))
        env |= {name: os.environ[name] for name in names if name in os.environ}
        logins = []
    with sandbox.open(layers, "keep", image) as session:
        shown = list(mounts)
        for name in _CERTIFICATES:
            path = Path(env.get(name, "/etc/ssl/certs")).absolute()
            if path.is_relative_to("/etc/ssl/certs"):  # the sandbox already shows these
                continue
            if path.is_file():  # a copy, since an engine in a virtual machine may not see the file
                env[name] = session.write(f"{name}.pem", path.read_bytes())
            elif path.is_dir():
                shown.append(Mount(path))
        env["GIT_TERMINAL_PROMPT"] = "0"
        listed = [*parse_endpoints(_USUAL_INDEXES, ALLOW), *own]
        build = Build(request, session, env, shown, Access(listed, public=True, logins=logins))
        build.use_stand_ins()
        yield build


def with_variables(variables: Mapping[str, str], argv: Sequence[str]) -> list[str]:
    """Set a recipe's variables inside the sandbox, so LD_PRELOAD can't reach its launcher."""
    pairs = [f"{name}={value}" for name, value in variables.items()]
    return ["env", "--", *pairs, *argv] if pairs else list(argv)


def submodules(request: BuildRequest) -> dict[str, str]:
    """The commit of each submodule, by path."""
    checkout = request.checkout
    listing = git(checkout.clone.git_dir, "ls-tree", "-r", "-d", "-z", checkout.head)
    rows = (row.split("\t", 1) for row in listing.decode(errors="replace").split("\0") if row)
    return {path: about.split()[2] for about, path in rows if about.startswith("160000")}
