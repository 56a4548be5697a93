"""The faults that could be slipped into a file's new lines. Each is one edit of its syntax tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from reviewproof.mining.history.syntax import (
    BLOCKS,
    FUNCTIONS,
    above,
    lines_of,
    text_of,
    walk,
    words_in,
)


@dataclass(frozen=True)
class Fault:
    """`new` takes the place of the bytes from `start` to `end`. `text` says what is then wrong."""

    kind: str
    start: int
    end: int
    new: str
    text: str
    omitted: Node | None = None  # what is left out, where the fault is an omission

    def applied(self, source: bytes) -> bytes:
        return source[: self.start] + self.new.encode() + source[self.end :]


def _both_ways(*pairs: str) -> dict[str, str]:
    split = [pair.partition("/")[::2] for pair in pairs]
    return dict(split) | {b: a for a, b in split}


_OPERATORS = {
    "wrong boundary": _both_ways("</<=", ">/>="),
    "inverted condition": _both_ways("==/!=", "===/!==", "is/is not", "in/not in"),
    "wrong operator": _both_ways("and/or", "&&/||", "+/-") | {"+=": "=", "-=": "+=", "|=": "="},
}
_WITH_OPERATOR = {
    *("comparison_operator", "boolean_operator", "binary_operator", "binary_expression"),
    *("augmented_assignment", "augmented_assignment_expression", "assignment_statement"),
}
_FUNCTIONS = _both_ways(
    *("min/max", "any/all", "some/every", "floor/ceil", "lstrip/rstrip", "startswith/endswith"),
    *("startsWith/endsWith", "HasPrefix/HasSuffix", "partition/rpartition"),
)
_RESULTS = _both_ways("True/False", "true/false", "break/continue")
_COUNTERPARTS = _both_ways(
    *("left/right", "lhs/rhs", "start/end", "old/new", "src/dst", "source/target", "key/value"),
    *("x/y", "i/j", "a/b", "u/v", "lower/upper", "low/high", "first/last", "row/col"),
    *("rows/cols", "width/height", "parent/child"),
)
_TIDYING = re.compile(r"copy|clone|lower|upper|[lr]?strip|trim|to(Lower|Upper)Case")
_CALLS = ("call", "call_expression")
_EXITS = re.compile(r"(return|raise|throw|continue|break)_statement")
# A fault in a message, a type or an assertion changes nothing that a reviewer should report.
_NOT_BEHAVIOUR = re.compile(r"(raise|throw|assert|import\w*)_statement|type|decorator|\w*string")


def faults_in(root: Node, added: set[int]) -> Iterator[Fault]:
    """The faults that lie wholly in these lines, inside functions."""
    for node in walk(root, added):
        if added.issuperset(lines_of(node)) and statement_of(node):
            for rule in _RULES:
                yield from rule(node)


def statement_of(node: Node) -> Node | None:
    """The innermost statement that holds the node, if that is behaviour in a function's body."""
    nodes = list(above(node))
    for index, (inner, outer) in enumerate(pairwise(nodes)):
        if _NOT_BEHAVIOUR.fullmatch(inner.type):
            return None
        if outer.type in BLOCKS and inner.is_named and inner.type not in BLOCKS:
            is_code = inner.type not in FUNCTIONS and not inner.type.endswith("_definition")
            return inner if is_code and any(n.type in FUNCTIONS for n in nodes[index:]) else None
    return None


def _quoted(node: Node | str) -> str:
    text = " ".join((node if isinstance(node, str) else text_of(node)).split())
    return f"`{text[:150]}`" if len(text) <= 150 else f"`{text[:150]}...`"


def _swap(kind: str, node: Node, new: str, shown: Node) -> Fault:
    start, text = shown.start_byte, shown.text or b""
    faulty = text[: node.start_byte - start] + new.encode() + text[node.end_byte - start :]
    message = f"{_quoted(faulty.decode(errors='replace'))} is wrong: it should be {_quoted(shown)}."
    return Fault(kind, node.start_byte, node.end_byte, new, message)


