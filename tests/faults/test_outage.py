"""A provider that goes down in mid-run, over its real wire protocol."""

import json

import pytest

from tests.support.cli import reviewproof
from tests.support.model_server import DOLLARS, Call, ModelServer, Status
from tests.support.shop import REPAIR

CONFIG = """
repos = "repos"
controls = ["off"]
fixer = "agent:flaky"
reviewers.mine = "llm:flaky"
models.flaky = {{ spec = "{spec}", retries = 1 }}
"""


@pytest.mark.slow
def test_an_outage_is_no_miss_and_only_the_broken_step_is_paid_for_again(shop, sandbox):
    def run(expect):
        done = reviewproof("run", "bench", "--format=json", cwd=shop.folder, expect=expect)
        return json.loads(done.stdout)

    review, repair = {"findings": [{"message": "Divides by zero."}]}, Call("run", command=REPAIR)
    with ModelServer(Status(529), review, repair, Status(503)) as server:
        (shop.folder / "reviewproof.toml").write_text(CONFIG.format(spec=server.spec()))
        report = run(expect=3)
        assert [(fault["kind"], fault["fault"]) for fault in report["faults"]] == [
            ("server", "provider")
        ]
        assert report["verdicts"] == [] and report["reviewers"]["mine"]["pass_rate"] is None

        server.requests.clear()
        server.script(repair, "Done.")
        report = run(expect=0)
        assert len(server.requests) == 2
    mine = report["reviewers"]["mine"]
    assert (mine["passed"], mine["total"], report["faults"]) == (1, 1, [])
    assert (mine["review_dollars"], mine["fix_dollars"]) == (DOLLARS, 2 * DOLLARS)
