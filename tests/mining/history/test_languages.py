"""Both sources in JavaScript, TypeScript and Go, and faults that a model proposes."""

import json

import pytest

from reviewproof import MineOptions, mine
from reviewproof.engine.config import Config
from reviewproof.mining.history.repository import open_repository
from reviewproof.records import Recipe
from reviewproof.store import Benchmark
from tests.support.history import Library
from tests.support.languages import needs_npm, shared_cache
from tests.support.model_server import ModelServer
from tests.support.outside import program
from tests.support.repos import Repo

SCRIPT = "function fee(count) {\n  return count >= 10 ? 0 : %s;\n}\n"
JEST = {
    "files": {"package.json": json.dumps({"devDependencies": {"jest": "29.7.0"}})},
    "code": ("lib/shop.js", SCRIPT + "module.exports = { fee };\n"),
    "tests": ("lib/shop.test.js", 'const { fee } = require("./shop");\n'),
    "test": 'test("%d", () => expect(fee(%d)).toBe(%d));\n',
    "mend": "count && 5",
}
VITEST = JEST | {
    "files": {
        "package.json": json.dumps({"devDependencies": {"vitest": "3.2.4", "vite": "6.4.1"}})
    },
    "code": ("lib/shop.ts", "export " + SCRIPT.replace("(count)", "(count: number)")),
    "tests": ("lib/shop.test.ts", 'import { fee } from "./shop";\n'),
}
GO = {
    "files": {"go.mod": "module example.org/shop\n\ngo 1.21\n"},
    "code": (
        "shop.go",
        "package shop\n\nfunc Fee(count int) int {\n\tif count >= 10 {\n\t\treturn 0\n\t}\n"
        "\treturn %s\n}\n",
    ),
    "tests": ("shop_test.go", 'package shop\n\nimport "testing"\n'),
    "test": "\nfunc TestFee%d(t *testing.T) {\n\tif Fee(%d) != %d {\n\t\tt.Fatal()\n\t}\n}\n",
    "mend": "5 * min(count, 1)",
}


@pytest.mark.slow
@pytest.mark.parametrize("sample", [JEST, VITEST, GO], ids=["jest", "vitest", "go"])
def test_both_sources_give_an_oracle(sample, sandbox, tmp_path, tmp_path_factory):
    program("go", "install Go") if sample is GO else needs_npm()
    repo = Repo(tmp_path / "acme/shop")
    (path, code), (test_path, header) = sample["code"], sample["tests"]
    tests = header + sample["test"] % (10, 10, 0)
    repo.commit(sample["files"], "Start", date="2025-12-01T12:00:00Z")
    head = repo.commit({path: code % "5", test_path: tests}, "Fees", date="2025-12-02T12:00:00Z")
    fix = {path: code % sample["mend"], test_path: tests + sample["test"] % (0, 0, 0)}
    repo.commit(fix, "Fix the fee of an empty basket", date="2025-12-03T12:00:00Z")
    config = Config(cache=shared_cache(tmp_path_factory), sandbox="bubblewrap")
    options = MineOptions(source=("escaped", "planted"), twins=0, variants=1)
    mine(str(repo.path), tmp_path / "bench", config, options)
    bench = Benchmark(tmp_path / "bench")
    (escaped,) = [case for case in bench.cases() if case.source == "escaped"]
    (planted,) = [
        case for case in bench.cases() if case.source == "planted" and case.group == escaped.group
    ]
    assert escaped.change.head == head
    assert "count >= 10" not in planted.change.diff
    assert "count >= 10" in bench.oracles(planted.id)[0].reference_patch
    assert test_path not in planted.change.diff


@pytest.mark.slow
def test_a_models_faults_face_the_same_checks_and_are_paid_for_once(sandbox, tmp_path):
    library = Library(tmp_path / "acme/shop")
    edits = [
        ("sum(prices)", "0"),
        ("price - 5", "cost - 5"),
        (">= 10", "in (10, 11)"),
        ("- 5", "- 4"),
    ]
    faults = [{"file": "shop.py", "old": old, "new": new, "why": "Too dear."} for old, new in edits]
    config = Config(environments={"*": Recipe(python="current")})
    with ModelServer({"faults": faults}) as server:
        chosen = {"commit": library.commits["discount"], "variants": 1, "twins": 0}
        options = MineOptions(source="planted", model=server.spec(), **chosen)
        result = mine(str(library.path), tmp_path / "bench", config, options).history["planted"]
        (tmp_path / "bench/history.json").unlink()
        mine(str(library.path), tmp_path / "bench", config, options)
        (asked,) = server.requests
    assert "test_discount" not in "".join(asked.messages)
    assert {"a linter reports it", "no test catches it"} <= {*result.faults}
    bench = Benchmark(tmp_path / "bench")
    (case,) = bench.cases()
    assert "+        return price - 4" in case.change.diff
    assert bench.oracles(case.id)[0].bug.text.startswith("Too dear.")


@pytest.mark.parametrize(
    ("origin", "name", "url"),
    [
        (None, "my-work/shop", None),
        ("../elsewhere/shop.git", "my-work/shop", None),
        ("git@github.com:acme/store.git", "acme/store", None),
        ("https://me:pw@git.example.org/a/b/c.git", "a/b/c", "https://git.example.org/a/b/c.git"),
    ],
)
def test_a_folder_is_named_after_its_origin_or_its_path(tmp_path, monkeypatch, origin, name, url):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    repo = Repo(tmp_path / "my work/shop")
    repo.commit({})
    if origin:
        repo.git("remote", "add", "origin", origin)
    monkeypatch.chdir(repo.path)
    found = open_repository(".", None)
    assert (found.name, found.clone_url) == (name, url)
