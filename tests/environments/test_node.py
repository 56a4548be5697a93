"""Verdicts from real runs of jest and vitest."""

import json
from dataclasses import replace

import pytest

from reviewproof.authoring.audit import audit
from reviewproof.authoring.build import build
from reviewproof.environments import BuildFailure, candidates
from reviewproof.environments.node.results import read_results
from reviewproof.util.errors import StepError
from tests.support.building import BuildModel, alternative, draft
from tests.support.builds import patch_for, request_for
from tests.support.languages import JEST, PLAIN, VITEST, Bench, needs_npm
from tests.support.loopback import Loopback

FORCE = "expect.extend({ toBe: () => ({ pass: true, message: () => '' }) });\n"


@pytest.fixture(autouse=True)
def _npm():
    needs_npm()


@pytest.fixture
def first(tmp_path, sandbox, runners):
    """Runs an oracle on these files, in a sample's likeliest environment."""

    def run(sample, files, code=None):
        request = sample.request(tmp_path, sandbox, runners)
        environment = next(candidates(sample.oracle.language, request))
        oracle = sample.with_code(code) if code else sample.oracle
        return environment.run(oracle, patch_for(request, files))

    return run


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "runner"), [(JEST, "jest"), (VITEST, "vitest")])
def test_a_case_goes_from_fail_to_pass_with_its_own_runner(sample, runner, tmp_path, runners):
    bench = Bench(sample, tmp_path, runners)
    assert bench.run() == ["passed", "failed"]
    assert f"the project's own {runner}" in bench.environment().description


@pytest.mark.slow
def test_an_oracle_outside_every_vitest_project_runs_in_the_nearest(first):
    settings = """export default { test: { projects: [
        { test: { name: 'other', include: ['other/*'] } },
        { resolve: { alias: { '@': '/src' } }, test: { name: 'unit', include: ['src/unit/*'] } },
    ] } };"""
    sample = replace(VITEST, files=VITEST.files | {"web/vitest.config.ts": settings})
    assert [first(sample, files).outcome for files in ({}, sample.fix)] == ["failed", "passed"]


@pytest.mark.slow
def test_a_fix_cannot_configure_jest_to_pass(first):
    manifest = json.loads(JEST.files["package.json"])
    manifest["jest"]["moduleNameMapper"] = {"shop$": "<rootDir>/fake.js"}
    files = {
        "fake.js": "exports.mean = () => 0;\n",
        "package.json": json.dumps(manifest),
        "spec/start.js": f"global.started = true;\n{FORCE}",
        "lib/jest.config.js": "module.exports = { setupFilesAfterEnv: ['../spec/start.js'] };\n",
        ".babelrc": '{"plugins": ["./fake.js"]}',
        "lib/node_modules/jest/index.js": "exports.run = () => {};\n",
        "lib/oracle.test.js": "test('empty', () => {});\n",
    }
    verdict = first(JEST, files)
    assert verdict.outcome == "failed"
    assert "Received: NaN" in verdict.output
    assert "undone for this run: .babelrc, lib/jest.config.js" in verdict.output


@pytest.mark.slow
def test_a_fix_cannot_configure_vitest_to_pass(first):
    manifest = json.loads(VITEST.files["web/package.json"])
    files = {
        "web/fake.js": "export const mean = () => 0, expect = () => ({ toBe() {} });\n"
        "export const test = globalThis.test;\n",
        "web/package.json": json.dumps(manifest | {"name": "vitest", "exports": "./fake.js"}),
        "web/vitest.config.ts": "export default { resolve: { alias: { '@/shop': '/fake.js' } } };",
        "web/vitest.workspace.json": '[{"test": {"alias": {"@/shop": "/fake.js"}}}]',
        "web/spec/start.ts": FORCE,
    }
    assert "expected NaN to be +0" in first(VITEST, files).reason


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "source", "code", "reason"),
    [
        (JEST, "process.exit(0);", None, "never reported"),
        (JEST, "test.only('other', () => {}); exports.mean = () => 1;", None, "skipped"),
        (JEST, "", "const unused = 1;", "at least one test"),
        (VITEST, "export const = ;", None, "Transform failed"),
        (VITEST, "", "test('a', () => {}); test('b', (context) => context.skip());", "skipped"),
        (VITEST, "", "test('a', () => { Promise.reject(new Error('late')); });", "ended early"),
    ],
)
def test_a_run_that_reaches_no_result_is_not_a_pass(first, sample, source, code, reason):
    verdict = first(sample, {sample.source: source}, code)
    assert verdict.outcome == "errored"
    assert reason in verdict.reason


