"""One case's results: steps keyed by their inputs, trials that link to them, and notes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic_core import to_jsonable_python

from reviewproof.records import (
    CaseAudit,
    Change,
    Entrant,
    Failure,
    Fix,
    Harm,
    OracleAudit,
    Record,
    Review,
    StepResult,
    Trial,
    Verdict,
    digest,
)
from reviewproof.records.journal import Journal
from reviewproof.store import documents
from reviewproof.store.screening import InCode, screened, screened_fix, screened_log
from reviewproof.util.errors import InputError
from reviewproof.util.files import locked, read_text, validate, write_atomic

R = TypeVar("R", bound=Record)
Inputs = Mapping[str, object]
_NEW_IN_FORMAT_2 = ("env_hashes", "source_hash", "gaps")
_FREE = ("verdict", "suite", "harm", "trial", "standing.json")


@dataclass(frozen=True)
class Stored(Generic[R]):
    key: str
    value: R


class _StepFile(Record):
    inputs: dict[str, Any]
    result: dict[str, Any]


class _Adopted(Record):
    by: str


class MissingStep(InputError):
    """A trial links to a step whose file was deleted."""


class TrialLinks(Record):
    """A trial on disk: the keys of its steps."""

    review: str | None = None
    fix: str | None = None
    verdicts: tuple[str, ...] = ()
    harm: str | None = None
    earned_by: dict[str, tuple[int, ...]] | None = None
    fault: Failure | None = None


class CaseResults:
    def __init__(self, case: str, folder: Path, locks: Path) -> None:
        self.case = case
        self.folder = folder
        self._locks = locks

    def step(
        self,
        step: str,
        inputs: Inputs,
        model: type[R],
        compute: Callable[[Journal], R],
        redo: Callable[[R], bool] = lambda _: False,
    ) -> Stored[R]:
        """The stored result for these inputs, computed first if there is no settled one.

        `inputs` must hold everything that can change the result. Two threads or processes that
        want the same step compute it once. If `compute` raises, nothing is stored.
        """
        key = digest(inputs)
        with locked(self._locks / digest([self.case, step, key])):
            found = self.find(step, inputs, model)
            if found is not None and not redo(found.value):
                if found.key != key:
                    self.save_note(f"adopted/{step}/{found.key}", _Adopted(by=key))
                return found
            journal = Journal()
            value = compute(journal)
            return self.put(step, inputs, value, journal.text(), journal.in_code)

    def find(self, step: str, inputs: Inputs, model: type[R]) -> Stored[R] | None:
        """The settled result for these inputs, if there is one."""
        key = digest(inputs)
        text = self._text(self._path(step, key))
        if text is None and (older := self._format_1_key(step, inputs)):
            key, text = older, self._text(self._path(step, older))
        if text is None:
            return None
        value = _result(text, model, self._path(step, key))
        return None if isinstance(value, StepResult) and value.unsettled else Stored(key, value)

    def _format_1_key(self, step: str, inputs: Inputs) -> str | None:
        """Format 1 hashed fewer inputs. The first values seen of the new ones get its results."""
        older = digest(_as_format_1(to_jsonable_python(inputs, exclude_none=True)))
        if older == (key := digest(inputs)):
            return None
        adopted = self.note(f"adopted/{step}/{older}", _Adopted)
        return older if adopted is None or adopted.by == key else None

    def put(
        self, step: str, inputs: Inputs, value: R, log: str = "", in_code: InCode | None = None
    ) -> Stored[R]:
        key = digest(inputs)
        path = self._path(step, key)
        if log:
            self._write(path.with_suffix(".log"), screened_log(log))
        result = screened_fix(value, in_code) if isinstance(value, Fix) else value
        plain = to_jsonable_python({"inputs": inputs, "result": result}, exclude_none=True)
        self._write(path, text := documents.dumps(screened(plain, in_code)))
        # Read back, so that this run goes on from the same screened value as a resumed one.
        return Stored(key, _result(text, type(value), path))

    def get(self, step: str, key: str, model: type[R]) -> R:
        return self._read(step, key, model)[0]

    def _read(self, step: str, key: str, model: type[R]) -> tuple[R, dict[str, Any]]:
        """A step's result and its inputs."""
        path = self._path(step, key)
        if (text := self._text(path)) is None:
            raise MissingStep(f"{path} is missing; `run` makes it again")
        stored = validate(_StepFile, documents.parse(text, path), path)
        return validate(model, stored.result, path), stored.inputs

    def _text(self, path: Path) -> str | None:
        text = read_text(path) if path.exists() else None
        is_blank = text is not None and not text.strip("\0")  # as a power cut leaves it
        return None if is_blank and self._is_free(path) else text

    def _write(self, path: Path, text: str) -> None:
        write_atomic(path, text, durable=not self._is_free(path))

    def _is_free(self, path: Path) -> bool:
        """Whether losing the file costs nothing, so that no run waits for the disk over it."""
        return path.suffix == ".log" or path.parts[len(self.folder.parts)] in _FREE

    def _path(self, step: str, key: str) -> Path:
        return self.folder / step / f"{Path(key).name}.json"

    def note(self, name: str, model: type[R]) -> R | None:
        """A note holds the latest word on something, such as `standing` or `audit`."""
        return documents.load_if_there(self.folder / f"{name}.json", model)

    def save_note(self, name: str, value: Record) -> None:
        documents.save(self.folder / f"{name}.json", value)

    def audits(self) -> dict[tuple[str, str], OracleAudit]:
        """The stored audits, by the id and digest of the oracle that each was made on."""
        stored = self.note("audit", CaseAudit) or CaseAudit()
        return {(audit.oracle, audit.oracle_digest): audit for audit in stored.oracles}

    def links(self, entrant: Entrant, repeat: int) -> TrialLinks | None:
        return self.note(_trial_name(entrant, repeat), TrialLinks)

    @contextmanager
    def changing(self, entrant: Entrant, repeat: int) -> Iterator[TrialLinks | None]:
        """A trial's links, which no other run changes until the block ends."""
        with locked(self._locks / digest([self.case, _trial_name(entrant, repeat)])):
            links = self.links(entrant, repeat)
            yield links and self._without_missing(links)

    def _without_missing(self, links: TrialLinks) -> TrialLinks:
        """Drop the links to steps whose files were deleted, so that they are made again."""

        def lacks(step: str, key: str | None) -> bool:
            return key is not None and not self._path(step, key).exists()

        if lacks("review", links.review) or lacks("fix", links.fix):
            return TrialLinks(fault=_missing(f"a result was deleted from {self.folder}"))
        verdicts = tuple(key for key in links.verdicts if not lacks("verdict", key))
        harm = None if lacks("harm", links.harm) else links.harm
        return links.model_copy(update={"verdicts": verdicts, "harm": harm})

    def save_links(self, entrant: Entrant, repeat: int, links: TrialLinks) -> None:
        self.save_note(_trial_name(entrant, repeat), links)

    def trials(self, entrant: Entrant, change: Change | None = None) -> list[Trial]:
        """The entrant's trials under its configuration. With `change`, only those made on it."""
        found = ((repeat, self.links(entrant, repeat)) for repeat in range(entrant.repeats))
        trials = [self.trial(entrant, repeat, links) for repeat, links in found if links]
        if change is None or not trials:
            return trials
        current = (None, digest(change))
        edited = Failure(kind="edited-case", fault="harness", message="the case was edited since")
        return [
            t if t.change in current else t.model_copy(update={"fault": edited}) for t in trials
        ]

    def trial(self, entrant: Entrant, repeat: int, links: TrialLinks) -> Trial:
        try:
            return self._linked(entrant, repeat, links)
        except MissingStep as error:
            fault = _missing(str(error))
            return Trial(case=self.case, reviewer=entrant.name, repeat=repeat, fault=fault)

    def _linked(self, entrant: Entrant, repeat: int, links: TrialLinks) -> Trial:
        review, reviewed = (
            self._read("review", links.review, Review) if links.review else (None, {})
        )
        fix, fixed = self._read("fix", links.fix, Fix) if links.fix else (None, {})
        return Trial(
            case=self.case,
            reviewer=entrant.name,
            repeat=repeat,
            change=reviewed.get("change") or fixed.get("change"),
            review=review,
            fix=fix,
            verdicts=tuple(self.get("verdict", key, Verdict) for key in links.verdicts),
            harm=self.get("harm", links.harm, Harm) if links.harm else None,
            earned_by=links.earned_by,
            fault=links.fault,
        )

    def import_trial(self, entrant: Entrant, trial: Trial) -> None:
        """Store a trial that was made elsewhere. Its steps are keyed by their content."""

        def put(step: str, value: Record) -> str:
            return self.put(step, {"imported": digest(value)}, value).key

        links = TrialLinks(
            review=put("review", trial.review) if trial.review else None,
            fix=put("fix", trial.fix) if trial.fix else None,
            verdicts=tuple(put("verdict", verdict) for verdict in trial.verdicts),
            harm=put("harm", trial.harm) if trial.harm else None,
            earned_by=trial.earned_by,
            fault=trial.fault,
        )
        self.save_links(entrant, trial.repeat, links)


def _result(text: str, model: type[R], path: Path) -> R:
    return validate(model, validate(_StepFile, documents.parse(text, path), path).result, path)


def _missing(message: str) -> Failure:
    return Failure(kind="missing-result", fault="harness", message=message)


def _as_format_1(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    if data.get("kind") == "devin" and "url" in (settings := data.get("settings", {})):
        v1 = settings | {"url": f"{settings['url']}/v1/sessions"}  # its API was part of the key
        data = data | {"settings": v1, "version": "API v1"}
    return {k: _as_format_1(v) for k, v in data.items() if k not in _NEW_IN_FORMAT_2}


def _trial_name(entrant: Entrant, repeat: int) -> str:
    return f"trial/{entrant.name}/{entrant.key}-{repeat}"
