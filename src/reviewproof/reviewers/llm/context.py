"""Which of the repository's files a model sees beside the diff."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, field_validator

from reviewproof.contracts import Task
from reviewproof.records import Record
from reviewproof.reviewers.excerpts import Page, listed
from reviewproof.reviewers.llm.bm25 import rank
from reviewproof.reviewers.llm.skeleton import skeleton
from reviewproof.reviewers.llm.snapshot import Snapshot
from reviewproof.util.diff import parse_diff
from reviewproof.util.errors import StepError


class ContextOptions(Record):
    context: Literal["none", "changed", "oracle", "bm25", "all", "skeleton"] = "bm25"
    k: int | None = Field(default=None, ge=1, le=100_000)
    skeleton: bool = False

    @field_validator("context", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @property
    def source(self) -> str:
        return "bm25" if self.context == "skeleton" else self.context

    @property
    def skeletons(self) -> bool:
        return self.skeleton or self.context == "skeleton"

    @property
    def most_files(self) -> int | None:
        return self.k or (1 if self.source == "bm25" else None)


def show_context(page: Page, task: Task, options: ContextOptions) -> list[str]:
    """Fill the rest of the page, and return notes for the review. Raises StepError on failure."""
    if options.source == "none":
        return []
    base = None if options.source == "changed" else task.checkout.base
    snapshot = Snapshot(task.checkout.clone, base or task.checkout.head)
    notes = []
    if base is None and options.source != "changed":
        notes.append("the base is unknown, so context was read at the head")
    paths = _choose(snapshot, task, options, notes)
    when = "were before" if base else "are after"
    page.add(f"## Files of the repository, as they {when} the pull request")
    shown: list[str] = []
    for path, text in _texts(snapshot, paths, options.skeletons, notes):
        heading = f"### {' '.join(path.splitlines())}"
        if not page.quote(heading, text, f"the context file {path}"):
            page.left_out("the context", paths[paths.index(path) :])
            break
        shown.append(path)
    if snapshot.skipped:
        notes.append(
            f"not read (binary, too large or not in the clone): {listed(snapshot.skipped)}"
        )
    return [f"context: {listed(shown) or 'no files'}", *notes]


def _choose(snapshot: Snapshot, task: Task, options: ContextOptions, notes: list[str]) -> list[str]:
    most = options.most_files
    if options.source == "bm25":
        return _best(snapshot, task, notes)[:most]
    if options.source == "all":
        if (
            paths := snapshot.readable(snapshot.readmes())
            + snapshot.readable(snapshot.sources())[:most]
        ):
            return paths
        raise _failed("the repository has no README or source file that can be read")
    changed = parse_diff(task.change.diff or "")
    if options.source == "changed":
        wanted = [file.new_path for file in changed if file.new_path]
    elif task.future_files is None:
        raise _failed("the `oracle` context needs the PR's final commit, which is unknown")
    else:
        wanted = [*(file.old_path for file in changed if file.old_path), *task.future_files]
    wanted = [path for path in dict.fromkeys(wanted) if path in snapshot]
    if wanted and all(map(snapshot.lacks, wanted)):
        raise _failed(f"the clone lacks the content of {listed(wanted)}")
    return snapshot.readable(wanted)[:most]


def _best(snapshot: Snapshot, task: Task, notes: list[str]) -> list[str]:
    change = task.change
    sources = snapshot.readable(snapshot.sources())
    query = change.issue.strip() or f"{change.title}\n{change.description}"
    if paths := rank(query, snapshot.read(sources)):
        return paths
    if paths := rank(change.diff or "", snapshot.read(sources)):
        notes.append("no file matched the issue or description, so the diff was the query")
        return paths
    raise _failed(f"none of {len(sources)} readable source files matches the PR")


def _texts(
    snapshot: Snapshot, paths: list[str], skeletons: bool, notes: list[str]
) -> Iterator[tuple[str, str]]:
    for path, content in snapshot.read(paths):
        text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if skeletons and path.endswith((".py", ".pyi")):
            outline = skeleton(text)
            if outline is None:
                notes.append(f"{path} could not be parsed, so it has no skeleton")
            text = text if outline is None else outline
        yield path, text


def _failed(reason: str) -> StepError:
    return StepError("retrieval", "environment", f"retrieval failed: {reason}")
