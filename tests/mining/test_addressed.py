import pytest

from tests.support.mining import numbered

HEAD = numbered(l10="risky")


def marks(github):
    return [comment.addressed for comment in github.case().comments]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("later", "addressed"),
    [
        ({"a.py": "import x\n" + HEAD}, False),
        ({"a.py": numbered(l10="above\nrisky")}, False),
        ({"a.py": numbered(l10="risky\nguard")}, True),
        ({"a.py": numbered(l10="risky", l11="guard\n    line 11")}, True),
        ({"a.py": numbered(l10="risky", l11="changed")}, False),
        ({"a.py": numbered(l10="risky", l12="line 12\nfar below")}, False),
        ({"a.py": numbered(l10=None)}, True),
        ({"a.py": None}, True),
        ({"a.py": None, "moved é.py": HEAD}, False),
        ({"a.py": None, "moved é.py": numbered(l10="safe")}, True),
        ({"b.py": "changed\n"}, False),
    ],
)
def test_what_became_of_the_line(github, project, later, addressed):
    pull = project.pull({"a.py": HEAD})
    pull.thread("a.py", 10, "Unsafe.")
    pull.push(later)
    assert marks(github) == [addressed]


def test_ranges_blank_lines_removed_lines_and_whole_files(github, project):
    pull = project.pull({"a.py": numbered(l2=None, l21="", l40=None), "b.py": "new\n"})
    pull.thread("a.py", 12, "An insertion within the range", start=8)
    pull.thread("a.py", 19, "An insertion after a blank line")
    pull.thread("a.py", 40, "Put back", old_side=True)
    pull.thread("a.py", 2, "Not put back", old_side=True)
    pull.thread("a.py", None, "A file that changed")
    pull.thread("b.py", None, "A file that did not")
    pull.push({"a.py": numbered(l2=None, l10="line 10\nnew", l21="\nguard")})
    assert marks(github) == [True, True, True, False, True, False]


@pytest.mark.slow
def test_a_change_that_a_rebase_brought_in_is_not_the_authors(github, project):
    pull = project.pull({"a.py": HEAD})
    pull.thread("a.py", 8, "Changed on main")
    pull.thread("a.py", 10, "Changed by the author")
    main = project.commit({"a.py": numbered(l8="theirs")})
    pull.push({"a.py": numbered(l8="theirs", l10="safe")}, onto=main)
    assert marks(github) == [False, True]
