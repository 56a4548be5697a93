"""What the store holds for the chosen cases, with the rules for what still counts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from reviewproof.records import (
    Case,
    Comment,
    Entrant,
    Oracle,
    OracleAudit,
    Review,
    Source,
    Standing,
    Trial,
    Verdict,
)
from reviewproof.records.scores import Score, ScorerEntry, delivered, review_key
from reviewproof.report.excerpts import commented_code
from reviewproof.store import Benchmark
from reviewproof.store.scores import load_scores, scorers

# `outdated`: there is a trial, but the oracle is newer than its verdicts.
State = Literal["scored", "fault", "outdated", "not run"]

_NOT_SCORED = Score(reason="not scored yet, or changed since")


@dataclass(frozen=True)
class Cell:
    """One entrant on one problem. A `scored` cell has a verdict for each repeat, or rulings."""

    state: State
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)
    # By judge: the finding that it matched to the comment, if any.
    rulings: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def share(self) -> float:
        """The share of repeats that passed; or 1 if most judges found a match, and else 0."""
        if self.rulings:
            return float(2 * sum(r is not None for r in self.rulings.values()) > len(self.rulings))
        return sum(v.outcome == "passed" for v in self.verdicts.values()) / len(self.verdicts)


@dataclass(frozen=True, eq=False)
class Problem:
    """One known problem, and how every entrant did on it."""

    case: Case
    id: str
    source: Source
    comment: Comment | None
    audit: OracleAudit | None
    cells: Mapping[str, Cell]


@dataclass(frozen=True, eq=False)
class Row(Problem):
    """A problem that has an oracle."""

    oracle: Oracle
    set_aside: str | None


@dataclass(frozen=True)
class CaseEntry:
    case: Case
    rows: Sequence[Row]
    trials: Mapping[str, Sequence[Trial]]  # by entrant
    scores: Mapping[tuple[str, int], Mapping[str, Score]]  # by entrant and repeat, then by scorer
    code: Mapping[str, str]  # the lines that each comment is about, by its id, where known
    rejected: int  # oracles that a person rejected

    def reviews(self, name: str) -> list[Review]:
        """The entrant's review in each repeat that had no fault of ours."""
        return [review for trial in self.trials[name] if (review := trial.settled_review)]

    def scored(self, name: str) -> list[tuple[Trial, Review, Mapping[str, Score]]]:
        """Each of those reviews, with its trial and its current scores."""
        reviewed = ((t, review) for t in self.trials[name] if (review := t.settled_review))
        return [(t, review, self.scores[name, t.repeat]) for t, review in reviewed]


@dataclass(frozen=True)
class Results:
    entrants: Sequence[Entrant]
    scorers: Sequence[ScorerEntry]
    cases: Sequence[CaseEntry]

    @cached_property
    def rows(self) -> list[Row]:
        return [row for entry in self.cases for row in entry.rows]

    @cached_property
    def counted(self) -> list[Row]:
        return [row for row in self.rows if row.set_aside is None]

    @property
    def reviewers(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.control is None]

    @cached_property
    def sources(self) -> list[Source]:
        found = {row.source for row in self.rows}
        return [source for source in get_args(Source) if source in found]

    def never_delivered(self, name: str) -> bool:
        """Whether all its reviews failed. That is a wrong set-up, and no score of zero."""
        reviews = [review for entry in self.cases for review in entry.reviews(name)]
        return any(review.failure for review in reviews) and not any(map(delivered, reviews))


def read_results(
    bench: Benchmark,
    case_ids: Iterable[str],
    entrants: Sequence[Entrant] | Mapping[str, Entrant],
) -> Results:
    """Read the entrants' trials. A mapping gives each the name to show, such as `mine@previous`."""
    stored = entrants if isinstance(entrants, Mapping) else {e.name: e for e in entrants}
    shown = [entrant.model_copy(update={"name": name}) for name, entrant in stored.items()]
    scoring = scorers(bench)
    return Results(shown, scoring, [_read_case(bench, case, stored, scoring) for case in case_ids])


def _read_case(
    bench: Benchmark, case_id: str, entrants: Mapping[str, Entrant], scoring: Sequence[ScorerEntry]
) -> CaseEntry:
    whole, stored = bench.case_with_bugs(case_id), bench.results(case_id)
    # Diffs are most of a case's size, and no report shows them.
    change = whole.change.model_copy(update={"diff": None})
    case = whole.model_copy(update={"change": change, "final_diff": None})
    standing = stored.note("standing", Standing) or Standing()
    audits = {key: a for key, a in stored.audits().items() if a.flags or "all" not in a.unchecked}
    trials = {name: stored.trials(entrant, whole.change) for name, entrant in entrants.items()}
    oracles = bench.oracles(case_id, rejected=True)
    rows = [
        Row(
            case=case,
            id=oracle.id,
            source=oracle.source,
            comment=oracle.comment_in(case),
            audit=audits.get((oracle.id, oracle.digest)),
            cells={n: _cell(trials[n] if e.fixer else (), oracle) for n, e in entrants.items()},
            oracle=oracle,
            set_aside=standing.reason(oracle),
        )
        for oracle in oracles
        if oracle.decision != "rejected"
    ]
    scores = _scores(bench, whole, trials, scoring)
    return CaseEntry(case, rows, trials, scores, commented_code(whole), len(oracles) - len(rows))


def _scores(
    bench: Benchmark,
    case: Case,
    trials: Mapping[str, Sequence[Trial]],
    scoring: Sequence[ScorerEntry],
) -> dict[tuple[str, int], dict[str, Score]]:
    stored = {
        (scorer.name, scored.reviewer, scored.repeat, scored.review): scored.score
        for scorer in scoring
        for scored in load_scores(bench, case, scorer)
    }
    return {
        (name, t.repeat): {
            s.name: stored.get((s.name, t.reviewer, t.repeat, key), _NOT_SCORED) for s in scoring
        }
        for name, own in trials.items()
        for t in own
        if t.review
        for key in [review_key(t.review) if stored else ""]
    }


def _cell(trials: Sequence[Trial], oracle: Oracle) -> Cell:
    verdicts = {trial.repeat: verdict for trial in trials if (verdict := trial.verdict_for(oracle))}
    if verdicts:
        return Cell("scored", verdicts)
    if any(trial.failure for trial in trials):
        return Cell("fault")
    return Cell("outdated" if trials else "not run")
