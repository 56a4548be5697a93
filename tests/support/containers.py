"""The private engine that .ci/install-container.sh starts. No other is ever looked for."""

import os
import time

import pytest

from reviewproof.sandbox import choose_sandbox
from reviewproof.util.errors import SetupError
from tests.support.outside import ROOT

_NOTE = ROOT / ".ci/tools/container-engine"
_HOW = "needs a container engine: run .ci/install-container.sh, or set REVIEWPROOF_TEST_ENGINE"


@pytest.fixture(scope="session")
def engine_address():
    noted = _NOTE.read_text().strip() if _NOTE.exists() else None
    return os.environ.get("REVIEWPROOF_TEST_ENGINE") or noted or pytest.skip(_HOW)


@pytest.fixture(scope="session")
def container(engine_address, tmp_path_factory):
    from reviewproof.sandbox.container.engine import connect
    from reviewproof.sandbox.container.images import BASE, find_image

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", engine_address)
        try:
            base = find_image(connect(), BASE)
        except SetupError:
            base = None
        if base is None:  # the engine would try to pull it
            pytest.skip(_HOW)
        return choose_sandbox("container", tmp_path_factory.mktemp("work"))


@pytest.fixture
def engine(container, engine_address, monkeypatch):
    """Commands that this test starts find the engine too."""
    monkeypatch.setenv("DOCKER_HOST", engine_address)
    return container.engine


def held_by(engine, folder):
    """The engine's containers and volumes whose sessions are under `folder`."""

    def ours(items):
        marks = ((item["Labels"] or {}).get("reviewproof.folder", "") for item in items or ())
        return [mark for mark in marks if mark.startswith(f"{folder}/")]

    wanted = {"label": "reviewproof.folder"}
    containers = engine.api.containers(all=True, filters=wanted)
    return ours(containers), ours(engine.api.volumes()["Volumes"])


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
