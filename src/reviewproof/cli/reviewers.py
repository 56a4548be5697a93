import json
import logging
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.options import Bench, Format
from reviewproof.report.document import Document, terminal
from reviewproof.report.sections import Section
from reviewproof.report.versions import reviewer_versions
from reviewproof.store import Benchmark

log = logging.getLogger(__name__)


def versions(bench: Bench, /, *, format: Format = "table") -> None:
    found = reviewer_versions(bench)
    if format == "json":
        print(json.dumps([version.model_dump(mode="json") for version in found], indent=1))
        return
    rows = [[v.name, v.also or "", v.reviewer, v.changed, f"{v.cases:,}"] for v in found]
    table = Section("", ("version", "also", "reviewer", "what changed", "cases"), rows, text=4)
    print(terminal(Document("", None, (), [table])) or "No reviewer has been run yet.")


def remove(bench: Bench, name: Annotated[str, Parameter(help="The reviewer.")], /) -> None:
    Benchmark(bench).remove_entrant(name)
    log.info("removed %s; its paid steps stay, so running it again costs nothing", name)
