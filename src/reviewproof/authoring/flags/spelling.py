"""The names and strings that a test spells out."""

import ast
import re
from collections.abc import Iterator

from reviewproof.engine.subject import CannotCheck
from reviewproof.records import Oracle

# JavaScript, TypeScript and Go are read by token, not parsed. A suspect is confirmed by running.
_READ_BY_TOKEN = ("javascript", "typescript", "go")
_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*(?s:.*?)\*/)
    |(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`|(?<=[(,=])\ ?/(?:[^/\\\n]|\\.)+/)
    |(?P<name>\w+)""",
    re.VERBOSE,
)
# Strings that the language or a module's author chose, and not the author of the fix.
_GIVEN = re.compile(
    r"""^import\s*\([^)]*\)|\b(?:import|from|require\(|typeof\s[^"'\n]*)\s*["'][^"'\n]*["']""",
    re.MULTILINE,
)


def spelled_out(oracle: Oracle) -> tuple[list[str], list[str]]:
    """Where the test may use a name of the reference, and where it may use its wording."""
    if oracle.language in _READ_BY_TOKEN:
        strings = _tokens(oracle.code, "string")
        return [*strings, *_tokens(oracle.code, "name")], [s.strip()[1:-1] for s in strings]
    if oracle.language != "python":
        raise CannotCheck(f"oracles in {oracle.language} are not read for names and strings")
    try:
        used = list(_in_python(ast.parse(oracle.code)))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise CannotCheck("the oracle does not parse") from error
    return used, used


def strings_and_comments(code: str) -> list[str]:
    """Return the strings and comments of JavaScript, TypeScript or Go source."""
    return _tokens(code, "string", "comment")


def _tokens(code: str, *kinds: str) -> list[str]:
    return [token[0] for token in _TOKEN.finditer(_GIVEN.sub("", code)) if token.lastgroup in kinds]


def _in_python(node: ast.AST) -> Iterator[str]:
    """`spelled_out` for Python, without the test's docstrings and failure messages."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Raise():
            children = []
        case ast.Assert(test=test):
            children = [test]
        case ast.Constant(value=str(text)) | ast.Attribute(attr=text) | ast.alias(name=text):
            yield text
        case ast.keyword(arg=str(text)):
            yield text
    for child in children:
        yield from _in_python(child)
