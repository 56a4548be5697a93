import os

import pytest

from reviewproof.engine.config import Config
from reviewproof.workflows.doctor import doctor
from reviewproof.workflows.online import online_checks
from tests.support.cli import reviewproof, reviewproof_json
from tests.support.forge import TOKEN, Project
from tests.support.github import GitHub
from tests.support.model_server import ModelServer, Status


def checks(**options):
    return {check["name"]: check for check in reviewproof_json("doctor", **options)["checks"]}


@pytest.mark.slow
def test_a_working_machine_passes_and_no_key_is_shown(sandbox):
    found = checks(env={"OPENAI_API_KEY": "dummy-0123456789", "GITLAB_TOKEN": ""})
    assert (found["sandbox"]["detail"], found["git"]["status"]) == (sandbox.description, "ok")
    assert (found["OPENAI_API_KEY"]["status"], found["GITLAB_TOKEN"]["status"]) == ("ok", "absent")
    assert "dummy" not in str(found)
    failing = found["caps"]["detail"].partition("these do not: ")[2]
    assert failing == ("processes (see docs/sandbox.md)" if os.getuid() == 0 else "")


def test_no_sandbox_is_a_problem_with_a_remedy(no_sandbox):
    assert "apt-get install bubblewrap" in checks(env=no_sandbox, expect=2)["sandbox"]["detail"]
    table = reviewproof("doctor", "--sandbox", "none", env=no_sandbox).stdout
    assert "runs with all your rights" in table


@pytest.mark.slow
def test_online_calls_each_model_and_forge_once_and_says_what_is_wrong(tmp_path, monkeypatch):
    def answer(asked):
        return {"gone": Status(404), "locked": Status(401)}.get(asked.model, "OK")

    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    project = Project(tmp_path / "forge", {"a.py": ""})
    with ModelServer(answer) as server, GitHub(project) as forge:
        hosted = {"spec": "hosted:bot", "mirror": "acme/absent", "api_url": forge.api_url}
        config = Config(
            sandbox="none",
            repository=project.name,
            mine={"api_url": forge.api_url},
            models={"main": {"spec": server.spec()}, "keyless": {"spec": server.spec("a")}},
            reviewers={"mine": {"spec": "llm:main", "judge": server.spec("gone")}, "bot": hosted},
            fixer=f"agent:{server.spec()}",
            scorers={"match": {"spec": "match", "judges": [server.spec("locked"), "typo"]}},
        )
        config.models["keyless"]["key_env"] = "NO_SUCH_KEY"
        assert "model main" not in {check.name for check in doctor(config)}
        found = {check.name: (check.status, check.detail) for check in doctor(config, online=True)}
    assert sorted(asked.model for asked in server.requests) == ["gone", "gpt-4o", "locked"]
    assert found["model main"][0] == found["forge"][0] == "ok"
    wrong = {
        "model keyless": "NO_SUCH_KEY, which is not set",
        "model openai:gone": "no-model: ",
        "model openai:locked": "auth: ",
        "model typo": "unknown model",
        "mirror of bot": "found no repository acme/absent",
    }
    for name, words in wrong.items():
        assert found[name][0] == "problem" and words in found[name][1]


def test_online_finds_the_models_behind_tools_and_leaves_embedders_alone():
    config = Config(
        reviewers={"a": "codex:made-up-1", "b": "pr-agent:anthropic:made-up-2", "c": "cmd:true"},
        models={"vectors": {"spec": "openai:made-up-3"}},
        scorers={"embedding": "embedding:vectors"},
        build={"model": "google:made-up-4"},
    )
    assert [name for name, _ in online_checks(config)] == [
        "model google:made-up-4",
        "model openai:made-up-1",
        "model anthropic:made-up-2",
    ]
