"""Martian's Code Review Bench: golden comments, each tool's findings and each judge's verdicts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, RootModel

from reviewproof.formats import normalise_path
from reviewproof.formats.places import line_range
from reviewproof.formats.shapes import Shape, Text
from reviewproof.records import Case, Category, Comment, Finding, Name, Review, case_id
from reviewproof.records.scores import NO_COMMIT, Score
from reviewproof.util.errors import InputError
from reviewproof.util.files import read_json, validate

_URL = re.compile(r"https?://[^/]+/([^/]+/[^/]+)/pull/(\d{1,9})/?")
_Count = Annotated[int, Field(ge=0)]

MartianProfile = Literal["strict", "core", "all"]
# Martian's categories: ours for each, and the narrowest profile that counts it.
_CATEGORIES: dict[str | None, tuple[Category | None, MartianProfile]] = {
    "bug": ("functional correctness", "strict"),
    "data": ("functional correctness", "strict"),
    "security": ("security", "strict"),
    "concurrency": ("robustness", "strict"),
    "api": ("compatibility", "strict"),
    "perf": ("efficiency", "core"),
    "test_gap": ("testing", "core"),
    "doc_defect": ("documentation", "core"),
    "style": ("maintainability", "all"),
    "speculative": (None, "all"),
}


class _Golden(Shape):
    comment: Text
    severity: Text | None = None
    category: Text | None = None


class _Pr(Shape):
    url: str
    pr_title: Text = ""
    comments: list[_Golden]


class _Candidate(Shape):
    text: Text
    path: Text | None = None
    line: int | str | None = None


class _Match(Shape):
    golden_comment: Text = ""
    matched_candidate: Text


class _Missed(Shape):
    golden_comment: Text = ""


class _Unmatched(Shape):
    candidate: Text


class _Evaluation(Shape):
    skipped: bool = False
    tp: _Count | None = None
    fp: _Count | None = None
    total_golden: _Count | None = None
    errors_count: _Count = 0
    true_positives: tuple[_Match, ...] = ()
    false_positives: tuple[_Unmatched, ...] = ()
    false_negatives: tuple[_Missed, ...] = ()


_Goldens = RootModel[list[_Pr]]
_Candidates = RootModel[dict[str, dict[Name, list[_Candidate]]]]
_Evaluations = RootModel[dict[str, dict[Name, _Evaluation]]]

Key = tuple[str, str]  # a case id and a tool


@dataclass(frozen=True)
class MartianBench:
    cases: list[Case]
    reviews: dict[Key, Review]
    scores: dict[str, dict[Key, Score]]  # by judge


def read_martian(path: Path, profile: MartianProfile = "all") -> MartianBench:
    """Read Martian's bench. Each judge split the findings anew; the first one's are kept."""
    root = next((p for p in (path, path / "offline") if (p / "golden_comments").is_dir()), None)
    if root is None:
        raise InputError(f"{path} has no folder golden_comments; give Martian's `offline` folder")
    cases = _cases(root / "golden_comments", profile)
    reviews: dict[Key, Review] = {}
    scores: dict[str, dict[Key, Score]] = {}
    for file in sorted(root.glob("results/*/evaluations.json")):
        listed = file.with_name("candidates.json")
        candidates = (
            validate(_Candidates, read_json(listed), listed).root if listed.exists() else {}
        )
        own = scores[re.sub(r"[^\w.+@-]", "-", file.parent.name)] = {}
        for url, tools in validate(_Evaluations, read_json(file), file).root.items():
            if url not in cases:
                raise InputError(f"{file}: {url} is in none of the files in golden_comments")
            for tool, evaluation in tools.items():
                key = (cases[url].id, tool)
                own[key] = _score(evaluation, cases[url], profile, f"{file}: {url}: {tool}")
                if key not in reviews or reviews[key].state == "missing":
                    reviews[key] = _review(candidates.get(url, {}).get(tool, []), evaluation)
    return MartianBench(list(cases.values()), reviews, scores)


def _cases(folder: Path, profile: MartianProfile) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for file in sorted(folder.glob("[!.]*.json")):
        for pr in validate(_Goldens, read_json(file), file).root:
            case = _case(pr, file, profile)
            if cases.setdefault(pr.url, case) != case:
                raise InputError(f"{file}: {pr.url} is listed twice, with different comments")
    if not cases:
        raise InputError(f"{folder} holds no golden comments")
    return cases


def _case(pr: _Pr, file: Path, profile: MartianProfile) -> Case:
    found = _URL.fullmatch(pr.url.strip())
    if found is None:
        raise InputError(f"{file}: {pr.url} is not the address of a pull request")
    repo, number = found[1], int(found[2])
    fields = {
        "id": case_id(repo, number, NO_COMMIT),
        "change": {"repo": repo, "pr_number": number, "head": NO_COMMIT, "title": pr.pr_title},
        "comments": [*_comments(pr, file, profile)],
        "source": "martian",
    }
    return validate(Case, fields, f"{file}: {pr.url}")


def _comments(pr: _Pr, file: Path, profile: MartianProfile) -> Iterator[Comment]:
    """Return the comments that the profile counts, with the same ids under every profile."""
    for number, golden in enumerate(pr.comments, 1):
        if profile != "all" and golden.category not in _CATEGORIES:
            raise InputError(
                f"{file}: {pr.url}: comment {number} has none of Martian's categories, so the "
                f"profile {profile} can't be applied; older releases have only the profile all"
            )
        category, narrowest = _CATEGORIES.get(golden.category, (None, "all"))
        if profile in (narrowest, "all") or narrowest == "strict":
            severity = golden.severity and golden.severity.lower()
            yield Comment(
                id=f"c{number}", text=golden.comment, category=category, severity=severity
            )


def _score(evaluation: _Evaluation, case: Case, profile: MartianProfile, source: str) -> Score:
    """Score one review. A finding that matches a comment outside the profile is left out."""
    if evaluation.skipped:
        return Score(reason="Martian's judge skipped it")
    hits, unmatched, goldens = evaluation.tp, evaluation.fp, evaluation.total_golden
    if hits is None or unmatched is None or goldens is None or hits > goldens:
        raise InputError(f"{source}: needs `tp`, `fp`, and a `total_golden` of at least `tp`")
    notes = ("some of the judge's calls failed",) if evaluation.errors_count else ()
    found = {match.golden_comment: match.matched_candidate for match in evaluation.true_positives}
    matches = {
        comment.id: found[comment.text] for comment in case.comments if comment.text in found
    }
    if profile != "all":
        judged = found.keys() | {miss.golden_comment for miss in evaluation.false_negatives}
        if any(comment.text not in judged for comment in case.comments):
            return Score(reason="Martian's judge ruled on other golden comments")
        hits, goldens = len(matches), len(case.comments)
    # A judge that ruled on other golden comments keeps its counts, but its matches can't be shown.
    is_whole = (len(matches), len(case.comments)) == (hits, goldens)
    more = {"notes": notes, "matches": matches if is_whole else None}
    return Score.of_matches(hits, unmatched, goldens).model_copy(update=more)


def _review(candidates: list[_Candidate], evaluation: _Evaluation) -> Review:
    if not candidates:  # the judge then read the tool's comments whole
        texts = [match.matched_candidate for match in evaluation.true_positives]
        texts += [unmatched.candidate for unmatched in evaluation.false_positives]
        candidates = [_Candidate(text=text) for text in dict.fromkeys(texts)]
    if not candidates:
        return Review(state="missing" if evaluation.skipped else "empty")
    return Review(state="ok", findings=tuple(map(_finding, candidates)))


def _finding(candidate: _Candidate) -> Finding:
    start, end = line_range(candidate.line)
    file = normalise_path(candidate.path or "") or None
    return Finding(message=candidate.text, file=file, start_line=start, end_line=end)
