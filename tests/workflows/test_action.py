"""The GitHub Action's own steps, run as a runner would on a shallow checkout."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.support.outside import ROOT, program
from tests.support.runs import FINDS, REPAIRS

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
CONFIG = f"""
fixer = '''{REPAIRS} '''
controls = ["off"]
[reviewers]
finds = '''{FINDS} '''
silent = "cmd:echo []"
"""


def test_the_documented_workflow_fits_the_action(tmp_path):
    actionlint = program("actionlint", "run .ci/install-actionlint.sh; add .ci/tools/bin to PATH")
    (workflow,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci-gate.md").read_text(), re.S)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "gate").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path / "gate")
    (path := tmp_path / ".github/workflows/gate.yml").parent.mkdir(parents=True)
    # actionlint checks the inputs and outputs of a local action.
    path.write_text(local := workflow.replace("OWNER/reviewproof@COMMIT", "./gate"))
    linted = subprocess.run([actionlint], cwd=tmp_path, text=True, capture_output=True)
    assert local != workflow
    assert (linted.returncode, linted.stdout) == (0, "")


@pytest.mark.slow
def test_the_gate_writes_the_summary_and_passes_only_what_it_can_vouch_for(shop, sandbox):
    workspace, summary = shop.folder / "workspace", shop.folder / "summary.md"
    subprocess.run(["git", "clone", "-q", "--depth=1", shop.repo.path.as_uri(), workspace])
    shutil.copytree(shop.path, workspace / "reviewproof-bench")
    (workspace / "reviewproof.toml").write_text(CONFIG)
    runner = {
        "GITHUB_ACTION_PATH": ROOT,
        "GITHUB_WORKSPACE": workspace,
        "GITHUB_REPOSITORY": "acme/shop",
        "GITHUB_STEP_SUMMARY": summary,
        "RUNNER_TEMP": shop.folder / "temp",
    }

    def gate(**given):
        inputs = {name: own.get("default") for name, own in ACTION["inputs"].items()} | given
        for step in ACTION["runs"]["steps"][1:]:  # the first installs, as for these tests
            own = {k: inputs[v.split(".")[1].split()[0]] for k, v in step.get("env", {}).items()}
            command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(command, cwd=workspace, env=os.environ | runner | own)
            if done.returncode:
                break
        return done.returncode

    assert gate(baseline="silent", candidate="finds", budget="1") == 0
    assert gate(baseline="finds", candidate="silent", budget="1") == 3
    assert "This divides by zero" in summary.read_text()
    assert gate(baseline="finds", candidate="nobody", budget="1") == 2
    assert (shop.folder / "temp/reviewproof/report.html").stat().st_size
