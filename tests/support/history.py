"""A made-up library whose history holds bugs that escaped review, and changes to plant bugs in."""

from itertools import count

from tests.support.repos import Repo

TOTAL = """\
def total(prices):
    return sum(prices)


def label(name):
    return name.title()
"""
DISCOUNT = '''

def discounted(price, count, member):
    """Members who buy ten or more items get five off."""
    if member and count >= 10:
        return price - 5
    return price
'''
PARSE = '''

def parse(text):
    """The amounts in a list such as "1,2"."""
    return [int(part) for part in text.split(",")[:2]]
'''
WITH_TAX = "def total(prices, tax=0):\n    return sum(set(prices)) + tax\n"


class Library:
    """`commits` holds the id of each step, by a name for it."""

    def __init__(self, path):
        self.repo, self.path, self.commits = Repo(path), path, {}
        self._days = count(1)
        self._code, self._tests = TOTAL, "import shop\n"
        self.step("start", "Start", "total", "shop.total([1, 2]) == 3")
        self._code += DISCOUNT
        self.step(
            "discount",
            "Give members a discount (#12)\n\nSee https://example.org/pull/12.",
            "discount",
            *("shop.discounted(20, 10, True) == 15", "shop.discounted(20, 9, True) == 20"),
            "shop.discounted(20, 10, False) == 20",
        )
        self.repo.git("checkout", "-q", "-b", "tax")
        self.replace("def total(prices):\n    return sum(prices)\n", WITH_TAX)
        self.step("tax", "Let the total include tax", "tax", "shop.total([1], tax=2) == 3")
        self.repo.git("checkout", "-q", "main")
        message = "Merge pull request #13 from someone/tax"
        self.repo.git("merge", "-q", "--no-ff", "-m", message, "tax", date=self._date())
        self.commits["tax"] = self.repo.git("rev-parse", "HEAD")
        self._code += PARSE
        self.step("parse", "Read amounts", "parse", "shop.parse('1,2') == [1, 2]")
        self.commits["docs"] = self.repo.commit({"README.md": "Shop\n"}, "Docs", date=self._date())
        self.replace("sum(set(prices))", "sum(prices)")
        self.step("fix-total", "Fix the total of equal prices", "equal", "shop.total([2, 2]) == 4")
        self.replace('(",")[:2]', '(",")')
        self.step("fix-parse", "Fix long lists", "long", "shop.parse('1,2,3') == [1, 2, 3]")
        self.replace("name.title()", "name.strip().title()")
        self.step("fix-label", "Fix labels with spaces", "label", "shop.label(' a') == 'A'")

    def replace(self, old, new):
        assert old in self._code
        self._code = self._code.replace(old, new)

    def step(self, name, message, test, *checks):
        self._tests += f"\n\ndef test_{test}():\n" + "".join(f"    assert {c}\n" for c in checks)
        files = {"shop.py": self._code, "tests/test_shop.py": self._tests}
        self.commits[name] = self.repo.commit(files, message, date=self._date())

    def _date(self):
        return f"2026-03-{next(self._days):02}T12:00:00Z"
