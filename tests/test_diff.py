import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewproof.util.diff import FileDiff, Hunk, hunk_range, parse_diff
from tests.support.repos import Repo

TWO_FILES = """\
diff --git a/a.py b/a.py
index 1111111..2222222 100644
--- a/a.py
+++ b/a.py
@@ -1,2 +1,2 @@ def f():
 one
-two
+2
@@ -10 +10,2 @@
 ten
+eleven
diff --git a/b.py b/b.py
new file mode 100644
index 0000000..3333333
--- /dev/null
+++ b/b.py
@@ -0,0 +1 @@
+new
\\ No newline at end of file
"""
A = FileDiff(
    "a.py",
    "a.py",
    (Hunk(1, 2, 1, 2, (" one", "-two", "+2")), Hunk(10, 1, 10, 2, (" ten", "+eleven"))),
)
B = FileDiff(None, "b.py", (Hunk(0, 0, 1, 1, ("+new",)),))


def git_diff(repo, before, after):
    output = repo.path.with_name("out.diff")
    old, new = repo.commit(before), repo.commit(after)
    repo.git("diff", "-M", f"--output={output}", old, new)
    return output.read_bytes().decode()


@pytest.mark.parametrize("text", [TWO_FILES, "\ufeff" + TWO_FILES.replace("\n", "\r\n")])
def test_files_and_hunks(text):
    assert parse_diff(text) == [A, B]


def test_a_damaged_hunk_costs_no_other_hunk_or_file():
    first, second = parse_diff(TWO_FILES.replace("@@ -1,2 +1,2 @@", "@@ -1,9 +1,9 @@"))
    assert [hunk.lines for hunk in first.hunks] == [hunk.lines for hunk in A.hunks]
    assert second == B


def test_a_cut_off_diff_yields_what_it_has():
    (file,) = parse_diff(TWO_FILES.partition("+2\n")[0])
    assert file == FileDiff("a.py", "a.py", (Hunk(1, 2, 1, 2, (" one", "-two")),))


@pytest.mark.parametrize("name", ["my file.py", "naïve.py", 'q"uote.py', "a b/c.py", "b/a/x.py"])
def test_unusual_names(tmp_path, name):
    (file,) = parse_diff(git_diff(Repo(tmp_path / "r"), {name: "1\n"}, {name: "2\n"}))
    assert (file.old_path, file.new_path, file.hunks[0].lines) == (name, name, ("-1", "+2"))


def test_files_without_hunks(tmp_path):
    before = {"old.py": "kept\n" * 9, "gone.py": "x\n", "logo.png": b"\0\1"}
    after = {"old.py": None, "new é.py": "kept\n" * 9, "gone.py": None, "logo.png": b"\0\2"}
    files = parse_diff(git_diff(Repo(tmp_path / "r"), before, after | {"empty.py": ""}))
    assert [(file.old_path, file.new_path) for file in files] == [
        (None, "empty.py"),
        ("gone.py", None),
        ("logo.png", "logo.png"),
        ("old.py", "new é.py"),
    ]


def test_an_excerpt_keeps_its_headers_counts():
    assert hunk_range("@@ -3,7 +4,9 @@ f\r\n a\r\n\r\n+b") == Hunk(3, 7, 4, 9, (" a", " ", "+b"))
    assert hunk_range("no header") is None


# Once prefixed, some of these look like a diff's own syntax.
ROWS = ["x", "y", "", "-- a/z", "++ b/z", "@@ -1 +1 @@", "diff --git a/z b/z", "\\ z", "a\fb", "é"]
rows = st.lists(st.sampled_from(ROWS), min_size=1, max_size=25)


@settings(max_examples=20)
@given(old=rows, new=rows)
def test_hunks_turn_the_old_file_into_the_new(tmp_path_factory, old, new):
    repo = Repo(tmp_path_factory.mktemp("diff") / "r")
    before, after = ({"f": "\n".join(lines) + "\n"} for lines in (old, new))
    result = list(old)
    for file in parse_diff(git_diff(repo, before, after)):
        for hunk in reversed(file.hunks):
            place = slice(hunk.old_start - 1, hunk.old_start - 1 + hunk.old_count)
            result[place] = [line[1:] for line in hunk.lines if line[0] != "-"]
    assert result == new


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*TWO_FILES.splitlines(), "", "rename to c", "GIT binary patch"])))
def test_jumbled_lines_yield_no_hunk_that_is_not_there(lines):
    files = parse_diff("\n".join(lines))
    assert sum(len(file.hunks) for file in files) <= sum(line[:2] == "@@" for line in lines)
