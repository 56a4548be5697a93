"""Find the program and script at the start of a shell command, and show them to the sandbox."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reviewproof.external.exposure import Exposure
from reviewproof.sandbox import SYSTEM_PATH, WORKSPACE
from reviewproof.sandbox.programs import find_program
from reviewproof.util.errors import SetupError

_WORD = re.compile(r"""[ \t]*((?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++)""")
_PREFIX = re.compile(r"[A-Za-z_]\w*=.*|exec|env", re.DOTALL)
_EXPANDS = re.compile(r"[$`*?\[{]|^[#!-]")
_SHELL = re.compile(r"(ba|da|k|z)?sh")
_INTERPRETER = re.compile(rf"{_SHELL.pattern}|(python|pypy|node|perl|php|ruby)[\d.]*")
_SHELL_WORDS = re.compile(
    r"[.:]|alias|case|cd|command|echo|eval|exit|export|false|for|getopts|hash|if|kill|printf|pwd"
    r"|read|readonly|return|set|shift|test|times|trap|true|type|ulimit|umask|unset|until|wait|while"
)
# An update of the operating system shouldn't make paid results stale.
_SYSTEM_FOLDERS = (Path("/bin"), Path("/usr/bin"))


@dataclass(frozen=True)
class _Word:
    text: str
    start: int
    end: int


def expose_command(text: str, exposure: Exposure, owner: str) -> str:
    """Add the command's program and script to `exposure`; return it with their full paths.

    A relative path that isn't on this machine is left alone: the reviewed repository may have it.
    """
    words = list(_leading_words(text))
    if not words or _EXPANDS.search(words[0].text) or _SHELL_WORDS.fullmatch(words[0].text):
        return text
    first, *arguments = words
    found = [(first, _program(first.text, exposure, owner))]
    if script := _script_word(Path(first.text).name, arguments):
        found.append((script, _script(script.text, exposure)))
    for word, path in reversed(found):
        if path is not None:
            text = text[: word.start] + shlex.quote(str(path)) + text[word.end :]
    return text


def _leading_words(text: str) -> Iterator[_Word]:
    """The words of the first simple command, from its program on."""
    position, started = 0, False
    while match := _WORD.match(text, position):
        position = match.end()
        after = text[position:]
        if after.lstrip(" \t").startswith("(") or (match[1].isdigit() and after[:1] in ("<", ">")):
            return  # a function, a substitution or a redirection
        if not started and _PREFIX.fullmatch(match[1]):
            if match[1].startswith("PATH=") or re.search(r"`|\$[({]", match[1]):
                return  # only the shell can tell what runs next
            continue
        started = True
        yield _Word("".join(shlex.split(match[1])), match.start(1), position)


def _program(written: str, exposure: Exposure, owner: str) -> Path | None:
    """Expose a program, and return its path if the command must spell that out."""
    if _in_workspace(written):
        return None
    program = exposure.find(written)
    is_name = "/" not in written
    may_be_in_image = is_name or (_is_absolute(written) and not exposure.locate(written).exists())
    if (program or may_be_in_image) and exposure.is_left_to_image(written, program):
        return None if is_name else exposure.locate(written)
    if program is None and is_name:
        in_system = (find_program(f"{folder}/{written}") for folder in SYSTEM_PATH.split(":"))
        if not any(in_system):
            raise SetupError(f"{owner}: the program {written} is not on PATH")
    elif program is None:
        path = exposure.locate(written)
        if path.exists():
            raise SetupError(f"{owner}: {path} is not an executable file; try `chmod +x`")
        if _is_absolute(written):
            raise SetupError(f"{owner}: the program {path} does not exist")
    else:
        exposure.add_program(program)
        if program.path.parent not in _SYSTEM_FOLDERS:
            exposure.fingerprint(written, program.path)
        return None if is_name else program.path
    return None


def _script_word(program: str, arguments: list[_Word]) -> _Word | None:
    if not _INTERPRETER.fullmatch(program):
        return None
    is_shell = _SHELL.fullmatch(program)
    inline = r"-[a-z]*[cs]" if is_shell else r"-|-[A-Za-z]*[cemp]|-r|--eval|--print"
    takes_value = r"-[a-z]*o" if is_shell else r"-[WX]"
    words = iter(arguments)
    for word in words:
        if re.fullmatch(inline, word.text):
            return None
        if re.fullmatch(takes_value, word.text):
            next(words, None)
        elif not word.text.startswith("-"):
            return None if _EXPANDS.search(word.text) else word
    return None


def _script(written: str, exposure: Exposure) -> Path | None:
    if _in_workspace(written) or written.startswith("/dev/"):
        return None
    if _is_absolute(written) or exposure.locate(written).is_file():
        return exposure.add_path(written)
    return None


def _is_absolute(written: str) -> bool:
    return written.startswith(("/", "~"))


def _in_workspace(written: str) -> bool:
    return Path(written).is_relative_to(WORKSPACE) and not Path(written).exists()
