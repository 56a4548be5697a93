"""Which tests a change added or edited, so that the others in their files need not run."""

from collections.abc import Sequence

from tree_sitter import Node

from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.syntax import parse, text_of


def edited_tests(change: MergedChange, files: Sequence[str]) -> set[str] | None:
    """Their ids, without parameters. None if the change could affect any test in the files."""
    others = (path for path in change.of_tests if path not in files)
    if any(map(change.before, others)) or not all(file.endswith(".py") for file in files):
        return None
    edited: set[str] = set()
    present: set[str] = set()
    for file in files:
        module = file.removesuffix(".py").replace("/", ".")
        (old, old_rest), (new, new_rest) = (
            _split(parse(file, source or b""), module)
            for source in (change.before(file), change.after(file))
        )
        if old_rest - new_rest:
            return None
        edited |= {name for name in {*old, *new} if old.get(name) != new.get(name)}
        present.update(new)
    return edited if edited & present else None


def _split(block: Node, scope: str) -> tuple[dict[str, str], set[str]]:
    """The text of each test by its id, and that of every other statement but the imports."""
    tests: dict[str, str] = {}
    rest: set[str] = set()
    for node in block.named_children:
        definition = node.child_by_field_name("definition") or node
        name, body = map(definition.child_by_field_name, ("name", "body"))
        if definition.type == "class_definition" and body:
            inner, helpers = _split(body, f"{scope}.{text_of(name)}")
            tests, rest = tests | inner, rest | helpers
        elif definition.type == "function_definition" and text_of(name).startswith("test"):
            tests[f"{scope}::{text_of(name)}"] = text_of(node)
        elif not node.is_extra and "import" not in node.type:
            rest.add(text_of(node))
    return tests, rest
