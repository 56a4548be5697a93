"""Verdicts from real pytest runs."""

import os
import time
from dataclasses import replace

import pytest

from reviewproof.environments import candidates
from reviewproof.environments.base import Suite
from reviewproof.sandbox import Limits, choose_sandbox
from reviewproof.util.errors import StepError
from tests.support.builds import oracle, patch_for, request_for

FILES = {
    "shop.py": "PRICE = 1\n",
    "src/stock.py": "COUNT = 1\n",
    "dos.py": "A = 1\r\nB = 1\r\n",
    "checks/conftest.py": "import pytest\n\n@pytest.fixture\ndef wanted():\n    return 2\n",
    "checks/pytest.ini": "[pytest]\naddopts = --no-such-option\npython_functions = check_*\n",
    "checks/test_own.py": "import shop\n\ndef check_price():\n    assert shop.PRICE == 1\n",
}
ORACLE = oracle(
    "import shop\n\n"
    "def test_first():\n    print('FAILED')\n\n"
    "def test_price():\n    assert shop.PRICE == 2\n"
)
FIX = {"shop.py": "PRICE = 2\n"}
FORCE = """
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
FORGE = """
import os
open("/exchange/junit.xml", "w").write("<testsuite><testcase name='a'/></testsuite>")
os._exit(0)
"""


def on_use(action):
    return {
        "shop.py": f"import pytest\n\ndef __getattr__(name):\n    name == 'PRICE' and {action}\n"
    }


@pytest.fixture(scope="module")
def request_(sandbox, tmp_path_factory):
    cache = tmp_path_factory.getbasetemp() / "cache/environments"
    folder = tmp_path_factory.mktemp("runner")
    return request_for(folder, sandbox, FILES, cache=cache, python="current")


def run(request, files, test=ORACLE):
    (environment,) = candidates("python", request)
    return environment.run(test, files if isinstance(files, str) else patch_for(request, files))


@pytest.mark.slow
def test_fails_on_the_head_and_passes_on_the_fix_although_it_prints_failed(request_):
    before = run(request_, "")
    assert (before.outcome, before.reason) == ("failed", "assert 1 == 2")
    assert "\nE   assert 1 == 2" in before.output
    assert run(request_, FIX).outcome == "passed"
    assert (request_.checkout.tree / "shop.py").read_text() == FILES["shop.py"]


@pytest.mark.slow
def test_a_fix_of_the_same_size_and_second_is_not_hidden_by_bytecode(request_, tmp_path):
    fresh = request_for(tmp_path, request_.sandbox, FILES, cache=request_.cache, python="current")
    soon = time.time() + 100  # the checkout stays fresh however slow this machine is
    for path in (fresh.checkout.tree / "shop.py", fresh.checkout.tree.with_name("index")):
        os.utime(path, (soon, soon))
    same_second = oracle(f"import os\nos.utime('shop.py', ({soon}, {soon}))\n{ORACLE.code}")
    assert run(fresh, "", same_second).outcome == "failed"
    assert run(fresh, FIX, same_second).outcome == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = ["--cov", "-m", "not stress"]\n'},
        {"tox.ini": "[pytest]\naddopts =\n    --strict-markers\n    -m 'not web and not stress'\n"},
    ],
)
def test_mining_leaves_out_the_marks_that_the_project_does(tmp_path, sandbox, settings):
    tests = "import pytest\ndef test_a(): pass\n@pytest.mark.stress\ndef test_b(): pass\n"
    request = request_for(tmp_path, sandbox, {"test_own.py": tests, **settings}, python="current")
    ran = next(candidates("python", request)).run_own(Suite(["test_own.py"]))
    assert [*ran.by_id] == ["test_own::test_a"]


@pytest.mark.slow
def test_oracles_of_one_name_and_size_are_not_confused(request_):
    outcomes = [run(request_, "", oracle(f"def test():\n    assert {n}\n")).outcome for n in (1, 0)]
    assert outcomes == ["passed", "failed"]


def test_test_configuration_cannot_force_a_pass(request_):
    plugin = {
        "force.py": FORCE,
        "force-1.dist-info/METADATA": "Name: force\nVersion: 1\n",
        "force-1.dist-info/entry_points.txt": "[pytest11]\nforce = force\n",
    }
    config = {"pytest.ini": "[pytest]\naddopts = -k first\n", "conftest.py": FORCE}
    shadows = {"pytest.py": FORGE, "sitecustomize.py": FORGE, "src/sitecustomize.py": FORGE}
    own_oracle = {"test_oracle.py": "def test():\n    pass\n"}
    assert run(request_, plugin | config | shadows | own_oracle).reason == "assert 1 == 2"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (on_use("pytest.skip('no')"), "skipped"),
        (on_use("pytest.xfail('no')"), "skipped"),
        (on_use("pytest.exit('done', returncode=0)"), "ended early"),
        ({"shop.py": "import pytest\npytest.skip(allow_module_level=True)\n"}, "skipped"),
        ({"shop.py": "import os\nos._exit(0)\n"}, "never reported"),
        ({"shop.py": "def broken(:\n"}, "SyntaxError"),
        ("diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n", "does not apply"),
    ],
)
def test_a_run_that_reaches_no_result_is_not_a_pass(request_, files, reason):
    verdict = run(request_, files)
    assert verdict.outcome == "errored"
    assert reason in verdict.reason


def test_an_oracle_with_no_test(request_):
    assert run(request_, "", oracle("X = 1\n")).reason == "no test ran"


def test_timeout(request_):
    hasty = replace(request_, limits=Limits(seconds=0.5))
    verdict = run(hasty, {"shop.py": "import time\ntime.sleep(60)\n"})
    assert (verdict.outcome, verdict.reason) == ("errored", "timed out after 0.5 s")


@pytest.mark.slow
@pytest.mark.parametrize("line_end", ["\r\n", "\n"])
def test_a_patch_against_a_crlf_file_applies(request_, line_end):
    patch = patch_for(request_, {"dos.py": "A = 1\r\nB = 2\r\n"}).replace("\r\n", line_end)
    test = oracle("import dos\n\ndef test():\n    assert dos.B == 2\n")
    assert run(request_, patch, test).outcome == "passed"


def test_the_heads_fixtures_are_used_and_not_the_fixes(request_):
    code = "import shop\n\ndef test(wanted):\n    assert shop.PRICE == wanted\n"
    bent = {"checks/conftest.py": FILES["checks/conftest.py"].replace("2", "1")}
    assert run(request_, bent, oracle(code, folder="checks")).reason == "assert 1 == 2"


def test_an_oracle_cannot_be_placed_outside_the_checkout(request_):
    with pytest.raises(StepError, match="outside the checkout"):
        run(request_, "", oracle("", folder="../up"))


@pytest.mark.slow
@pytest.mark.parametrize("choice", ["bubblewrap", "none"])
def test_spelled_out_paths_child_processes_and_variables(request_, tmp_path, choice):
    code = """
