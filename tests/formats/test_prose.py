import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.formats.prose import read_prose


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("In `src/a.py:4-6`, `os.path` leaks.", [("src/a.py", 4, 6)]),
        ("Two things:\n\n1. a.py, line 4: leak\n2. Add tests.", [("a.py", 4, 4), (None,) * 3]),
        ("## a.py\n- Line 4: leak\n- Lines 7-8: race", [("a.py", 4, 4), ("a.py", 7, 8)]),
        ("### Leak\n- **File:** `a.py`\n- **Line:** 4\n- Close it.", [("a.py", 4, 4)]),
        ("# Review\n## Leak in a.py#L4\n- why\n- how\n## Tests\nNone.", [("a.py", 4, 4)]),
        ("a.py:4 leaks\n```python\n# close it\n- 1\n```", [("a.py", 4, 4)]),
        ("See https://example.org/a.html, e.g. for self.total.", [(None,) * 3]),
        ("<think>a.py:4 leaks</think>\nLGTM", []),
    ],
)
def test_findings_and_their_places(text, places):
    assert [(f.file, f.start_line, f.end_line) for f in read_prose(text)] == places


def test_a_suggestion_is_an_edit():
    (finding,) = read_prose("- `a.py:4` leaks.\n  ```suggestion\n  close()\n  ```")
    assert [(e.file, e.start_line, e.text) for e in finding.edits] == [("a.py", 4, "close()\n")]


@given(st.lists(st.sampled_from(["# Title", "", "```", "- item", "1. step", "a.py:4", "words"])))
def test_no_remark_is_lost(lines):
    findings = read_prose("\n".join([*lines, "- the remark"]))
    assert "the remark" in findings[-1].message
