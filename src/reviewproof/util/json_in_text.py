"""Find the JSON values in what a model or a tool wrote."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reviewproof.util.files import json_problem

# Thoughts may be cut off, and some chat templates put the opening tag in the prompt.
_THOUGHTS = re.compile(r"^\ufeff?[ \t]*<(think(?:ing)?)>.*?(?:</\1>|\Z)", re.S | re.M | re.I)
_END_OF_THOUGHTS = re.compile(r"^</think(?:ing)?>[ \t\r]*$", re.M | re.I)
_DECODER = json.JSONDecoder(strict=False)  # models leave raw line ends in strings
_NEXT_LINE = re.compile(r"[^\n]{0,200}\n\s*[^\s`]")
_CLOSING = re.compile(r"[]}]")
_NEARBY = 200  # characters of a value's line that are kept on each side
_MAX_FALSE_STARTS = 1000


class BrokenJson(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Found:
    """A value, the line on which it starts, and the text beside it on its first and last line."""

    value: Any
    line: int
    before: str
    after: str
    is_last: bool  # whether no line follows


def without_thoughts(text: str) -> str:
    """Blank a model's `<think>` blocks. The other lines keep their numbers."""
    text = _THOUGHTS.sub(lambda found: "\n" * found[0].count("\n"), text)
    end = _END_OF_THOUGHTS.search(text)
    return "\n" * text.count("\n", 0, end.end()) + text[end.end() :] if end else text


def json_in(text: str, start: re.Pattern[str]) -> Iterator[Found]:
    """Yield the outermost values that begin where a match of `start` ends.

    A match of the group `fence` opens a code fence, which is passed over. Broken JSON raises
    BrokenJson, so that a piece never passes for the whole, unless it is braces in a sentence.
    """
    position, counted, line, false_starts = 0, 0, 1, 0
    while opening := start.search(text, position):
        at = opening.end()
        line, counted = line + text.count("\n", counted, at), at
        if opening.lastgroup == "fence":
            closing = re.compile(rf"^[ \t]*{opening['fence']}", re.M).search(text, at)
            position = closing.end() if closing else at
            continue
        before = text[max(at - _NEARBY, 0) : at].rpartition("\n")[2].strip(" \t\ufeff")
        try:
            value, position = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or not _CLOSING.search(text, error.pos)
            false_starts += 1
            if cut_off or not before or error.lineno > line or false_starts > _MAX_FALSE_STARTS:
                problem = "it is cut off" if cut_off else json_problem(error)
                raise BrokenJson(error.lineno, f"not valid JSON: {problem}") from error
            position = max(error.pos, at + 1)
            continue
        except (RecursionError, ValueError) as error:
            raise BrokenJson(line, "JSON nested too deeply or too long") from error
        after = text[position : position + _NEARBY].partition("\n")[0].strip()
        yield Found(value, line, before, after, not _NEXT_LINE.match(text, position))
