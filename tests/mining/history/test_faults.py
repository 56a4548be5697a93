"""The edits that make faults, in each language."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.mining.history.places import differing
from reviewproof.mining.history.planted.faults import faults_in
from reviewproof.mining.history.syntax import parse

PYTHON = '''\
LIMIT = 1 + 1


def cut(items, start, end, *, strict=False):
    """Cut."""
    # Nothing lies before the start.
    if start < 0:
        raise ValueError(f"{start < 0}")

    seen.add(end)  # for later
    try:
        found = fetch(start, end, strict=strict).copy()
    except KeyError:
        return False
    if (
        found is not None
        and strict
    ):
        return max(found) - 1
'''
SCRIPT = """\
function cut(items, start, end) {
  if (!items) throw new Error("none");
  if (start <= end && items.length) {
    return items.slice(start, end);
  }
}
"""
GO = """\
package cut

func Cut(start int, end int) (int, error) {
\tsize, err := measure(start, end)
\tif err != nil {
\t\treturn 0, err
\t}
\treturn size + 1, nil
}
"""
SOURCES = {"a.py": PYTHON, "a.js": SCRIPT, "a.ts": SCRIPT, "a.go": GO}


def faulty(path, source, lines=range(100)):
    faults = faults_in(parse(path, source.encode()), set(lines))
    return {(fault.kind, fault.applied(source.encode()).decode()) for fault in faults}


@pytest.mark.parametrize(
    ("path", "kind", "old", "new"),
    [
        ("a.py", "wrong boundary", "if start < 0", "if start <= 0"),
        ("a.py", "wrong boundary", "max(found) - 1", "max(found)"),
        ("a.py", "wrong function", "max(", "min("),
        ("a.py", "wrong variable", "add(end)", "add(start)"),
        ("a.py", "wrong result", "return False", "return True"),
        ("a.py", "swapped arguments", "fetch(start, end,", "fetch(end, start,"),
        ("a.py", "argument not passed on", ", strict=strict", ""),
        ("a.py", "missing call", ".copy()", ""),
        ("a.py", "inverted condition", "is not None", "is None"),
        ("a.py", "empty taken for missing", "found is not None", "found"),
        (
            "a.py",
            "dropped condition",
            "(\n        found is not None\n        and strict\n    )",
            "strict",
        ),
        ("a.py", "swallowed error", "except KeyError", "except Exception"),
        (
            "a.py",
            "swallowed error",
            PYTHON[PYTHON.index("\n    # No") : PYTHON.index("\n\n    seen")],
            "",
        ),
        ("a.js", "dropped condition", " && items.length", ""),
        ("a.js", "inverted condition", "!items", "items"),
        ("a.ts", "argument not passed on", "slice(start, end)", "slice(start)"),
        ("a.ts", "swallowed error", 'if (!items) throw new Error("none");\n  ', ""),
        ("a.go", "swallowed error", "return 0, err", "return 0, nil"),
        ("a.go", "wrong boundary", "size + 1", "size"),
        ("a.go", "wrong variable", "measure(start,", "measure(end,"),
    ],
)
def test_a_fault_is_one_edit_in_the_authors_format(path, kind, old, new):
    assert (kind, SOURCES[path].replace(old, new, 1)) in faulty(path, SOURCES[path])


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_fault_parses_and_keeps_the_line_ends(path, line_end):
    for _, text in faulty(path, SOURCES[path].replace("\n", line_end)):
        assert not parse(path, text.encode()).has_error, text
        assert text.count("\n") == text.count(line_end)


def test_only_behaviour_in_the_new_lines_of_a_function_is_changed():
    assert faulty("a.py", PYTHON, [1, 4, 5, 6, 8]) == set()
    assert {text for _, text in faulty("a.py", PYTHON, [7])} <= {
        PYTHON.replace("if start < 0", new) for new in ("if start <= 0", "if end < 0")
    }


lines = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n"]), min_size=1, max_size=6)


@pytest.mark.slow
@given(lines, lines)
def test_putting_the_right_lines_in_the_faults_place_gives_the_right_file(one, other):
    if one != other:
        place, right = differing("a", b"".join(one), b"".join(other))
        mended = other[right.start_line - 1 : right.end_line]
        assert [*one[: place.start_line - 1], *mended, *one[place.end_line :]] == other
        assert 1 <= place.start_line <= place.end_line <= len(one)
