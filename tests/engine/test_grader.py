import pytest

from reviewproof.engine.grader import prepare_case
from reviewproof.records import Recipe
from tests.support.shop import ORACLE, Shop


def prepare(shop):
    context = shop.context()
    case, checkout = context.open_case(shop.id)
    return prepare_case(context, case, shop.bench.oracles(shop.id), checkout)


@pytest.mark.slow
def test_only_oracles_that_tell_the_head_from_the_reference_count(shop, sandbox):
    shop.set_oracle("def test():\n    pass\n", "always")
    shop.set_oracle("def test():\n    assert False\n", "never")
    prepared = prepare(shop)
    assert [oracle.id for oracle in prepared.verified] == ["c1"]
    assert {aside.oracle: aside.reason for aside in prepared.standing.set_aside} == {
        "always": "passes on the untouched head",
        "never": "does not pass on the reference fix (assert False)",
    }


def test_with_no_environment_the_oracle_is_set_aside_with_the_reason(shop, sandbox):
    shop.bench.save_recipe(shop.id, Recipe(python="3.99"))
    prepared = prepare(shop)
    assert prepared.verified == []
    assert prepared.set_aside["c1"].startswith("no environment: Python 3.99 is not installed")


@pytest.mark.slow
def test_a_clone_that_lacks_a_blob_still_serves(tmp_path, sandbox, caplog):
    shop = Shop(tmp_path, {"large.bin": "made-up bulk"})
    blob = shop.repo.git("rev-parse", "HEAD:large.bin")
    (shop.repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert [oracle.code for oracle in prepare(shop).verified] == [ORACLE]
    assert "lacks these files: large.bin" in caplog.text
