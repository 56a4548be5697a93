"""One made-up case in each language. In each, `mean` of an empty list should be 0 and is not."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from functools import cache

import pytest

from reviewproof.engine.config import Config
from reviewproof.records import Case, Change, Comment, Oracle, Recipe, Standing, case_id
from reviewproof.report.load import load_report
from reviewproof.store import Benchmark
from reviewproof.trials.run import run
from tests.support.builds import request_for
from tests.support.outside import program
from tests.support.repos import Repo
from tests.support.runs import FINDS

DAY = "2025-12-01"


def shared_cache(tmp_path_factory):
    """One for all of xdist's workers, so that each runner is installed once."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "languages"


def needs_npm():
    program("npm", "install Node.js")
    if not _registry_answers():
        pytest.skip("needs npm's registry, from which jest and vitest are installed")


@cache
def _registry_answers():
    ask = ["npm", "view", "--fetch-retries=0", "--fetch-timeout=30000", "jest-get-type", "name"]
    return subprocess.run(ask, capture_output=True).returncode == 0


@dataclass(frozen=True)
class Sample:
    """In `source`, replacing `wrong` with `right` is the fix."""

    files: dict
    source: str
    wrong: str
    right: str
    oracle: Oracle
    recipe: dict = field(default_factory=dict)

    def edited(self, new):
        return {self.source: self.files[self.source].replace(self.wrong, new)}

    @property
    def fix(self):
        return self.edited(self.right)

    def with_code(self, code):
        return self.oracle.model_copy(update={"code": code})

    def request(self, folder, sandbox, cache):
        options = {"day": DAY, "cache": cache / "environments", **self.recipe}
        return request_for(folder, sandbox, self.files, [self.oracle], **options)


class Bench:
    """A sample as a benchmark."""

    def __init__(self, sample, folder, cache, *, with_oracle=True):
        self.sample, self.folder, self.cache = sample, folder, cache
        repo, date = Repo(folder / "repos/acme/shop"), f"{DAY}T12:00:00Z"
        base = repo.commit(sample.files | {sample.source: ""}, date=date)
        head, final = repo.commit(sample.files, date=date), repo.commit(sample.fix, date=date)
        self.id = case_id("acme/shop", 1, head)
        self.bench = Benchmark.create(folder / "bench")
        self.path = self.bench.path
        change = Change(repo="acme/shop", pr_number=1, head=head, base=base)
        text = "This goes wrong for an empty list."
        comment = Comment(id="c1", text=text, file=sample.source, start_line=2, end_line=2)
        self.bench.save_case(Case(id=self.id, change=change, comments=(comment,), final=final))
        if sample.recipe:
            self.bench.save_recipe(self.id, Recipe(**sample.recipe))
        if with_oracle:
            self.bench.save_oracle(self.id, sample.oracle)

    def config(self, **options):
        places = {"repos": self.folder / "repos", "cache": self.cache, "folder": self.folder}
        return Config(sandbox="bubblewrap", jobs=1, **places, **options)

    @property
    def fixer(self):
        (content,) = self.sample.fix.values()
        return f"cmd:cat >{self.sample.source} <<'END'\n{content}END"

    def run(self):
        """The outcome for a reviewer that finds the fault, and for one that finds nothing."""
        reviewers = {"finds": FINDS, "misses": """cmd:echo '{"findings": []}'"""}
        run(self.path, self.config(reviewers=reviewers, fixer=self.fixer, controls=("off",)))
        return [self.verdict(name) for name in reviewers]

    def environment(self):
        (info,) = self.bench.results(self.id).note("standing", Standing).environments
        return info

    def verdict(self, name):
        rows = load_report(self.path).verdicts
        return next(row.outcome for row in rows if row.reviewer == name)


def _oracle(language, filename, folder, code):
    names = {"id": "c1", "comment": "c1", "filename": filename, "folder": folder}
    return Oracle(language=language, code=code, **names)


_SUM = "prices.reduce((a, b) => a + b, 0)"
_GUARD = {"wrong": "/ prices.length", "right": "/ (prices.length || 1)"}
_EMPTY = 'test("empty", () => {\n  expect(mean([])).toBe(0);\n});\n'
_OWN = 'test("two", () => expect(mean([1, 3])).toBe(2));\n'

