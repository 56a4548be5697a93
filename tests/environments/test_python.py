"""Real builds by uv in the sandbox, from an index on loopback."""

import os
import sys
import time
from dataclasses import replace

import pytest
from packaging.specifiers import SpecifierSet

from reviewproof.contracts import Task
from reviewproof.environments import BuildFailure, candidates
from reviewproof.environments.python.interpreters import find_interpreter
from reviewproof.fixers.agent.tools import Workbench
from reviewproof.sandbox import choose_sandbox
from reviewproof.util.errors import StepError
from tests.support.builds import oracle, patch_for, request_at, request_for
from tests.support.package_index import BACKEND, PackageIndex
from tests.support.repos import Repo

PYTHON = f"3.{sys.version_info.minor}"
FIX = {"src/shop.py": "PRICE = 2\n"}


def project(*dependencies, more=""):
    pyproject = f"""
[build-system]
requires = ["hatchling"]
build-backend = "hatchling"
[project]
name = "shop"
version = "1.0"
requires-python = "=={PYTHON}.*"
dependencies = {list(dependencies)}
{more}"""
    return {"pyproject.toml": pyproject, "src/shop.py": "PRICE = 1\n"}


@pytest.fixture
def index(monkeypatch):
    for name in ("UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "PIP_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    with PackageIndex() as served:
        monkeypatch.setenv("UV_DEFAULT_INDEX", served.url)
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        served.add("till", "1.0", "2019-06-01")
        served.add("till", "2.0", "2025-06-01")
        yield served


@pytest.fixture
def ask(tmp_path, sandbox, index):
    return lambda *arguments, **options: request_for(tmp_path, sandbox, *arguments, **options)


def first(request):
    return next(candidates("python", request))


def notes(environment):
    return "\n".join(environment.info.notes)


@pytest.mark.slow
@pytest.mark.parametrize("choice", ["bubblewrap", "none"])
def test_built_once_at_the_commits_date(ask, index, tmp_path, choice):
    code = """
import importlib.metadata, pkg_resources, shop, till

def test():
    assert (till.VERSION, importlib.metadata.version("shop")) == ("1.0", "1.0")
    assert open("generated.txt").read() == "built"
    assert shop.PRICE == 2
"""
    request = ask(project("till"), [oracle(code)])
    request = replace(request, sandbox=choose_sandbox(choice, tmp_path / "work"))
    environment = first(request)
    assert environment.info.notes == ()
    index.down = True
    forged = {"src/shop.py": "PRICE = 1\n", "sitecustomize.py": "import os\nos._exit(7)\n"}
    assert environment.run(oracle(code), patch_for(request, forged)).reason == "assert 1 == 2"
    with_generated = patch_for(request, FIX | {"generated.txt": "built"})
    assert environment.run(oracle(code), with_generated).outcome == "passed"

    (folder,) = request.cache.glob("python-*/")
    os.utime(folder, (0, 0))
    other_case = ask(project("till") | {"src/other.py": ""})
    assert first(replace(other_case, sandbox=request.sandbox)).info == environment.info
    assert folder.stat().st_mtime > 0


@pytest.mark.slow
def test_an_ancient_pin_does_not_choose_pytest(ask):
    packages = first(ask(project("pytest<4", "till"), day="2019-07-01")).info.packages
    assert {f"pytest=={pytest.__version__}", "till==1.0"} <= {*packages}


@pytest.mark.slow
@pytest.mark.parametrize("flaw", ["too new", "refused archive"])
def test_the_date_is_relaxed_and_the_record_says_so(ask, index, flaw):
    index.add("scale", "2.0", "2024-06-01")
    if flaw == "refused archive":
        index.add_file("scale", "1.0", b"not an archive", "2020-01-01")
    environment = first(ask(project("scale", "till")))
    assert {"scale==2.0", "till==1.0"} <= {*environment.info.packages}
    assert "dependencies: the date was relaxed to 2025-01-14" in notes(environment)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("broken_on", "note"), [("2023-01-01", "newer build tools"), ("2024-03-01", "")]
)
def test_the_build_tools_of_the_era_that_works_are_used(ask, index, broken_on, note):
    index.add("hatchling", "2.0", broken_on, {"hatchling.py": "raise SystemExit('broken')"})
    if note:
        index.add("hatchling", "3.0", "2024-03-01", {"hatchling.py": BACKEND})
    environment = first(ask(project()))
    assert "shop==1.0" in environment.info.packages
    assert note in notes(environment)
    assert bool(environment.info.notes) == bool(note)


