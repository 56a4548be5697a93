import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruff import find_ruff_bin

from reviewproof.fixers.suggestions_text import Misfit, TextFile
from reviewproof.formats import read_findings
from reviewproof.records import Edit, Finding
from reviewproof.util.errors import InputError
from tests.support.shop import Shop
from tests.support.tools import make


def edit(line, text, columns=(None, None), *, end=None, file="a.py", unit="char"):
    place = {"start_line": line, "end_line": end or line}
    place |= {"start_column": columns[0], "end_column": columns[1]}
    return Edit(file=file, text=text, unit=unit, **place)


def edited(content, *edits):
    file = TextFile("a.py", content)
    for each in edits:
        file.accept(file.splice(each))
    return file.content()


def fix(shop, findings):
    """The files that the fixer's patch changes, and its notes."""
    task = shop.task(sandbox="none")
    patch = make("fixer", shop, "suggestions").fix(task, findings)
    return task.checkout.files_after(patch), task.journal.notes


def finding(*edits):
    return Finding(message="Change it.", edits=edits)


LATIN = b"# coding: latin-1\n"


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        (b"a\nb\nc\n", [edit(1, "x\ny"), edit(3, "")], b"x\ny\nb\n"),
        (b"a\r\nb\r\n", [edit(1, "x\ny\n")], b"x\r\ny\r\nb\r\n"),
        (b"a\nb", [edit(2, "x\n")], b"a\nx"),
        (b"a\n", [edit(1, "\n")], b"\n"),
        (b"a\n", [edit(2, "b\n", (1, 1))], b"a\nb\n"),
        (b"ab\r\ncd\r\n", [edit(1, "", (3, 1), end=2)], b"abcd\r\n"),
        (b"ab\r\n", [edit(1, "x", (2, None))], b"ax\r\n"),
        (b"a\x0cb\nc\n", [edit(2, "x")], b"a\x0cb\nx\n"),
        (b"\xef\xbb\xbfab\n", [edit(1, "x", (1, 2))], b"\xef\xbb\xbfxb\n"),
        (LATIN + b"\xe9\n", [edit(2, "è", (2, 2))], LATIN + b"\xe9\xe8\n"),
        (b"a\n\n\xe9\n", [edit(1, "x")], b"x\n\n\xe9\n"),
        (b"a\n", [edit(1, "import x\n", (1, 1))] * 2, b"import x\na\n"),
    ],
)
def test_every_other_byte_stays(before, edits, after):
    assert edited(before, *edits) == after


@pytest.mark.parametrize(("unit", "column"), [("char", 3), ("utf16", 4), ("utf8", 6)])
def test_columns_count_in_the_formats_unit(unit, column):
    result = edited("a😀b\n".encode(), edit(1, "x", (column, column + 1), unit=unit))
    assert result.decode() == "a😀x\n"


@pytest.mark.parametrize(
    ("content", "bad", "reason"),
    [
        (b"a\n", edit(2, "x"), "has no lines 2 to 2"),
        (b"a\n", edit(1, "x", (1, 9)), "has no column 9"),
        ("é\n".encode(), edit(1, "x", (2, 2), unit="utf8"), "has no column 2"),
        (b"abc\n", edit(1, "x", (3, 2)), "ends before it starts"),
        (b"\0\1\n", edit(1, "x"), "is not text"),
        (b"\xe9\n", edit(1, "é"), "can't hold"),
    ],
)
def test_edits_that_do_not_fit(content, bad, reason):
    with pytest.raises(Misfit, match=reason):
        edited(content, bad)


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(0, 10)).map(sorted), max_size=8))
def test_the_result_is_that_of_the_first_edits_that_do_not_overlap(spans):
    text, kept = "abcdefghij", []
    file = TextFile("a.py", text.encode())
    for number, (start, end) in enumerate(spans):
        splice = file.splice(edit(1, str(number), (start + 1, end + 1)))
        if any(a < end and start < b for a, b, _ in kept):
            with pytest.raises(Misfit):
                file.accept(splice)
        else:
            assert file.accept(splice)
            kept.append((start, end, number))
    for start, end, number in sorted(kept, reverse=True):
        text = f"{text[:start]}{number}{text[end:]}"
    assert file.content().decode() == text


def test_a_finding_is_applied_whole_or_not_at_all(tmp_path):
    shop = Shop(tmp_path, {"a.py": "1\r\n2\r\n3\r\n"})
    findings = [
        finding(edit(1, "one")),
        finding(edit(3, "lost"), edit(1, "lost", file="notes.txt"), edit(1, "clash", end=2)),
        finding(edit(1, "x", file="absent.py")),
        finding(),
        finding(edit(3, "three")),
    ]
    assert fix(shop, findings) == (
        {"a.py": b"one\r\n2\r\nthree\r\n"},
        [
            "1 of 5 findings suggest no edit",
            "finding 2 was not applied: a.py:1 overlaps an earlier edit",
            "finding 3 was not applied: absent.py is not a file of the reviewed commit",
        ],
    )


def test_a_link_is_not_edited(shop):
    (shop.repo.path / "a.py").symlink_to("shop.py")
    case = shop.bench.case(shop.id)
    change = case.change.model_copy(update={"head": shop.repo.commit({})})
    shop.bench.save_case(case.model_copy(update={"change": change}))
    files, (note,) = fix(shop, [finding(edit(1, "notes.txt"))])
    assert files == {}
    assert "a.py is not a file" in note


@pytest.mark.parametrize("output", ["sarif", "rdjson"])
def test_ruffs_suggestions_give_what_its_own_fix_gives(tmp_path, output):
    source = 'import os\r\n\r\n\r\ndef f(x):\r\n    return "é😀", f"a", not x in [1]\r\n'
    shop = Shop(tmp_path, {"a.py": source})

    def ruff(*options):
        argv = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--exit-zero", "a.py"]
        argv += ["--select=F401,F541,E713", *options]
        return subprocess.check_output(argv, cwd=shop.repo.path, text=True)

    text = ruff(f"--output-format={output}")
    findings = read_findings(text, source="ruff", roots=[str(shop.repo.path.resolve())])
    ruff("--fix")
    assert len(findings) == 3, json.loads(text)
    assert fix(shop, findings) == ({"a.py": (shop.repo.path / "a.py").read_bytes()}, [])


def test_it_takes_no_options(shop):
    with pytest.raises(InputError, match="takes no argument"):
        make("fixer", shop, "suggestions:all")
    with pytest.raises(InputError, match="model: unknown key"):
        make("fixer", shop, "suggestions", model="x")
