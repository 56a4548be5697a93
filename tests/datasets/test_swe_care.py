import json
import os
import shutil
import sys
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.datasets.exchange import export_swe_care, import_swe_care
from reviewproof.datasets.swe_care import read_cases
from reviewproof.datasets.swe_care_merge import merge_case
from reviewproof.datasets.swe_care_rows import case_from_row, row_from_case
from reviewproof.records import Comment
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError, SetupError
from tests.support.c_crab import CASE, contents, row, write_files
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.outside import shared_data

ROWS = "swe-care/code_review_task_instances.jsonl"
LINE = json.dumps(row())


@pytest.fixture(scope="module")
def real_rows():
    return [json.loads(line) for line in shared_data(ROWS).read_bytes().splitlines()]


def read(tmp_path, text, name="rows.jsonl"):
    return read_cases(write_files(tmp_path, {name: text}) / name, None, None)


def with_comment(**fields):
    return case_from_row(row(reference_review_comments=[{"text": "x"} | fields]), "row").comments[0]


@pytest.mark.slow
def test_real_rows_are_exported_as_they_were_imported(tmp_path, real_rows):
    done = reviewproof_json("import", "swe-care", shared_data(ROWS), "--into", tmp_path / "b")
    assert done == {"added": 3, "filled": 0, "unchanged": 0}
    lines = reviewproof("export", tmp_path / "b", "--format", "swe-care").stdout.splitlines()
    assert list(map(json.loads, lines)) == sorted(real_rows, key=lambda r: r["instance_id"])
    assert import_swe_care(shared_data(ROWS), tmp_path / "b").unchanged == 3


def retyped(row):
    comments = [
        {key: str(value) if isinstance(value, int) else value for key, value in comment.items()}
        | {"path": ".\\" + comment["path"].replace("/", "\\")}
        for comment in row["reference_review_comments"]
    ]
    return row | {"reference_review_comments": comments, "pull_number": str(row["pull_number"])}


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)),
        lambda rows: "\n".join(json.dumps(retyped(row), ensure_ascii=False) for row in rows),
        lambda rows: json.dumps(rows, indent=2),
    ],
)
def test_real_rows_as_people_save_them(tmp_path, real_rows, save):
    assert read(tmp_path, save(real_rows)) == read_cases(shared_data(ROWS), None, None)


def test_parquet(tmp_path, real_rows):
    io = pytest.importorskip("arro3.io", reason="needs the extra `hub`")
    from arro3.core import DataType, Field, Schema

    def kind(value):
        if isinstance(value, dict):
            return DataType.struct(fields(value))
        if isinstance(value, list):
            return DataType.list(Field("item", kind(value[0])))
        return DataType.string() if isinstance(value, str) else DataType.int64()

    def fields(values):
        return [Field(name, kind(value)) for name, value in values.items()]

    table = io.read_json(shared_data(ROWS), Schema(fields(real_rows[0])))
    io.write_parquet(table, tmp_path / "test-00000-of-00001.parquet")
    assert read_cases(tmp_path, None, None) == read_cases(shared_data(ROWS), None, None)
    with pytest.raises(InputError, match="not a parquet file, or cut off"):
        read(tmp_path, LINE, "rows.parquet")
    with pytest.raises(InputError, match="not a readable parquet file"):
        read(tmp_path, "PAR1 damaged PAR1", "rows.parquet")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "arro3.io", None)
    with pytest.raises(SetupError, match=r"reviewproof\[hub\]"):
        read(tmp_path, "", "rows.parquet")


