"""Lift a fix's new checks out of a Python test file, into a file that runs at older commits.

A new test is taken whole. From a test that the fix extended, each new statement becomes a test of
its own, with the earlier statements that it needs. Only the imports and helpers in use are kept.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from reviewproof.mining.history.syntax import lines_of, names_in, parse, text_of, walk

_MOST_SLICES = 6
_ALWAYS = re.compile(r"from __future__ |from \S+ import \*|pytestmark\b|@.*\bautouse\b")
_FIXTURES = re.compile(r"(?:usefixtures|getfixturevalue)\(([^)]*)")
_SET_UP = re.compile(r"(setup|teardown)_(module|function)|(setUp|tearDown)Module")
_CHECK = re.compile(r"assert|with |(self\.|pytest\.)?(raises|validate|check|assert|expect|fail)")


@dataclass
class _Piece:
    """Text to write, and the names that it uses."""

    text: str
    uses: set[str] = field(default_factory=set)


def new_tests(source: bytes, added: set[int]) -> bytes | None:
    """A module of the tests on the `added` lines, or None if there are none."""
    nodes = [node for node in parse("test.py", source).named_children if not node.is_extra]
    pieces = {node: _tests_of(node, added) for node in nodes}
    tests = {node: piece for node, piece in pieces.items() if piece}
    if not tests:
        return None
    needed = {name for piece in tests.values() for name in piece.uses}
    for piece in tests.values():
        needed.update(*(re.findall(r"\w+", names) for names in _FIXTURES.findall(piece.text)))
    helpers = [node for node in nodes if node not in tests and not _is_test(node)]
    kept: set[Node] = set()
    while more := [n for n in helpers if n not in kept and _is_needed(n, needed)]:
        kept.update(more)
        needed.update(name for node in more if "import" not in node.type for name in names_in(node))
    texts = (
        tests[node].text if node in tests else _import_of(node, needed)
        for node in nodes
        if node in tests or node in kept
    )
    return "".join(f"{text}\n" if "\n" not in text else f"\n{text}\n\n" for text in texts).encode()


def _definition(node: Node) -> Node:
    return node.child_by_field_name("definition") or node


def _name(node: Node) -> str:
    return text_of(_definition(node).child_by_field_name("name"))


def _is_test(node: Node) -> bool:
    return _definition(node).type == "function_definition" and _name(node).startswith("test")


def _is_needed(node: Node, needed: set[str]) -> bool:
    is_implicit = _ALWAYS.match(text_of(node)) or _SET_UP.fullmatch(_name(node))
    return bool(is_implicit) or not needed.isdisjoint(_sets(node))


def _sets(node: Node) -> set[str]:
    """The names that a statement may give a value, or whose value it may change."""
    if _definition(node).type.endswith("_definition"):
        return {_name(node)}
    if node.type == "import_from_statement":
        return {name for part in node.children_by_field_name("name") for name in names_in(part)}
    targets = (n.child_by_field_name("left") for n in walk(node) if "assignment" in n.type)
    names = {name for target in targets if target for name in names_in(target)}
    if node.type == "expression_statement":  # `items.append(1)` changes `items`
        called = None if _CHECK.match(text_of(node)) else re.match(r"(\w+)\.", text_of(node))
        return names | ({called[1]} - {"self"} if called else set())
    imports = (inner for inner in walk(node) if inner.type.startswith("import"))
    return names.union(*map(names_in, imports))


def _import_of(node: Node, needed: set[str]) -> str:
    """The statement, without the imported names that nothing uses."""
    parts = node.children_by_field_name("name") if node.type == "import_from_statement" else []
    if not (used := [text_of(part) for part in parts if needed & names_in(part)]):
        return text_of(node)
    return f"from {text_of(node.child_by_field_name('module_name'))} import {', '.join(used)}"


def _tests_of(node: Node, added: set[int]) -> _Piece | None:
    """What stands for a test or a class of tests in the new module."""
    if added.isdisjoint(lines_of(node)):
        return None
    body = _definition(node).child_by_field_name("body")
    if body and _is_test(node):
        return _joined(list(_slices(node, body, added)), node)
    if body is None or _definition(node).type != "class_definition":
        return None
    members = [member for member in body.named_children if not member.is_extra]
    if not (tests := [piece for member in members if (piece := _tests_of(member, added))]):
        return None
    shared = [
        _Piece(text_of(member), names_in(member)) for member in members if not _is_test(member)
    ]
    header, inner = _header(node, body), _joined([*shared, *tests], members[0])
    assert inner is not None
    return _Piece(f"{header.text}\n{_indent(members[0])}{inner.text}", header.uses | inner.uses)


def _slices(test: Node, body: Node, added: set[int]) -> Iterator[_Piece]:
    statements = [statement for statement in body.named_children if not statement.is_extra]
    new = [statement for statement in statements if not added.isdisjoint(lines_of(statement))]
    checks = [s for s in new if _CHECK.match(text_of(s)) or not _sets(s) or s.type[:3] == "for"]
    if len(new) == len(statements) or not checks or lines_of(body)[0] == lines_of(test)[0]:
        yield _Piece(text_of(test), names_in(test))
        return
    header, name = _header(test, body), _name(test)
    for number, check in enumerate(checks[:_MOST_SLICES], 1):
        chosen, needed = [check], names_in(check)
        for statement in reversed(statements[: statements.index(check)]):
            if (sets := _sets(statement) - {"self"}) & needed:
                chosen.insert(0, statement)
                is_replaced = re.match(r"\w+ *=[^=]", text_of(statement))
                value = statement.named_children[0].child_by_field_name("right")
                if is_replaced and value:
                    needed = needed - sets | names_in(value)
                else:
                    needed |= names_in(statement)
        lines = [header.text.replace(f"def {name}", f"def {name}_{number}", 1)]
        lines += [f"{_indent(check)}{text_of(statement)}" for statement in chosen]
        yield _Piece("\n".join(lines), header.uses.union(*map(names_in, chosen)))


def _header(node: Node, body: Node) -> _Piece:
    """A definition's decorators and first line."""
    text = (node.text or b"")[: body.start_byte - node.start_byte].decode(errors="replace").rstrip()
    return _Piece(text, set(re.findall(r"\w+", text)))


def _indent(node: Node) -> str:
    root = node
    while root.parent:
        root = root.parent
    start = node.start_byte - root.start_byte
    return (root.text or b"")[start - node.start_point[1] : start].decode(errors="replace")


def _joined(pieces: Sequence[_Piece], first: Node) -> _Piece | None:
    text = f"\n\n{_indent(first)}".join(piece.text for piece in pieces)
    return _Piece(text, {name for piece in pieces for name in piece.uses}) if pieces else None
