"""Where two versions of a file differ, and how a reviewer would suggest the right one."""

from difflib import SequenceMatcher

from reviewproof.records import Place

_MOST_SUGGESTED_LINES = 30


def differing(path: str, faulty: bytes, right: bytes) -> tuple[Place, Place]:
    """The lines of each version from the first difference to the last.

    Where one version only lacks lines, both places begin a line earlier.
    """
    one, other = faulty.split(b"\n"), right.split(b"\n")
    shortest = min(len(one), len(other))
    start = next((n for n in range(shortest) if one[n] != other[n]), shortest)
    tail = next((n for n in range(shortest - start) if one[~n] != other[~n]), shortest - start)
    if start + tail == shortest:
        start, tail = (start - 1, tail) if start else (0, tail - 1)
    first, second = (
        Place(file=path, start_line=start + 1, end_line=len(lines) - tail) for lines in (one, other)
    )
    return first, second


def largest_edit(path: str, faulty: bytes, right: bytes) -> Place:
    """The faulty version's lines at which the two differ most."""
    edits = SequenceMatcher(None, faulty.split(b"\n"), right.split(b"\n")).get_opcodes()
    sized = [(b - a + d - c, a, b) for tag, a, b, c, d in edits if tag != "equal"]
    _, start, end = max(sized)
    return Place(file=path, start_line=max(1, min(start + 1, end)), end_line=max(1, end))


def suggestion(right: bytes, place: Place) -> str:
    """A block that suggests these lines, as on a forge. Empty if there are too many."""
    lines = right.decode(errors="replace").split("\n")[place.start_line - 1 : place.end_line]
    text = "\n".join(line.removesuffix("\r") for line in lines)
    if len(lines) > _MOST_SUGGESTED_LINES or "```" in text:
        return ""
    return f"\n\n```suggestion\n{text}\n```"
