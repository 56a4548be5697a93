"""Lifting a fix's tests out of their file, and searching the history with them."""

from hypothesis import given
from hypothesis import strategies as st

from reviewproof.mining.history.drops import Dropped
from reviewproof.mining.history.escaped.extract import new_tests
from reviewproof.mining.history.escaped.origin import first_with_bug

TESTS = """\
import pytest
from shop import Basket, later_feature, total

PRICES = [1, 2]
UNUSED = later_feature()


def fill(basket):
    basket.add(PRICES)


class TestBasket(Base):
    size = 2

    def test_old(self):
        assert later_feature()

    def test_long(self):
        basket = later_feature()
        self.assertTrue(basket)
        basket = Basket()
        basket.open()
        other = later_feature()
        self.assertEqual(fill(basket), 3)  # new
        self.assertEqual(other, 4)


@pytest.mark.slow  # new
def test_new():  # new
    assert total([]) == 0  # new
"""


def test_new_checks_are_lifted_out_with_only_what_they_need():
    added = {n for n, line in enumerate(TESTS.splitlines(), 1) if line.endswith("# new")}
    lifted = new_tests(TESTS.encode(), added).decode().replace("  # new", "")
    assert [line for line in lifted.splitlines() if line] == [
        "import pytest",
        "from shop import Basket, total",
        "PRICES = [1, 2]",
        "def fill(basket):",
        "    basket.add(PRICES)",
        "class TestBasket(Base):",
        "    size = 2",
        "    def test_long_1(self):",
        "        basket = Basket()",
        "        basket.open()",
        "        self.assertEqual(fill(basket), 3)",
        "@pytest.mark.slow",
        "def test_new():",
        "    assert total([]) == 0",
    ]
    assert new_tests(TESTS.encode(), {4, 9}) is None


def test_a_fixture_that_only_a_string_names_is_lifted_out_too():
    fixture = b"@pytest.fixture\ndef _shell():\n    pass\n"
    test = b'@pytest.mark.usefixtures("_shell")\ndef test_new():\n    assert 1\n'
    lifted = new_tests(b"import pytest\n" + fixture + test, {5, 6, 7})
    assert fixture in lifted
    assert test in lifted


def search(last, origin, before, suspects):
    """The step that is found or the reason for none, and how many steps were tried."""
    asked = set()

    def state(step):
        asked.add(step)
        return "bug" if step >= origin else before

    try:
        return first_with_bug(state, last, 0, suspects), len(asked)
    except Dropped as dropped:
        return dropped.reason, len(asked)


@given(st.data(), st.integers(1, 5000))
def test_a_regression_is_found_whatever_blame_says(data, last):
    origin = data.draw(st.integers(0, last))
    suspects = data.draw(st.lists(st.integers(0, last), max_size=4))
    found, tried = search(last, origin, "passes", suspects)
    assert found == (origin or "the bug is older than the search goes")
    assert tried <= 22


@given(st.data(), st.integers(1, 5000))
def test_where_the_test_never_passed_a_suspect_is_found_and_little_else_is_tried(data, last):
    origin = data.draw(st.integers(1, last))
    suspects = data.draw(st.lists(st.integers(0, last), max_size=3))
    assert search(last, origin, "other", [*suspects, origin])[0] == origin
    found, tried = search(last, origin, "other", suspects)
    assert found in (origin, "older code fails the test in another way")
    assert tried <= 10


def test_a_right_suspect_costs_two_runs():
    asked = []
    found = first_with_bug(
        lambda n: asked.append(n) or ("bug" if n >= 70 else "passes"), 900, 0, [70]
    )
    assert (found, {*asked}) == (70, {69, 70})
