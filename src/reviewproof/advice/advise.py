"""`advise`: draft review instructions from some cases' misses, and measure them on the others."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewproof.advice.draft import category_of, model_draft, plain_draft
from reviewproof.advice.measure import Measurement
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.records import Record, digest
from reviewproof.report.comparison import Comparison
from reviewproof.report.counting import scored_rows
from reviewproof.report.load import executed_entrant
from reviewproof.report.rates import Estimator
from reviewproof.report.results import Results, Row, read_results
from reviewproof.report.schema import ReportOptions
from reviewproof.util.errors import InputError


class Misses(Record):
    category: str
    missed: int
    total: int


class Advice(Record):
    """`instructions` owe nothing to the `held_out` cases, on which `comparison` is made."""

    notice: str | None
    reviewer: str
    drawn_from: tuple[str, ...]
    held_out: tuple[str, ...]
    misses: tuple[Misses, ...]
    instructions: str
    comparison: Comparison | None = None


def advise(
    benchmark: Path | str,
    reviewer: str,
    config: Config | None = None,
    *,
    model: str | None = None,
    measure: bool = False,
) -> Advice:
    """Without a `model`, the draft names the weak categories and quotes missed comments.

    With `measure`, the config's reviewer of that name is run with the draft on the held-out
    cases, and stored as `NAME+advice`.
    """
    context = Context(benchmark, config)
    entrant = executed_entrant(context.bench, reviewer)
    results = read_results(context.bench, context.case_ids(), [entrant])
    learning, held_out = _split(context, results, reviewer)
    held_out_ids = _case_ids(held_out)
    measurement = Measurement(context, entrant, held_out_ids) if measure else None
    lessons = _instructive(results, learning, reviewer)
    missed = [row for row in lessons if row.cells[reviewer].share < 1]
    if not missed:
        raise InputError(
            f"nothing to advise: in the cases that are not held out, {reviewer} delivered no "
            "review that missed a sound oracle"
        )
    totals = Counter(map(category_of, lessons))
    counts = Counter(map(category_of, missed)).most_common()
    instructions = model_draft(context, model, missed) if model else plain_draft(missed)
    return Advice(
        notice=context.bench.manifest.notice,
        reviewer=reviewer,
        drawn_from=_case_ids(learning),
        held_out=held_out_ids,
        misses=tuple(Misses(category=c, missed=n, total=totals[c]) for c, n in counts),
        instructions=instructions,
        comparison=measurement.run(instructions) if measurement else None,
    )


def _split(context: Context, results: Results, reviewer: str) -> tuple[list[Row], list[Row]]:
    """Into halves, by a hash of the name: how the reviewer did has no say in it."""
    cluster_by = context.config.section("report", ReportOptions).cluster_by
    rows = scored_rows(reviewer, results.counted)
    keys = [*map(Estimator(cluster_by).cluster, rows)]
    order = sorted(set(keys), key=digest)
    if len(order) < 2:
        raise InputError(
            f"{reviewer} needs verdicts on more than one {cluster_by}: one part to draw "
            "instructions from, and one to measure them on"
        )
    held = set(order[: len(order) // 2])
    pairs = list(zip(keys, rows, strict=True))
    return [r for key, r in pairs if key not in held], [r for key, r in pairs if key in held]


def _instructive(results: Results, rows: Sequence[Row], reviewer: str) -> list[Row]:
    """A crash or a weak oracle says nothing about what the reviewer overlooks."""
    delivered = {
        entry.case.id
        for entry in results.cases
        for review in (t.settled_review for t in entry.trials[reviewer])
        if review and review.state in ("ok", "empty")
    }
    sound = [row for row in rows if row.comment and not (row.audit and row.audit.flags)]
    return [row for row in sound if row.case.id in delivered]


def _case_ids(rows: Sequence[Row]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.case.id for row in rows))
