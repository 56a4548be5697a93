"""A benchmark after a bad merge, a cut-off copy or a visit from macOS."""

import pytest

from reviewproof import Config, InputError, load_report
from tests.released.team import Team
from tests.support.runs import run_shop, trial_of


@pytest.fixture
def bench(tmp_path):
    return Team(tmp_path).bench


@pytest.mark.parametrize("pattern", ["cases/*/case.json", "cases/*/oracles/*/oracle.json"])
def test_a_missing_record_names_its_folder(bench, pattern):
    (path := min(bench.glob(pattern))).unlink()
    with pytest.raises(InputError, match=f"{path.name} is missing from {path.parent};"):
        load_report(bench)


def test_what_macos_and_python_leave_behind_is_ignored(bench):
    before = load_report(bench)
    for path in [*bench.rglob("*")]:
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7\xff")
    (left := bench / "cases/gone/oracles/c1/__pycache__").mkdir(parents=True)
    (left / "test.pyc").touch()
    assert load_report(bench).model_dump() == before.model_dump()


def test_every_damaged_file_is_named_at_once(bench):
    load_report(bench)
    cut, merged, empty = (
        min(bench.glob(f"results/*/{s}/*.json")) for s in ("fix", "review", "harm")
    )
    cut.write_text(cut.read_text()[:50])
    merged.write_text("{\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n}\n")
    empty.write_text("")
    with pytest.raises(InputError, match=r"3 damaged files.*can also be deleted") as raised:
        load_report(bench)
    causes = dict(part.split(".json:") for part in str(raised.value).split(": ", 1)[1].split("; "))
    assert "cut off" in causes[str(cut.with_suffix(""))]
    assert "2: has merge-conflict markers" in causes[str(merged.with_suffix(""))]
    assert "is empty" in causes[str(empty.with_suffix(""))]


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("step", ["fix", "verdict"])
def test_a_deleted_result_is_no_miss_and_is_made_again(shop, step):
    run_shop(shop)
    for path in shop.path.glob(f"results/*/{step}/*.json"):
        path.unlink()
    assert trial_of(shop).fault.kind == "missing-result"
    run_shop(shop, reviewers={})
    run_shop(shop)
    assert load_report(shop.path).reviewers["mine"].passed == 1


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_a_test_that_prints_50_mb_gets_its_verdict(shop):
    (oracle,) = shop.bench.oracles(shop.id)
    loud = "def test_empty(capfd):\n    with capfd.disabled():\n        print('x' * 50_000_000)\n"
    shop.set_oracle(oracle.code.replace("def test_empty():\n", loud))
    run_shop(shop)
    assert [verdict.outcome for verdict in trial_of(shop).verdicts] == ["passed"]
    assert sum(path.stat().st_size for path in shop.path.rglob("*")) < 500_000


@pytest.mark.parametrize("folder", ["", "cases"])
def test_a_config_inside_a_benchmark_is_read_only_when_named(shop, monkeypatch, caplog, folder):
    monkeypatch.chdir(shop.path / folder)
    (shop.path / folder / "reviewproof.toml").write_text('sandbox = "none"')
    assert Config.load().sandbox == "auto" and "--config" in caplog.text
    assert Config.load("reviewproof.toml").sandbox == "none"
