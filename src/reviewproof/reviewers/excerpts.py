"""A change as a model reads it: numbered by the head's lines, and cut to fit."""

from collections.abc import Iterable, Iterator, Sequence

from reviewproof.llm import count_tokens, fenced, first_tokens
from reviewproof.records import Change
from reviewproof.util.diff import FileDiff, parse_diff

_CUT = "(cut short here)"
_FRAME_TOKENS = 16  # a piece's fences and the mark of a cut
_SMALLEST_PIECE = 64
_NAMES_SHOWN = 10


class Page:
    """A prompt that never grows past `room` tokens. `cuts` says what didn't fit."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.cuts: list[str] = []
        self._parts: list[str] = []

    def __str__(self) -> str:
        return "\n\n".join(self._parts)

    def add(self, text: str) -> None:
        """Short text of our own. It takes its room, and is left out only if there is none."""
        if (tokens := count_tokens(text) + 1) <= self.room:
            self._parts.append(text)
            self.room -= tokens

    def quote(self, heading: str, text: str, about: str, most: int | None = None) -> bool:
        """Add as much of `text` as fits in `most` tokens. False if that is too little to use."""
        limit = min(self.room, self.room if most is None else most) - 1
        piece = f"{heading}\n\n{fenced(text)}"
        if count_tokens(piece) > limit:
            frame = count_tokens(piece) - count_tokens(text) + _FRAME_TOKENS
            if limit - frame < _SMALLEST_PIECE:
                return False
            kept = first_tokens(text, limit - frame)
            self.cuts.append(f"cut {about} to {_lines(kept)} of {_lines(text)} lines")
            piece = f"{heading}\n\n{fenced(kept)}\n{_CUT}"
        self.add(piece)
        return True

    def left_out(self, about: str, names: Sequence[str]) -> None:
        if names:
            self.cuts.append(f"left out {about} {listed(names)}")


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def describe(page: Page, change: Change) -> None:
    """What the author and the issue say. Each gets at most a tenth of the page."""
    share = max(page.room // 10, 2 * _SMALLEST_PIECE)
    stated = f"{change.title}\n\n{change.description}".strip()
    message = "" if change.commit_message.strip() in stated else change.commit_message
    texts = {"description": stated, "linked issue": change.issue, "last commit message": message}
    for name, text in texts.items():
        heading = f"## The pull request's {name}"
        if text.strip() and not page.quote(heading, text.strip(), f"the {name}", share):
            page.left_out("the", [name])


def show_diff(page: Page, diff: str, first: Iterable[str] = ()) -> bool:
    """Whole files, the smallest first, so that a lock file can't crowd out the code.

    The files in `first` go before all others. False if none fitted.
    """
    page.add(
        "## The diff\n\nEach line starts with its number in the file as the pull request leaves "
        "it. Removed lines have none."
    )
    favoured = set(first)
    files = [(file, "\n".join(_numbered(file))) for file in parse_diff(diff)]
    files.sort(key=lambda pair: (pair[0].path not in favoured, len(pair[1])))
    unseen = [
        file.path
        for file, text in files
        if not page.quote(f"### {_title(file)}", text, f"the diff of {file.path}")
    ]
    page.left_out("the diff of", unseen)
    return len(unseen) < len(files)


def _title(file: FileDiff) -> str:
    title = file.path
    if file.old_path is None or file.new_path is None:
        title += " (added)" if file.old_path is None else " (deleted)"
    elif file.old_path != file.new_path:
        title += f" (was {file.old_path})"
    return " ".join(title.splitlines())


def _numbered(file: FileDiff) -> Iterator[str]:
    if not file.hunks:
        yield "(binary, or no lines changed)"
    for index, hunk in enumerate(file.hunks):
        if index:
            yield "..."
        number = hunk.new_start
        width = len(str(number + hunk.new_count))
        for line in hunk.lines:
            removed = line.startswith("-")
            yield f"{'' if removed else number:>{width}} {line}"
            number += not removed


def _lines(text: str) -> int:
    return text.removesuffix("\n").count("\n") + 1
