"""`init`, `evaluate` and their dry runs, in a repository and with no key."""

import os
import pty
import subprocess
import sys
import tomllib

import pytest

import reviewproof as library
from reviewproof import Choices, Config, InputError
from reviewproof.llm import example_spec
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.history import Library
from tests.support.model_server import KEY

MODEL = example_spec("anthropic")


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_KEY", "_TOKEN"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def project(tmp_path):
    return Library(tmp_path / "acme/shop")


def settings(project):
    return tomllib.loads((project.path / "reviewproof.toml").read_text())


def test_init_says_what_it_found_and_chooses_nothing_that_costs_money(project):
    project.repo.commit({".coderabbit.yaml": "language: en\n"})
    project.repo.git("remote", "add", "origin", "https://me:secret@forge.invalid/acme/shop.git")
    done = library.init(project.path, Choices(reviewers=("mine=cmd:./review.sh",)))
    assert done.found["Forge"].startswith("https://forge.invalid/acme/shop ")
    assert (done.found["Language"], done.found["Bots"]) == ("python", "coderabbitai")
    assert done.next_command.endswith(" && reviewproof evaluate")
    config = Config.load(done.path)
    assert config.reviewers == {"ruff": "ruff", "mine": "cmd:./review.sh"}
    assert (config.fixer, config.budget) == ("suggestions", None)
    assert "secret" not in done.path.read_text()
    with pytest.raises(InputError, match="--force"):
        library.init(project.path)


def test_init_with_a_key_sets_a_budget_and_leads_to_the_dry_run(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    done = library.init(project.path)
    assert (settings(project)["fixer"], settings(project)["budget"]) == (f"agent:{MODEL}", 20)
    assert done.next_command.endswith("--dry-run")
    assert KEY not in done.path.read_text()
    library.init(project.path, force=True, ask=lambda _: False)
    assert settings(project)["fixer"] == "suggestions"


def test_init_refuses_a_folder_that_is_no_repository(tmp_path):
    assert "not the top folder of a git repository" in refusal("init", tmp_path)


def test_a_dry_run_before_any_mining_needs_no_key_and_writes_nothing(project, sandbox):
    choices = Choices(reviewers=(f"model=llm:{MODEL}",), fixer=f"agent:{MODEL}", enough=50)
    plan = library.plan_evaluation(Config.load(library.init(project.path, choices).path))
    model = plan.reviewers["model"]
    assert (plan.cases, model.reviews, plan.reviewers["ruff"].reviewing.dollars) == (50, 50, (0, 0))
    assert plan.reviewers["control-generic"].fixes == 50
    assert 0 < model.reviewing.dollars[0] < model.reviewing.dollars[1] < plan.total.dollars[1]
    assert 0.1 < plan.smallest_gap < 0.3
    assert not (project.path / "reviewproof-bench").exists()


@pytest.mark.slow
def test_a_terminal_is_asked_before_paid_work_with_no_budget(shop, sandbox):
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    options = ["--repos", shop.repos, "--reviewer", f"llm:{MODEL}", "--fixer", "suggestions"]
    command = [sys.executable, "-m", "reviewproof", "run", shop.path, *options]
    assert subprocess.run(command, stdin=theirs, stderr=theirs).returncode == 3
    shown = os.read(ours, 10_000).decode()
    assert "dollars" in shown
    assert "Go on? [y/N]" in shown
    assert not shop.bench.entrants()


@pytest.mark.slow
def test_evaluate_leaves_out_what_lacks_its_key_and_resumes(project, sandbox):
    chosen = ("--reviewer", f"model=llm:{MODEL}", "--fixer", f"agent:{MODEL}")
    reviewproof("init", *chosen, "--source", "planted", "--enough", 1, cwd=project.path)
    with (project.path / "reviewproof.toml").open("a") as file:
        file.write('[environments."*"]\npython = "current"\n')
    done = reviewproof("evaluate", "--jobs", 1, cwd=project.path)
    assert "model is left out" in done.stderr
    assert "ruff caught 0 of" in done.stdout
    assert done.stdout.splitlines()[-1].endswith("reviewproof-bench/report.html")
    results = project.path / "reviewproof-bench/results"
    before = {path: path.stat().st_mtime_ns for path in results.glob("*/[rv]*/*.json")}
    report = reviewproof_json("evaluate", cwd=project.path)
    assert report["oracles_audited"] == report["oracles"] > 0
    assert before == {path: path.stat().st_mtime_ns for path in results.glob("*/[rv]*/*.json")}
