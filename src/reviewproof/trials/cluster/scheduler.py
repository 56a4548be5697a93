"""The driver's connection to Dask."""

import asyncio
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from reviewproof.util.errors import SetupError

CONNECT_SECONDS = 10


class Unreachable(Exception):
    """A worker or the scheduler did not answer."""


class Unloadable(Exception):
    """A worker could not import the function that it was to call."""


class Scheduler:
    """Dask's own settings choose the certificates, and `patience`, which is in seconds."""

    def __init__(self, address: str) -> None:
        try:
            import dask
            from distributed import Client
            from distributed.versions import VersionMismatchWarning
        except ImportError as error:
            raise SetupError(
                "`--cluster` needs the extra: pip install 'reviewproof[cluster]'"
            ) from error
        self.address = address
        setting = dask.config.get("distributed.comm.timeouts.connect")
        self.patience: float = dask.utils.parse_timedelta(setting)
        try:
            with ThreadPoolExecutor(1) as thread:  # the caller's may have an event loop
                thread.submit(asyncio.run, _knock(address)).result()
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                self._client = Client(address, set_as_default=False)
        except Exception as error:
            reason = str(error.__cause__ or "").rpartition(">: ")[2] or str(error) or "timed out"
            raise SetupError(f"no Dask scheduler answers at {address}: {reason}") from error

    def close(self) -> None:
        self._client.close()

    def workers(self) -> set[str]:
        return set(self._ask(self._client.nthreads))

    def call(self, worker: str, function: Callable[..., object], *args: object) -> Any:
        """`function(*args)` on the worker's event loop. It is never tried twice."""
        return self._ask(self._client.run, function, *args, workers=[worker])[worker]

    def _ask(self, method: Callable[..., Any], *args: object, **options: object) -> Any:
        try:
            return method(*args, **options, callback_timeout=self.patience)
        except (Exception, asyncio.CancelledError) as error:
            # The scheduler passes such an error on as a bare Exception, with the worker's words.
            if type(error) is Exception and self._client.status == "running":
                raise Unloadable(str(error)) from error
            raise Unreachable(repr(error)) from error


async def _knock(address: str) -> None:
    """Dask's client waits for ever on a silent server, and prints tracebacks if it can't start."""
    from distributed import Security, rpc

    security = Security().get_connection_args("client")
    async with rpc(address, connection_args=security, timeout=CONNECT_SECONDS) as server:
        identity = await asyncio.wait_for(server.identity(), 2 * CONNECT_SECONDS)
    if identity["type"] != "Scheduler":
        raise ValueError(f"it is a {identity['type'].lower()}")
