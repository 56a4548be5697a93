"""The real agents from a config file to a report, on one of the demo's cases."""

import json

import pytest
import tomlkit

from reviewproof.demo.run import create_demo
from tests.support.agents import agent_entry, own_review, shell
from tests.support.cli import reviewproof
from tests.support.streaming_model import KEY, Say, StreamingModel

pytestmark = pytest.mark.usefixtures("sandbox")

FILE, LINE = "larder/ratings.py", 6
REPAIR = f"sed -i 's|/ len(stars)$|& if stars else None|' {FILE}"


def run(folder, reviewers, fixer, expect=0):
    create_demo(folder / "bench")
    config = {"sandbox": "bubblewrap", "jobs": 1, "controls": ["off"], "case": "*-3@*"}
    text = tomlkit.dumps(config | {"reviewers": reviewers, "fixer": fixer})
    (folder / "reviewproof.toml").write_text(text)
    done = reviewproof("run", "bench", "--format", "json", cwd=folder, expect=expect)
    stored = [path.read_bytes() for path in (folder / "bench").rglob("*") if path.is_file()]
    everything = b"".join([*stored, done.stdout.encode(), done.stderr.encode()])
    return json.loads(done.stdout), everything.decode(errors="replace")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reviewer", "fixer"),
    [("claude-code", "codex"), ("codex", "claude-code"), ("pr-agent", "claude-code")],
)
def test_one_agent_reviews_and_another_fixes_so_that_the_oracle_passes(tmp_path, reviewer, fixer):
    with (
        StreamingModel(own_review(reviewer, FILE, LINE)) as reviewing,
        StreamingModel(shell(fixer, REPAIR), Say(f"Done, with the key {KEY}.")) as fixing,
    ):
        entries = {reviewer: agent_entry(reviewer, reviewing.url)}
        report, written = run(tmp_path, entries, agent_entry(fixer, fixing.url))
    assert [(f["file"], f["start_line"]) for f in report["findings"]] == [(FILE, LINE)]
    assert [verdict["outcome"] for verdict in report["verdicts"]] == ["passed"]
    assert "with the key [redacted]" in written
    assert KEY not in written


@pytest.mark.slow
def test_a_key_stays_out_of_findings_patches_logs_and_errors(tmp_path, monkeypatch):
    monkeypatch.setenv("WRONG_KEY", wrong := "dummy-key-that-is-wrong")
    tell = """cmd:env >&2; printf '{"findings": [{"message": "key %s"}]}' "$SCRIPTED_KEY" """
    fixer = {"spec": "cmd:env > leaked.txt", "env": ["SCRIPTED_KEY"]}
    with StreamingModel() as model:  # its 401 repeats the key
        reviewers = {
            "teller": {"spec": tell, "env": ["SCRIPTED_KEY"]},
            "refused": agent_entry("codex", model.url, key_env="WRONG_KEY"),
        }
        report, written = run(tmp_path, reviewers, fixer, expect=3)
    assert [finding["message"] for finding in report["findings"]] == ["key [redacted]"]
    assert "writes a key into leaked.txt" in written
    assert "Incorrect API key: Bearer [redacted]" in written
    assert KEY not in written
    assert wrong not in written
