"""The commented package lies in lib/, so it loads only once a recipe names that folder."""

import pytest

from reviewproof.records import Comment, Recipe
from tests.support.building import draft, edit_case, without_oracles
from tests.support.model_server import DOLLARS, Status
from tests.support.shop import Shop

pytestmark = pytest.mark.slow

CURRENT = {"*": Recipe(python="current")}


@pytest.fixture
def shop(tmp_path, sandbox, model):
    files = {"lib/cart/__init__.py": "", "lib/cart/tax.py": "", "lib/setup.py": "# the manifest\n"}
    shop = without_oracles(Shop(tmp_path, files | {"Cart.java": ""}))
    (shop.bench.case_folder(shop.id) / "environment.toml").unlink()
    edit_case(shop, comments=(Comment(id="c1", text="Round it.", file="lib/cart/tax.py"),))
    model.answers["test"] = draft(kind="untestable")
    return shop


def repair(**recipe):
    return {"reasoning": "Try this.", **recipe}


def environment_stage(summary):
    return next(stage for stage in summary.funnel.stages if stage.name == "environment")


def test_a_repair_that_works_is_saved_as_a_recipe(shop, model, run_build):
    model.answers["repair"] = [repair(project="elsewhere"), repair(project="lib")]
    run_build(environments=CURRENT)
    first, second = model.prompts("repair")
    assert "No module named 'cart'" in first
    assert "# the manifest" in first
    assert '"project":"elsewhere"' in second
    saved = shop.bench.case_folder(shop.id) / "environment.toml"
    assert saved.read_text() == 'project = "lib"\n'
    assert "could not be loaded" not in model.prompts("test")[0]
    again = run_build(environments=CURRENT)
    assert environment_stage(again).dollars == pytest.approx(2 * DOLLARS)
    assert len(model.prompts("repair")) == 2


def test_a_persons_recipe_is_kept_and_the_writer_is_told_what_fails(shop, model, run_build):
    shop.bench.save_recipe(shop.id, Recipe(python="current"))
    run_build()
    assert shop.bench.recipe(shop.id) == Recipe(python="current")
    assert model.prompts("repair") == []
    assert "No module named 'cart'" in model.prompts("test")[0]


def test_with_no_environment_the_comment_is_dropped_and_no_recipe_saved(shop, model, run_build):
    edit_case(shop, comments=(Comment(id="c1", text="Round it.", file="Cart.java"),))
    model.answers["repair"] = Status(400)
    assert environment_stage(run_build()).dropped != {"no environment": 1}
    model.answers["repair"] = repair(packages=["junit"])
    for _ in range(2):
        assert environment_stage(run_build()).dropped == {"no environment": 1}
    assert "no runner for java" in model.prompts("repair")[0]
    assert len(model.prompts("repair")) == 3
    assert (shop.bench.recipe(shop.id), model.prompts("test")) == (None, [])
