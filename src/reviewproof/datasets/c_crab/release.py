"""The release's files, checked and sorted by archive and case."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, StringConstraints

from reviewproof.datasets.archives import walk
from reviewproof.datasets.reviews_collector import reviews_from_result
from reviewproof.datasets.swe_care_rows import case_from_row
from reviewproof.records import Case, Funnel, FunnelStage, Repo, Review
from reviewproof.util.errors import InputError
from reviewproof.util.files import parse_json, validate

_ARCHIVE = re.compile(
    r"((?:agent_resolution|testgen|reviews)_combined|results_eval_\w[\w.+-]{0,99}?)(\.zip)?", re.I
)
_STAGE = re.compile(r"stage\d_\w+\.jsonl")

T = TypeVar("T")
CaseId = Annotated[
    str, StringConstraints(pattern=r"^\w[\w.-]*-\d{1,9}@[0-9a-f]{7,40}$", max_length=200)
]


class GeneratedTest(BaseModel):
    comment_text: str
    comment_type: str | None = None
    success: bool = False
    language: str | None = None
    test_file: str | None = None
    test_code: str | None = None


class Generated(BaseModel):
    instance_id: CaseId
    results: list[GeneratedTest]


class Resolution(BaseModel):
    comment_text: str
    resolved: bool
    file_path: str | None = None
    agent_diff: str | None = None


class Resolved(BaseModel):
    instance_id: CaseId
    repo: Repo
    results: list[Resolution]


class ToolVerdict(BaseModel):
    comment_text: str
    test_passed: bool
    test_output: str | None = None
    error: str | None = None


class Evaluated(BaseModel):
    instance_id: CaseId
    model: str | None = None
    num_findings: int
    agent_diff: str | None = None
    results: list[ToolVerdict]


class _Stage(BaseModel):
    name: str
    description: str = ""
    instances: int
    comments: int


class _Summary(BaseModel):
    stages: list[_Stage]


@dataclass
class Release:
    """Everything by case id. `rows` and `reviews` come only with a full release."""

    resolved: dict[str, Resolved] = field(default_factory=dict)
    generated: dict[str, Generated] = field(default_factory=dict)
    evaluated: dict[str, dict[str, Evaluated]] = field(default_factory=lambda: defaultdict(dict))
    rows: dict[str, Case] = field(default_factory=dict)
    reviews: dict[str, dict[str, Review]] = field(default_factory=dict)
    funnel: Funnel | None = None
    sources: dict[str, str] = field(default_factory=dict)  # where each resolved case was read


def read_release(path: Path) -> Release:
    release = Release()
    for name, text in walk(path, _wanted):
        if name.suffix == ".jsonl":
            _add_rows(release, name, text)
        elif name.name == "summary.json":
            release.funnel = _funnel(validate(_Summary, parse_json(text, name), name))
        else:
            _add_result(release, name, parse_json(text, name))
    needed = {"agent_resolution_combined": release.resolved, "testgen_combined": release.generated}
    for archive, found in needed.items():
        if not found:
            raise InputError(f"{path} is not a c-CRAB release: it has no {archive}, zipped or not")
    return release


def _archive(name: PurePosixPath) -> str | None:
    matches = (_ARCHIVE.fullmatch(part) for part in reversed(name.parts))
    return next((match[1].lower() for match in matches if match), None)


def _wanted(name: PurePosixPath) -> bool:
    if name.name == "summary.json":
        return name.parent.name == "results_pipeline_funnel"
    if name.name == "result.json":
        return _archive(name) is not None
    pattern = _ARCHIVE if name.suffix.lower() == ".zip" else _STAGE
    return pattern.fullmatch(name.name) is not None


def _add_result(release: Release, name: PurePosixPath, data: Any) -> None:
    archive = _archive(name)
    assert archive is not None
    if archive == "agent_resolution_combined":
        resolved = validate(Resolved, data, name)
        _put(release.resolved, resolved.instance_id, resolved, name)
        release.sources[resolved.instance_id] = str(name)
    elif archive == "testgen_combined":
        generated = validate(Generated, data, name)
        _put(release.generated, generated.instance_id, generated, name)
    elif archive == "reviews_combined":
        _put(release.reviews, name.parent.name, reviews_from_result(data, str(name)), name)
    else:
        evaluated = validate(Evaluated, data, name)
        tool = archive.removeprefix("results_eval_")
        _put(release.evaluated[tool], evaluated.instance_id, evaluated, name)


def _put(results: dict[str, T], case: str, result: T, name: PurePosixPath) -> None:
    """Add an entry. It may repeat, as in an unpacked copy, but may not differ."""
    if results.setdefault(case, result) != result:
        raise InputError(f"{name}: a second, different result for {case}; keep only one copy")


def _add_rows(release: Release, name: PurePosixPath, text: str) -> None:
    """Later stages hold fewer of a case's comments, so keep the fullest row."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            case = case_from_row(parse_json(line, name, number), f"{name}:{number}")
            known = release.rows.get(case.id)
            if known is None or len(case.comments) > len(known.comments):
                release.rows[case.id] = case


def _funnel(summary: _Summary) -> Funnel:
    return Funnel(
        stages=tuple(
            FunnelStage(name=s.description or s.name, cases=s.instances, comments=s.comments)
            for s in summary.stages
        )
    )
