import json
import logging
from typing import Annotated

from cyclopts import Parameter

from reviewproof.cli.app import WORK_REMAINS
from reviewproof.cli.options import Bench, Dollars, Execution, Format
from reviewproof.engine.config import Config, given
from reviewproof.engine.plugins import parse_spec
from reviewproof.records.scores import ScoreTables
from reviewproof.report import sections
from reviewproof.report.document import Document, terminal
from reviewproof.report.results import read_results
from reviewproof.report.scores import summarise_scores
from reviewproof.scoring import score as pipeline
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError

log = logging.getLogger(__name__)


def score(
    bench: Bench,
    /,
    *,
    scorer: Annotated[
        tuple[str, ...],
        Parameter(
            help="rules (the default), swe-care-rules, text, embedding, judge:MODEL, match:MODEL, "
            "usefulness:MODEL, reward:PATH, NAME=SPEC, or a name from the config; repeatable."
        ),
    ] = (),
    judge: Annotated[
        tuple[str, ...], Parameter(help="A model for judge, match and usefulness; repeatable.")
    ] = (),
    judge_repeats: Annotated[int | None, Parameter(help="Ask each judge this often.")] = None,
    budget: Dollars = None,
    format: Format = "table",
    options: Execution | None = None,
) -> int:
    config = (options or Execution()).load(budget=budget).choosing("scorers", scorer)
    config = _with_judges(config, given({"judges": judge or None, "repeats": judge_repeats}))
    summary = pipeline.score(bench, config)
    store = Benchmark(bench)
    tables = summarise_scores(read_results(store, store.case_ids(config.case), store.entrants()))
    if format == "json":
        both = summary.model_dump(mode="json") | tables.model_dump(mode="json")
        print(json.dumps(both, indent=1))
    else:
        print(_table(tables))
    if summary.faults:
        count, first = len(summary.faults), summary.faults[0].message
        log.warning("%d scores are missing (%s); run again to retry them", count, first)
        return WORK_REMAINS
    return 0


def _with_judges(config: Config, options: dict[str, object]) -> Config:
    judged = {
        name: ({"spec": entry} if isinstance(entry, str) else entry) | options
        for name, entry in config.scorers.items()
        if parse_spec(name, entry).kind in ("judge", "match", "usefulness")
    }
    if options and not judged:
        raise InputError("--judge and --judge-repeats need --scorer judge, match or usefulness")
    return config.model_copy(update={"scorers": config.scorers | judged})


def _table(tables: ScoreTables) -> str:
    shown = [*sections.scores(tables.scores, tables.notes), sections.agreement(tables.agreement)]
    return terminal(Document("", None, (), shown))
