"""The docs agree with the code."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from reviewproof.llm.providers import PROVIDERS
from tests.support.history import Library
from tests.support.outside import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_every_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    assert named
    assert not [path for path in named if not (ROOT / "src/reviewproof" / path).exists()]


def test_the_reference_is_as_the_code_would_write_it():
    for page, write in runpy.run_path(ROOT / "scripts/reference.py")["PAGES"].items():
        assert (ROOT / "docs" / page).read_text() == write(), "run scripts/reference.py"


@pytest.mark.slow
def test_the_tutorial(tmp_path, sandbox):
    """Its commands run as written. git is led to a made-up repository in place of click."""
    library = Library(tmp_path / "origin")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {k: v for k, v in os.environ.items() if not k.endswith(("_KEY", "_TOKEN"))} | {
        "PATH": path,
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{library.path}.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/pallets/click",
    }
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks)], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "mine@previous" in done.stdout
    assert "planted bugs" in (tmp_path / "click/reviewproof-bench/report.html").read_text()


def test_docs_and_help_name_only_current_models():
    """They are listed in llm/providers.py. Measurements name what they were made with."""
    current = {provider.example for provider in PROVIDERS.values()}
    pages = [page for page in PAGES if page.name not in ("evidence.md", "CHANGELOG.md")]
    source = [*ROOT.glob("src/reviewproof/cli/*.py"), *ROOT.glob("src/**/*.jinja")]
    named = {
        (path.name, name)
        for path in [*pages, *source, ROOT / "action.yml"]
        for name in re.findall(r"\b(?:gpt|gemini|claude-[a-z]+)-\d[\w.-]*(?<!\.)", path.read_text())
        if not any(example.endswith(name) for example in current)
    }
    assert not named
