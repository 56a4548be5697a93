import os
import shutil
import signal

import pytest
from hypothesis import settings

from reviewproof.datasets.import_c_crab import import_c_crab
from reviewproof.datasets.import_martian import import_martian
from reviewproof.sandbox import choose_sandbox
from reviewproof.util.errors import SetupError
from tests.support.containers import container, engine, engine_address  # noqa: F401
from tests.support.outside import shared_data
from tests.support.shop import Shop

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# No test may find a container engine of the machine. Ours comes from the fixture `engine`.
os.environ["DOCKER_HOST"] = "unix:///nonexistent/engine.sock"
# A shell's background job ignores Ctrl-C, and so would the commands that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI supplies every program and data set, so there a skip is a failure."""
    report = yield
    if (
        report.skipped
        and not hasattr(report, "wasxfail")
        and os.environ.get("REVIEWPROOF_NO_SKIPS")
    ):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("REVIEWPROOF_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")


@pytest.fixture(scope="session")
def sandbox(tmp_path_factory):
    try:
        return choose_sandbox("bubblewrap", tmp_path_factory.mktemp("work"))
    except SetupError as error:
        pytest.skip(str(error))


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


@pytest.fixture
def no_sandbox(tmp_path):
    """Variables for a command that finds git, but neither bubblewrap nor a container engine."""
    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    return {"PATH": str(programs), "DOCKER_HOST": f"unix://{tmp_path}/no-engine.sock"}


@pytest.fixture(scope="session")
def c_crab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c-crab") / "bench"
    import_c_crab(shared_data("c-crab"), folder)
    return folder


@pytest.fixture(scope="session")
def martian(tmp_path_factory):
    folder = tmp_path_factory.mktemp("martian") / "bench"
    import_martian(shared_data("martian"), folder)
    return folder
