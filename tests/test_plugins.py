import re

import pytest

from tests.support.cli import refusal, reviewproof_json
from tests.support.outside import ROOT
from tests.support.runs import FINDS

pytestmark = pytest.mark.slow

FIXER = """
from reviewproof import Profile

class Guard:
    profile = Profile(kind="guard")

    def __init__(self, spec, services):
        self.new = spec.argument.encode()

    def fix(self, task, findings):
        fixed = task.checkout.read("shop.py").replace(b"len(prices)", self.new)
        return task.checkout.patch_for({"shop.py": fixed})
"""


def run(shop, *more):
    return ("run", shop.path, "--repos", shop.repos, "--controls", "off", *more)


def test_the_example_in_the_docs_works(shop, sandbox):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.S)[1]
    (shop.folder / "todo.py").write_text(example)
    (shop.folder / "reviewproof.toml").write_text(
        'fixer = "suggestions"\n[reviewers.todo]\nspec = "todo:TodoReviewer"\nword = "def mean"'
    )
    (finding,) = reviewproof_json(*run(shop), cwd=shop.folder)["findings"]
    assert finding["message"] == "Finish this: def mean(prices):"


def test_a_fixer_is_found_by_its_entry_point(shop, sandbox, tmp_path):
    (about := tmp_path / "site/guard-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: guard\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[reviewproof.fixers]\nguard = guarding:Guard\n")
    (about.parent / "guarding.py").write_text(FIXER)
    arguments = run(shop, "--reviewer", f"a={FINDS}", "--fixer", "guard:(len(prices) or 1)")
    report = reviewproof_json(*arguments, env={"PYTHONPATH": str(about.parent)})
    assert report["reviewers"]["a"]["passed"] == 1


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import not_installed", "failed to load: ModuleNotFoundError"),
        ("Other = 1", "failed to load: AttributeError"),
        ("def Mine(spec, services): return 1", "has no method `review`"),
    ],
)
def test_a_plug_in_that_does_not_load_is_an_error(shop, code, message):
    (shop.folder / "mine.py").write_text(code)
    arguments = run(shop, "--reviewer", "a=mine:Mine", "--fixer", "suggestions")
    assert message in refusal(*arguments, cwd=shop.folder)


def test_a_bug_in_a_plug_in_is_not_scored_as_a_miss(shop, sandbox):
    (shop.folder / "mine.py").write_text(FIXER.replace("def fix", "def review"))
    arguments = run(shop, "--reviewer", "a=mine:Guard", "--fixer", "suggestions")
    report = reviewproof_json(*arguments, cwd=shop.folder, expect=3)
    assert (report["reviewers"]["a"]["total"], len(report["faults"])) == (0, 1)
