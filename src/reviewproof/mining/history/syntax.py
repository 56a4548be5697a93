"""Parse source files with tree-sitter."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser

# By suffix: an oracle's language, the grammar's package and the function that gives it.
_GRAMMARS = {
    ".py": ("python", "tree_sitter_python", "language"),
    ".go": ("go", "tree_sitter_go", "language"),
    **dict.fromkeys(
        [".js", ".jsx", ".mjs", ".cjs"], ("javascript", "tree_sitter_javascript", "language")
    ),
    **dict.fromkeys(
        [".ts", ".mts", ".cts"], ("typescript", "tree_sitter_typescript", "language_typescript")
    ),
    ".tsx": ("typescript", "tree_sitter_typescript", "language_tsx"),
}
FUNCTIONS = {
    *("function_definition", "function_declaration", "function_expression", "arrow_function"),
    *("method_definition", "method_declaration", "func_literal", "generator_function_declaration"),
}
BLOCKS = {"block", "statement_block", "statement_list"}


def language_of(path: str) -> str | None:
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
    return grammar[0] if grammar else None


def parse(path: str, source: bytes) -> Node:
    return Parser(_grammar(PurePosixPath(path).suffix)).parse(source).root_node


@cache
def _grammar(suffix: str) -> Language:
    _, package, function = _GRAMMARS[suffix]
    return Language(getattr(import_module(package), function)())


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def lines_of(node: Node) -> range:
    """The numbers of its lines, counted from 1."""
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def walk(node: Node, lines: set[int] | None = None) -> Iterator[Node]:
    """The node and all below it, in the text's order. With `lines`, only those on any of them."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if lines is None or not lines.isdisjoint(lines_of(current)):
            yield current
            waiting += reversed(current.children)


def above(node: Node) -> Iterator[Node]:
    """The node, its parent, and so on."""
    current: Node | None = node
    while current:
        yield current
        current = current.parent


def names_in(node: Node) -> set[str]:
    return {text_of(inner) for inner in walk(node) if inner.type.endswith("identifier")}


def strings_in(node: Node, lines: set[int] | None = None) -> list[str]:
    """The literal parts of its strings, docstrings apart."""
    kinds = ("string_content", "string_fragment", "interpreted_string_literal_content")
    parts = (inner for inner in walk(node, lines) if inner.type in kinds)
    return [text_of(part) for part in parts if [*above(part)][2].type != "expression_statement"]


def words_in(text: str) -> set[str]:
    """Lower-case words, with names split at underscores and capitals."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)}
