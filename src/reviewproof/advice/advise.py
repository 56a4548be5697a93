"""`advise`: list a reviewer's misses, draft instructions from some, and measure on the others."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reviewproof.advice.draft import category_of, model_draft, plain_draft
from reviewproof.advice.measure import Measurement
from reviewproof.advice.misses import Miss, MissCount, count_misses, describe_misses
from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.records import Entrant, Record, digest
from reviewproof.records.scores import delivered
from reviewproof.report.comparison import Comparison
from reviewproof.report.counting import scored_rows
from reviewproof.report.judged import judged_problems
from reviewproof.report.rates import Estimator
from reviewproof.report.results import Problem, Results, read_results
from reviewproof.report.schema import ReportOptions
from reviewproof.util.errors import InputError


class Misses(Record):
    category: str
    missed: int
    total: int


class Advice(Record):
    """`instructions` owe nothing to the `held_out` cases, on which `comparison` is made.

    The misses leave those cases out too, unless the reviewer can't be run again.
    """

    notice: str | None
    reviewer: str
    can_be_measured: bool  # its reviews were made here, and not imported
    drawn_from: tuple[str, ...]
    held_out: tuple[str, ...]
    problems: int  # that could have been missed
    missed: tuple[Miss, ...]
    groups: dict[str, tuple[MissCount, ...]]  # by category, kind, file, repository and so on
    misses: tuple[Misses, ...]  # by category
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
    """List what a reviewer missed, and draft review instructions from it.

    Args:
        benchmark: The benchmark's folder.
        reviewer: Its name in the report. With no verdicts, the judges' matches say what it missed.
        config: Its `case` patterns, and the reviewer and fixer to measure with.
        model: Writes the draft. Without one, the draft names weak categories and quotes comments.
        measure: Run the reviewer with the draft on the held-out cases, as `NAME+advice`.

    Example:
        >>> advise("bench", "mine").groups["file"][0]
    """
    context = Context(benchmark, config)
    entrant = context.bench.find_entrant(reviewer)
    results = read_results(context.bench, context.case_ids(), {reviewer: entrant})
    problems = _problems(results, entrant, reviewer)
    drawn, held_out = _split(context, problems, reviewer)
    can_be_measured = entrant.reviewer.kind not in ("recorded", "imported")
    if measure and not (can_be_measured and entrant.fixer):
        raise InputError(f"to measure advice, {reviewer} must have been run here, with a fixer")
    measurement = Measurement(context, entrant, _case_ids(held_out)) if measure else None
    listed = _sound(results, drawn if can_be_measured else problems, reviewer)
    missed = [problem for problem in listed if problem.cells[reviewer].share < 1]
    if not missed:
        raise InputError(
            f"nothing to advise: in the cases that are not held out, {reviewer} delivered no "
            "review that missed a sound oracle"
        )
    totals, held = Counter(map(category_of, listed)), set(held_out)
    counts = Counter(map(category_of, missed)).most_common()
    examples = [problem for problem in missed if problem not in held]
    draft = model_draft(context, model, examples) if model and examples else plain_draft(examples)
    return Advice(
        notice=context.bench.manifest.notice,
        reviewer=reviewer,
        can_be_measured=can_be_measured,
        drawn_from=_case_ids(drawn),
        held_out=_case_ids(held_out),
        problems=len(listed),
        missed=describe_misses(results, missed),
        groups=dict(count_misses(listed, missed)),
        misses=tuple(Misses(category=c, missed=n, total=totals[c]) for c, n in counts),
        instructions=draft,
        comparison=measurement.run(draft) if measurement else None,
    )


def _problems(results: Results, entrant: Entrant, name: str) -> Sequence[Problem]:
    if entrant.fixer:
        return scored_rows(name, results.counted)
    if judged := scored_rows(name, judged_problems(results)):
        return judged
    if entrant.reviewer.settings.get("origin") == "Martian":
        raise InputError(f"no match is stored for {name}; `import martian` again to add them")
    raise InputError(
        f"{name} has no verdicts yet; run it with `--reviewer {name} --fixer SPEC`, or have a "
        "judge match its findings with `score --scorer match:MODEL`"
    )


def _split(
    context: Context, problems: Sequence[Problem], reviewer: str
) -> tuple[list[Problem], list[Problem]]:
    """Split the cases into halves by a hash of their ids, whatever the reviewer did on them."""
    cluster_by = context.config.section("report", ReportOptions).cluster_by
    keys = [Estimator(cluster_by).cluster(problem.case) for problem in problems]
    # A cluster of cases goes by its first case's id: stored drafts depend on this order.
    names: dict[str, str] = {}
    for key, problem in zip(keys, problems, strict=True):
        names.setdefault(key, problem.case.id if cluster_by == "case" else key)
    order = sorted(names, key=lambda key: digest(names[key]))
    if len(order) < 2:
        raise InputError(
            f"{reviewer} needs verdicts on more than one {cluster_by}: one part to draw "
            "instructions from, and one to measure them on"
        )
    held = set(order[: len(order) // 2])
    pairs = list(zip(keys, problems, strict=True))
    return [p for key, p in pairs if key not in held], [p for key, p in pairs if key in held]


def _sound(results: Results, problems: Sequence[Problem], reviewer: str) -> list[Problem]:
    """Leave out crashes and weak oracles, which say nothing about what a reviewer overlooks."""
    reviewed = {e.case.id for e in results.cases if any(map(delivered, e.reviews(reviewer)))}
    sound = [p for p in problems if p.comment and not (p.audit and p.audit.flags)]
    return [problem for problem in sound if problem.case.id in reviewed]


def _case_ids(rows: Sequence[Problem]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(row.case.id for row in rows))
