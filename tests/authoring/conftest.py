import pytest

from reviewproof.authoring.build import build
from tests.support.building import BuildModel, without_oracles
from tests.support.shop import REPAIR


@pytest.fixture
def shop(shop, sandbox):
    return without_oracles(shop)


@pytest.fixture
def model():
    with BuildModel() as server:
        yield server


@pytest.fixture
def run_build(shop, model):
    def run(labels=None, fixer=f"cmd:{REPAIR}", **options):
        config = shop.config(fixer=fixer, **options)
        return build(shop.path, config, model=model.spec(), labels=labels)

    return run
