"""The `swe-care-rules` scorer: the published formula, with its quirks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reviewproof.contracts import Services, Spec
from reviewproof.records import Case, Comment, Finding, Profile
from reviewproof.records.scores import Score
from reviewproof.scoring import places
from reviewproof.scoring.base import ScoreTask, refuse_settings
from reviewproof.scoring.similarity import MAX_CHARACTERS, Grams, grams, smoothed_bleu
from reviewproof.scoring.treebank import treebank_words
from reviewproof.util.diff import hunk_range

_PARTS = ("f1", "location", "text", "precision", "recall")


class SweCareRulesScorer:
    profile = Profile(kind="swe-care-rules", version="1")

    def __init__(self, spec: Spec, services: Services) -> None:
        refuse_settings(spec)

    def score(self, task: ScoreTask) -> Score:
        return swe_care_score(task.case, task.findings)


@dataclass(frozen=True)
class _Defect:
    path: str
    line: int | None
    hunk: range
    grams: Grams


def swe_care_score(case: Case, findings: Sequence[Finding]) -> Score:
    if not findings or not case.comments:
        value = float(not findings and not case.comments)
        parts = dict.fromkeys(_PARTS, value) | {"recall": float(not case.comments)}
        return Score(value=value, parts=parts)
    unused = [_reference(comment) for comment in case.comments]
    no_hunk = not all(reference.hunk for reference in unused)
    hits, location, text = 0, 0.0, 0.0
    for finding in findings:
        predicted = _predicted(finding, case.change.diff)
        pairs = [_compare(predicted, reference) for reference in unused]
        best = max(pairs, key=sum, default=(0.0, 0.0))
        if sum(best) / 2 > 0.1:
            del unused[pairs.index(best)]
            hits += sum(best) / 2 > 0.5
            location, text = location + best[0], text + best[1]
    count, comments = len(findings), len(case.comments)
    three = (2 * hits / (count + comments), location / count, text / count)
    return Score(
        value=sum(three) / 3,
        parts=dict(zip(_PARTS, (*three, hits / count, hits / comments), strict=True)),
        notes=("a comment has no hunk, so its hunk part is 0",) if no_hunk else (),
    )


def _predicted(finding: Finding, diff: str | None) -> _Defect:
    """The formula compares paths as written, so a `<defect>` block's own spelling is used."""
    original = finding.original or ""
    written = original.startswith("<defect>") and re.search(r"file_path:\s*(.+)", original)
    path = written[1].strip() if written else finding.file or ""
    hunk = places.surroundings(diff, path, finding.start_line)
    return _Defect(path, finding.start_line, hunk, _grams(finding.message))


def _reference(comment: Comment) -> _Defect:
    hunk = hunk_range(comment.hunk or "")
    lines = places.new_lines(hunk) if hunk else range(0)
    return _Defect(comment.file or "", comment.latest_line, lines, _grams(comment.text))


def _compare(predicted: _Defect, reference: _Defect) -> tuple[float, float]:
    """Location and text."""
    if predicted.line is None or reference.line is None:
        line = 0.5 if predicted.line == reference.line else 0.0
    else:
        line = places.closeness(abs(predicted.line - reference.line))
    hunk = places.share_inside(reference.hunk, predicted.hunk)
    location = places.location(predicted.path == reference.path, line, hunk)
    return location, smoothed_bleu(predicted.grams, reference.grams)


def _grams(text: str) -> Grams:
    return grams(treebank_words(text[:MAX_CHARACTERS]), 4)
