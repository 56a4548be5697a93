"""The judges behind a model-based scorer: asking each of them, and joining their scores."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from reviewproof.contracts import Services, Spec
from reviewproof.formats.places import place
from reviewproof.llm import (
    Model,
    fenced,
    first_tokens,
    open_model,
    render_prompt,
    same_model,
    same_vendor,
)
from reviewproof.records import Finding, Profile, Record, digest
from reviewproof.records.scores import Score
from reviewproof.scoring.base import ScoreTask
from reviewproof.util.errors import InputError

log = logging.getLogger(__name__)

A = TypeVar("A", bound=BaseModel)


class JudgesOptions(Record):
    judges: tuple[str | dict[str, Any], ...] = Field(default=(), max_length=20)
    repeats: int = Field(default=1, ge=1, le=20)


@dataclass(frozen=True)
class Judge:
    """One judge's turn at one review."""

    model: Model
    repeat: int
    task: ScoreTask

    def ask(self, instructions: str, prompt: str, answer: type[A]) -> A:
        """`instructions` names a file in prompts/. The same question is only ever paid for once."""
        system = _instructions(instructions)
        question = digest([system, prompt, answer.model_json_schema()])
        stored = self.task.once(
            {"judge": self.model.settings, "question": question, "repeat": self.repeat},
            lambda log: self.model.ask(prompt, answer, log, system=system).model_dump_json(),
        )
        return answer.model_validate_json(stored)

    def section(self, title: str, text: str, share: float) -> str:
        """Quoted text under a heading, cut to this share of the judge's room. Empty for none."""
        if not text.strip():
            return ""
        shown = first_tokens(text, int(self.model.room * share))
        if shown != text:
            self.task.journal.note(f"text was cut to fit the window of {self.model.name}")
            title += " (cut short)"
        return f"## {title}\n\n{fenced(shown)}\n\n"


class Judges:
    def __init__(self, spec: Spec, services: Services, *instructions: str) -> None:
        options = spec.parse_options(JudgesOptions)
        specs = [*filter(None, [spec.argument]), *options.judges]
        if not specs:
            raise InputError(f"{spec.name} needs a model: write {spec.kind}:MODEL, or pass --judge")
        self._name = spec.name
        self._models = [open_model(judge, services) for judge in specs]
        if len({digest(model.settings) for model in self._models}) < len(specs):
            raise InputError(f"{spec.name} names a judge twice; to ask one again, set `repeats`")
        self._columns = _columns(self._models, options.repeats)
        self._warned: set[str] = set()
        self.profile = Profile(
            kind=spec.kind,
            settings={"judges": [m.settings for m in self._models], "repeats": options.repeats},
            model=", ".join(model.name for model in self._models),
            version=digest([1, *map(_instructions, instructions)]),
            paid=True,
        )

    def score(self, task: ScoreTask, judge: Callable[[Judge], Score]) -> Score:
        """Score with every judge. If one fails there is no score, as the judges would differ."""
        self._warn_of_same_vendor(task)
        judges = {name: Judge(model, take, task) for name, (model, take) in self._columns.items()}
        return _joined({name: judge(one) for name, one in judges.items()})

    def _warn_of_same_vendor(self, task: ScoreTask) -> None:
        reviewer = task.entrant.reviewer.model
        for model in (model for model in self._models if same_vendor(model.name, reviewer)):
            shared = "model" if same_model(model.name, reviewer) else "vendor"
            note = f"the judge {model.name} shares the reviewer's {shared}, and may favour it"
            task.journal.note(note)
            if (warning := f"{self._name} on {task.entrant.name}: {note}") not in self._warned:
                self._warned.add(warning)
                log.warning("%s", warning)


def described(remark: Finding) -> str:
    return f"{place(remark)}\n{remark.message}".strip()


def _instructions(name: str) -> str:
    return render_prompt(f"scoring/prompts/{name}.md")


def _columns(models: list[Model], repeats: int) -> dict[str, tuple[Model, int]]:
    """Each judge and repeat, by the name of its column."""
    names = [re.sub(r"[^\w.-]+", "-", model.name)[:40] for model in models]
    if len(set(names)) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, 1)]
    return {
        f"by-{name}" + (f"-take-{repeat + 1}" if repeats > 1 else ""): (model, repeat)
        for name, model in zip(names, models, strict=True)
        for repeat in range(repeats)
    }


def _joined(scores: Mapping[str, Score]) -> Score:
    """The mean. With several columns, the score of each and their range become parts."""
    first = next(iter(scores.values()))
    values = {name: score.value for name, score in scores.items() if score.value is not None}
    if len(values) < len(scores):
        return next(score for score in scores.values() if score.value is None)
    parts, weights = {}, {}
    for part in first.parts:
        own = [score.part_weights.get(part, 1) for score in scores.values()]
        parts[part] = fmean([s.parts[part] for s in scores.values()], own) if any(own) else 0
        weights[part] = fmean(own)
    if len(scores) > 1:
        parts |= values | {"spread": max(values.values()) - min(values.values())}
        weights |= dict.fromkeys(values, first.weight)
    labels = {name: own for name, s in scores.items() for own in (s.labels or {}).values()}
    return Score(
        value=fmean(values.values()),
        weight=first.weight,
        parts=parts,
        part_weights=weights,
        labels=labels or None,
    )
