import logging
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.options import Details, Format, Jobs, SandboxOption
from reviewproof.demo.run import run_demo
from reviewproof.engine.config import Config, given
from reviewproof.report.render import render
from reviewproof.util.files import validate

log = logging.getLogger(__name__)


def demo(
    *,
    into: Annotated[Path | None, Parameter(help="Keep the benchmark in this folder.")] = None,
    jobs: Jobs = None,
    sandbox: SandboxOption = None,
    details: Details = False,
    format: Format = "table",
) -> None:
    config = validate(Config, given({"jobs": jobs, "sandbox": sandbox}), "options")
    print(render(run_demo(into, config), format, details=details))
    if into is None:
        log.info("To keep the results and try other commands on them, add `--into FOLDER`.")
    else:
        log.info("For the page: reviewproof report %s --output report.html", into)
