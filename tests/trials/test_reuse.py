"""How often an oracle really runs."""

from reviewproof.records import Oracle, Recipe
from tests.support.runs import FINDS, run_shop

COUNTS = """grep -q 'or 1' shop.py && echo ran >> {log}
grep -q 'len(prices)$' shop.py && failure='<failure/>'
echo "<testsuite><testcase name='mean'>$failure</testcase></testsuite>" > "$RP_JUNIT"
"""


def test_an_equal_patch_runs_once_for_each_repeat_however_many_trials_want_it_at_once(shop):
    log = shop.folder / "runs"
    oracle = Oracle(
        id="c1",
        comment="c1",
        filename="oracle.sh",
        code=COUNTS.format(log=log),
        decision="accepted",
    )
    shop.bench.save_oracle(shop.id, oracle)
    shop.bench.save_recipe(shop.id, Recipe(test='sh "$RP_TEST"'))
    reviewers = {name: FINDS.replace("divides", name) for name in "abc"}

    def runs_after(**options):
        assert not run_shop(shop, reviewers=reviewers, sandbox="none", jobs=3, **options).faults
        return len(log.read_text().split())

    assert [runs_after(), runs_after(), runs_after(repeats=2)] == [1, 1, 2]
