"""`evaluate`: whatever remains of mine, build, audit, run and report."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from reviewproof.authoring.audit import audit
from reviewproof.authoring.build import build
from reviewproof.authoring.cases import Settings
from reviewproof.contracts import Services
from reviewproof.engine import plugins
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.llm import open_model, rates_of
from reviewproof.mining.mine import MineOptions, mine
from reviewproof.records import Record
from reviewproof.report.load import load_report
from reviewproof.report.render import render
from reviewproof.report.results import read_results
from reviewproof.report.schema import Report
from reviewproof.scoring.score import score
from reviewproof.store import Benchmark
from reviewproof.store.authoring import CaseBuild, CaseNotes
from reviewproof.store.damage import MANIFEST
from reviewproof.trials.estimates import usual
from reviewproof.trials.plan import Plan, plan
from reviewproof.trials.run import run
from reviewproof.util.errors import MissingKey, SetupError
from reviewproof.util.files import temporary_folder, write_atomic
from reviewproof.workflows.survey import forge_url

log = logging.getLogger(__name__)

SOURCES = ("planted", "escaped")
MINING = {"source": SOURCES, "enough": 30, "limit": 300}
FREE_FIXER = "suggestions"
_AUDIT_REPEATS = 2


class Evaluation(Record):
    """With `faults`, work remains, and the next call goes on with it."""

    report: Report
    page: Path
    faults: int
    unusable: dict[str, str]  # the reviewers that gave no usable review, each with its error


def evaluate(config: Config | None = None) -> Evaluation:
    """Make the config's benchmark from its repository, score its reviewers, and write the page.

    Finished steps are never repeated. What needs a key that is not set is left out, with a warning.

    Args:
        config: `repository`, `benchmark`, the reviewers and fixer, and the tables `mine`, `build`.

    Example:
        >>> evaluate(Config.load()).report.summary[0]
    """
    config = _with_defaults(config or Config())
    path = config.folder / config.benchmark
    config = _with_keys_at_hand(config, Benchmark.create(path))
    faults = _mine(config, path)
    model = config.section("build", Settings).model
    if model and _comments_to_build(path, config):
        built = build(path, config.model_copy(update={"fixer": _paid_fixer(config)}))
        faults += len(built.faults)
        left = config.budget and max(0, config.budget - built.dollars)
        config = config.model_copy(update={"budget": left})
    bench = Benchmark(path)
    rows = read_results(bench, bench.case_ids(config.case), []).rows
    if not rows:
        raise SetupError(
            f"no oracle was found in {config.repository}; `reviewproof mine {config.repository} "
            f"--source planted --into {config.benchmark}` says why, stage by stage"
        )
    if due := tuple(dict.fromkeys(row.case.id for row in rows if row.audit is None)):
        auditing = config.model_copy(update={"case": due, "repeats": _AUDIT_REPEATS})
        faults += len(audit(path, auditing).faults)
    summary = run(path, config)
    if config.scorers:
        left = config.budget and max(0, config.budget - summary.dollars)
        score(path, config.model_copy(update={"budget": left}))
    report = load_report(path, config)
    write_atomic(page := path / "report.html", render(report, "html") + "\n")
    faults += len(summary.faults)
    return Evaluation(report=report, page=page, faults=faults, unusable=summary.unusable)


def plan_evaluation(config: Config | None = None) -> Plan:
    """Say what `evaluate` would do, with every key set. It needs none, and writes nothing.

    Args:
        config: As for `evaluate`. Before any mining, the cases are taken to reach `enough`.

    Example:
        >>> plan_evaluation(Config.load()).total.hours
    """
    config = _with_defaults(config or Config())
    options, path = config.section("mine", MineOptions), config.folder / config.benchmark
    model = config.section("build", Settings).model
    with temporary_folder() as empty:
        bench = Benchmark(path) if (path / MANIFEST).exists() else Benchmark.create(empty)
        to_mine = comments = 0
        if not bench.case_ids():
            # About one change in three gives an oracle, and one PR in three a comment.
            share = (options.limit or 1000) // 3
            to_mine = min(options.enough or share, share) * (set(options.source) != {"comments"})
            comments = share * ("comments" in options.source)
        comments = comments + _comments_to_build(bench.path, config) if model else 0
        planned = plan(bench.path, config, more_cases=to_mine + comments // 2)
    stages = {"mining": usual("mine").times(to_mine, config.jobs)}
    if model:
        one = usual("build", rates_of(model, config.models), paid=True)
        stages["build"] = one.times(comments, config.jobs)
    return planned.model_copy(update={"stages": stages | planned.stages})


def _with_defaults(config: Config) -> Config:
    sources = str(config.mine.get("source", SOURCES))
    mining = MINING if any(source in sources for source in SOURCES) else {}
    reviewers, fixer = config.reviewers or {"ruff": "ruff"}, config.fixer or FREE_FIXER
    update = {"mine": {**mining, **config.mine}, "reviewers": reviewers, "fixer": fixer}
    return config.model_copy(update=update)


def _paid_fixer(config: Config) -> object:
    """Building checks each test with a fixer that can act on a comment's words."""
    return None if config.fixer == FREE_FIXER else config.fixer


