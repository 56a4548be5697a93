"""Reviews made elsewhere: predictions, a file for each case, or the collector's results."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from reviewproof.datasets.c_crab.walk import walk
from reviewproof.datasets.reviews_collector import reviews_from_result
from reviewproof.formats import ToolFailed, read_findings
from reviewproof.formats.shapes import Shape, Text
from reviewproof.records import Failure, Review
from reviewproof.util.errors import InputError
from reviewproof.util.files import json_rows, parse_json, read_text, validate

UNNAMED = ""  # the tool, in formats that don't say which it was

_CASE_ID = re.compile(r"(.+-\d+@[0-9a-f]{7})[0-9a-f]*(?=\.|$)", re.I)


class _Prediction(Shape):
    instance_id: Text
    review_text: Text = ""


class FoundReviews:
    """`by_tool[tool][case id]`, and the names that match no case of the benchmark."""

    def __init__(self, case_ids: Iterable[str], roots: Sequence[str]) -> None:
        self.by_tool: dict[str, dict[str, Review]] = {}
        self.unknown: set[str] = set()
        self._exact = set(case_ids)
        self._folded = {case.lower(): case for case in self._exact}
        self._roots = roots
        self._places: dict[tuple[str, str], str] = {}

    def read(self, path: Path) -> None:
        if not path.is_file() or path.suffix.lower() == ".zip":
            for name, text in walk(path, self._wanted):
                self._add_file(name, text)
        elif self._case_of(name := PurePosixPath(path.absolute())):
            self._add_file(name, read_text(path))
        elif _CASE_ID.match(path.name):
            self.unknown.add(path.name)
        else:
            self._add_predictions(path)

    def _case(self, name: str) -> str | None:
        if name in self._exact:
            return name
        short = _CASE_ID.match(name)
        return self._folded.get((short[1] if short else name).lower())

    def _case_of(self, file: PurePosixPath) -> str | None:
        if file.name == "result.json":
            return self._case(file.parent.name)
        return self._case(file.name) or self._case(file.stem)

    def _wanted(self, file: PurePosixPath) -> bool:
        """Also notes the files that belong to no case."""
        if file.name != "result.json" and _CASE_ID.fullmatch(file.parent.name):
            return False  # the collector keeps each tool's raw output beside result.json
        if self._case_of(file) is None:
            self.unknown.add(file.parent.name if file.name == "result.json" else file.name)
            return False
        return True

    def _add_file(self, file: PurePosixPath, text: str) -> None:
        case = self._case_of(file)
        assert case is not None
        data = parse_json(text, file) if file.name == "result.json" else None
        if isinstance(data, dict) and "tools" in data:
            reviews = reviews_from_result(data, str(file), self._roots)
        elif file.suffix.lower() == ".rdjsonl" and not text.strip():  # its way to say "nothing"
            reviews = {UNNAMED: Review(state="empty")}
        else:
            reviews = {UNNAMED: review_from_text(text, file.name, self._roots)}
        for tool, review in reviews.items():
            self._add(tool, case, review, str(file))

    def _add_predictions(self, path: Path) -> None:
        for where, row in json_rows(path):
            if not isinstance(row, dict) or not {"instance_id", "review_text"} <= row.keys():
                raise InputError(
                    f"{where}: a prediction needs `instance_id` and `review_text`; "
                    "a file with one review must be named <case id>.<suffix>"
                )
            prediction = validate(_Prediction, row, where)
            if case := self._case(prediction.instance_id.strip()):
                review = review_from_text(prediction.review_text, "review_text", self._roots)
                self._add(UNNAMED, case, review, where)
            else:
                self.unknown.add(prediction.instance_id)

    def _add(self, tool: str, case: str, review: Review, where: str) -> None:
        first = self._places.setdefault((tool, case), where)
        if self.by_tool.setdefault(tool, {}).setdefault(case, review) != review:
            raise InputError(f"{where}: a second, different review of {case}; the first is {first}")


def review_from_text(text: str, source: str, roots: Sequence[str] = ()) -> Review:
    """An answer that can't be read is the reviewer's fault, as it would be in a run."""
    if not text.strip():
        failure = Failure(kind="no-output", fault="reviewer", message=f"{source}: empty")
        return Review(state="failed", failure=failure)
    try:
        findings = tuple(read_findings(text, source=source, roots=roots))
    except ToolFailed as error:
        failure = Failure(kind="crash", fault="reviewer", message=str(error))
        return Review(state="failed", failure=failure)
    except InputError as error:
        failure = Failure(kind="unparsed", fault="reviewer", message=str(error))
        return Review(state="unparsed", failure=failure, text=text)
    prose = None if text.lstrip().startswith(("{", "[")) else text
    return Review(state="ok" if findings else "empty", findings=findings, text=prose)
