"""A container runs its image's programs. A tool that needs another is refused before any trial."""

import re
import shutil
import sys

import pytest

from reviewproof.engine import plugins
from reviewproof.records.journal import Journal
from reviewproof.sandbox.container.images import built_image
from reviewproof.util.errors import SetupError
from tests.support.outside import ROOT
from tests.support.runs import run_shop, stored_steps
from tests.support.tools import script

AGENT = {"spec": "codex:gpt-5", "url": "http://127.0.0.1:9/v1", "key_env": "MADE_UP_KEY"}


@pytest.fixture(autouse=True)
def _checked_already(engine, container, monkeypatch):
    monkeypatch.setattr(type(container), "check", lambda _: None)  # it costs a container each time
    monkeypatch.setenv("MADE_UP_KEY", "dummy-0123456789")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (AGENT, 'image has no codex.*image = "agents"'),
        (AGENT | {"image_version": "1.0"}, "image has no codex"),
        ("cmd:./binary", "image has no /.*/binary"),
        ({"spec": "cmd:true", "expose": "binary"}, "image has no /.*/binary"),
        ("cmd:./script", f"image has no {sys.executable} for ./script"),
        ("cmd:nowhere --review", "image has no nowhere"),
    ],
)
def test_what_cant_run_there_is_refused_first(shop, entry, said):
    shutil.copy("/bin/true", shop.folder / "binary")
    script(shop.folder / "script", f"#!{sys.executable}\n")
    with pytest.raises(SetupError, match=f"mine: .*{said}"):
        run_shop(shop, sandbox="container", reviewers={"mine": entry})
    assert (shop.bench.entrants(), stored_steps(shop)) == ([], set())


@pytest.mark.slow
def test_a_program_that_only_the_image_has_is_run(shop, container):
    says = """#!/bin/sh\necho '{"findings": [{"message": "from inside"}]}'\n"""
    script(shop.folder / "bin/only-inside", says)
    dockerfile = f"FROM {container.image.name}\nCOPY only-inside /usr/local/bin/\n"
    image = built_image(container.engine, dockerfile, shop.folder / "bin")
    context = shop.context(sandbox="container", image=image.name)
    spec = plugins.parse_spec("mine", "cmd:only-inside")
    task = context.task(*context.open_case(shop.id), Journal())
    answer = plugins.load("reviewer", spec, context.services).review(task)
    assert [finding.message for finding in answer] == ["from inside"]
    container.engine.api.remove_image(image.id, force=True)


@pytest.mark.slow
def test_an_agent_in_a_named_image_runs_and_the_image_is_in_its_key(shop, container):
    def profiles(image=None, **agent):
        context = shop.context(sandbox="container", image=image)
        specs = (plugins.parse_spec("mine", entry) for entry in ("cmd:true", *agent.values()))
        return [plugins.load("reviewer", spec, context.services).profile for spec in specs]

    script(shop.folder / "bin/codex", "#!/bin/sh\necho codex-cli 0.1.2\n")
    start = f"FROM {container.image.name}\nCOPY codex /usr/local/bin/\n"
    images = [built_image(container.engine, f"{start}ENV N={n}", shop.folder / "bin") for n in "12"]
    for one, other in zip(*(profiles(image.name, agent=AGENT) for image in images), strict=True):
        assert one != other
    assert one.version == "0.1.2"
    assert "image" not in profiles()[0].settings
    for image in images:
        container.engine.api.remove_image(image.id, force=True)


def test_the_agents_image_has_the_versions_that_are_tested():
    dockerfile = (ROOT / "src/reviewproof/sandbox/container/agents.Dockerfile").read_text()
    tested = re.findall(r"(?m)^[A-Z_]+=([\d.]+)$", (ROOT / ".ci/install-agents.sh").read_text())
    assert re.findall(r"(?:@|==)(\d[\d.]+)", dockerfile) == tested
