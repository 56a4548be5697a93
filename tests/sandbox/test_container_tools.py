"""A container runs its image's programs. A tool that needs another is refused before any trial."""

import shutil
import sys

import pytest

from reviewproof.engine import plugins
from reviewproof.records.journal import Journal
from reviewproof.sandbox.container.images import built_image
from reviewproof.util.errors import SetupError
from tests.support.runs import run_shop, stored_steps
from tests.support.tools import script

AGENT = {"spec": "codex:gpt-5", "url": "http://127.0.0.1:9/v1", "key_env": "MADE_UP_KEY"}


@pytest.fixture(autouse=True)
def _checked_already(engine, container, monkeypatch):
    monkeypatch.setattr(type(container), "check", lambda _: None)  # it costs a container each time
    monkeypatch.setenv("MADE_UP_KEY", "dummy-0123456789")


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (AGENT, "this machine's codex can't run in a container"),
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
