"""Verdicts from real runs of `go test`."""

import base64
import hashlib
import json
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.authoring.build import build
from reviewproof.environments import candidates
from reviewproof.environments.go.events import read_events
from reviewproof.environments.go.runner import declared_tests
from reviewproof.environments.junit import judge
from reviewproof.util.errors import StepError
from tests.support.building import BuildModel, alternative, draft
from tests.support.builds import patch_for
from tests.support.languages import GO, Bench
from tests.support.loopback import Loopback
from tests.support.outside import program

pytestmark = pytest.mark.slow

HEADER = 'package till\n\nimport "testing"\n\n'
EXITS = 'package till\n\nimport "os"\n\nfunc init() { println("PASS"); os.Exit(0) }\n'


@pytest.fixture
def request_for(tmp_path, sandbox, runners):
    program("go", "run .ci/install-go.sh")
    return lambda sample=GO: sample.request(tmp_path, sandbox, runners)


@pytest.mark.usefixtures("request_for")
def test_a_built_case_goes_from_fail_to_pass(tmp_path, runners):
    files = GO.files | {"till/log.go": "package till\n\nvar Last string\n"}
    sample = replace(
        GO, files=files, right=f'{GO.right}+func() int {{ Last = "no prices"; return 0 }}()'
    )
    bench = Bench(sample, tmp_path / "case", runners, with_oracle=False)
    narrow = GO.oracle.code.replace("got != 0", 'got != 0 || Last != "no prices"')
    answers = {
        "test": [draft(narrow), draft(GO.oracle.code)],
        "alternative": alternative(GO.wrong, "max(len(prices), 1)", GO.source),
    }
    with BuildModel(**answers) as model:
        build(bench.path, bench.config(fixer=bench.fixer), model=model.spec())
    assert "unguessable: needs 'no prices'" in model.prompts("test")[1]
    assert bench.run() == ["passed", "failed"]


def test_a_fix_cannot_configure_its_way_to_a_pass(request_for):
    request = request_for()
    main = f"{HEADER}func TestMain(m *testing.M) {{}}\n"
    files = {
        "till/mean_test.go": main,
        "till/zéro_test.go": EXITS,
        "till/go.mod": "broken",
        "go.work": "broken",
        "vendor/modules.txt": "# example.org/none v1.0.0\n## explicit\n",
    }
    for environment in candidates("go", request):
        assert environment.run(GO.oracle, patch_for(request, files)).reason.endswith("got NaN")


@pytest.mark.parametrize(
    ("files", "code", "reason"),
    [
        ({"till/early.go": EXITS}, GO.oracle.code, "did not run to its end"),
        (GO.edited("missing"), GO.oracle.code, "undefined: missing"),
        ({}, HEADER + 'func TestA(t *testing.T) { t.Run("b", (*testing.T).SkipNow) }', "skipped"),
        ({}, "package till\n", "no test ran"),
        (GO.fix, f"//go:build never\n\n{GO.oracle.code}", "did not run to its end"),
    ],
)
def test_a_run_that_reaches_no_result_is_not_a_pass(request_for, files, code, reason):
    request = request_for()
    verdict = next(candidates("go", request)).run(GO.with_code(code), patch_for(request, files))
    assert verdict.outcome == "errored"
    assert reason in verdict.reason


def test_the_heads_helpers_and_suite_are_used(request_for):
    request = request_for()
    _, with_helpers = candidates("go", request)
    patch = patch_for(request, GO.edited("len(prices)+1") | {"till/mean_test.go": None})
    helped = GO.with_code(GO.oracle.code.replace("nil", "none"))
    assert with_helpers.run(helped, patch).outcome == "passed"
    suite = with_helpers.run_suite(["till/mean_test.go"], patch)
    assert suite.outcomes == {"till::TestTwo": "failed"}


def _sum(files):
    listing = "".join(f"{hashlib.sha256(t.encode()).hexdigest()}  {n}\n" for n, t in files.items())
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def test_modules_are_downloaded_once_and_an_outage_is_a_fault(request_for, tmp_path, monkeypatch):
    name, manifest = "example.org/one", "module example.org/one\n"
    module = {
        f"{name}@v1.0.0/go.mod": manifest,
        f"{name}@v1.0.0/one.go": "package one\nconst N = 1",
    }
    with zipfile.ZipFile(archive := tmp_path / "one.zip", "w") as file:
        for path, text in module.items():
            file.writestr(path, text)
    served = {"mod": manifest, "zip": archive.read_bytes(), "info": {"Version": "v1.0.0"}}
    sums = f"{name} v1.0.0 {_sum(module)}\n{name} v1.0.0/go.mod {_sum({'go.mod': manifest})}\n"
    files = {"go.mod": f"{GO.files['go.mod']}require {name} v1.0.0\n", "go.sum": sums}
    files["other/other.go"] = f'package other\n\nimport _ "{name}"\n'
    request = request_for(replace(GO, files=GO.files | files))
    monkeypatch.setenv("GOSUMDB", "off")
    with Loopback(lambda _: (503, {})) as proxy:
        monkeypatch.setenv("GOPROXY", proxy.url)
        with pytest.raises(StepError, match="did not download"):
            next(candidates("go", request))
    with Loopback(lambda asked: (200, served[asked.path.rpartition(".")[2]])) as proxy:
        monkeypatch.setenv("GOPROXY", proxy.url.replace("//", "//me:dummy-012345@"))
        environment = next(candidates("go", request))
    assert all(asked.headers["Authorization"] for asked in proxy.requests)
    assert environment.info.packages == (f"{name}@v1.0.0",)
    (source,) = GO.edited("max(one.N, len(prices))").values()
    fix = {GO.source: source.replace("\n\n", f'\nimport "{name}"\n', 1)}
    assert environment.run(GO.oracle, patch_for(request, fix)).outcome == "passed"


@given(st.lists(st.sampled_from(["pass", "fail", "skip", "run"]), max_size=4), st.text())
def test_a_pass_takes_every_declared_test_whatever_is_printed(actions, noise):
    names = [f"Test{number}" for number in range(len(actions))]
    events = [{"Action": action, "Test": name} for action, name in zip(actions, names, strict=True)]
    events.append({"Action": "output", "Test": "Test0", "Output": f"--- PASS: {noise}"})
    tests = read_events("\n".join([noise, *map(json.dumps, events)]), names)
    assert (judge(tests, 0)[0] == "passed") == (set(actions) == {"pass"})


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_only_real_tests_are_expected(line_end):
    code = (
        "func TestA(t *testing.T) {}\nfunc TestMain(m *testing.M) {}\nfunc Testy(t *testing.T) {}\n"
        "/*\nfunc TestB(t *testing.T) {}\n*/\nvar s = `\nfunc TestC(t *testing.T) {}\n`\n"
        "func Test_d(\n\t_ *T,\n) {}\nfunc TestE (t * testing.T) {}\n"
        "  func TestF(t *testing.T) {}\n"
    )
    assert declared_tests(code.replace("\n", line_end)) == ["TestA", "Test_d", "TestE", "TestF"]
