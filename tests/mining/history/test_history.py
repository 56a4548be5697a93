"""Escaped and planted bugs from a real repository, mined and run by the real commands."""

import shutil
import subprocess

import pytest

from reviewproof.engine.config import Config
from reviewproof.engine.context import Context
from reviewproof.store import Benchmark
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.history import DISCOUNT, Library

CONFIG = '[environments."*"]\npython = "current"\n'
BOTH = ("--source", "escaped", "--source", "planted")
pytestmark = pytest.mark.slow


class Mined:
    def __init__(self, folder):
        self.folder, self.library = folder, Library(folder / "acme/shop")
        self.env = {"REVIEWPROOF_CACHE": str(folder / "cache"), "XDG_STATE_HOME": str(folder)}
        (folder / "reviewproof.toml").write_text(CONFIG)
        self.before = self.clone_files()
        self.result = self.json("mine", "acme/shop", *BOTH, "--into", "bench", "--twins", 1)
        self.bench = Benchmark(folder / "bench")

    def json(self, *arguments):
        return reviewproof_json(*arguments, cwd=self.folder, env=self.env)

    def clone_files(self):
        return {p: p.read_bytes() for p in self.library.path.rglob("*") if p.is_file()}

    def cases(self, step, source):
        made = (case for case in self.bench.cases() if case.source == source)
        return [case for case in made if case.group.endswith(self.library.commits[step][:7])]

    def explain(self, step, source):
        commit = self.library.commits[step]
        arguments = ("mine", "acme/shop", "--source", source, "--into", "bench", "--commit", commit)
        return reviewproof(*arguments, cwd=self.folder, env=self.env).stdout


@pytest.fixture(scope="module")
def mined(sandbox, tmp_path_factory):
    return Mined(tmp_path_factory.mktemp("history"))


def test_a_regression_is_traced_to_the_merge_that_brought_it_in(mined):
    (case,) = mined.cases("tax", "escaped")
    (oracle,) = mined.bench.oracles(case.id)
    assert case.change.head == mined.library.commits["tax"]
    assert case.change.title == "Let the total include tax"
    assert (oracle.source, oracle.bug.kind, oracle.bug.start_line) == ("escaped", "regression", 2)
    assert oracle.bug.fix_commit == mined.library.commits["fix-total"]
    assert "+    return sum(prices) + tax" in oracle.reference_patch
    names = {test.rpartition("::")[2] for tests in oracle.tests.values() for test in tests}
    assert names == {"test_equal", "test_tax"}  # the second fails if the change is reverted


def test_a_bug_in_new_code_is_traced_to_that_code(mined):
    (case,) = mined.cases("parse", "escaped")
    assert mined.bench.oracles(case.id)[0].bug.kind == "bug in new code"


def test_the_funnel_says_why_any_one_commit_gave_nothing(mined):
    assert "dropped: the bug is older than the search goes" in mined.explain("fix-label", "escaped")
    assert "dropped: no code in a language that we read" in mined.explain("docs", "planted")
    stages = mined.result["history"]["escaped"]["stages"]
    assert [stage["changes"] for stage in stages] == [7, 6, 3, 3, 2, 2]


def test_no_object_ref_or_message_gives_a_planted_bug_away(mined, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(mined.folder))
    context = Context(mined.bench, Config(cache=mined.folder / "cache"))
    cases = mined.cases("discount", "planted")
    (twin,) = [case for case in cases if case.twin]
    assert len(cases) > 1
    for case in cases:
        git_dir = context.open_case(case.id)[1].layers(history=True)[1] / ".git"
        argv = ["git", f"--git-dir={git_dir}", "cat-file", "--batch-all-objects", "--batch"]
        objects = subprocess.run(argv, capture_output=True, check=True).stdout
        assert b"test_discount" not in objects
        assert (DISCOUNT.encode() in objects) == (case == twin)
        assert mined.library.commits["discount"].encode() not in objects
        same = {"head", "diff"}
        assert case.change.model_dump(exclude=same) == twin.change.model_dump(exclude=same)
        assert case.id.startswith("acme__shop-planted@")
        assert len(mined.bench.oracles(case.id)) == (case != twin)
    assert twin.change.commit_message == "Give members a discount\n\nSee"
    assert {place.end_line for place in twin.twin.places} == {12}
    assert len(twin.twin.places) == len(cases) - 1


def test_the_clone_is_only_read_and_its_path_is_not_in_the_benchmark(mined):
    assert mined.clone_files() == mined.before
    files = [path for path in mined.bench.path.rglob("*") if path.is_file()]
    assert not [path for path in files if str(mined.folder).encode() in path.read_bytes()]


def test_a_second_run_adds_nothing(mined):
    again = mined.json("mine", "acme/shop", *BOTH, "--into", "bench")["history"]
    for source, result in again.items():
        assert result == mined.result["history"][source] | {"new_oracles": 0}


def test_run_finds_the_folder_hides_it_and_counts_every_oracle(mined):
    shutil.copytree(mined.bench.path, mined.folder / "copy")
    peek = f"peek=cmd:test ! -e {mined.library.path}/shop.py && echo '{{\"findings\": []}}'"
    mined.json("run", "copy", "--reviewer", peek, "--fixer", "suggestions")
    report = mined.json("report", "copy")
    total = sum(result["oracles"] for result in mined.result["history"].values())
    peeked, ceiling = report["reviewers"]["peek"], report["controls"]["control-human"]
    assert (peeked["passed"], peeked["total"], peeked["reviews"]["failed"]) == (0, total, 0)
    assert ceiling["passed"] == total
    assert [o for o in mined.json("audit", "copy", "--repeats", 1)["oracles"] if o["flags"]] == []
    advice = mined.json("advise", "copy", "peek")
    drawn, held = (
        {mined.bench.case(case).group for case in advice[half]}
        for half in ("drawn_from", "held_out")
    )
    assert advice["missed"] and held and not drawn & held  # variants would give each other away


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("./acme", *BOTH), "is not the top folder of a git repository"),
        (("./nowhere", *BOTH), "is not a folder"),
        (("./acme/shop",), "a folder has no comments"),
        (("acme/shop", *BOTH, "--since", "2030-01-01"), "has no change to mine"),
        (("acme/shop", *BOTH, "--commit", "abcdef0"), "is not a step of the default branch"),
    ],
)
def test_bad_input_is_refused_before_a_benchmark_is_made(mined, arguments, message):
    assert message in refusal("mine", *arguments, "--into", "no", cwd=mined.folder, env=mined.env)
    assert not (mined.folder / "no").exists()
