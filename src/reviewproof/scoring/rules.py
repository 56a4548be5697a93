"""The `rules` scorer: SWE-CARE's parts, with optimal matching and places as they were reviewed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reviewproof.contracts import Services, Spec
from reviewproof.formats import normalise_path
from reviewproof.records import Case, Comment, Finding, Profile
from reviewproof.records.scores import Score
from reviewproof.scoring import places
from reviewproof.scoring.base import NO_COMMENTS, ScoreTask, refuse_settings, wordings
from reviewproof.scoring.similarity import Text, bleu, shared_terms
from reviewproof.stats.assignment import best_pairs
from reviewproof.util.diff import hunk_range

# The share of terms that makes a hit where the lines don't. docs/evidence.md says how it was set.
SAME_SUBJECT = 0.25
_WIDEST = 50  # lines; a finding that spans more than this, and than its comment, points nowhere


class RulesScorer:
    profile = Profile(kind="rules", version="1")

    def __init__(self, spec: Spec, services: Services) -> None:
        refuse_settings(spec)

    def score(self, task: ScoreTask) -> Score:
        return rules_score(task.case, task.findings)


@dataclass
class _Remark:
    """A finding or a comment. `spans` holds each pair of first and last lines that it may mean."""

    wordings: list[str]
    file: str | None
    spans: list[tuple[int, int]]
    hunk: range

    @cached_property
    def texts(self) -> list[Text]:
        return [Text(wording) for wording in self.wordings]


class _Pair(NamedTuple):
    hit: bool = False
    location: float = 0
    text: float = 0


def rules_score(case: Case, findings: Sequence[Finding]) -> Score:
    if not case.comments:
        return NO_COMMENTS
    diff = case.change.diff
    # Sorted, so that a tie between two matchings falls the same way whatever the order given.
    ours = _sorted([_of_finding(finding, diff) for finding in findings])
    theirs = _sorted([_of_comment(comment, diff) for comment in case.comments])
    table = [[_compare(finding, comment) for comment in theirs] for finding in ours]
    count, both = len(ours) or 1, len(ours) + len(theirs)
    # What a pair adds to the score, so the best matching is the one that scores highest.
    gains = [[2 * p.hit / both + (p.location + p.text) / count for p in row] for row in table]
    pairs = [table[row][column] for row, column in best_pairs(gains)]
    hits = sum(pair.hit for pair in pairs)
    parts = {
        "f1": 2 * hits / both,
        "location": sum(pair.location for pair in pairs) / count,
        "text": sum(pair.text for pair in pairs) / count,
    }
    return Score(
        value=sum(parts.values()) / 3,
        parts=parts | {"precision": hits / count, "recall": hits / len(theirs)},
        notes=_notes(ours, theirs),
    )


def _sorted(remarks: list[_Remark]) -> list[_Remark]:
    return sorted(
        remarks, key=lambda r: (r.wordings, r.file or "", r.spans, r.hunk.start, r.hunk.stop)
    )


def _spans(remark: Finding | Comment) -> list[tuple[int, int]]:
    lines = [line for line in (remark.start_line, remark.end_line) if line is not None]
    return [(min(lines), max(lines))] if lines else []


def _of_finding(finding: Finding, diff: str | None) -> _Remark:
    file, spans = normalise_path(finding.file or "") or None, _spans(finding)
    hunk = places.surroundings(diff, file, spans[0][0] if spans else None)
    return _Remark([finding.message], file, spans, hunk)


def _of_comment(comment: Comment, diff: str | None) -> _Remark:
    file, spans = normalise_path(comment.file or "") or None, _spans(comment)
    excerpt = hunk_range(comment.hunk or "")
    if excerpt and spans and comment.side == "old":
        # Findings count lines in the new file. The excerpt ends where the removed line was.
        gap = excerpt.new_start + sum(not line.startswith("-") for line in excerpt.lines)
        spans.append((gap - 1, gap))
    around = places.surroundings(diff, file, spans[-1][1] if spans else None)
    return _Remark(wordings(comment), file, spans, places.new_lines(excerpt) if excerpt else around)


def _compare(finding: _Remark, comment: _Remark) -> _Pair:
    if finding.file and comment.file and finding.file != comment.file:
        return _Pair()
    text = max(bleu(finding.texts[0], wording) for wording in comment.texts)
    terms = max(shared_terms(finding.texts[0], wording) for wording in comment.texts)
    same_subject = terms >= SAME_SUBJECT
    if not comment.file:  # there is no place to miss, so the words decide
        return _Pair(same_subject, float(same_subject), text)
    if not finding.file:
        return _Pair(same_subject, 0, text)
    if not comment.spans:
        return _Pair(same_subject, 1, text)
    if not finding.spans or _width(finding) > max(_WIDEST, _width(comment)):
        return _Pair(same_subject, places.location(1, 0, 0), text)
    start, end = finding.spans[0]
    distance = min(max(0, start - last, first - end) for first, last in comment.spans)
    hunk = places.share_inside(comment.hunk, finding.hunk) if distance else 1
    hit = same_subject or (distance <= places.NEAR and terms > 0)
    return _Pair(hit, places.location(1, places.closeness(distance), hunk), text)


def _width(remark: _Remark) -> int:
    first, last = remark.spans[0]
    return last - first + 1


def _notes(findings: Sequence[_Remark], comments: Sequence[_Remark]) -> tuple[str, ...]:
    holds = {
        "no finding names a file": findings and not any(f.file for f in findings),
        "a comment has no line, so words decide": not all(c.file and c.spans for c in comments),
    }
    return tuple(note for note, true in holds.items() if true)
