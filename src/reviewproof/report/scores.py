"""Each reviewer's figures under every scorer, from the scores that are still current."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from reviewproof.records import Entrant, Standing
from reviewproof.records.scores import (
    MODEL_BASED,
    OVERALL,
    RULE_BASED,
    Agreement,
    Score,
    ScorerEntry,
    ScoreTables,
    delivered,
    review_key,
)
from reviewproof.stats.agreement import Observation, agreement
from reviewproof.store import Benchmark
from reviewproof.store.scores import load_scores, scorers

# Below this share of scored reviews, a mean would describe a selection and not the reviewer.
MIN_COVERAGE = 0.9
_NOT_SCORED = Score(reason="not scored yet, or changed since")
_HYBRID = ("judge", "reward", "swe-care-rules")

Figures = dict[str, float | None]


@dataclass(frozen=True)
class _Row:
    """One stored review, its current scores by scorer, and its verdicts if it was executed."""

    case: str
    scores: Mapping[str, Score]
    passed: tuple[bool, ...]
    delivered: bool


def summarise_scores(
    bench: Benchmark, case_ids: Iterable[str], entrants: Iterable[Entrant]
) -> ScoreTables:
    """Controls are left out. A figure that is missing is None, and a note says why."""
    reviewers = [entrant for entrant in entrants if entrant.control is None]
    entries = scorers(bench)
    rows: dict[str, list[_Row]] = {entrant.name: [] for entrant in reviewers}
    cases = list(case_ids) if entries else []
    for case_id in cases:
        for name, row in _rows(bench, case_id, reviewers, entries):
            rows[name].append(row)
    figures: dict[str, Figures] = {name: {} for name in rows}
    notes: list[str] = []
    for entry in entries:
        scores = {name: [row.scores[entry.name] for row in own] for name, own in rows.items()}
        for name, columns in _columns(entry.name, scores).items():
            figures[name] |= columns
        notes += _notes(entry.name, scores)
    notes += _gaps(rows, len(cases))
    notes += _add_hybrid(figures, entries)
    useful = _of_kind(entries, "usefulness")
    return ScoreTables(
        scores=figures,
        useful_share={name: own[useful] if useful else None for name, own in figures.items()},
        agreement=tuple(row for entry in entries for row in _agreements(entry, rows, figures)),
        notes=tuple(notes),
    )


def _rows(
    bench: Benchmark, case_id: str, reviewers: Sequence[Entrant], entries: Sequence[ScorerEntry]
) -> Iterator[tuple[str, _Row]]:
    case, results = bench.case_with_bugs(case_id), bench.results(case_id)
    stored = {
        (entry.name, scored.reviewer, scored.repeat, scored.review): scored.score
        for entry in entries
        for scored in load_scores(bench, case, entry)
    }
    standing = results.note("standing", Standing) or Standing()
    oracles = [o for o in bench.oracles(case_id) if standing.reason(o) is None]
    for entrant in reviewers:
        for trial in results.trials(entrant, case.change):
            if trial.review is None or trial.review.unsettled:
                continue
            key = (entrant.name, trial.repeat, review_key(trial.review))
            scores = {e.name: stored.get((e.name, *key), _NOT_SCORED) for e in entries}
            verdicts = filter(None, map(trial.verdict_for, oracles if entrant.fixer else ()))
            passed = tuple(verdict.outcome == "passed" for verdict in verdicts)
            yield entrant.name, _Row(case_id, scores, passed, delivered(trial.review))


def _reading(score: Score, part: str | None) -> tuple[float, float] | None:
    """The value and weight of the headline, or of a part."""
    value = score.value if part is None else score.parts.get(part)
    weight = score.weight if part is None else score.part_weights.get(part, 1)
    return (value, weight) if value is not None and weight else None


def _covered(scores: Sequence[Score]) -> bool:
    due = [score for score in scores if score.weight]
    return sum(score.value is not None for score in due) >= MIN_COVERAGE * len(due)


def _mean(scores: Sequence[Score], part: str | None) -> float | None:
    readings = [reading for score in scores if (reading := _reading(score, part))]
    return fmean(*zip(*readings, strict=True)) if readings else None


def _columns(scorer: str, scores: Mapping[str, Sequence[Score]]) -> dict[str, Figures]:
    parts = dict.fromkeys(part for own in scores.values() for score in own for part in score.parts)
    covered = {name: own if _covered(own) else () for name, own in scores.items()}
    return {
        name: {_column(scorer, part): _mean(own, part) for part in (None, *parts)}
        for name, own in covered.items()
    }


def _column(scorer: str, part: str | None) -> str:
    return scorer if part is None else f"{scorer}.{part}"


def _notes(scorer: str, scores: Mapping[str, Sequence[Score]]) -> list[str]:
    """One line for each thing to say, naming the reviewers that it holds for."""
    holds_for: dict[str, list[str]] = defaultdict(list)
    for name, own in scores.items():
        reasons = Counter(score.reason for score in own if score.value is None)
        said = [f"no score: {reason}" for reason in reasons]
        counts = [*reasons.values()]
        for note, count in Counter(note for score in own for note in set(score.notes)).items():
            said.append(note)
            counts.append(count)
        for text, count in zip(said, counts, strict=True):
            holds_for[text].append(f"{name} {count} of {len(own)}")
        if not _covered(own):
            holds_for[f"no figure, as under {MIN_COVERAGE:.0%} of reviews are scored"].append(name)
    return [f"{scorer}: {text} ({', '.join(names)})" for text, names in sorted(holds_for.items())]


def _gaps(rows: Mapping[str, Sequence[_Row]], cases: int) -> list[str]:
    seen = {name: frozenset(row.case for row in own) for name, own in rows.items()}
    notes = [
        f"{name} has no review of {cases - len(own)} of the {cases} cases; its scores omit them."
        for name, own in seen.items()
        if len(own) < cases
    ]
    if len(set(filter(None, seen.values()))) > 1:
        notes.append("Reviewers were scored on different cases, so their scores don't compare.")
    return notes


def _of_kind(entries: Sequence[ScorerEntry], kind: str) -> str | None:
    """The scorer that is named after its kind, or else the first of that kind."""
    names = [entry.name for entry in entries if entry.profile.kind == kind]
    return kind if kind in names else next(iter(names), None)


def _add_hybrid(figures: Mapping[str, Figures], entries: Sequence[ScorerEntry]) -> list[str]:
    """SWE-CARE's combined scores, once one of their three parts has been run."""
    names = [_of_kind(entries, kind) for kind in _HYBRID]
    ran = [name for name in names if name]
    if not ran:
        return []
    for own in figures.values():
        judge, reward, rules = (own[name] if name else None for name in names)
        own[MODEL_BASED], own[RULE_BASED] = _whole_mean([judge, reward]), rules
        own[OVERALL] = _whole_mean([own[MODEL_BASED], rules])
        own[f"{OVERALL}.flat"] = _whole_mean([own[name] for name in ran])
    notes = [f"{OVERALL}.flat is the mean of {', '.join(ran)}."]
    if lacking := [kind for kind, name in zip(_HYBRID, names, strict=True) if not name]:
        notes.append(f"{OVERALL} is missing: it also needs {' and '.join(lacking)}.")
    return notes


def _whole_mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def _agreements(
    entry: ScorerEntry, rows: Mapping[str, Sequence[_Row]], figures: Mapping[str, Figures]
) -> Iterator[Agreement]:
    if not any(row.passed for own in rows.values() for row in own):
        return
    # The parts of `text` are scores in their own right; those of others are ingredients.
    parts = ("bleu", "rouge_l", "chrf") if entry.profile.kind == "text" else ()
    for part in (None, *parts):
        column = _column(entry.name, part)
        observations = [
            Observation(row.case, name, *reading, row.passed, row.delivered)
            for name, own in rows.items()
            if figures[name].get(column) is not None
            for row in own
            if row.passed and (reading := _reading(row.scores[entry.name], part))
        ]
        if observations:
            yield agreement(column, observations)
        elif part is None:
            yield Agreement(score=column, trials=0, note="no trial has both a score and a verdict")
