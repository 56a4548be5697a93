"""Between SWE-CARE's rows and cases."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from reviewproof.formats import normalise_path
from reviewproof.formats.shapes import Count, Shape, Text
from reviewproof.records import (
    Case,
    Change,
    Comment,
    Commit,
    Issue,
    Labels,
    Message,
    Name,
    Repo,
    case_id,
)
from reviewproof.util.files import validate

_SPEAKER = re.compile(r"(?:\A|(?<=\n\n)|(?<=\n\r\n))@(author|user\d+):\r?\n")
_Blank = BeforeValidator(lambda value: (value.strip() or None) if isinstance(value, str) else value)
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_Line = Annotated[Count | None, _Blank]


class _Comment(Shape):
    text: Text
    path: Text = ""
    diff_hunk: Text = ""
    line: _Line = None
    start_line: _Line = None
    original_line: _Line = None
    original_start_line: _Line = None


class _Issue(Shape):
    number: int
    title: Text = ""
    body: Text = ""


class _Reviewed(Shape):
    head_commit: Commit
    head_commit_message: Text = ""
    patch_to_review: Text = ""


class _Metadata(Shape):
    problem_domain: Annotated[Text | None, _Blank] = None
    difficulty: Annotated[Literal["low", "medium", "high"] | None, _Blank, _Lower] = None
    estimated_review_effort: Annotated[Annotated[int, Field(ge=1, le=5)] | None, _Blank] = None


class _Row(Shape):
    instance_id: Annotated[Name | None, _Blank] = None
    repo: Repo
    pull_number: Count
    commit_to_review: _Reviewed
    reference_review_comments: tuple[_Comment, ...]
    language: Text = ""
    title: Text = ""
    body: Text = ""
    created_at: Text | datetime = ""  # parquet files may hold a timestamp
    problem_statement: Text = ""
    hints_text: Text = ""
    resolved_issues: tuple[_Issue, ...] = ()
    base_commit: Annotated[Commit | None, _Blank] = None
    merged_commit: Annotated[Commit | None, _Blank] = None
    merged_patch: Text = ""
    metadata: _Metadata = Field(default_factory=_Metadata)


def case_from_row(row: Mapping[str, Any], source: str) -> Case:
    """Make a case from a SWE-CARE row. `source` names the file and line in errors."""
    data = validate(_Row, dict(row) if isinstance(row, Mapping) else row, source)
    reviewed, labels, created = data.commit_to_review, data.metadata, data.created_at
    if isinstance(created, datetime):
        created = created.isoformat().removesuffix("+00:00") + "Z" * (not created.utcoffset())
    change = Change(
        repo=data.repo,
        pr_number=data.pull_number,
        head=reviewed.head_commit,
        base=data.base_commit,
        title=data.title,
        description=data.body,
        issue=data.problem_statement,
        commit_message=reviewed.head_commit_message,
        diff=reviewed.patch_to_review or None,
    )
    comments = enumerate(data.reference_review_comments, 1)
    return Case(
        id=data.instance_id or case_id(change.repo, data.pull_number, change.head),
        change=change,
        comments=tuple(_comment(f"c{number}", comment) for number, comment in comments),
        final=data.merged_commit,
        final_diff=data.merged_patch or None,
        source="swe-care",
        language=data.language or None,
        created_at=created or None,
        issues=tuple(Issue(**issue.model_dump()) for issue in data.resolved_issues),
        hints=data.hints_text,
        labels=Labels(
            domain=labels.problem_domain,
            difficulty=labels.difficulty,
            effort=labels.estimated_review_effort,
        ),
    )


def _comment(name: str, row: _Comment) -> Comment:
    # `line` follows the comment through later commits; the original is in the reviewed one.
    start, end = row.original_start_line, row.original_line
    if not end:
        start, end = row.start_line, row.line
    # The excerpt ends at the commented line, so a removed one is numbered as in the base.
    last_line = row.diff_hunk.rstrip("\r\n").rpartition("\n")[2]
    return Comment(
        id=name,
        text=row.text,
        messages=split_messages(row.text),
        file=normalise_path(row.path) or None,
        start_line=start or end or None,
        end_line=end or None,
        side="old" if last_line.startswith("-") else "new",
        latest_start_line=row.start_line,
        latest_line=row.line,
        hunk=row.diff_hunk or None,
    )


def split_messages(text: str) -> tuple[Message, ...]:
    """The turns of a thread written as `@user1:` and `@author:` paragraphs; none for other text."""
    before, *parts = _SPEAKER.split(text)
    if before:
        return ()
    turns = zip(parts[0::2], parts[1::2], strict=True)
    return tuple(Message(speaker=speaker, text=said.strip()) for speaker, said in turns)


def row_from_case(case: Case) -> dict[str, Any]:
    change = case.change
    return {
        "instance_id": case.id,
        "repo": change.repo,
        "language": case.language or "",
        "pull_number": change.pr_number or 0,
        "title": change.title,
        "body": change.description,
        "created_at": case.created_at or "",
        "problem_statement": change.issue,
        "hints_text": case.hints,
        "resolved_issues": [issue.model_dump() for issue in case.issues],
        "base_commit": change.base or "",
        "commit_to_review": {
            "head_commit": change.head,
            "head_commit_message": change.commit_message,
            "patch_to_review": change.diff or "",
        },
        "reference_review_comments": list(map(_comment_row, case.comments)),
        "merged_commit": case.final or "",
        "merged_patch": case.final_diff or "",
        "metadata": {
            "problem_domain": case.labels.domain,
            "difficulty": case.labels.difficulty,
            "estimated_review_effort": case.labels.effort,
        },
    }


def _comment_row(comment: Comment) -> dict[str, Any]:
    text = comment.text
    if comment.messages and not split_messages(text):
        text = "\n\n".join(f"@{turn.speaker}:\n{turn.text}" for turn in comment.messages)
    end = comment.end_line or comment.start_line
    return {
        "text": text,
        "path": comment.file or "",
        "diff_hunk": comment.hunk or "",
        "line": comment.latest_line,
        "start_line": comment.latest_start_line,
        "original_line": end,
        "original_start_line": None if comment.start_line == end else comment.start_line,
    }
