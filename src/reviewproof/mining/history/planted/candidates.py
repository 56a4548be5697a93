"""A change's faults that a reviewer could fairly be asked to find, in a seeded order."""

import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import zip_longest

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from reviewproof.environments.python.pytest_runner import PROBE
from reviewproof.git.merged import first_removed
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.places import differing
from reviewproof.mining.history.planted.faults import Fault, faults_in, statement_of
from reviewproof.mining.history.syntax import names_in, parse, strings_in, text_of, words_in
from reviewproof.records import Place
from reviewproof.reviewers.ruff import DEFAULT_RULES

_COMMON = {"self", "cls", "this", "isinstance", "len", "get", "args", "err", "nil", "append", "set"}
_QUOTED_CHARACTERS = 10


@dataclass(frozen=True)
class Candidate:
    path: str
    original: bytes
    fault: Fault
    statement: int  # the byte at which its statement starts

    @property
    def faulty(self) -> bytes:
        return self.fault.applied(self.original)

    @cached_property
    def places(self) -> tuple[Place, Place]:
        """In the faulty file, and in the original."""
        return differing(self.path, self.faulty, self.original)

    @cached_property
    def lost_line(self) -> str:
        """The longest line that only the original has here."""
        faulty, original = (
            [line.strip() for line in text.split(b"\n")[place.start_line - 1 : place.end_line]]
            for text, place in zip((self.faulty, self.original), self.places, strict=True)
        )
        lost = [
            line for line in original if line not in faulty and not line.startswith((b"#", b"//"))
        ]
        return max(lost, key=len, default=b"").decode(errors="replace")

    @property
    def probe(self) -> str:
        """The name of the probe before its statement."""
        return f"{self.path.encode().hex()}:{self.statement}"


def written_faults(change: MergedChange) -> Iterator[tuple[str, Fault]]:
    for path in change.code:
        if (source := change.after(path)) and (added := change.added(path)):
            yield from ((path, fault) for fault in faults_in(parse(path, source), added))


def fair_candidates(
    change: MergedChange, faults: Iterable[tuple[str, Fault]], fates: Counter[str]
) -> list[Candidate]:
    """`fates` counts the others, by reason."""
    view, kept = _View(change), []
    for path, fault in dict.fromkeys(faults):
        source = change.after(path) or b""
        node = fault.omitted or view.roots[path].descendant_for_byte_range(fault.start, fault.end)
        statement = node and statement_of(node)
        candidate = Candidate(path, source, fault, statement.start_byte if statement else -1)
        if reason := view.unfair(candidate):
            fates[reason] += 1
        else:
            kept.append(candidate)
    return kept


class _View:
    """What a reviewer would see of the change."""

    def __init__(self, change: MergedChange) -> None:
        self._change = change
        self.roots = {path: parse(path, change.after(path) or b"") for path in change.code}
        shown = [path for path in change.paths if path not in change.of_tests]
        self._before = b"\n".join(change.before(path) or b"" for path in shown)
        self._tests = b"\n".join(change.after(path) or b"" for path in change.of_tests)
        self._added = "\n".join(change.rows("+"))

    def unfair(self, candidate: Candidate) -> str | None:
        lost, faulty = candidate.lost_line, candidate.faulty
        if not lost:
            return "it changes nothing"
        if lost.encode() in self._before + faulty or lost in self._change.message:
            return "the original line can be seen"
        if (omitted := candidate.fault.omitted) is None:
            return None
        for text in strings_in(omitted):
            starts = range(len(text) - _QUOTED_CHARACTERS + 1)
            pieces = (text[start : start + _QUOTED_CHARACTERS].encode() for start in starts)
            if any(piece in self._tests and piece not in faulty for piece in pieces):
                return "the tests ask for words that would be gone"
        return None if self._hints_at(candidate) else "nothing that is left points to it"

    def _hints_at(self, candidate: Candidate) -> bool:
        """Whether the description or the other new lines still speak of all that is left out."""
        omitted = candidate.fault.omitted
        assert omitted is not None
        left = self._added
        for line in text_of(omitted).split("\n"):
            left = left.replace(line.strip(), "", 1)
        said = words_in(f"{self._change.message}\n{left}")
        named = [words_in(name) for name in (*(names_in(omitted) - _COMMON), *strings_in(omitted))]
        return any(named) and all(words & said for words in named if words)


def spread(candidates: Sequence[Candidate], seed: str) -> list[Candidate]:
    """One of each kind, then a second of each, and so on."""
    kinds: dict[str, list[Candidate]] = {}
    for candidate in random.Random(seed).sample(candidates, len(candidates)):
        kinds.setdefault(candidate.fault.kind, []).append(candidate)
    order = random.Random(seed).sample(sorted(kinds), len(kinds))
    return [c for row in zip_longest(*(kinds[kind] for kind in order)) for c in row if c]


def with_probes(candidates: Sequence[Candidate]) -> tuple[dict[str, bytes | None], set[str]]:
    """The Python files with a probe before each candidate's statement, and the probes' names."""
    files: dict[str, bytes] = {}
    names = set()
    for candidate in sorted(candidates, key=lambda c: -c.statement):
        source, start = files.get(candidate.path, candidate.original), candidate.statement
        indent = source[source.rfind(b"\n", 0, start) + 1 : start]
        starts_line = start >= 0 and not indent.strip()
        if candidate.path.endswith(".py") and starts_line and candidate.probe not in names:
            line = PROBE.format(json.dumps(candidate.probe)).encode() + b"\n" + indent
            files[candidate.path] = source[:start] + line + source[start:]
            names.add(candidate.probe)
    return dict(files), names


def is_reported_by_a_tool(candidate: Candidate) -> bool:
    """Whether it is a syntax error, or ruff has more to say of the file than before."""
    path = candidate.path
    if parse(path, candidate.faulty).has_error > parse(path, candidate.original).has_error:
        return True
    return path.endswith(".py") and bool(_ruff(candidate.faulty) - _ruff(candidate.original))


@lru_cache(maxsize=16)
def _ruff(source: bytes) -> Counter[str]:
    options = ("--isolated", "--no-cache", "--output-format=concise", "--exit-zero", "--quiet")
    argv = [find_ruff_bin(), "check", *options, f"--extend-select={','.join(DEFAULT_RULES)}", "-"]
    printed = subprocess.run(argv, input=source, capture_output=True, check=True).stdout
    return Counter(re.findall(r"(?m)^-:\d+:\d+: (\S+)", printed.decode(errors="replace")))


def can_be_looked_up(candidate: Candidate, change: MergedChange, tip: str) -> bool:
    """Whether the original line stands in any other file, or stood in this one before."""
    clone, line = change.clone, candidate.lost_line
    others = (path for path in change.paths if path not in (candidate.path, *change.of_tests))
    if any(line.encode() in (change.after(path) or b"") for path in others):
        return True
    removed = first_removed(clone, tip, candidate.path).get(line)
    was_there = removed is not None and removed < change.merged.date
    return was_there or clone.holds_text(change.merged.base, line)
