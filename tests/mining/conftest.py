import pytest

from tests.support.forge import TOKEN, Project
from tests.support.github import GitHub
from tests.support.gitlab import GitLab
from tests.support.mining import Miner, numbered


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds for which the client would have slept."""
    asked = []
    monkeypatch.setattr("reviewproof.forge.client.sleep", asked.append)
    for variable in ("GITHUB_TOKEN", "GITLAB_TOKEN"):
        monkeypatch.setenv(variable, TOKEN)
    monkeypatch.delenv("GH_TOKEN", raising=False)
    return asked


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "forge", {"a.py": numbered(), "b.py": "other\n"})


@pytest.fixture
def github(project, tmp_path):
    with GitHub(project) as forge:
        yield Miner(forge, tmp_path)


@pytest.fixture
def gitlab(project, tmp_path):
    with GitLab(project) as forge:
        yield Miner(forge, tmp_path)


@pytest.fixture(params=["github", "gitlab"])
def mine(request):
    return request.getfixturevalue(request.param)