def test_a_folder_is_read_by_split(tmp_path):
    dev = json.dumps(row(instance_id="dev-case"))
    write_files(tmp_path, {"data/test-0.jsonl": LINE, "data/dev-0.jsonl": dev, "latest.jsonl": dev})
    assert [case.id for case in read_cases(tmp_path, None, None)] == [CASE]
    assert [case.id for case in read_cases(tmp_path, None, "dev")] == ["dev-case"]
    with pytest.raises(InputError, match="has no split 'train'; it holds data/dev-0"):
        read_cases(tmp_path, None, "train")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("\n", "has no rows"),
        (f"{LINE}\n\n{LINE[:50]}", "rows.jsonl:3: not valid JSON"),
        (f"{LINE}\n{json.dumps(row(commit_to_review={}))}", ":2: commit_to_review.head_commit"),
        (json.dumps(row(instance_id="../../outside")), ":1: instance_id"),
        (json.dumps(row(repo="../shop")), ":1: repo"),
        (f"{LINE}\n{json.dumps(row(repo='acme/other'))}", "two different repositories"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_row_writes_nothing(tmp_path, text, error):
    before = contents(write_files(tmp_path, {"rows.jsonl": text}))
    with pytest.raises(InputError, match=error):
        import_swe_care(tmp_path / "rows.jsonl", tmp_path / "bench")
    assert contents(tmp_path) == before


def test_a_comment_is_placed_in_the_reviewed_commit():
    moved = with_comment(line=50, original_start_line=44, original_line=46)
    assert (moved.start_line, moved.end_line, moved.latest_line) == (44, 46, 50)
    assert with_comment(line=None, original_line=46).start_line == 46
    assert with_comment(line=3, diff_hunk="@@ -3 +2,0 @@\n-gone").side == "old"


texts = st.lists(st.sampled_from(["Why?", "Same.", "A typo."]), max_size=5)


@given(texts, texts)
def test_merging_keeps_every_comment_and_every_known_id(known_texts, new_texts):
    known, new = (
        case_from_row(row(reference_review_comments=[{"text": t} for t in each]), "row")
        for each in (known_texts, new_texts)
    )
    merged = merge_case(known, new)
    assert merged.comments[: len(known_texts)] == known.comments
    assert len({comment.id for comment in merged.comments}) == len(merged.comments)
    for text in {*known_texts, *new_texts}:
        found = sum(comment.text == text for comment in merged.comments)
        assert found == max(known_texts.count(text), new_texts.count(text))
    assert merge_case(merged, new) == merged


def test_export_reads_diffs_from_clones(shop, caplog):
    (bare,) = export_swe_care(shop.path)
    assert bare["merged_patch"] == ""
    assert "1 rows have an empty patch" in caplog.text
    (full,) = export_swe_care(shop.path, shop.config())
    assert "+def mean" in full["commit_to_review"]["patch_to_review"]
    assert "if prices else 0" in full["merged_patch"]
    (comment,) = case_from_row(full, "row").comments
    assert comment == shop.bench.case(shop.id).comments[0]


def test_export_uses_the_clones_that_a_benchmark_carries(shop):
    shutil.copytree(shop.config().repos, shop.path / "repos")
    (exported,) = export_swe_care(shop.path)
    assert "if prices else 0" in exported["merged_patch"]


def test_export_spells_out_a_threads_speakers():
    case = case_from_row(row(), "row")
    thread = Comment(id="c1", text="Guard.", messages=case.comments[3].messages)
    exported = row_from_case(case.model_copy(update={"comments": (thread,)}))
    assert exported["reference_review_comments"][0]["text"] == case.comments[3].text


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A mock of the hub on loopback, with one data set at one revision."""
    pytest.importorskip("huggingface_hub", reason="needs the extra `hub`")
    name, commit = "inclusionAI/SWE-CARE", "c" * 40
    files = [{"rfilename": file} for file in ("README.md", "dev.jsonl", "test.jsonl")]
    about = json.dumps({"id": name, "sha": commit, "siblings": files})
    served = {f"api/datasets/{name}/revision/0.2.0": about}
    served[f"datasets/{name}/resolve/{commit}/test.jsonl"] = LINE

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", sha256(LINE.encode()).hexdigest())
            super().end_headers()

    handler = partial(Handler, directory=write_files(tmp_path / "served", served))
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        for variable in [v for v in os.environ if v.startswith(("HF_", "HUGGING"))]:
            monkeypatch.delenv(variable)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield name
        server.shutdown()


@pytest.mark.slow
def test_a_hub_name_is_read_at_the_published_revision(tmp_path, hub):
    command = ("import", "swe-care", hub, "--into", tmp_path / "bench")
    assert "at revision 9.9" in refusal(*command, "--revision", "9.9")
    reviewproof(*command)
    assert Benchmark(tmp_path / "bench").case_ids() == [CASE]
