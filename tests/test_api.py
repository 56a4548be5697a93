import subprocess
import sys

import pytest

import reviewproof
from reviewproof.cli.commands import COMMANDS
from tests.support import cli

SLOW_TO_IMPORT = "{'pydantic_ai', 'torch', 'transformers', 'distributed', 'docker'}"


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_every_public_name_is_there_and_none_is_hidden_by_a_package():
    for name in reviewproof.__all__:
        assert callable(getattr(reviewproof, name)), name
    with pytest.raises(AttributeError):
        _ = reviewproof.nonesuch


def test_importing_the_package_imports_nothing_else():
    loaded = "[m for m in sys.modules if m.startswith(('reviewproof.', 'pydantic'))]"
    assert python(f"import sys, reviewproof; print({loaded})") == "[]"


@pytest.mark.slow
def test_the_whole_api_loads_no_slow_or_optional_library():
    code = f"import sys\nfrom reviewproof import *\nprint({SLOW_TO_IMPORT} & set(sys.modules))"
    assert python(code) == "set()"


@pytest.mark.parametrize("words", COMMANDS)
def test_every_command_has_help(words, capsys):
    from reviewproof.cli.app import build_app

    build_app().help_print(words.split())
    assert f"reviewproof {words}" in capsys.readouterr().out


@pytest.mark.slow
def test_an_unknown_command_or_option_gets_one_line():
    assert "nonesuch" in cli.refusal("nonesuch")
    assert "--nonesuch" in cli.refusal("doctor", "--nonesuch")