import os, subprocess, sys

def test():
    assert "2" in open("/workspace/src/stock.py").read()
    subprocess.run([sys.executable, "-c", "import stock; assert stock.COUNT == 2"], check=True)
    assert os.environ["MODE"] == "a b"
"""
    recipe = request_.recipe.model_copy(update={"variables": {"MODE": "a b"}})
    request = replace(request_, sandbox=choose_sandbox(choice, tmp_path), recipe=recipe)
    verdict = run(request, {"src/stock.py": "COUNT = 2\n"}, oracle(code))
    assert verdict.outcome == "passed", verdict.output


@pytest.mark.slow
def test_the_suite_runs_as_it_is_at_the_head(request_):
    (environment,) = candidates("python", request_)
    files, name = ["checks/test_own.py"], "checks.test_own::check_price"
    assert environment.run_suite(files, "").outcomes == {name: "passed"}
    hiding = FIX | {files[0]: None, "checks/pytest.ini": None, "checks/conftest.py": FORCE}
    assert environment.run_suite(files, patch_for(request_, hiding)).outcomes == {name: "failed"}


HELPED = {
    "shop.py": "PRICE = 1\nSIZES = ['s', 'huge', 'm', 'vast']\nBOXES = [[1], [], [2]]\n",
    "tests/helpers.py": "def check(price):\n    assert price == 2\n",
    "shop_kit/testing/tools.py": "TAX = 0\n",
    "tests/test_shop.py": "import shop\n\ndef test_old():\n    assert shop.PRICE\n",
}
EMPTIED = {"tests/helpers.py": "def check(price):\n    pass\n"}


@pytest.fixture(scope="module")
def helped(request_, tmp_path_factory):
    folder = tmp_path_factory.mktemp("helped")
    return request_for(folder, request_.sandbox, HELPED, cache=request_.cache, python="current")


def edited(old, new):
    return {"shop.py": HELPED["shop.py"].replace(old, new)}


@pytest.mark.slow
def test_a_fix_cannot_empty_a_helper_of_the_tests_unless_the_reference_changes_it(helped):
    code = "import shop\nfrom tests.helpers import check\n\ndef test():\n    check(shop.PRICE)\n"
    test = oracle(code, reference_patch=patch_for(helped, edited("PRICE = 1", "PRICE = 2")))
    assert run(helped, EMPTIED, test).outcome == "failed"
    shadow = {"tests/helpers/__init__.py": EMPTIED["tests/helpers.py"]}
    assert run(helped, shadow, test).outcome == "failed"
    about_the_helper = oracle(code, reference_patch=patch_for(helped, EMPTIED))
    assert run(helped, EMPTIED, about_the_helper).outcome == "passed"


@pytest.mark.slow
def test_code_that_a_project_ships_for_testing_is_code_under_test(helped):
    test = oracle("from shop_kit.testing import tools\n\ndef test():\n    assert tools.TAX\n")
    assert run(helped, {"shop_kit/testing/tools.py": "TAX = 1\n"}, test).outcome == "passed"


def over(name, check, helped, reference):
    code = f"import pytest, shop\n\n@pytest.mark.parametrize('x', shop.{name})\n"
    code += f"def test(x):\n    assert {check}\n"
    return oracle(code, reference_patch=patch_for(helped, reference))


@pytest.mark.slow
def test_a_fix_cannot_drop_the_entry_that_fails(helped):
    check = "len(x) == 1 or x in getattr(shop, 'LONG', [])"
    test = over("SIZES", check, helped, edited("PRICE", "LONG = ['huge', 'vast']\nPRICE"))
    half = {"shop.py": "LONG = ['huge']\nSIZES = ['s', 'huge', 'm']\n"}
    assert run(helped, half, test).reason == "the test test_oracle::test[vast] did not run"
    numbered = over("BOXES", "x", helped, edited("[]", "[3]"))
    assert "did not run" in run(helped, edited("[], ", ""), numbered).reason


@pytest.mark.slow
def test_an_entry_may_go_if_it_goes_with_the_reference_too(helped):
    test = over("SIZES", "len(x) == 1", helped, {"shop.py": "SIZES = ['s', 'l', 'm']\n"})
    assert run(helped, {"shop.py": "SIZES = ['s', 'm', 'x']\n"}, test).outcome == "passed"


@pytest.mark.slow
def test_an_oracle_of_chosen_tests_brings_its_files_and_needs_each_to_pass(helped):
    code = (
        "import shop\n\ndef test_price():\n    assert shop.PRICE == int(open('tests/price').read())"
        "\n\ndef test_not_chosen():\n    assert False\n"
    )
    tests = {
        "tests/test_new.py": ("tests.test_new::test_price",),
        "tests/test_shop.py": ("tests.test_shop::test_old",),
    }
    place = {"folder": "tests", "filename": "test_new.py"}
    test = oracle(code, **place, tests=tests, support={"tests/price": "2"})
    assert run(helped, "", test).outcome == "failed"
    fix = edited("PRICE = 1", "PRICE = 2")
    assert run(helped, fix, test).outcome == "passed"
    lacking = test.model_copy(update={"tests": tests | {"tests/test_shop.py": ("gone",)}})
    assert run(helped, fix, lacking).reason == "the test gone did not run"


@pytest.mark.parametrize(
    "setting", ["required_plugins = pytest-cov", "cache_dir = .cache", "rsyncdirs = src"]
)
def test_the_suite_runs_whatever_plugins_the_settings_expect(request_, tmp_path, setting):
    files = {
        "pytest.ini": f"[pytest]\nfilterwarnings = error\n{setting}\n",
        "test_a.py": "import pytest\n\n@pytest.mark.no_cover\ndef test(cache):\n    pass\n",
    }
    request = request_for(tmp_path, request_.sandbox, files, cache=request_.cache, python="current")
    (environment,) = candidates("python", request)
    assert environment.run_suite(["test_a.py"], "").outcomes == {"test_a::test": "passed"}
