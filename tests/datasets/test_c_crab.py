import json
import zipfile

import pytest

from reviewproof.datasets import archives
from reviewproof.datasets.exchange import import_swe_care
from reviewproof.datasets.import_c_crab import import_c_crab
from reviewproof.records import Review
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError
from tests.support.c_crab import (
    CASE,
    COMMENTS,
    HEAD,
    RAW,
    contents,
    release,
    results,
    row,
    write_files,
    zipped,
)
from tests.support.cli import refusal, reviewproof_json

PACKINGS = ["zips", "unpacked", "one zip"]


def imported(tmp_path, name="release", **options):
    import_c_crab(release(tmp_path / name, **options), tmp_path / "bench")
    return Benchmark(tmp_path / "bench")


def trial(bench, tool):
    (only,) = bench.results(CASE).trials(bench.entrant(tool))
    return only


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("packing", PACKINGS)
def test_archives_are_joined_by_text_and_in_order(tmp_path, packing, full):
    bench = imported(tmp_path, packing=packing, full=full)
    assert [(o.comment, o.filename, o.code, o.reference_patch) for o in bench.oracles(CASE)] == [
        ("c3", "test_3.py", "# test 3\n", "ref 3"),
        ("c4", "test_4.py", "# test 4\n", "ref 4"),
    ]
    keen = trial(bench, "keen")
    assert [(v.oracle_digest, v.outcome) for v in keen.verdicts] == list(
        zip([o.digest for o in bench.oracles(CASE)], ["passed", "failed"], strict=True)
    )
    assert (keen.fix.patch, keen.review.count) == ("fix", 1)
    assert [comment.text for comment in bench.case(CASE).comments] == COMMENTS


def test_results_alone_leave_the_rest_unknown(tmp_path):
    bench = imported(tmp_path)
    case = bench.case(CASE)
    assert (case.change.head, case.change.base, case.change.diff) == ("abcdef1", None, None)
    assert (case.comments[3].file, case.comments[3].request) == ("f4.py", "Guard.")
    assert trial(bench, "mute-1.0").review.state == "missing"
    assert bench.imported_review(CASE, "keen") is None


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_full_release_adds_commits_places_and_findings(tmp_path, packing):
    bench = imported(tmp_path, packing=packing, full=True)
    case = bench.case(CASE)
    assert (case.change.head, case.change.diff, case.final) == (HEAD, "the diff", "f" * 40)
    assert [comment.end_line for comment in case.comments] == [10, 20, 30, 40]
    (finding,) = bench.imported_review(CASE, "keen").findings
    assert (finding.file, finding.start_line, finding.message) == ("f3.py", 30, "Wrong.")
    assert trial(bench, "keen").review.findings == (finding,)
    assert trial(bench, "mute-1.0").review.state == "failed"


def test_findings_that_the_recorded_fix_was_not_made_from_are_kept_apart(tmp_path):
    archives = results()
    archives["results_eval_keen"]["num_findings"] = 5
    bench = imported(tmp_path, archives=archives, full=True)
    assert trial(bench, "keen").review == Review(state="ok", recorded_count=5)
    assert bench.imported_review(CASE, "keen").count == 1


@pytest.mark.parametrize("order", [(False, True), (True, False), (True, True)])
def test_importing_again_only_adds(tmp_path, order):
    bench = imported(tmp_path, "first", full=order[0])
    case, oracle = bench.case(CASE), bench.oracles(CASE)[0]
    labelled = case.comments[0].model_copy(update={"category": "design"})
    bench.save_case(case.model_copy(update={"comments": (labelled, *case.comments[1:])}))
    bench.save_oracle(CASE, edited := oracle.model_copy(update={"code": "# mine\n"}))
    imported(tmp_path, "second", full=order[1])
    comments = bench.case(CASE).comments
    assert (len(comments), comments[0].category, comments[0].end_line) == (4, "design", 10)
    assert bench.oracles(CASE)[0] == edited
    assert len(trial(bench, "keen").review.findings) == 1


