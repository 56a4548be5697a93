"""Changes that reach the default branch through a release branch, and the order of the work."""

import pytest

from reviewproof import MineOptions, mine
from reviewproof.engine.config import Config
from reviewproof.git import Checkout, Clone
from reviewproof.git.merged import Branch
from reviewproof.mining.history.change import MergedChange
from reviewproof.mining.history.drops import Dropped
from reviewproof.mining.history.escaped.fixes import asks_for_new_words, check_is_a_fix
from reviewproof.records import Recipe
from reviewproof.store import Benchmark
from tests.support.history import DISCOUNT, Library
from tests.support.repos import Repo

CONFIG = Config(environments={"*": Recipe(python="current")})


def merge(repo, branch, message, date="2026-06-01T12:00:00Z"):
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", message, branch, date=date)


def test_a_merge_of_other_prs_gives_way_to_them(tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit({}, "Start")
    for branch, messages in ("topic", ["Try", "Tidy"]), ("stable", ["Mend (#2)", "Release"]):
        repo.git("checkout", "-q", "-b", branch)
        for message in messages:
            repo.commit({}, message)
        merge(repo, branch, f"Merge {branch}")
    tip = repo.git("rev-parse", "HEAD")
    branch = Branch(Clone(repo.path), tip)
    assert [step.message for step in branch.changes] == ["Merge topic", "Mend (#2)", "Release"]
    assert [step.message for step in branch.line(tip)] == ["Start", "Merge topic", "Merge stable"]
    assert branch.batches == {tip}


@pytest.mark.slow
def test_a_bug_is_traced_into_a_release_branch_and_not_to_a_line_that_was_touched_up(
    sandbox, tmp_path
):
    library = Library(tmp_path / "acme/shop")
    library.repo.git("checkout", "-q", "-b", "stable")
    library.replace("return price - 5", "return price - 5 * (count < 99)")
    library.replace("def label(name)", "def label(name='x')")
    library.step("limit", "Give labels a default (#20)", "default", "shop.label() == 'X'")
    library.repo.commit({"NEWS": "1.1\n"}, "Release (#21)", date="2026-03-10T12:00:00Z")
    merge(library.repo, "stable", "Merge stable", date="2026-03-10T13:00:00Z")
    library.replace(" * (count < 99)", "")
    library.step("fix", "Fix large orders", "large", "shop.discounted(20, 99, True) == 15")
    library.replace("name.strip()", "str(name).strip()")
    library.step("old", "Fix numbers as labels", "number", "shop.label(1) == '1'")

    options = MineOptions(source="escaped", enough=1, limit=2)
    result = mine(
        str(library.path), tmp_path / "bench", CONFIG.model_copy(update={"jobs": 1}), options
    )
    traced = result.history["escaped"].stages[-2]
    assert traced.dropped == {"the fix mends older code than the change's": 1}
    (case,) = (tmp_path / "bench/cases").iterdir()
    assert case.name.endswith(library.commits["limit"][:7])


@pytest.mark.slow
def test_a_larger_change_is_planted_in_before_a_newer_small_one(sandbox, tmp_path):
    library = Library(tmp_path / "acme/shop")
    bands = "".join(f"    if weight < {n}0:\n        return {n}\n" for n in range(1, 5))
    library.replace("def label(", f"def band(weight):\n{bands}    return 5\n\n\ndef label(")
    checks = (f"shop.band({n}0) == {n + 1}" for n in range(5))
    library.step("large", "Sort parcels by weight", "band", *checks)
    library.replace("def label(", "def is_bulk(count):\n    return count >= 50\n\n\ndef label(")
    library.step("small", "Tell bulk orders", "bulk", "shop.is_bulk(50)")

    options = MineOptions(source="planted", enough=1, variants=1, twins=0)
    mine(str(library.path), tmp_path / "bench", CONFIG.model_copy(update={"jobs": 1}), options)
    (case,) = Benchmark(tmp_path / "bench").cases()
    assert case.change.title == "Sort parcels by weight"


@pytest.mark.slow
def test_a_bug_in_new_code_gives_nothing_if_its_test_uses_mocks(sandbox, tmp_path):
    library = Library(tmp_path / "acme/shop")
    library.replace("count >= 10", "abs(count) >= 10")
    check = "shop.discounted(20, -10, __import__('unittest.mock').mock.Mock()) == 15"
    library.step("fix", "Fix returns", "returns", check)
    options = MineOptions(source="escaped", limit=1)
    result = mine(str(library.path), tmp_path / "bench", CONFIG, options).history["escaped"]
    assert "uses mocks" in next(iter(result.stages[-2].dropped))


def last_change(tmp_path, files, message):
    repo = Repo(tmp_path / "shop")
    repo.commit({"shop.py": DISCOUNT, "CHANGES.md": "- Fix an old bug.\n"})
    tip, clone = repo.commit(files, message), Clone(repo.path)
    checkout = Checkout(clone, "acme/shop", tip, None, tmp_path / "cache")
    return MergedChange(Branch(clone, tip).changes[-1], checkout)


@pytest.mark.parametrize("entry", ["- Fix large orders.\n", "- Large orders are cheaper.\n"])
def test_the_changelog_may_call_it_a_fix(tmp_path, entry):
    files = {"shop.py": "", "test_shop.py": "X = 1\n", "CHANGES.md": f"{entry}- Fix an old bug.\n"}
    change = last_change(tmp_path, files, "Large orders")
    if "Fix" in entry:
        check_is_a_fix(change)
    else:
        with pytest.raises(Dropped, match="call it a fix"):
            check_is_a_fix(change)


@pytest.mark.parametrize(
    ("test", "is_unguessable"),
    [
        (b"assert shop.cap(1)", True),
        (b"raises(ValueError, match='The order is too large')", True),
        (b"# Large orders get no discount at all.\nassert capital", False),
    ],
)
def test_only_new_names_and_messages_are_unguessable(tmp_path, test, is_unguessable):
    code = 'def cap(n):\n    """Large orders get no discount at all."""\n'
    code += '    raise ValueError("The order is too large")\n'
    change = last_change(tmp_path, {"shop.py": DISCOUNT + code}, "Fix large orders")
    assert asks_for_new_words(change, test) == is_unguessable