def _operators(node: Node) -> Iterator[Fault]:
    parent = node.parent
    if node.is_named or parent is None or parent.type not in _WITH_OPERATOR:
        return
    if node.type == "+" and re.search("[\"'`]", text_of(parent)):  # joins strings
        return
    for kind, swaps in _OPERATORS.items():
        if node.type in swaps:
            yield _swap(kind, node, swaps[node.type], parent)


def _operands(node: Node) -> Iterator[Fault]:
    left, operator, right = map(node.child_by_field_name, ("left", "operator", "right"))
    if not (left and operator and right and node.parent):
        return
    if operator.type in ("+", "-") and text_of(right) == "1":
        yield _swap("wrong boundary", node, text_of(left), node)
    if operator.type in ("and", "or", "&&", "||"):
        for kept, lost in ((left, right), (right, left)):
            # A formatter would not leave brackets of their own around one short line.
            has_brackets = node.parent.type == "parenthesized_expression"
            is_bare = node.type == "boolean_operator" and kept.type != "boolean_operator"
            whole = node.parent if has_brackets and is_bare and len(lines_of(kept)) == 1 else node
            text = f"{_quoted(kept)} is not enough: it should be {_quoted(node)}."
            start, end = whole.start_byte, whole.end_byte
            yield Fault("dropped condition", start, end, text_of(kept), text, lost)


def _negations(node: Node) -> Iterator[Fault]:
    is_not = node.type in ("not_operator", "unary_expression") and node.children[0].type in "not!"
    if is_not and node.named_children:
        yield _swap("inverted condition", node, text_of(node.named_children[-1]), node)
    if node.type == "comparison_operator" and (
        found := re.fullmatch(r"([\w.]+) is (not )?None", text_of(node))
    ):
        new = found[1] if found[2] else f"not {found[1]}"
        yield _swap("empty taken for missing", node, new, node)


def _calls(node: Node) -> Iterator[Fault]:
    function, arguments = map(node.child_by_field_name, ("function", "arguments"))
    if node.type not in _CALLS or function is None or arguments is None:
        return
    name = function.named_children[-1] if function.named_children else function
    if text_of(name) in _FUNCTIONS:
        yield _swap("wrong function", name, _FUNCTIONS[text_of(name)], node)
    given = arguments.named_children
    if name != function and not given and _TIDYING.fullmatch(text_of(name)):
        owner = function.named_children[0]
        text = f"{_quoted(owner)} is used as it is: it should be {_quoted(node)}."
        yield Fault("missing call", owner.end_byte, node.end_byte, "", text, name)
    for before, argument in pairwise(given):
        is_variable = argument.type == "identifier"
        value = argument.child_by_field_name("value")
        is_last = is_variable and argument == given[-1] and function.type == "member_expression"
        is_named = value and value.type in ("identifier", "attribute", "call")
        if (is_last or is_named or argument.type == "dictionary_splat") and not before.is_extra:
            text = f"{_quoted(argument)} is not passed on to {_quoted(function)}."
            start, end = before.end_byte, argument.end_byte
            yield Fault("argument not passed on", start, end, "", text, argument)
        if is_variable and before.type == "identifier" and not _is_builtin(function):
            between = (arguments.text or b"")[before.end_byte - arguments.start_byte :]
            gap = between[: argument.start_byte - before.end_byte].decode(errors="replace")
            names = f"{_quoted(before)} and {_quoted(argument)}"
            text = f"{names} are passed to {_quoted(function)} in the wrong order."
            new = f"{text_of(argument)}{gap}{text_of(before)}"
            yield Fault("swapped arguments", before.start_byte, argument.end_byte, new, text)


def _is_builtin(function: Node) -> bool:
    return text_of(function) in ("isinstance", "issubclass", "getattr", "hasattr", "map", "filter")


