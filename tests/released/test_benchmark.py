"""A benchmark written by release 770c275 opens whole, and nothing in it is paid for again."""

import json
import shutil

import pytest

from tests.released.team import HERE, Team

FIGURES = json.loads((HERE / "figures.json").read_text())
needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def only(found, wanted):
    """`found`, without the keys that `wanted` lacks."""
    if isinstance(wanted, dict):
        return {key: only(found[key], value) for key, value in wanted.items()}
    if isinstance(wanted, list):
        return [only(*pair) for pair in zip(found, wanted, strict=True)]
    return pytest.approx(found) if isinstance(wanted, float) else found


def test_it_reports_the_same_figures(team):
    report = team.json("report", "bench")
    assert only(report, FIGURES) == FIGURES
    earned = {(f["reviewer"], *f["earned"]) for f in report["findings"] if f.get("earned")}
    names = ("model", "model+judge", "script", "elsewhere", "elsewhere+judge")
    assert earned == {(name, "c1") for name in names}


def test_no_file_is_lost(team):
    def logs():
        return {path.read_bytes() for path in team.bench.rglob("*.log")}

    before, keys = logs(), team.keys()
    team("report", "bench", "--output", "report.html")
    assert "divides by zero" in (team.folder / "report.html").read_text()
    assert logs() >= before
    assert all(len(team.keys()[folder]) >= len(keys[folder]) for folder in keys)


@pytest.mark.slow
@needs_bubblewrap
def test_working_on_it_again_calls_no_model(team):
    reviews = {path: path.read_bytes() for path in team.bench.glob("results/*/review/*.log")}
    team.work()
    assert team.calls == []
    assert {p.read_bytes() for p in team.bench.glob("results/*/review/*.log")} == {
        *reviews.values()
    }
    report = team.json("report", "bench")
    for name in ("model", "model+judge", "script", "served", "elsewhere", "elsewhere+judge"):
        assert (
            only(report["reviewers"][name], FIGURES["reviewers"][name])
            == FIGURES["reviewers"][name]
        )

    team.forget_what_was_built()
    assert team.json("build", "bench")["oracles"] == 3
    assert team.calls == []


@pytest.mark.slow
@needs_bubblewrap
def test_a_fresh_run_gives_each_paid_step_its_known_key(team):
    """A key in keys.json changes only together with a migration of what is stored under it."""
    team("report", "bench")
    team.forget_what_was_built()
    team.forget_results()
    team.work()
    found, known = team.keys(), json.loads((HERE / "keys.json").read_text())
    assert {f: [key for key in found[f] if key in keys] for f, keys in known.items()} == known
