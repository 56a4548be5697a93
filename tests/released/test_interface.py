"""The names, flags, config keys and JSON keys that the docs of release 770c275 show."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import reviewproof
from tests.released.team import HERE, Team

NAMES = """Command Config Edit Finding Fixer InputError MineOptions Profile Report Reviewer
ReviewproofError Score ScoreTask Scorer Services SetupError Spec StepError Stopped Task Training
Usage advise audit build cache_size compare create_demo curating doctor export_reward_samples
export_swe_care funnel import_c_crab import_martian import_reviews import_swe_care load_report mine
plan prune_cache read_findings render replay run run_demo score train_reward_model"""
REPORT = """summary next_steps notice cases repositories oracles oracles_accepted oracles_audited
reviewers controls union groups pairs breakdowns agreement score_notes funnel set_aside withheld
flagged faults unusable harmed findings verdicts version benchmark_hash cluster_by"""
REVIEWER = """passed total pass_rate interval lift findings findings_per_case findings_per_catch
useful_share harm dollars_per_review minutes_per_review review_dollars fix_dollars
pass_rate_per_case pass_rate_by_repeat unflagged reviews not_run partial ranked scores reviewer
filter fixer"""
PAIR = """a b oracles difference interval p p_adjusted distinguishable cases_needed only_a only_b
together"""
COMPARISON = """a b rates difference interval p p_adjusted distinguishable worse cases_needed
unpaired unusable gained lost summary notice"""
CONFIG = """
repos = "clones"
case = ["acme__*"]
skip_missing = true
jobs = 2
calls = 4
sandbox = "container"
image = "example"
test_seconds = 60
memory_mb = 1024
cache = "cache"
cache_gb = 5
cluster = "tcp://scheduler.invalid:8786"
budget = 40
repeats = 2
controls = ["off"]
harm = true
attribute = true
retry_failed = true
fixer = "suggestions"
reviewers = { lint = "ruff", mine = { spec = "cmd:./review.sh", timeout = 300 } }
scorers = { match = { judges = ["openai:gpt-5"], repeats = 2 } }
models = { qwen = { spec = "openai:qwen3-coder", window = 65536 } }
mine = { linked_issue = true }
build = { model = "qwen", rounds = 3, repairs = 2 }
report = { cluster_by = "repository" }

[environments."acme/*"]
python = "3.12"
project = "server"
extras = ["postgres"]
packages = ["freezegun"]
variables = { MODE = "test" }
install = ["true"]
test = "true"
protect = ["spec/support"]
image = "example"

[environments."acme/till"]
dockerfile = "ci/Dockerfile"
"""
HELP = """
import sys
from importlib.metadata import entry_points

(main,) = entry_points(group="console_scripts", name="reviewproof")
for words in sys.argv[1:]:
    print("=====", flush=True)
    sys.argv = ["reviewproof", *words.split(), "--help"]
    try:
        main.load()()
    except SystemExit as stop:
        assert not stop.code
"""


def lacking(names, found):
    return set(names.split()) - set(found)


def test_the_public_names():
    assert not lacking(NAMES, reviewproof.__all__)
    assert all(callable(getattr(reviewproof, name)) for name in NAMES.split())


def test_the_commands_and_their_flags(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    flags = json.loads((HERE / "flags.json").read_text())
    pages = subprocess.check_output([sys.executable, "-c", HELP, *flags], text=True)
    for (command, names), page in zip(flags.items(), pages.split("=====\n")[1:], strict=True):
        assert not lacking(names, re.findall(r"--[\w-]+", page)), command


def test_the_config_keys(tmp_path):
    (tmp_path / "reviewproof.toml").write_text(CONFIG)
    config = reviewproof.Config.load(tmp_path / "reviewproof.toml")
    assert (config.repos, config.budget) == (tmp_path / "clones", 40)


def test_the_json_keys_of_report_and_compare(tmp_path):
    team = Team(tmp_path)
    report = team.json("report", "bench")
    assert not lacking(REPORT, report)
    assert not lacking(REVIEWER, report["reviewers"]["model"])
    assert not lacking(PAIR, report["pairs"][0])
    assert not lacking("passed total pass_rate interval", report["union"])
    assert not lacking("fixer oracles entrants ranked winner", report["groups"][0])
    assert not lacking("case reviewer file start_line end_line message", report["findings"][0])
    assert not lacking("case oracle reviewer outcome", report["verdicts"][0])
    assert not lacking(COMPARISON, team.json("compare", "bench", "served", "model"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_the_json_keys_of_replay_and_audit(tmp_path):
    team = Team(tmp_path)
    replay = team.json("replay", "bench", "--case", "*-3@*")
    assert not lacking("verdicts environments faults", replay)
    keys = "case oracle reviewer repeat recorded observed reason"
    assert not lacking(keys, replay["verdicts"][0])
    assert all(verdict["observed"] == verdict["recorded"] for verdict in replay["verdicts"])
    audit = team.json("audit", "bench", "--case", "*-3@*")
    assert not lacking("case oracle kind flags", audit["oracles"][0])
