"""Find Docker or Podman, and turn its failures into ours."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from docker import APIClient
from docker.constants import DEFAULT_DOCKER_API_VERSION
from docker.context import ContextAPI
from docker.errors import APIError, DockerException
from urllib3.exceptions import HTTPError

from reviewproof.util.errors import SetupError, StepError
from reviewproof.util.text import error_line

_ANSWER_SECONDS = 120
_CONNECTIONS = 512  # each running command holds one or two
# The SDK lets the errors of its HTTP libraries through. Those of `requests` are OSErrors.
FAILURES = (DockerException, HTTPError, OSError)


@dataclass(frozen=True)
class Engine:
    api: APIClient
    product: str
    version: str
    is_rootless: bool

    @property
    def user(self) -> str:
        """Who to be inside, so that written files belong to the user outside."""
        return "0:0" if self.is_rootless else f"{os.getuid()}:{os.getgid()}"

    def create(self, config: Mapping[str, object], name: str | None = None) -> str:
        """Create a container, and return its id."""
        made = self.api.create_container_from_config(config, name)  # type: ignore[no-untyped-call]
        return str(made["Id"])


def addresses() -> list[str]:
    """DOCKER_HOST alone if it is set; else Docker's current context, then Podman's sockets."""
    if chosen := os.environ.get("DOCKER_HOST"):
        return [chosen]
    try:
        context = ContextAPI.get_context(os.environ.get("DOCKER_CONTEXT"))
    except Exception as error:  # the SDK raises this very class for a damaged context
        raise SetupError(f"Docker's context can't be read ({error}); set DOCKER_HOST") from error
    sockets = [
        Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}", "podman/podman.sock"),
        Path(tempfile.gettempdir(), "podman/podman-machine-default-api.sock"),
        Path("/run/podman/podman.sock"),
    ]
    current = [context.Host.removeprefix("http+")] if context and context.Host else []
    return [*current, *(f"unix://{path}" for path in sockets)]


def connect() -> Engine:
    """The first engine that answers."""
    problems = []
    for address in addresses():
        try:
            return _connect(address)
        except SetupError as error:
            problems.append(str(error))
    raise SetupError(f"{problems[0]} (start Docker or Podman, or set DOCKER_HOST to its socket)")


def _connect(address: str) -> Engine:
    if not address.startswith("unix://"):
        kind = address.partition(":")[0]  # the rest may hold a password
        raise SetupError(f"a container engine must be on this machine, not reached by {kind}")
    try:
        # The SDK's "auto" asks /version, for which Podman queries the system's package manager.
        with _client(address, DEFAULT_DOCKER_API_VERSION) as first:
            said = first.get(f"{first.base_url}/_ping", timeout=_ANSWER_SECONDS).headers
        api = _client(address, said.get("Api-Version", "auto"))
        info = api.info()
    except FAILURES as error:
        if "PermissionError" in str(error):
            raise SetupError(f"you may not use the container engine at {address}") from error
        raise SetupError(f"no container engine answers at {address}") from error
    product = "Podman" if "Libpod-Api-Version" in said else "Docker"
    is_rootless = "name=rootless" in (info.get("SecurityOptions") or ())
    return Engine(api, product, info["ServerVersion"], is_rootless)


def _client(address: str, version: str) -> APIClient:
    api = APIClient(address, version, _ANSWER_SECONDS, max_pool_size=_CONNECTIONS)
    api.trust_env = False  # no HTTP proxy stands between us and a socket
    return api


def explain(error: BaseException) -> str:
    said = error.explanation if isinstance(error, APIError) else None
    return error_line(str(said or error), 500)


@contextmanager
def engine_faults() -> Iterator[None]:
    """Turn the engine's errors into faults of ours, never of a reviewer or a fix."""
    try:
        yield
    except FAILURES as error:
        message = f"the container engine failed: {explain(error)}"
        raise StepError("sandbox", "harness", message) from error
