import pytest

from reviewproof.engine.config import Config
from reviewproof.records import Recipe
from reviewproof.util.errors import InputError

TEXT = """\
repos = "clones"
jobs = 3
skip-missing = true
case = "acme__*"

[environments."acme/*"]
python = "3.9"
packages = ["mock"]

[environments."acme__shop-1@*"]
python = "3.10"
"""


@pytest.fixture
def path(tmp_path):
    (file := tmp_path / "reviewproof.toml").write_text(TEXT)
    return file


def test_the_caller_overrides_the_file_and_paths_start_at_it(path):
    config = Config.load(path, jobs=5, skip_missing=None)
    assert (config.jobs, config.skip_missing, config.case) == (5, True, ("acme__*",))
    assert config.repos == path.parent / "clones"


def test_the_current_folders_file_is_found(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    assert Config.load().jobs == 3


def test_a_bom_and_crlf_change_nothing(path):
    clean = Config.load(path)
    path.write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert Config.load(path) == clean


def test_later_environment_tables_override_earlier_ones(path, shop):
    recipe = Config.load(path).recipe_for(shop.bench.case(shop.id), Recipe(project="core"))
    assert recipe == Recipe(python="3.10", packages=("mock",), project="core")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\njobs = = 2", r"reviewproof\.toml: not valid TOML.*line 2"),
        (b"job = 2", r"reviewproof\.toml: job: unknown key"),
        (b"jobs = 0", r"reviewproof\.toml: jobs: .*greater than or equal to 1"),
        (b'jobs = 1\nfixer = "caf\xe9"', r"reviewproof\.toml:2: not UTF-8"),
    ],
)
def test_a_mistake_is_named(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        Config.load(path)


def test_one_control_needs_no_list(path):
    path.write_text('controls = "off"')
    assert Config.load(path).controls == ("off",)
