"""`build`: turn human comments into verified oracles."""

from collections import Counter
from functools import partial
from pathlib import Path

from reviewproof.authoring.cases import Settings, build_case
from reviewproof.authoring.labels import import_labels
from reviewproof.engine import plugins
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.engine.funnel import update_funnel
from reviewproof.engine.parallel import in_parallel
from reviewproof.llm import open_model
from reviewproof.records import Failure, Funnel, Record
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError


class BuildSummary(Record):
    """The whole benchmark after `build`. With `faults`, comments wait for the next build."""

    funnel: Funnel
    oracles: int
    behavioural: int
    structural: int
    faults: tuple[Failure, ...] = ()
    dollars: float = 0  # what this run is known to have spent


def build(
    benchmark: Path | str,
    config: Config | None = None,
    *,
    model: str | None = None,
    labels: Path | str | None = None,
) -> BuildSummary:
    """Write an oracle for each comment that can have one. Stored calls are reused, so this resumes.

    An oracle that exists is never changed. Raises Stopped when the budget is spent.

    Args:
        benchmark: The benchmark's folder.
        config: The fixer, the budget and the table `build`.
        model: The spec of the model that writes the tests.
        labels: A CSV file that says which comments are testable.

    Example:
        >>> build("bench", Config(budget=20), model="anthropic:claude-sonnet-5-5").dollars
    """
    context = Context(benchmark, config)
    settings = context.config.section("build", Settings, model=model)
    if settings.model is None:
        raise InputError(
            "no model: pass `--model PROVIDER:NAME`, or write the tests in `reviewproof curate`"
        )
    case_ids = context.case_ids()
    if not case_ids:
        raise InputError(f"{context.bench.path} has no cases; add some with `reviewproof mine`")
    writer = open_model(settings.model, context.services, fault="provider")
    spec = plugins.parse_spec("fixer", context.config.fixer or f"agent:{settings.model}")
    fixer = plugins.open_tool("fixer", spec, context.services)
    with context.executing([fixer]):
        case_ids = context.with_clones(case_ids)
        if labels is not None:
            import_labels(context.bench, Path(labels))
        work = partial(build_case, context, settings, writer, fixer)
        try:
            faults = in_parallel("building", work, case_ids, context.width)
        finally:
            summary = _summary(context.bench)
    found = tuple(fault for case in faults for fault in case)
    return summary.model_copy(update={"faults": found, "dollars": context.budget.spent})


def funnel(benchmark: Path | str, *, labels: Path | str | None = None) -> BuildSummary:
    """Count the comments that each stage of building kept. It calls no model.

    Args:
        benchmark: The benchmark's folder.
        labels: A CSV file of labels to store first, as in `build`.

    Example:
        >>> funnel("bench")
    """
    bench = Benchmark(benchmark)
    if labels is not None:
        import_labels(bench, Path(labels))
    return _summary(bench)


def _summary(bench: Benchmark) -> BuildSummary:
    kinds: Counter[str | None] = Counter()
    for case in bench.case_ids():
        measured = {key: audit.kind for key, audit in bench.results(case).audits().items()}
        kinds.update(measured.get((oracle.id, oracle.digest)) for oracle in bench.oracles(case))
    return BuildSummary(
        funnel=update_funnel(bench),
        oracles=kinds.total(),
        behavioural=kinds["behavioural"],
        structural=kinds["structural"],
    )
