"""c-CRAB's real results give its published figures."""

import zipfile
from collections import Counter

import pytest

from reviewproof.datasets.c_crab import convert, read_release
from reviewproof.datasets.import_c_crab import import_c_crab
from reviewproof.records import Funnel
from reviewproof.store import Benchmark
from reviewproof.util.diff import parse_diff
from tests.support.outside import shared_data


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    path = tmp_path_factory.mktemp("c-crab") / "bench"
    done = import_c_crab(shared_data("c-crab"), path)
    assert (done.cases, done.oracles, done.repositories) == (184, 234, 67)
    return Benchmark(path)


@pytest.fixture(scope="module")
def trials(bench):
    entrants = bench.entrants()
    return [t for case in bench.case_ids() for e in entrants for t in bench.results(case).trials(e)]


def passes(trials):
    return {(t.case, v.oracle) for t in trials for v in t.verdicts if v.outcome == "passed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "passed", "findings", "missing"),
    [
        ("claude-code", 75, 1336, 0),
        ("devin", 58, 1344, 0),
        ("pr-agent", 54, 524, 6),
        ("codex", 47, 324, 20),
    ],
)
def test_each_tools_figures(trials, tool, passed, findings, missing):
    own = [trial for trial in trials if trial.reviewer == tool]
    assert (len(own), len(passes(own))) == (184, passed)
    assert sum(trial.review.count for trial in own) == findings
    assert sum(trial.review.state == "missing" for trial in own) == missing


def test_the_union(trials):
    assert len(passes(trials)) == 97


def test_oracles_are_whole_and_match_their_verdicts(bench, trials):
    oracles = {(case, o.id): o for case in bench.case_ids() for o in bench.oracles(case)}
    assert Counter(o.language for o in oracles.values()) == {"python": 228, "javascript": 6}
    assert sum("/workspace" in o.code for o in oracles.values()) == 162
    assert all(
        v.oracle_digest == oracles[t.case, v.oracle].digest for t in trials for v in t.verdicts
    )
    assert [stage.comments for stage in bench.note("funnel", Funnel).stages][-1] == 234


def test_every_recorded_patch_is_readable(trials):
    patches = [trial.fix.patch for trial in trials if trial.fix and trial.fix.patch]
    assert len(patches) == 695
    for patch in patches:
        files = parse_diff(patch)
        assert len(files) == f"\n{patch}".count("\ndiff --git ")
        assert sum(len(file.hunks) for file in files) == patch.count("\n@@ -")


@pytest.mark.slow
def test_unpacked_results_are_the_same(tmp_path):
    source = shared_data("c-crab")
    for path in source.rglob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(tmp_path)
    assert list(convert(read_release(tmp_path))) == list(convert(read_release(source)))