@pytest.mark.slow
def test_what_cannot_be_installed_is_left_out_and_recorded(ask, index):
    index.add("hatchling", "2.0", "2019-02-01", {"hatchling.py": "def build_wheel(*_): 1 / 0"})
    repo_files = project("till", "gone") | {"requirements-test.txt": "also-gone\n"}
    environment = first(ask(repo_files))
    assert "till==1.0" in environment.info.packages
    for text in ("left out: gone", "left out: also-gone", "imported from its folder"):
        assert text in notes(environment)


@pytest.mark.slow
def test_dependencies_come_from_setup_py_itself_where_uv_cannot_read_them(ask):
    requires = "[dev]\ngone\n[:python_version<'3']\nalso-gone\n[:python_version>'3']\ntill\n"
    setup = f"""
import pathlib, sys
if sys.argv[1] == "egg_info":
    (about := pathlib.Path(sys.argv[-1], "shop.egg-info")).mkdir()
    (about / "requires.txt").write_text({requires!r})
"""
    environment = first(ask({"setup.py": setup}, python=PYTHON))
    assert "till==1.0" in environment.info.packages
    assert "left out" not in notes(environment)


@pytest.mark.slow
def test_a_missing_optional_dependency_and_a_broken_conftest_are_repaired(ask, index):
    files = project(more='[project.optional-dependencies]\nshiny = ["till"]\n')
    files["conftest.py"] = "import undeclared\n"
    test = oracle("import till\n\ndef test():\n    assert till.VERSION == '1.0'\n")
    tried = candidates("python", ask(files, [test], python=PYTHON))
    _, _, _, repaired = (next(tried) for _ in range(4))
    assert repaired.run(test, "").outcome == "passed"
    assert repaired.info.notes == ("added for missing modules: till", "conftest.py is not loaded")
    assert not any("undeclared" in path for path in index.requests)


@pytest.mark.slow
def test_a_submodule_is_recorded_as_empty_and_then_fetched(tmp_path, sandbox, index, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    data, repo = Repo(tmp_path / "data"), Repo(tmp_path / "repo")
    data.commit({"rates.txt": "7"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(data.path), "data")
    head = repo.commit(project(), date="2024-01-15T12:00:00Z")
    test = oracle("import shop\n\ndef test():\n    assert open('data/rates.txt').read() == '7'\n")
    unconfined = choose_sandbox("none", tmp_path / "work")  # so that it sees the local origin
    tried = candidates("python", request_at(repo, head, tmp_path, unconfined, [test]))
    assert notes(next(tried)) == "the submodule data is empty"
    assert next(tried).run(test, "").outcome == "passed"


@pytest.mark.slow
def test_oracles_that_only_read_get_pytest_alone_and_the_suite_gets_the_project(ask):
    files = project("till") | {"test_own.py": "import till\n\ndef test():\n    pass\n"}
    environment = first(ask(files, [oracle("def test():\n    open('src/shop.py')\n")]))
    assert not any(package.startswith("till") for package in environment.info.packages)
    assert environment.run_suite(["test_own.py"], "").outcomes == {"test_own::test": "passed"}


@pytest.mark.slow
def test_a_recipe_overrides(ask, index):
    index.add("scale", "1.0", "2020-01-01")
    files = project(more='[project.optional-dependencies]\nshiny = ["till"]\n')
    files = {f"app/{path}": text for path, text in files.items()}
    recipe = {"project": "app/", "date": "latest", "extras": ["shiny"], "packages": ["scale"]}
    assert {"till==2.0", "scale==1.0"} <= {*first(ask(files, **recipe)).info.packages}


@pytest.mark.slow
def test_install_commands_are_confined_and_a_failure_is_kept_for_a_day(ask, index, monkeypatch):
    index.add("pip", "20.0", "2020-01-01")
    monkeypatch.setenv("SECRET", "hunter2")
    command = f'uv pip install till; test ! -e {__file__}; echo "[$SECRET] $VIRTUAL_ENV" >&2; false'
    request = ask(project(), python=PYTHON, install=[command])
    failure = first(request)
    assert "failed: [] " in failure.reason
    assert "till==1.0" in failure.log
    index.requests.clear()
    assert (first(request), index.requests) == (failure, [])
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 25 * 3600)
    first(request)
    assert index.requests


@pytest.mark.slow
def test_an_outage_is_a_fault_and_is_not_cached(ask, index):
    request = ask(project("till"))
    index.down = True
    with pytest.raises(StepError, match="did not answer"):
        first(request)
    index.down = False
    assert first(request).info.notes == ()


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ({"python": "2.7"}, "`python` must be"),
        ({"python": "3.99"}, "not installed"),
        ({"date": "yesterday"}, "`date` must be"),
        ({"project": "../up"}, "not a folder"),
    ],
)
def test_a_wrong_recipe_is_explained(ask, recipe, words):
    (failure,) = candidates("python", ask(project(), **recipe))
    assert isinstance(failure, BuildFailure)
    assert words in failure.reason


