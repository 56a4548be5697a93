"""Each reviewer's figures under every scorer, from the scores that are still current."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from reviewproof.records import Case
from reviewproof.records.scores import (
    MODEL_BASED,
    OVERALL,
    RULE_BASED,
    Agreement,
    Score,
    ScorerEntry,
    ScoreTables,
    delivered,
)
from reviewproof.report.results import Results
from reviewproof.stats.agreement import Observation, agreement

# Below this share of scored reviews, a mean would describe a selection and not the reviewer.
MIN_COVERAGE = 0.9
_HYBRID = ("judge", "reward", "swe-care-rules")

Columns = dict[str, float | None]


@dataclass(frozen=True)
class ReviewScores:
    """One stored review, its current scores by scorer, and its verdicts if it was executed."""

    case: Case
    scores: Mapping[str, Score]
    passed: tuple[bool, ...]
    delivered: bool


def summarise_scores(results: Results) -> ScoreTables:
    """Sum up each reviewer's scores, without controls. A missing figure is None, with a note."""
    entries, rows = results.scorers, review_scores(results)
    figures: dict[str, Columns] = {name: {} for name in rows}
    notes: list[str] = []
    for entry in entries:
        scores = {name: [row.scores[entry.name] for row in own] for name, own in rows.items()}
        for name, columns in _columns(entry.name, scores).items():
            figures[name] |= columns
        notes += _notes(entry.name, scores)
    notes += _gaps(rows, len(results.cases)) if entries else []
    notes += _add_hybrid(figures, entries)
    useful = _of_kind(entries, "usefulness")
    return ScoreTables(
        scores=figures,
        useful_share={name: own[useful] if useful else None for name, own in figures.items()},
        agreement=tuple(row for entry in entries for row in _agreements(entry, rows, figures)),
        notes=tuple(notes),
    )


def review_scores(results: Results) -> dict[str, list[ReviewScores]]:
    """Each reviewer's stored reviews, with their scores."""
    found: dict[str, list[ReviewScores]] = {entrant.name: [] for entrant in results.reviewers}
    for entry in results.cases if results.scorers else ():
        counted = [row for row in entry.rows if row.set_aside is None]
        for name, own in found.items():
            for trial, review, scores in entry.scored(name):
                verdicts = (row.cells[name].verdicts.get(trial.repeat) for row in counted)
                passed = tuple(verdict.outcome == "passed" for verdict in verdicts if verdict)
                own.append(ReviewScores(entry.case, scores, passed, delivered(review)))
    return found


def value_and_weight(score: Score, part: str | None) -> tuple[float, float] | None:
    """The value and weight of the headline, or of a part."""
    value = score.value if part is None else score.parts.get(part)
    weight = score.weight if part is None else score.part_weights.get(part, 1)
    return (value, weight) if value is not None and weight else None


def is_covered(scores: Sequence[Score]) -> bool:
    due = [score for score in scores if score.weight]
    return sum(score.value is not None for score in due) >= MIN_COVERAGE * len(due)


def _mean(scores: Sequence[Score], part: str | None) -> float | None:
    readings = [reading for score in scores if (reading := value_and_weight(score, part))]
    return fmean(*zip(*readings, strict=True)) if readings else None


def _columns(scorer: str, scores: Mapping[str, Sequence[Score]]) -> dict[str, Columns]:
    parts = dict.fromkeys(part for own in scores.values() for score in own for part in score.parts)
    covered = {name: own if is_covered(own) else () for name, own in scores.items()}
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
        if not is_covered(own):
            holds_for[f"no figure, as under {MIN_COVERAGE:.0%} of reviews are scored"].append(name)
    return [f"{scorer}: {text} ({', '.join(names)})" for text, names in sorted(holds_for.items())]


def _gaps(rows: Mapping[str, Sequence[ReviewScores]], cases: int) -> list[str]:
    seen = {name: frozenset(row.case.id for row in own) for name, own in rows.items()}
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


def _add_hybrid(figures: Mapping[str, Columns], entries: Sequence[ScorerEntry]) -> list[str]:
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
    entry: ScorerEntry, rows: Mapping[str, Sequence[ReviewScores]], figures: Mapping[str, Columns]
) -> Iterator[Agreement]:
    if not any(row.passed for own in rows.values() for row in own):
        return
    # The parts of `text` are scores in their own right; those of others are ingredients.
    parts = ("bleu", "rouge_l", "chrf") if entry.profile.kind == "text" else ()
    for part in (None, *parts):
        column = _column(entry.name, part)
        observations = [
            Observation(row.case.id, name, *reading, row.passed, row.delivered)
            for name, own in rows.items()
            if figures[name].get(column) is not None
            for row in own
            if row.passed and (reading := value_and_weight(row.scores[entry.name], part))
        ]
        if observations:
            yield agreement(column, observations)
        elif part is None:
            yield Agreement(score=column, trials=0, note="no trial has both a score and a verdict")
