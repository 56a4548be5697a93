"""A second model that marks a reviewer's duplicate and weak findings. Nothing is deleted."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Self

from pydantic import Field, model_validator

from reviewproof.contracts import Services, Task
from reviewproof.formats.places import in_checkout
from reviewproof.llm import (
    Model,
    Shape,
    count_tokens,
    fenced,
    first_tokens,
    open_model,
    same_model,
    same_vendor,
)
from reviewproof.records import Finding, Profile, Record, digest
from reviewproof.reviewers.excerpts import Page, describe, show_diff
from reviewproof.util.errors import InputError
from reviewproof.util.files import underscored, validate

log = logging.getLogger(__name__)

# Raise it when code changes what the judge is shown, so that stored verdicts are made again.
_LAYOUT = 1
_BATCH_FINDINGS = 40
_LINES_AROUND, _MOST_LINES = 8, 60


class _Options(Record):
    model: str | dict[str, object]
    threshold: float = Field(default=0.7, ge=0, le=1)
    allow_same_model: bool = False


class _Group(Shape, sent_as="_Group"):
    findings: list[int] = Field(min_length=1, description="Their numbers, the clearest first")
    reason: str = Field(description="One sentence on what the code shows")
    confidence: float = Field(ge=0, le=1)


class Groups(Shape, sent_as="Groups"):
    groups: list[_Group]


class JudgeFilter:
    def __init__(
        self, options: Mapping[str, object], reviewer: Profile, services: Services
    ) -> None:
        given = underscored(options)
        chosen = validate(_Options, given, "the options of the judge")
        self._threshold = chosen.threshold
        self._model = open_model(chosen.model, services, fault="provider")
        _check_independence(self._model, reviewer, chosen.allow_same_model)
        self._system = files(__package__).joinpath("judge_filter.md").read_text(encoding="utf-8")
        self._room = self._model.room - self._model.overhead(Groups, self._system)
        self.profile = Profile(
            kind="judge",
            model=self._model.name,
            settings={
                "model": self._model.settings,
                "threshold": self._threshold,
                "prompt": digest([self._system, Groups.model_json_schema(), _LAYOUT]),
            },
            paid=True,
            confined=self._model.confined,
        )

    def mark(self, task: Task, findings: Sequence[Finding]) -> list[Finding]:
        self._model.check_budget()  # once, so that a stop never wastes the earlier batches
        marked = list(findings)
        batches = list(self._batches(task, findings))
        if len(batches) > 1:
            task.journal.note(f"judged in {len(batches)} batches; duplicates across them remain")
        for batch in batches:
            indexes = list(batch)
            for group in self._judge(task, batch, [findings[index] for index in indexes]):
                members = [indexes[number - 1] for number in group.findings]
                for index, why in self._dropped(group, members):
                    marked[index] = findings[index].model_copy(update={"dropped": why})
        return marked

    def _dropped(self, group: _Group, members: list[int]) -> Iterator[tuple[int, str]]:
        if group.confidence < self._threshold:
            why = f"weak (confidence {group.confidence:g}): {group.reason}"
            return ((index, why) for index in members)
        return ((index, f"duplicate of finding {members[0] + 1}") for index in members[1:])

    def _batches(self, task: Task, findings: Sequence[Finding]) -> Iterator[dict[int, str]]:
        """Each finding's text by its index. Neighbours share a batch, and fill half a prompt."""
        read, room = cache(task.checkout.read), self._room // 2
        active = (index for index, finding in enumerate(findings) if finding.dropped is None)
        batch: dict[int, str] = {}
        used = 0
        for index in sorted(active, key=lambda index: _place(findings[index])):
            text = _shown(findings[index], read, room // 3)
            tokens = count_tokens(text) + 8  # with its heading
            if batch and (len(batch) == _BATCH_FINDINGS or used + tokens > room):
                yield batch
                batch, used = {}, 0
            batch[index], used = text, used + tokens
        if batch:
            yield batch

    def _judge(self, task: Task, batch: dict[int, str], about: list[Finding]) -> list[_Group]:
        numbered = (f"### Finding {n}{text}" for n, text in enumerate(batch.values(), 1))
        listing = "\n\n".join(["## The findings", *numbered])
        page = Page(self._room - count_tokens(listing) - 1)
        describe(page, task.change)
        show_diff(page, task.change.diff or "", first=(f.file for f in about if f.file))
        for cut in page.cuts:
            if (note := f"to fit the judge's window, {cut}") not in task.journal.notes:
                task.journal.note(note)
        prompt, answer = f"{page}\n\n{listing}", groups_of(len(batch))
        return self._model.ask(prompt, answer, task.journal, system=self._system, begun=True).groups


def groups_of(count: int) -> type[Groups]:
    """An answer that places each of the findings 1 to `count` exactly once."""

    class Judgement(Groups, sent_as="Judgement"):
        @model_validator(mode="after")
        def _complete(self) -> Self:
            seen = Counter(number for group in self.groups for number in group.findings)
            if unknown := sorted(n for n in seen if not 1 <= n <= count):
                raise ValueError(f"there is no finding {unknown[0]}; they run from 1 to {count}")
            if wrong := [n for n in range(1, count + 1) if seen[n] != 1]:
                raise ValueError(f"each finding must appear exactly once, but not so: {wrong}")
            return self

    return Judgement


def _check_independence(judge: Model, reviewer: Profile, allowed: bool) -> None:
    if same_model(judge.name, reviewer.model):
        problem = f"the judge {judge.name} is the reviewer's own model, and will tend to agree"
        if not allowed:
            raise InputError(f"{problem}; choose another, or set allow_same_model = true")
        log.warning("%s", problem)
    elif same_vendor(judge.name, name := reviewer.model or reviewer.kind):
        log.warning("the judge %s and the reviewer's %s come from one vendor", judge.name, name)
    elif reviewer.model is None and (reviewer.paid or reviewer.kind == "imported"):
        log.warning("the reviewer's model is unknown, so it may be the judge's (%s)", judge.name)


def _place(finding: Finding) -> tuple[str, int, str]:
    return finding.file or "", finding.start_line or 0, finding.message


def _shown(finding: Finding, read: Callable[[str], bytes | None], tokens: int) -> str:
    """The finding with the code that it points at, and nothing that names its tool."""
    said = "\n\n".join([finding.message, *(f"Suggested code:\n{e.text}" for e in finding.edits)])
    message = fenced(first_tokens(said, tokens))
    if finding.file is None:
        return f"\n\n{message}"
    start = finding.start_line
    place = " ".join(finding.file[:300].splitlines()) + (f", line {start}" if start else "")
    content = read(finding.file) if in_checkout(finding.file) else None
    if content is None:
        return f": {place}\n\n{message}\n\nThere is no such file after the pull request."
    if start is None:
        return f": {place}\n\n{message}"
    first = max(start - _LINES_AROUND, 1)
    last = min((finding.end_line or start) + _LINES_AROUND, first + _MOST_LINES)
    lines = content.decode("utf-8-sig", errors="replace").removesuffix("\n").split("\n")
    code = "\n".join(
        f"{n} {line.rstrip()}" for n, line in enumerate(lines[first - 1 : last], first)
    )
    there = fenced(first_tokens(code, tokens)) if code else f"The file ends at line {len(lines)}."
    return f": {place}\n\n{message}\n\nThe code there:\n\n{there}"