@pytest.mark.slow
def test_python_3_6_has_no_editable_builds_so_setup_py_develop_is_used(tmp_path, sandbox):
    """The one test that uses the real index: it needs the setuptools and pytest of that time."""
    if find_interpreter(6, None, tmp_path) is None:
        pytest.skip("needs Python 3.6: `pyenv install 3.6`")
    assert find_interpreter(6, SpecifierSet(), tmp_path).note is None
    setup = (
        "import setuptools\nsetuptools.setup(name='shop', version='1.0', package_dir={'': 'src'})"
    )
    test = oracle("import shop\n\ndef test():\n    assert shop.PRICE == 2\n")
    files = {"setup.py": setup, "src/shop.py": "PRICE = 1\n"}
    request = request_for(tmp_path, sandbox, files, [test], day="2018-01-01")
    environment = first(request)
    assert environment.info.description.startswith("Python 3.6,")
    assert "setup.py develop" in notes(environment)
    assert environment.run(test, patch_for(request, FIX)).outcome == "passed"


@pytest.mark.slow
def test_commits_of_one_half_year_share_a_build_unless_they_declare_otherwise(
    tmp_path, sandbox, index
):
    repo = Repo(tmp_path / "repo")
    test = oracle("def test():\n    pass\n", source="planted", tests={"test_oracle.py": ()})

    def key(files, day):
        head = repo.commit(files, date=f"{day}T12:00:00Z")
        request = request_at(repo, head, tmp_path, sandbox, [test])
        return next(candidates("python", request)).info.key

    first = key(project("till"), "2024-01-15")
    assert key(project("till", more="[tool.ruff]\n") | FIX, "2024-06-30") == first
    assert key(project("till<2"), "2024-06-30") != first


@pytest.mark.slow
def test_what_other_tests_import_is_installed_for_history_but_never_compiled(ask, index):
    source = {"filename": "heavy-1.0.tar.gz", "url": "/files/heavy-1.0.tar.gz", "hashes": {}}
    index.releases["heavy"] = [source | {"upload-time": "2019-06-01T12:00:00Z"}]
    files = project(more='[project.optional-dependencies]\nshiny = ["till", "heavy"]\n')
    files["test_other.py"] = "import heavy\nimport till\n"
    test = oracle("def test():\n    pass\n", source="planted", tests={"test_oracle.py": ()})
    environment = first(ask(files, [test]))
    assert "till==1.0" in environment.info.packages and "left out: heavy" in notes(environment)
    assert source["url"] not in index.requests


@pytest.mark.slow
def test_a_fixers_shell_imports_the_project_and_its_packages_and_adds_nothing_to_the_fix(ask):
    request = ask(project("till"))
    dependencies = first(request).dependencies()
    task = Task(None, request.checkout, request.sandbox, dependencies=dependencies)
    with task.session() as session:
        script = "python -c 'import till, shop; print(shop.PRICE)'"
        shown = Workbench(session, dependencies, 1000).shell(script)
        assert (shown.stdout, task.capture(session)) == ("1\n", "")
