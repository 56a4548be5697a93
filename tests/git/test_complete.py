"""Recovering what a release lacks from the clone."""

import pytest

from reviewproof.git import Clone, Clones, complete_case
from reviewproof.records import Case, Change
from tests.support.repos import Repo


@pytest.mark.parametrize(
    ("merge", "is_recoverable"), [("--no-ff", True), ("--squash", True), ("--ff-only", False)]
)
def test_the_base_is_where_the_pr_left_its_branch(tmp_path, merge, is_recoverable):
    repo = Repo(tmp_path / "repo")
    base = repo.commit({"a.py": "1\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"b.py": "2\n"})
    head = repo.commit({"c.py": "3\n"}, "Add c\n\nBecause.")
    final = repo.commit({"c.py": "4\n"})
    repo.git("update-ref", "refs/pull/7/head", final)
    repo.git("switch", "-q", "main")
    if is_recoverable:
        repo.commit({"elsewhere.py": "5\n"})
    repo.git("merge", "-q", merge, "topic")
    repo.commit({"later.py": "6\n"})

    bare = Case(id="a__b-7", change=Change(repo="a/b", pr_number=7, head=head[:7]))
    case = complete_case(bare, Clone(repo.path))

    assert (case.change.head, case.final, case.change.title) == (head, final, "Add c")
    assert case.change.base == (base if is_recoverable else None)
    if is_recoverable:
        changed = [row for row in case.change.diff.splitlines() if row.startswith("+++")]
        assert changed == ["+++ b/b.py", "+++ b/c.py"]
    else:
        assert case.change.diff is None


@pytest.mark.parametrize("is_cloned", [False, True])
def test_other_prs_show_the_base_once_the_main_branch_is_rewritten(tmp_path, is_cloned):
    repo = Repo(tmp_path / "repos/a/b")
    older, base = repo.commit({"a.py": "0\n"}), repo.commit({"a.py": "1\n"})
    first, head = repo.commit({"b.py": "2\n"}), repo.commit({"c.py": "3\n"})
    for number, start in {7: head, 8: older, 9: first, 10: base, 11: base}.items():
        repo.git("switch", "-q", "--detach", start)
        repo.git("update-ref", f"refs/pull/{number}/head", repo.commit({f"{number}.py": ""}))
    repo.git("switch", "-q", "--orphan", "rewritten")
    repo.commit({"a.py": "1\n"})
    repo.git("branch", "-qD", "main")

    change = Change(repo="a/b", pr_number=7, head=head)
    bare = Case(id="a__b-7", change=change, clone_url=repo.path.as_uri())
    clones = Clones(None if is_cloned else tmp_path / "repos", tmp_path / "cache")
    assert complete_case(bare, clones.for_case(bare)).change.base == base
