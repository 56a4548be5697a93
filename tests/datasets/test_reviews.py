import json

import pytest

from reviewproof.datasets.exchange import import_reviews
from reviewproof.datasets.swe_care_rows import case_from_row
from reviewproof.records import Entrant, Profile
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError
from tests.support.c_crab import CASE, HEAD, collected, contents, row, write_files, zipped
from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.outside import shared_data

ANSWER = json.dumps({"findings": [{"file": "a.py", "line": 4, "message": "Wrong."}]})
DEFECT = "<defect>\nfile_path: a.py\nline: 4\nsuggestion: Wrong.\n</defect>"
RDJSON = json.dumps(
    {"message": "Wrong.", "location": {"path": "a.py", "range": {"start": {"line": 4}}}}
)
PLACE = {"artifactLocation": {"uri": "file:///ci/a.py"}, "region": {"startLine": 4}}
RESULT = {"message": {"text": "Wrong."}, "locations": [{"physicalLocation": PLACE}]}
SARIF = json.dumps({"runs": [{"results": [RESULT]}]})


@pytest.fixture
def bench(tmp_path):
    bench = Benchmark.create(tmp_path / "bench")
    bench.save_case(case_from_row(row(), "row"))
    return bench


def load(bench, files, path="", name="mine", **options):
    folder = write_files(bench.path.with_name("reviews"), files)
    return import_reviews(folder / path, bench.path, name, **options)


def prediction(text, case=CASE):
    return json.dumps({"instance_id": case, "review_text": text}) + "\n"


def brief(review):
    return [(f.file, f.start_line, f.message) for f in review.findings]


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({f"{CASE}.json": ANSWER}, ""),
        ({f"{CASE}.json": ANSWER}, f"{CASE}.json"),
        ({f"out/{CASE}.sarif.json": SARIF, ".git/config": "", ".DS_Store": b"\xff"}, ""),
        ({f"{CASE}.rdjsonl": RDJSON}, ""),
        ({f"{CASE}.json": ANSWER.encode("utf-16")}, ""),
        ({"p.jsonl": prediction(DEFECT).encode("utf-16")}, "p.jsonl"),
        ({f"{CASE.upper()}.TXT": "\ufeff" + DEFECT.replace("\n", "\r\n")}, ""),
        ({f"acme__shop-7@{HEAD}": ANSWER}, ""),
        ({f"{CASE}/result.json": ANSWER, f"{CASE}/raw.txt": "log"}, ""),
        ({"all.zip": zipped({"v1.0/": "", f"v1.0/{CASE}.md": DEFECT})}, "all.zip"),
        ({"p.jsonl": prediction(DEFECT) * 2}, "p.jsonl"),
    ],
)
def test_layouts_and_formats(bench, files, path):
    done = load(bench, files, path, roots=["/ci"])
    assert (done.reviewers, done.unknown) == ({"mine": {"ok": 1}}, ())
    assert brief(bench.imported_review(CASE, "mine")) == [("a.py", 4, "Wrong.")]


def test_the_real_prediction_keeps_its_prose(bench):
    path = shared_data("swe-care/min__oracle__deepseek-reasoner.jsonl")
    written = json.loads(path.read_bytes())
    bench.save_case(case_from_row(row(instance_id=written["instance_id"]), "row"))
    import_reviews(path, bench.path, "mine")
    review = bench.imported_review(written["instance_id"], "mine")
    assert [finding.start_line for finding in review.findings] == [174, 91]
    assert review.text == written["review_text"]


@pytest.mark.parametrize(
    ("suffix", "text", "state"),
    [
        ("json", '{"findings": []}', "empty"),
        ("rdjsonl", "", "empty"),
        ("json", "", "failed"),
        ("json", '{"findings": [], "error": "quota"}', "failed"),
        ("md", "# Review\n\nLooks fine. No issues found!", "empty"),
        ("md", "a.py:4 gives this for one item:\n```json\n[]\n```", "ok"),
        ("md", "Looks fine, but it leaks.", "ok"),
    ],
)
def test_states(bench, suffix, text, state):
    load(bench, {f"{CASE}.{suffix}": text})
    (trial,) = bench.results(CASE).trials(bench.entrant("mine"))
    assert (trial.review.state, trial.review.unsettled) == (state, False)


def test_the_collectors_tools_become_reviewers(bench):
    data = collected()
    titled = {"file": "a.py", "start_line": "2", "issue_header": "Leak", "issue_content": "Close."}
    data["tools"]["keen"]["findings"] += [titled, {"file": "b.py", "comment": ""}]
    files = {f"{CASE}/result.json": json.dumps(data), f"{CASE}/keen.txt": "raw"}
    assert load(bench, files, name=None).reviewers == {"keen": {"ok": 1}, "mute-1.0": {"failed": 1}}
    assert brief(bench.imported_review(CASE, "keen")) == [
        ("f3.py", 30, "Wrong."),
        ("a.py", 2, "Leak: Close."),
        ("b.py", None, "(no text)"),
    ]
    assert list(load(bench, files, name="keen").reviewers) == ["keen"]
    assert list(load(bench, files, name="v2").reviewers) == ["v2-keen", "v2-mute-1.0"]


