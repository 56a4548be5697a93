"""A team's way from its merged PRs to a report: mine, build, curate, run."""

import pytest
from playwright.sync_api import expect

from reviewproof.curate.serve import curating
from reviewproof.engine.config import Config
from reviewproof.store import Benchmark
from tests.support.browser import Tab, chromium
from tests.support.building import BuildModel, draft, screening
from tests.support.cli import reviewproof, reviewproof_json
from tests.support.forge import Project
from tests.support.github import GitHub
from tests.support.shop import BASE, FINAL, HEAD, REPAIR

expect.set_options(timeout=120_000)

CHEAPEST = "\n\ndef cheapest(prices):\n    return max(prices)\n"
BY_HAND = "from shop import cheapest\n\n\ndef test_lowest():\n    assert cheapest([2, 1]) == 1\n"
FIXER = (
    f'cmd:if grep -qi empty "$RP_FINDINGS"; then {REPAIR}; fi; '
    'if grep -q dearest "$RP_FINDINGS"; then sed -i "s/max(prices)/min(prices)/" shop.py; fi'
)


def mine(folder, bench):
    project = Project(folder, {"shop.py": BASE})
    pull = project.pull({"shop.py": HEAD + CHEAPEST}, title="Add mean and cheapest")
    pull.thread("shop.py", 6, "An empty list should give 0.", replies=[("ann", "Done")])
    pull.thread("shop.py", 10, "This is the dearest.")
    pull.thread("shop.py", 5, "Nice name!")
    pull.thread("shop.py", 6, "This fails on an empty list.", by="coderabbitai[bot]")
    pull.push({"shop.py": FINAL + CHEAPEST.replace("max", "min")}, "Address the review")
    with GitHub(project) as forge:
        reviewproof("mine", "acme/shop", "--into", bench, "--api-url", forge.api_url, env=forge.env)


def curate(bench, config):
    with curating(bench, config) as url, chromium() as browser, Tab(browser, url) as tab:
        page, status = tab.page, tab.page.get_by_role("status")

        def label(key, comment):
            expect(page.locator("#thread")).to_contain_text(comment)
            page.keyboard.press(key)
            expect(status).to_have_text("Saved.")

        label("y", "An empty list")
        expect(page.locator("#before")).to_contain_text("ZeroDivisionError")
        expect(page.locator("#after-outcome")).to_have_text("passed")
        page.keyboard.press("a")
        label("y", "dearest")
        page.keyboard.press("e")
        page.keyboard.insert_text(BY_HAND)
        page.keyboard.press("Control+Enter")
        expect(status).to_contain_text("Verified")
        page.keyboard.press("Escape")
        page.keyboard.press("a")
        label("n", "Nice name")
        expect(page.locator("#counts")).to_contain_text("2 accepted")
        assert tab.errors == []


@pytest.mark.slow
def test_from_a_forge_to_a_report(tmp_path, sandbox):
    bench, config = tmp_path / "bench", tmp_path / "reviewproof.toml"
    config.write_text('[environments."acme/shop"]\npython = "current"\n')
    mine(tmp_path / "forge", bench)

    def judge(prompt):
        return screening("verifiable" if "An empty list" in prompt else "cryptic")

    with BuildModel(filter=judge, test=draft()) as model:
        build = ("build", bench, "--model", model.spec(), "--fixer", FIXER)
        built = reviewproof_json(*build, cwd=tmp_path)
        left = [(stage["name"], stage["comments"]) for stage in built["funnel"]["stages"]]
        assert left[:3] == [("merged", 4), ("mined", 3), ("filter", 1)]
        assert (built["oracles"], built["behavioural"]) == (1, 1)

        curate(bench, Config.load(config))
        calls = len(model.requests)
        funnel = reviewproof_json(*build, cwd=tmp_path)["funnel"]
        assert len(model.requests) == calls
    assert (funnel["filter_precision"], funnel["filter_recall"]) == (1, 0.5)
    (case,) = Benchmark(bench).case_ids()
    decisions = [(o.author, o.decision) for o in Benchmark(bench).oracles(case)]
    assert decisions == [("model", "accepted"), ("person", "accepted")]

    reviewproof("run", bench, "--reviewer", "coderabbitai", "--fixer", FIXER, cwd=tmp_path)
    report = reviewproof_json("report", bench)
    bot = report["reviewers"]["coderabbitai"]
    assert (bot["passed"], bot["total"]) == (1, 2)
    assert report["controls"]["control-human"]["passed"] == 2
    assert report["oracles_accepted"] == 2
