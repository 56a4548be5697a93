"""Parse the arguments, run the command, and turn errors into one line and an exit code."""

import logging
import math
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from cyclopts import App, CycloptsError, Parameter

from reviewproof.cli.commands import COMMANDS, SUMMARY
from reviewproof.util import secrets
from reviewproof.util.disk import is_full, no_room
from reviewproof.util.errors import InputError, ReviewproofError, SetupError
from reviewproof.util.interruption import INTERRUPTED

if TYPE_CHECKING:
    from pydantic import BaseModel

GATE_FAILED = 1
BAD_INPUT = 2
WORK_REMAINS = 3
_ECHO_SECONDS = 1


def build_app() -> App:
    app = App(
        name="reviewproof",
        help=SUMMARY,
        version=_version,
        help_format="plaintext",  # Markdown would take a tenth of a second to import
        default_parameter=Parameter(negative=()),
    )
    for words, (target, text) in COMMANDS.items():
        group, _, name = words.rpartition(" ")
        if group and group not in app:
            app.command(App(name=group))
        (app[group] if group else app).command(f"reviewproof.cli.{target}", name=name, help=text)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("reviewproof")


def main() -> None:
    sys.exit(execute(sys.argv[1:]))


def execute(arguments: list[str]) -> int:
    _interrupt_on_signals()
    try:
        app = build_app()
        command, bound, _ = app.parse_args(arguments, exit_on_error=False, print_error=False)
        with _logging_to_stderr():
            code = command(*bound.args, **bound.kwargs)
        sys.stdout.flush()
    except (CycloptsError, InputError, SetupError) as error:
        return _fail(error, BAD_INPUT)
    except ReviewproofError as error:
        return _fail(error, WORK_REMAINS)
    except KeyboardInterrupt:
        return _fail(INTERRUPTED, WORK_REMAINS)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(no_room(error), WORK_REMAINS) if is_full(error) else _fail(error, BAD_INPUT)
    except Exception:  # Python's own exit code, 1, would read as a failed gate
        logging.getLogger(__name__).exception("this is a bug in reviewproof")
        return WORK_REMAINS
    return int(code or 0)


def _interrupt_on_signals() -> None:
    """Stop on a signal, and ignore a launcher's repeat of it while we clean up."""
    last = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last > _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as for a script's background job
            signal.signal(number, interrupt)


def _fail(error: object, code: int) -> int:
    print("error:", printable(" ".join(str(error).split())), file=sys.stderr)
    return code


def printable(text: str) -> str:
    """Blank keys, and remove control characters with which text could drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in secrets.redact(text))


def show(result: "BaseModel", format: str, text: str) -> None:
    """Print a command's result as JSON, or else the text that describes it."""
    print(result.model_dump_json(indent=1) if format == "json" else printable(text))


class _Handler(logging.Handler):
    """Prints each warning once, and only counts the same warning about other cases."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: Counter[str] = Counter()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = ""
        if record.levelno == logging.WARNING:
            ending = record.args[-1:] if isinstance(record.args, tuple) else ()
            prefix = "warning: "
            self.warnings[kind := f"{record.msg}{[*map(str, ending)]}"] += 1
            if self.warnings[kind] > 1:
                return
        print(prefix + printable(self.format(record)), file=sys.stderr)


@contextmanager
def _logging_to_stderr() -> Iterator[None]:
    logger = logging.getLogger("reviewproof")
    logger.handlers = [handler := _Handler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        if repeated := handler.warnings.total() - len(handler.warnings):
            logger.info("Warnings that repeated one above were left out: %d.", repeated)