def test_what_is_skipped_is_said(bench, caplog):
    bench.save_case(case_from_row(row(instance_id="unreviewed"), "row"))
    done = load(bench, {f"{CASE}.json": ANSWER, "acme__shop-9@1234567.json": ANSWER})
    assert done.unknown == ("acme__shop-9@1234567.json",)
    for warning in ("skipped 1 that match no case", "no review of 1 of the 2 cases"):
        assert warning in caplog.text


def test_a_file_that_cannot_be_read_stores_nothing_and_spares_the_others(bench):
    bench.save_case(case_from_row(row(instance_id="other"), "row"))
    with pytest.raises(InputError, match=r"1 could not be read.*other.json"):
        load(bench, {f"{CASE}.json": ANSWER, "other.json": "{"})
    assert [bool(bench.imported_review(case, "mine")) for case in (CASE, "other")] == [True, False]


@pytest.mark.parametrize(
    ("uri", "base"),
    [
        ("file:///home/ci/shop/", None),
        ("file:///D:/a/shop/", None),
        ("/", None),
        ("", "file:///x/"),
    ],
)
def test_the_checkout_of_another_machine_is_found_from_the_cases_files(shop, uri, base):
    def log(*files):
        places = [{"uri": uri + file, "uriBaseId": "HERE"} for file in files]
        edit = {"deletedRegion": {"startLine": 6}, "insertedContent": {"text": "x"}}
        results = [
            RESULT
            | {"locations": [{"physicalLocation": PLACE | {"artifactLocation": place}}]}
            | {
                "fixes": [
                    {"artifactChanges": [{"artifactLocation": place, "replacements": [edit]}]}
                ]
            }
            for place in places
        ]
        run = {"results": results, "originalUriBaseIds": {"HERE": {"uri": base}}}
        return json.dumps({"runs": [run]})

    shop.bench.save_case(shop.bench.case(shop.id).model_copy(update={"id": "a"}))
    load(shop.bench, {f"{shop.id}.sarif": log("lib/shop.py", "shop.py"), "a.sarif": log("b.py")})
    findings = [f for c in (shop.id, "a") for f in shop.bench.imported_review(c, "mine").findings]
    files = ["lib/shop.py", "shop.py", "b.py"]
    assert [f.file for f in findings] == [f.edits[0].file for f in findings] == files


def test_importing_again_replaces_a_review(bench):
    load(bench, {f"{CASE}.json": ANSWER})
    load(bench, {f"{CASE}.json": "[]"})
    (trial,) = bench.results(CASE).trials(bench.entrant("mine"))
    assert trial.review.state == "empty"


@pytest.mark.parametrize(
    ("files", "options", "error"),
    [
        ({"p": prediction(DEFECT) + "{"}, {"path": "p"}, "p:2: not valid JSON"),
        ({"p": prediction(DEFECT) + prediction("[]")}, {"path": "p"}, "p:2: a second, different"),
        ({"p": prediction(DEFECT, "other")}, {"path": "p"}, "no review of a case .* it has other"),
        ({"p": ANSWER}, {"path": "p"}, "must be named <case id>"),
        ({f"{CASE}.txt": b"caf\xe9 au lait"}, {}, "not UTF-8"),
        ({f"{CASE}.json": ANSWER[:-5]}, {}, "json:1: not valid JSON: it is cut off"),
        ({f"{CASE}.md": "Here:\n" + ANSWER[:-5]}, {}, "cut off"),
        ({f"{CASE}.json": '[{"message": "x"},]'}, {}, "a comma stands before"),
        ({"p": "// note\n"}, {"path": "p"}, "p:1: .*neither comments"),
        ({f"{CASE}.xml": "<checkstyle/>"}, {}, "known format"),
        ({f"{CASE}.sarif": SARIF}, {}, "/ci/a.py.* --root"),
        ({f"{CASE}.json": json.dumps([{"message": "x"}] * 10_001)}, {}, "limit is 10000"),
        ({f"{CASE}.json": ANSWER}, {"name": None}, "pass --name"),
        ({f"{CASE}.json": ANSWER}, {"name": "../x"}, "name"),
        ({f"{CASE}.json": ANSWER}, {"name": "ruff"}, "already has a reviewer named ruff"),
    ],
)
def test_bad_input_writes_nothing(bench, files, options, error):
    bench.save_entrant(Entrant(name="ruff", reviewer=Profile(kind="ruff")))
    before = contents(bench.path)
    with pytest.raises(InputError, match=error):
        load(bench, files, **options)
    assert contents(bench.path) == before


@pytest.mark.slow
@pytest.mark.usefixtures("sandbox")
def test_an_imported_review_is_fixed_and_tested_like_any_other(shop):
    message = "Guard.\n```suggestion\n    return total(prices) / (len(prices) or 1)\n```"
    answer = json.dumps([{"file": "shop.py", "line": 6, "message": message}])
    folder = write_files(shop.folder / "reviews", {f"{shop.id}.json": answer})
    command = ("import", "reviews", folder, "--name", "bot", "--into")
    assert "is not a benchmark" in refusal(*command, folder)
    assert reviewproof_json(*command, shop.path)["reviewers"] == {"bot": {"ok": 1}}
    options = ("--fixer", "suggestions", "--repos", shop.repos, "--controls", "off")
    reviewproof("run", shop.path, "--reviewer", "bot", *options)
    (trial,) = shop.bench.results(shop.id).trials(shop.bench.entrant("bot"))
    assert [verdict.outcome for verdict in trial.verdicts] == ["passed"]
