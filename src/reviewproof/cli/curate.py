import logging
import signal
import sys
import webbrowser
from contextlib import suppress
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.options import Bench, Execution
from reviewproof.curate.serve import curating

log = logging.getLogger(__name__)


def curate(
    bench: Bench,
    /,
    *,
    port: Annotated[int, Parameter(help="The port on 127.0.0.1; 0 chooses one.")] = 0,
    no_browser: Annotated[bool, Parameter(help="Only print the address.")] = False,
    options: Execution | None = None,
) -> None:
    with curating(bench, (options or Execution()).load(), port) as url, suppress(KeyboardInterrupt):
        print(url, flush=True)
        log.info("Open this address. Each decision is saved at once; Ctrl-C stops the server.")
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(url)
        while True:
            signal.pause()
