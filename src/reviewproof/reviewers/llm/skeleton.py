"""A Python file reduced to its classes, signatures, decorators and docstrings."""

import ast
import warnings
from collections.abc import Iterator

_Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


def skeleton(source: str) -> str | None:
    """Outline Python source without running it. None if it can't be parsed."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about the file's own string escapes
            module = ast.parse(source)
        module.body = _outline(module)
        return ast.unparse(module)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _outline(node: ast.Module | _Definition) -> list[ast.stmt]:
    kept = node.body[:1] if ast.get_docstring(node) is not None else []
    if isinstance(node, ast.Module | ast.ClassDef):
        for definition in _definitions(node):
            definition.body = _outline(definition) or [ast.Expr(ast.Constant(...))]
            kept.append(definition)
    return kept


def _definitions(node: ast.AST) -> Iterator[_Definition]:
    """Find the definitions, including those under `if` and `try`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Definition):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _definitions(child)