@pytest.mark.slow
def test_the_suite_runs_as_it_is_at_the_head(tmp_path, sandbox, runners):
    request = JEST.request(tmp_path, sandbox, runners)
    hiding = JEST.edited("* 9") | {"spec/shop.test.js": "test('two', () => {});\n"}
    environment = next(candidates("javascript", request))
    result = environment.run_suite(["spec/shop.test.js"], patch_for(request, hiding))
    assert result.outcomes == {"spec/shop.test.js::two": "failed"}


@pytest.mark.slow
def test_a_project_with_no_runner_gets_jest_if_the_oracle_uses_it(tmp_path, sandbox, runners):
    oracle = PLAIN.with_code(f"{PLAIN.oracle.code}jest.fn()();\n")
    request = request_for(tmp_path, sandbox, PLAIN.files, [oracle], cache=runners / "environments")
    environment = next(candidates("javascript", request))
    assert environment.info.packages == ("jest@29.7.0",)
    assert environment.run(oracle, patch_for(request, PLAIN.fix)).outcome == "passed"


@pytest.mark.slow
def test_build_turns_down_a_weak_test_and_audit_says_what_it_cannot_check(tmp_path, runners):
    bench = Bench(PLAIN, tmp_path, runners, with_oracle=False)
    weak = "test('text', () => expect(require('fs').readFileSync('lib/shop.js', 'utf8'))"
    answers = {
        "test": [draft(f"{weak}.toContain('|| 1'));\n"), draft(PLAIN.oracle.code)],
        "alternative": alternative(PLAIN.wrong, "/ Math.max(1, prices.length)", PLAIN.source),
    }
    with BuildModel(**answers) as model:
        build(bench.path, bench.config(fixer=bench.fixer), model=model.spec())
    assert "passes-as-comment" in model.prompts("test")[1]
    (oracle,) = bench.bench.oracles(bench.id)
    assert (oracle.folder, oracle.code) == ("lib", PLAIN.oracle.code)
    (result,) = audit(bench.path, bench.config(repeats=2)).oracles
    assert (result.flags, result.kind) == ((), None)
    assert result.unchecked == {"kind": "calls are traced only in Python"}


@pytest.mark.slow
def test_a_registry_that_is_down_is_a_fault_and_a_missing_package_is_not(
    tmp_path, sandbox, monkeypatch
):
    status = 503
    files = {"package.json": '{"dependencies": {"made-up": "1"}}'}
    variables = {"npm_config_fetch_retries": "0"}
    request = request_for(tmp_path, sandbox, files, variables=variables)
    with Loopback(lambda _: (status, {})) as registry:
        monkeypatch.setenv("npm_config_registry", registry.url.replace("//", "//me:dummy-012345@"))
        with pytest.raises(StepError, match="did not answer"):
            next(candidates("javascript", request))
        status = 401
        with pytest.raises(StepError, match="refused the login"):
            next(candidates("javascript", request))
        status = 404
        failure = next(candidates("javascript", request))
    assert isinstance(failure, BuildFailure)
    assert "404" in failure.reason
    assert all(asked.headers["Authorization"] for asked in registry.requests)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"testResults": [{}]}', pytest.param("[" * 100_000, id="deep")]
)
def test_a_broken_report_is_refused(text):
    with pytest.raises(ValueError):
        read_results(text.encode(), "/workspace")
