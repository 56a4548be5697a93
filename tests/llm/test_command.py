"""`cmd:` as a model."""

import pytest
from pydantic import BaseModel

from reviewproof.contracts import Services
from reviewproof.llm import open_model
from reviewproof.records import Usage
from reviewproof.records.journal import Journal
from reviewproof.util.errors import StepError
from tests.support.tools import failure, script


class Word(BaseModel):
    word: str


def ask(spec, folder, prompt="Say a word.", journal=None):
    model = open_model(spec, Services(folder=folder), fault="reviewer")
    return model.ask(prompt, Word, journal or Journal(), system="Be brief.").word


@pytest.mark.parametrize("command", ["./my.sh", "sh my.sh", "A=1 sh './my.sh' | cat"])
def test_a_script_beside_the_config_runs_in_an_empty_folder(tmp_path, command):
    text = (
        f'#!/bin/sh\ncat > {tmp_path}/heard\necho oh >&2\necho "{{\\"word\\": \\"[$(ls -A)]\\"}}"'
    )
    script(tmp_path / "my.sh", text)
    journal = Journal()
    assert ask(f"cmd:{command}", tmp_path, "Say $(hello) ü.", journal) == "[]"
    heard = (tmp_path / "heard").read_text()
    assert heard.startswith("Be brief.") and '"word"' in heard and "Say $(hello) ü." in heard
    assert journal.usage == Usage()


def test_editing_the_script_changes_the_settings(tmp_path):
    def settings(text):
        script(tmp_path / "my.sh", text)
        return open_model("cmd:./my.sh", Services(folder=tmp_path)).settings

    assert settings("echo a") == settings("echo a") != settings("echo b")


def test_a_repair_carries_the_earlier_answer(tmp_path):
    command = """cmd:if grep -q mumble; then echo '{"word": "ok"}'; else echo mumble; fi"""
    assert ask(command, tmp_path) == "ok"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("cmd:echo prose", ("malformed", "reviewer")),
        ("cmd:echo Not logged in. Please run /login", ("auth", "provider")),
        ("cmd:echo Error: Invalid API key", ("auth", "provider")),
        ("cmd:echo The user is not logged in on line 3.", ("malformed", "reviewer")),
        ("cmd:true", ("malformed", "reviewer")),
        ("cmd:yes", ("truncated", "reviewer")),
        ("""cmd:echo '{"word": "a"}'; exit 1""", ("crash", "provider")),
        ({"spec": "cmd:sleep 30", "timeout": 0.2}, ("timeout", "provider")),
    ],
)
def test_failures_are_named(tmp_path, spec, expected):
    assert failure(ask, spec, tmp_path) == expected


def test_a_key_that_it_prints_is_blanked(tmp_path, monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", "dummy-key-for-a-command")
    with pytest.raises(StepError, match=r"exit code 3: bad key \[redacted\]"):
        ask("cmd:echo bad key $VENDOR_API_KEY >&2; exit 3", tmp_path)
