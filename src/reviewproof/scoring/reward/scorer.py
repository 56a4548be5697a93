"""The `reward` scorer: a trained ranking model, or scores that were made elsewhere."""

import threading
from pathlib import Path
from statistics import fmean

from pydantic import AliasChoices, BaseModel, Field

from reviewproof.contracts import Services, Spec
from reviewproof.records import Profile, Record, digest
from reviewproof.records.scores import Score
from reviewproof.scoring.base import ScoreTask, model_source, model_version
from reviewproof.scoring.reward.network import Network
from reviewproof.scoring.reward.samples import Remark, issue_of, pair
from reviewproof.scoring.reward.training import MEASURES, RewardModel
from reviewproof.util.errors import InputError
from reviewproof.util.files import json_rows, read_json, validate


class _Given(BaseModel):
    case: str = Field(validation_alias=AliasChoices("case", "instance_id"))
    reviewer: str
    repeat: int = Field(default=0, ge=0)
    score: float = Field(ge=0, le=1)


class RewardScorer:
    def __init__(self, spec: Spec, services: Services) -> None:
        spec.parse_options(Record)
        if not spec.argument:
            raise InputError("reward needs a model or a file: reward:FOLDER or reward:scores.jsonl")
        path = services.folder / Path(spec.argument).expanduser()
        self._network: Network | None = None
        self._measured: RewardModel | None = None
        self._lock = threading.Lock()  # a tokenizer can't be shared between threads
        if path.is_file() or path.suffix.lower() == ".jsonl":
            self._given = _read_given(path)
            self.profile = Profile(kind="reward", version=digest(sorted(self._given.items())))
        else:
            self._network = Network(source := model_source(spec.argument, services.folder))
            version = model_version(source)
            if (file := path / MEASURES).is_file():
                self._measured = validate(RewardModel, read_json(file), file)
            # In the profile, so that scores made before this check are replaced.
            why = self._measured and self._measured.unusable
            self.profile = Profile(
                kind="reward",
                model=spec.argument,
                version=version,
                settings={"unusable": why} if why else {},
            )

    def score(self, task: ScoreTask) -> Score:
        if self._network is None:
            value = self._given.get((task.case.id, task.entrant.name, task.repeat))
            if value is None and task.findings:
                return Score(reason="the file of scores has no row for this review")
            return Score(value=value or 0)
        if not (self._measured and self._measured.held_out):
            task.journal.note("the model has no held-out AUC, so it may be no better than chance")
        elif why := self._measured.unusable:
            return Score(reason=f"the model is {why}")
        issue, patch = issue_of(task.case), task.case.change.diff or ""
        remarks = [
            Remark(text=f.message or " ", file=f.file, line=f.end_line or f.start_line)
            for f in task.findings
        ]
        with self._lock:
            ratings = self._network.rate([pair(remark, issue, patch) for remark in remarks])
        return Score(value=fmean(ratings) if ratings else 0)


def _read_given(path: Path) -> dict[tuple[str, str, int], float]:
    scores: dict[tuple[str, str, int], float] = {}
    for place, data in json_rows(path):
        row = validate(_Given, data, place)
        if scores.setdefault((row.case, row.reviewer, row.repeat), row.score) != row.score:
            raise InputError(f"{place}: a second, different score for {row.reviewer} on {row.case}")
    if not scores:
        raise InputError(f"{path}: holds no scores")
    return scores