def _with_keys_at_hand(config: Config, bench: Benchmark) -> Config:
    """Open every tool now, so that a wrong one is refused before any mining."""
    context = Context(bench, config)
    _ = context.tools_sandbox()
    services = context.services
    reviewers = {
        name: entry
        for name, entry in config.reviewers.items()
        if _is_imported(bench, name) or _has_key("reviewer", name, entry, services)
    }
    update: dict[str, object] = {"reviewers": reviewers or {"ruff": "ruff"}}
    # Another fixer would push results that were paid for out of the report.
    is_new = all(not e.fixer or e.fixer.kind == FREE_FIXER for e in bench.entrants())
    if is_new and not _has_key("fixer", "the fixer", config.fixer or "", services):
        log.warning("using the fixer %s, which applies only ready-made edits", FREE_FIXER)
        update["fixer"] = FREE_FIXER
    if model := config.section("build", Settings).model:
        try:
            open_model(model, services)
        except MissingKey as error:
            log.warning("no tests are written from comments: %s", error)
            update["build"] = {}
    return config.model_copy(update=update)


def _is_imported(bench: Benchmark, name: str) -> bool:
    return any(e.name == name and e.reviewer.kind == "imported" for e in bench.entrants())


def _has_key(
    role: Literal["reviewer", "fixer"],
    name: str,
    entry: str | Mapping[str, object],
    services: Services,
) -> bool:
    spec = plugins.parse_spec(name, entry)
    options = {key: value for key, value in spec.options.items() if key != "judge"}
    try:
        if spec.kind != "imported":
            plugins.open_tool(role, replace(spec, options=options), services)
    except MissingKey as error:
        log.warning("%s is left out: %s", name, error)
        return False
    return True


def _mine(config: Config, path: Path) -> int:
    """Mine each source, and return the number of changes that a fault left unfinished."""
    options, given = config.section("mine", MineOptions), config.repository
    folder = config.folder / Path(given).expanduser()
    repository = str(folder) if folder.is_dir() else given
    if "comments" in options.source:
        only = {"source": ("comments",), "enough": None, "model": None, "commit": ()}
        try:
            url = forge_url(folder) if folder.is_dir() else given
            mine(url or repository, path, config, options.model_copy(update=only))
        except MissingKey as error:
            log.warning("comments are not mined: %s", error)
    if not (sources := tuple(source for source in options.source if source != "comments")):
        return 0
    done = mine(repository, path, config, options.model_copy(update={"source": sources}))
    for source, result in done.history.items():
        log.info("%s bugs: %d, from %d changes", source, result.oracles, result.stages[0].changes)
    return sum(result.unfinished for result in done.history.values())


def _comments_to_build(path: Path, config: Config) -> int:
    bench, waiting = Benchmark(path), 0
    for case in bench.cases(config.case):
        built = CaseNotes(bench, case.id).build() or CaseBuild()
        done = {name for name, own in built.comments.items() if own.state != "waiting"}
        done |= {oracle.comment or "" for oracle in bench.oracles(case.id, rejected=True)}
        waiting += sum(comment.id not in done for comment in case.comments)
    return waiting