def test_swe_care_rows_before_or_after_give_the_same_case(tmp_path):
    rows = write_files(tmp_path, {"rows.jsonl": json.dumps(row())}) / "rows.jsonl"
    import_swe_care(rows, tmp_path / "a/bench")
    before, after = imported(tmp_path / "a"), imported(tmp_path / "b")
    import_swe_care(rows, after.path)
    assert before.case(CASE) == after.case(CASE) == imported(tmp_path, full=True).case(CASE)


def test_a_case_with_other_comments_or_a_taken_name_stops_the_import(tmp_path):
    other = row(reference_review_comments=[{"text": "Another."}])
    write_files(tmp_path, {"rows.jsonl": json.dumps(other)})
    import_swe_care(tmp_path / "rows.jsonl", tmp_path / "bench")
    before = contents(tmp_path / "bench")
    with pytest.raises(InputError, match="numbered otherwise"):
        imported(tmp_path)
    assert contents(tmp_path / "bench") == before
    Benchmark(tmp_path / "bench").add_reviews("keen", {}, "elsewhere")
    with pytest.raises(InputError, match="another reviewer named keen"):
        imported(tmp_path)


MEMBER = f"testgen_combined/{CASE}/result.json"
TESTS = f"{RAW}/testgen_combined.zip"


def changed_tests(**changes):
    return json.dumps(results()["testgen_combined"] | changes)


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({TESTS: zipped({MEMBER: changed_tests()})[:-30]}, "testgen_combined.zip: broken archive"),
        ({TESTS: zipped({"other.txt": ""})}, "it has no testgen_combined"),
        ({TESTS: zipped({MEMBER: "{\n,"})}, "result.json:2: not valid JSON"),
        ({TESTS: zipped({MEMBER: changed_tests(results=[{}])})}, "results.0.comment_text"),
        ({TESTS: zipped({MEMBER: changed_tests(results=[])})}, "has no test for"),
        ({TESTS: zipped({MEMBER: changed_tests(instance_id="../x-1@1234567")})}, "instance_id"),
        ({f"old/{MEMBER}": changed_tests(results=[])}, "a second, different result"),
        ({"stage0_all.jsonl": f"{json.dumps(row())}\n{{}}"}, "stage0_all.jsonl:2: repo"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, files, error):
    folder = write_files(release(tmp_path / "release"), files)
    with pytest.raises(InputError, match=error):
        import_c_crab(folder, tmp_path / "bench")
    assert list(tmp_path.iterdir()) == [folder]


def test_paths_in_the_data_stay_inside_the_benchmark(tmp_path):
    archives = results()
    archives["testgen_combined"]["results"][2]["test_file"] = "../../../../../out.py"
    bench = imported(tmp_path, archives=archives)
    assert list(tmp_path.rglob("out.py")) == [bench.case_folder(CASE) / "oracles/c3/out.py"]


def test_an_unpacked_copy_and_a_macs_leftovers_change_nothing(tmp_path):
    folder = release(tmp_path / "release")
    import_c_crab(folder, tmp_path / "plain")
    with zipfile.ZipFile(folder / TESTS) as archive:
        archive.extractall(folder / RAW)
    import_c_crab(write_files(folder, {f"__MACOSX/{MEMBER}": b"\xff"}), tmp_path / "mixed")
    assert contents(tmp_path / "mixed") == contents(tmp_path / "plain")


def test_limits_on_archives(tmp_path, monkeypatch):
    deep = zipped({"testgen_combined.zip": zipped({"testgen_combined.zip": zipped({})})})
    with pytest.raises(InputError, match="nested more than 2 deep"):
        import_c_crab(write_files(tmp_path, {"deep.zip": deep}) / "deep.zip", tmp_path / "bench")
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks past the limit"):
        imported(tmp_path)


@pytest.mark.slow
def test_the_command(tmp_path):
    command = ("import", "c-crab", tmp_path / "release", "--into", tmp_path / "bench")
    assert "no such file or folder" in refusal(*command)
    release(tmp_path / "release")
    counts = {"cases": 1, "repositories": 1, "oracles": 2}
    assert reviewproof_json(*command) == counts | {"reviewers": ["keen", "mute-1.0"]}