def _variables(node: Node) -> Iterator[Fault]:
    parent = node.parent
    if node.type != "identifier" or parent is None or _is_bound(node):
        return
    if node in map(parent.child_by_field_name, ("attribute", "function", "name")):
        return
    function = next(outer for outer in above(node) if outer.type in FUNCTIONS)
    earlier = (n for n in walk(function) if n.type == "identifier" and n.end_byte < node.start_byte)
    statement = statement_of(node)
    assert statement is not None
    known = {text_of(n) for n in earlier if _is_bound(n) and n.end_byte < statement.start_byte}
    name = text_of(node)
    for other in sorted(known - {name}) if name in known else ():
        own, its = words_in(name), words_in(other)
        are_opposite = any(_COUNTERPARTS.get(word) in its - own for word in own - its)
        if are_opposite or (own & its and name.rpartition("_")[2] == other.rpartition("_")[2]):
            shown = next(n for n in above(parent) if not n.type.endswith(("_list", "arguments")))
            yield _swap("wrong variable", node, other, shown if len(lines_of(shown)) == 1 else node)


def _is_bound(name: Node) -> bool:
    """Whether this is where a variable gets its value."""
    parent = name.parent
    while parent and parent.type in ("pattern_list", "tuple_pattern", "expression_list"):
        name, parent = parent, parent.parent
    if parent is None:
        return False
    if "parameter" in parent.type:
        return name != parent.child_by_field_name("value")
    assigns = re.search("assignment|declarat(or|ion)$|^for_|range_clause", parent.type)
    return bool(assigns) and name in map(parent.child_by_field_name, ("left", "name"))


def _results(node: Node) -> Iterator[Fault]:
    statement = statement_of(node)
    if statement is None or node.child_count or not _EXITS.fullmatch(statement.type):
        return
    words = text_of(statement).split()
    if text_of(node) in _RESULTS and len(words) <= 2:
        yield _swap("wrong result", node, _RESULTS[text_of(node)], statement)
    if text_of(node) == "err" and words[-1] == "err" and node.end_byte == statement.end_byte:
        yield _swap("swallowed error", node, "nil", statement)


def _handlers(node: Node) -> Iterator[Fault]:
    parent = node.parent
    if parent and parent.type == "except_clause" and node.type in ("identifier", "tuple"):
        yield _swap("swallowed error", node, "Exception", node)


def _statements(node: Node) -> Iterator[Fault]:
    """A statement goes whole, with the comments above it, and leaves no gap to mark the place."""
    if node != statement_of(node) or node.parent is None or len(lines_of(node)) > 6:
        return
    body = node.child_by_field_name("consequence")
    if body and not node.child_by_field_name("alternative"):
        exits = [inner.type for inner in walk(body) if _EXITS.fullmatch(inner.type)]
        throws = bool(exits) and exits[-1] in ("raise_statement", "throw_statement")
        kind = "swallowed error" if throws else "missing check"
    elif node.type.startswith(("expression_st", "assignment_st", "inc_st")):
        kind = "missing statement"
    else:
        return
    others = [n for n in node.parent.named_children if n != node and not n.is_extra]
    if not others or node.named_children[0].type == "string":
        return
    first = node
    while (comment := first.prev_sibling) and comment.is_extra and _stands_above(comment, first):
        first = comment
    before, after = first.prev_named_sibling, node.next_named_sibling
    if after and (not before or _gap(node, after) <= _gap(before, first)):
        start, end = first.start_byte, after.start_byte
    elif before:
        start, end = before.end_byte, node.end_byte
    else:
        return
    if not (after and _gap(node, after) == 0):  # a comment on its own line would be left over
        yield Fault(kind, start, end, "", f"This lacks {_quoted(node)}.", node)


def _gap(upper: Node, lower: Node) -> int:
    return lower.start_point[0] - upper.end_point[0]


def _stands_above(comment: Node, node: Node) -> bool:
    return _gap(comment, node) == 1 and comment.start_point[1] == node.start_point[1]


_RULES = (_operators, _operands, _negations, _calls, _variables, _results, _handlers, _statements)
