"""Does the oracle need a name or string that only the reference's author could know?

Suspects are found by reading. Each is then confirmed by running: the reference is rewritten with
another spelling of it, which is as good a fix, and the oracle must accept that.
"""

import re
from collections.abc import Iterator

from reviewproof.authoring.flags.spelling import spelled_out, strings_and_comments
from reviewproof.engine.subject import CannotCheck, Subject, content_of, lines_of

MAX_SUSPECTS = 6

_DEFINITION = re.compile(
    r"\b(?:def|class|function|func|const|let|var)\s+(\w+)"  # a function or class
    r"|^\s*(?:self\.|cls\.)?(\w+)\s*(?::[^=]+)?\s=\s"  # an assignment
    r"|^\s*(\w+):\s\S"  # an annotated field or parameter, or a key
)
_PARAMETERS = re.compile(r"\bdef\s+\w+\((.*)")
_REGEX_SYNTAX = re.compile(r"\\[a-zA-Z][*+?]?|\.[*+]\??|\[[^]]*\][*+?]?|\(\?[a-z:!=<]*|[()|^$\n]")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*""")


def unguessable(subject: Subject) -> str | None:
    if subject.comment is None:
        raise CannotCheck("the oracle's comment is not in the case")
    suspects = [s for s in _suspects(subject) if not _is_known(subject, s)]
    for suspect in suspects[:MAX_SUSPECTS]:
        if not subject.passes_with(_respelled(subject, suspect)):
            return f"needs {suspect!r}, which is in neither the head nor the comment"
    return None


def _suspects(subject: Subject) -> list[str]:
    """What the test spells out and the reference makes up: names it defines, and its wording."""
    added = [line for found in subject.insertions.values() for i in found for line in i.lines]
    defined = {name for line in added for name in _defined_names(line)}
    wording = "\n".join(_wording(subject)).lower()
    used, quoted = spelled_out(subject.oracle)
    names = [word for text in used for word in re.findall(r"\w+", text) if word in defined]
    pieces = (
        piece.replace("\\", "").strip() for text in quoted for piece in _REGEX_SYNTAX.split(text)
    )
    phrases = [p for p in pieces if re.search(r"[^\W\d]{3}", p) and p.lower() in wording]
    return list(dict.fromkeys([*names, *phrases]))


def _defined_names(line: str) -> Iterator[str]:
    for match in _DEFINITION.finditer(line):
        yield from filter(None, match.groups())
    if parameters := _PARAMETERS.search(line):
        yield from re.findall(r"(?:^|,)\s*\**(\w+)", parameters[1])


def _wording(subject: Subject) -> Iterator[str]:
    """The added text that is not code: strings, comments and documents."""
    for path, insertions in subject.insertions.items():
        lines = lines_of(subject.fixed[path] or b"")
        is_prose = path.endswith((".md", ".rst", ".txt"))
        if not is_prose and subject.oracle.language != "python":
            yield from (text for i in insertions for text in strings_and_comments("".join(i.lines)))
            continue
        for insertion in insertions:
            before = "".join(lines[: insertion.new_index])
            in_docstring = before.count('"""') % 2 == 1
            for line in insertion.lines:
                quotes = line.count('"""')
                yield from [line] if is_prose or in_docstring or quotes else _QUOTED.findall(line)
                in_docstring ^= quotes % 2 == 1


def _is_known(subject: Subject, suspect: str) -> bool:
    assert subject.comment is not None
    said = set(_words(subject.comment.text))
    is_dunder = suspect.startswith("__") and suspect.endswith("__")
    return (
        is_dunder
        or said.issuperset(_words(suspect))
        or _is_correction(subject, suspect, said)
        or subject.checkout.mentions(suspect)
    )


def _is_correction(subject: Subject, suspect: str, said: set[str]) -> bool:
    """Whether it is a line that the reference replaces, with words from the comment put in."""
    kept = [word for word in _words(suspect) if word not in said]
    return len(kept) < len(_words(suspect)) and any(
        _stand_in_order(kept, _words(old))
        for insertions in subject.insertions.values()
        for insertion in insertions
        if suspect.lower() in "".join(insertion.lines).lower()
        for old in insertion.replaced
    )


def _stand_in_order(words: list[str], line: list[str]) -> bool:
    rest = iter(line)
    return all(word in rest for word in words)


def _words(text: str) -> list[str]:
    """`maxRetries`, `max_retries` and "max retries" give the same words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*", text)]


def _respelled(subject: Subject, suspect: str) -> dict[str, bytes | None]:
    """The reference with a letter put inside each of the suspect's words."""
    is_name = suspect.isidentifier()
    pattern = re.compile(rf"\b{suspect}\b" if is_name else re.escape(suspect), re.IGNORECASE)

    def respell(match: re.Match[str]) -> str:
        words = r"(?<![{\\\w])(\w)(\w+)" if not is_name else r"^(_*\w)(\w*)"
        return re.sub(words, r"\1q\2", match[0])

    files = dict(subject.fixed)
    for path in subject.insertions:
        lines = lines_of(files[path] or b"")
        files[path] = content_of([pattern.sub(respell, line) for line in lines])
    return files
