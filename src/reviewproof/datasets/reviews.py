"""Reviews made elsewhere: predictions, a file for each case, or the collector's results."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from reviewproof.datasets.archives import walk_bytes
from reviewproof.datasets.checkout_root import absolute_paths, root_among, root_from_files
from reviewproof.datasets.reviews_collector import reviews_from_result
from reviewproof.formats import ToolFailed, read_findings
from reviewproof.formats.limits import excess
from reviewproof.formats.prose import read_prose
from reviewproof.formats.shapes import Shape, Text
from reviewproof.records import Failure, Review
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError
from reviewproof.util.files import json_rows, parse_json, parse_text, read_bytes, validate
from reviewproof.util.json_in_text import without_thoughts
from reviewproof.util.text import start_and_end

UNNAMED = ""  # the tool, in formats that don't say which it was

_CASE_ID = re.compile(r"(.+-\d+@[0-9a-f]{7})[0-9a-f]*(?=\.|$)", re.I)
_PROSE = (".md", ".markdown", ".txt", "")
_MAX_PROSE = 1_000_000
# The start of an answer in one of our formats. If that can't be read, it is broken and no prose.
_STRUCTURED = re.compile(
    r'\A(\{|\[\s*[{\["])|^\s*(\{\s*)?"(findings|runs|diagnostics)"'
    r"|<defect>|\A<review>(?!.*</review>)",
    re.M | re.S,
)

_Reader = Callable[[Sequence[str]], dict[str, Review]]  # from the checkout's roots, by tool


class _Prediction(Shape):
    instance_id: Text
    review_text: Text = ""


class FoundReviews:
    """`by_tool[tool][case id]`, the names that match no case, and why files can't be read."""

    def __init__(self, bench: Benchmark, roots: Sequence[str]) -> None:
        self.by_tool: dict[str, dict[str, Review]] = {}
        self.unknown: set[str] = set()
        self.unreadable: list[str] = []
        self._bench = bench
        self._exact = set(bench.case_ids())
        self._folded = {case.lower(): case for case in self._exact}
        self._roots = roots
        self._places: dict[tuple[str, str], str] = {}
        self._found_roots: list[str] = []
        self._unrooted: list[tuple[str, str, _Reader, set[str]]] = []

    def read(self, path: Path) -> None:
        if not path.is_file() or path.suffix.lower() == ".zip":
            for name, data in walk_bytes(path, self._wanted):
                self._add_file(name, data)
        elif self._case_of(name := PurePosixPath(path.absolute())):
            self._add_file(name, read_bytes(path))
        elif _CASE_ID.match(path.name):
            self.unknown.add(path.name)
        else:
            self._add_predictions(path)
        for case, where, read, paths in self._unrooted:
            if (root := root_among(paths, self._found_roots)) is not None:
                self._add(case, read([root or "/"]), where)
            else:
                self.unreadable.append(
                    f"{where}: its paths, such as {min(paths)}, end in no file that the case "
                    "changes; name the tool's checkout with --root"
                )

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

    def _add_file(self, file: PurePosixPath, data: bytes) -> None:
        case = self._case_of(file)
        assert case is not None
        self._add_rooted(case, str(file), partial(_reviews_in, file, data))

    def _add_rooted(self, case: str, where: str, read: _Reader) -> None:
        """Read again once the checkout's place is known, since edits outside it are dropped."""
        try:
            reviews = read(self._roots)
        except InputError as error:
            self.unreadable.append(str(error))
            return
        if paths := {path for review in reviews.values() for path in absolute_paths(review)}:
            files = {f.file for review in reviews.values() for f in review.findings if f.file}
            if (root := root_from_files(paths, self._bench.case(case))) is not None:
                self._found_roots.append(root)
                reviews = read([*self._roots, root or "/"])
            elif files == paths:  # beside relative paths, they are truly outside the checkout
                self._unrooted.append((case, where, read, paths))
                return
        self._add(case, reviews, where)

    def _add_predictions(self, path: Path) -> None:
        for where, row in json_rows(path):
            if not isinstance(row, dict) or not {"instance_id", "review_text"} <= row.keys():
                raise InputError(
                    f"{where}: a prediction needs `instance_id` and `review_text`; "
                    "a file with one review must be named <case id>.<suffix>"
                )
            prediction = validate(_Prediction, row, where)
            if case := self._case(prediction.instance_id.strip()):
                self._add_rooted(case, where, partial(_predicted, prediction.review_text))
            else:
                self.unknown.add(prediction.instance_id)

    def _add(self, case: str, reviews: dict[str, Review], where: str) -> None:
        for tool, review in reviews.items():
            if problem := excess(review.findings):
                self.unreadable.append(f"{where}: {problem}")
                continue
            first = self._places.setdefault((tool, case), where)
            if self.by_tool.setdefault(tool, {}).setdefault(case, review) != review:
                message = f"a second, different review of {case}; the first is {first}"
                raise InputError(f"{where}: {message}")


def _reviews_in(file: PurePosixPath, data: bytes, roots: Sequence[str]) -> dict[str, Review]:
    text, suffix = parse_text(data, file), file.suffix.lower()
    parsed = parse_json(text, file) if file.name == "result.json" else None
    if isinstance(parsed, dict) and "tools" in parsed:
        return reviews_from_result(parsed, str(file), roots)
    if suffix == ".rdjsonl" and not text.strip():  # its way to say "nothing"
        return {UNNAMED: Review(state="empty")}
    return {UNNAMED: _review(text, file.name, roots, may_be_prose=suffix in _PROSE)}


def _predicted(text: str, roots: Sequence[str]) -> dict[str, Review]:
    """Read a prediction. It is a model's own answer, so a cut-off one is the reviewer's fault."""
    try:
        return {UNNAMED: _review(text, "review_text", roots, may_be_prose=True)}
    except InputError as error:
        failure = Failure(kind="unparsed", fault="reviewer", message=str(error))
        kept = start_and_end(text, _MAX_PROSE)
        return {UNNAMED: Review(state="unparsed", failure=failure, text=kept)}


def _review(text: str, source: str, roots: Sequence[str], *, may_be_prose: bool) -> Review:
    if not text.strip():
        failure = Failure(kind="no-output", fault="reviewer", message=f"{source}: empty")
        return Review(state="failed", failure=failure)
    try:
        findings = read_findings(text, source=source, roots=roots)
    except ToolFailed as error:
        failure = Failure(kind="crash", fault="reviewer", message=str(error))
        return Review(state="failed", failure=failure)
    except InputError:
        answer = without_thoughts(text).strip()
        if not (may_be_prose and answer) or _STRUCTURED.search(answer) or len(text) > _MAX_PROSE:
            raise
        findings = read_prose(text, roots)
    if not findings and may_be_prose and _quotes_empty_answer(text):
        findings = read_prose(text, roots)
    prose = None if text.lstrip().startswith(("{", "[")) else start_and_end(text, _MAX_PROSE)
    return Review(state="ok" if findings else "empty", findings=tuple(findings), text=prose)


def _quotes_empty_answer(text: str) -> bool:
    """Whether prose that points at lines merely shows an empty list, as in a sample of output."""
    is_prose = len(text) <= _MAX_PROSE and not re.search(r'<review>|<defect>|"findings"', text)
    return is_prose and any(finding.start_line for finding in read_prose(text))