# No packages at all.
PLAIN = Sample(
    files={"lib/shop.js": f"exports.mean = (prices) =>\n  {_SUM} / prices.length;\n"},
    source="lib/shop.js",
    oracle=_oracle(
        "javascript", "oracle.test.js", "lib", f'const {{ mean }} = require("./shop");\n{_EMPTY}'
    ),
    **_GUARD,
)
# Its settings would leave the oracle out, and name a set-up file.
JEST = Sample(
    files={
        **PLAIN.files,
        "package.json": json.dumps(
            {
                "devDependencies": {"jest": "29.7.0"},
                "jest": {
                    "roots": ["spec"],
                    "testRegex": "spec/",
                    "setupFilesAfterEnv": ["<rootDir>/spec/start.js"],
                },
            }
        ),
        "spec/start.js": "global.started = true;\n",
        "spec/shop.test.js": f'const {{ mean }} = require("../lib/shop");\n{_OWN}',
    },
    source=PLAIN.source,
    oracle=PLAIN.with_code(f"{PLAIN.oracle.code}test('set up', () => expect(started).toBe(true));"),
    **_GUARD,
)
# In a folder of its own, with an alias that only its settings know.
VITEST = Sample(
    files={
        "web/package.json": json.dumps(
            {"type": "module", "devDependencies": {"vitest": "3.2.4", "vite": "6.4.1"}}
        ),
        "web/vitest.config.ts": "export default { resolve: { alias: { '@': '/src' } }, "
        "test: { include: ['spec/*'], setupFiles: ['./spec/start.ts'] } };\n",
        "web/spec/start.ts": "export {};\n",
        "web/src/shop.ts": "export const mean = (prices: number[]): number =>\n"
        f"  {_SUM} / prices.length;\n",
    },
    source="web/src/shop.ts",
    oracle=_oracle(
        "typescript",
        "oracle.test.ts",
        "web/src",
        f'import {{ expect, test }} from "vitest";\nimport {{ mean }} from "@/shop";\n{_EMPTY}',
    ),
    **_GUARD,
)
GO = Sample(
    files={
        "go.mod": "module example.org/shop\n\ngo 1.21\n",
        "till/mean.go": "package till\n\nfunc Mean(prices []float64) (sum float64) {\n"
        "\tfor _, price := range prices {\n\t\tsum += price\n\t}\n"
        "\treturn sum / float64(len(prices))\n}\n",
        "till/mean_test.go": 'package till\n\nimport "testing"\n\nvar none []float64\n\n'
        "func TestTwo(t *testing.T) {\n\tif Mean([]float64{1, 3}) != 2 {\n\t\tt.Fail()\n\t}\n}\n",
    },
    source="till/mean.go",
    wrong="len(prices)",
    right="max(1, len(prices))",
    oracle=_oracle(
        "go",
        "oracle_test.go",
        "till",
        'package till\n\nimport "testing"\n\nfunc TestOracle(t *testing.T) {\n'
        '\tif got := Mean(nil); got != 0 {\n\t\tt.Fatalf("got %v", got)\n\t}\n}\n',
    ),
)
# A language that we have no runner for. Its test script is the repository's own.
SHELL = Sample(
    files={
        "mean.sh": "mean() {\n    sum=0; for price; do sum=$((sum + price)); done\n"
        "    echo $((sum / $#))\n}\n",
        "tools/check.in": '#!/bin/sh\n. ./tools/settings\nsh -e "$1" || mark="<failure/>"\n'
        """echo "<testsuite><testcase name='empty'>$mark</testcase></testsuite>" >"$2"\n""",
        "tools/settings": "mark=\n",
    },
    source="mean.sh",
    wrong="$#))",
    right="($# ? $# : 1)))",
    oracle=_oracle("shell", "oracle.sh", "", '. ./mean.sh\n[ "$(mean)" = 0 ] # empty\n'),
    recipe={
        "install": ("install -D tools/check.in built/check",),
        "test": 'built/check "$RP_TEST" "$RP_JUNIT"',
        "protect": ("./tools/",),
    },
)
