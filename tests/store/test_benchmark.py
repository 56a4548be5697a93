import pytest
from pydantic import ValidationError

from reviewproof.records import Oracle
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError
from tests.support.cli import refusal


def test_a_folder_that_is_no_benchmark_is_refused(tmp_path):
    assert "is not a benchmark" in refusal("audit", tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "benchmark.json").write_text('{"format": 3, "more": true}')
    assert "format 3 is newer" in refusal("audit", tmp_path)


def test_someone_elses_folder_is_never_written_to(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="neither a benchmark nor an empty folder"):
        Benchmark.create(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_failed_import_leaves_nothing(tmp_path):
    with pytest.raises(InputError), Benchmark.filling(tmp_path / "bench"):
        raise InputError("a broken row")
    assert list(tmp_path.iterdir()) == []


def test_a_broken_case_names_its_file_and_line(shop):
    (shop.bench.case_folder(shop.id) / "case.json").write_text('{\n"id": oops}')
    with pytest.raises(InputError, match=r"case\.json:2: not valid JSON"):
        shop.bench.case(shop.id)


def test_an_oracle_saved_on_windows_is_the_same_oracle(shop):
    (before,) = shop.bench.oracles(shop.id)
    for path in shop.path.glob("cases/*/oracles/c1/*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert shop.bench.oracles(shop.id) == [before]


def test_a_case_pattern_must_match(shop):
    assert shop.bench.case_ids(["acme__*", "*-1@*"]) == [shop.id]
    with pytest.raises(InputError, match="matches 'other'"):
        shop.bench.case_ids(["acme__*", "other"])


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a/b", "..", "a\\b", "", "a\n"])
def test_no_name_can_leave_the_benchmark(shop, name):
    with pytest.raises(ValidationError):
        Oracle(id="a", comment="a", filename=name, code="")
    with pytest.raises(InputError):
        shop.bench.results(name)
