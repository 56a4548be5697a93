import os

import pytest

from reviewproof import Config, SetupError, cache_size, prune_cache
from tests.support.cli import reviewproof, reviewproof_json
from tests.support.runs import run_shop, trial_of

MB = 2**20


def fill(cache, *names):
    """One megabyte in each folder, the first used longest ago."""
    for age, name in enumerate(names, 1):
        (cache / name).mkdir(parents=True)
        (cache / name / "file").write_bytes(os.urandom(MB))
        os.utime(cache / name, (age, age))


def left(cache):
    return sorted(str(path.parent.relative_to(cache)) for path in cache.rglob("file"))


def test_the_least_recently_used_go_first_and_clones_and_strangers_stay(tmp_path):
    kept = ["clones/a", "environments/interpreters", "mine"]
    fill(tmp_path, *kept, "environments/old", "checkouts/a/abc", "environments/new", "work/x")
    assert round(cache_size(Config(cache=tmp_path)).total / MB) == 6

    result = prune_cache(Config(cache=tmp_path, cache_gb=3.5 / 1024))
    assert left(tmp_path) == sorted([*kept, "environments/new"])
    assert (round(result.total / MB), round(result.removed / MB)) == (3, 3)

    prune_cache(Config(cache=tmp_path, cache_gb=0), clones=True)
    assert left(tmp_path) == ["mine"]


def test_a_cache_in_use_is_not_pruned(shop, tmp_path):
    context = shop.context(cache=tmp_path / "cache")
    with pytest.raises(SetupError, match="another reviewproof is using"):
        prune_cache(context.config)


@pytest.mark.slow
def test_a_run_goes_on_after_everything_is_pruned(shop, sandbox, tmp_path):
    env = {"REVIEWPROOF_CACHE": str(tmp_path / "cache")}
    reviewproof("audit", shop.path, "--repos", shop.repos, "--repeats", 1, env=env)
    assert reviewproof_json("cache", "size", env=env)["parts"]["checkouts"] > 0
    assert "0.00 GB  in all" in reviewproof("cache", "prune", "--keep-gb", 0, env=env).stdout
    run_shop(shop, cache=tmp_path / "cache")
    assert trial_of(shop).verdicts[0].outcome == "passed"
