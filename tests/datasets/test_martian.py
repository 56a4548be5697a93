import json

import pytest
from pytest import approx

from reviewproof.datasets.import_martian import import_martian
from reviewproof.store import Benchmark
from reviewproof.util.errors import InputError
from tests.support.cli import reviewproof_json
from tests.support.outside import shared_data
from tests.support.reviews import bench_with, case, review, run_scorers, tables

URL = "https://example.org/acme/shop/pull/7"
CASE = "acme__shop-7@0000000"
EVALUATION = {"tp": 1, "fp": 2, "total_golden": 2, "false_positives": [{"candidate": "Whole"}]}


def release(folder, url=URL, **evaluation):
    documents = {
        "golden_comments/shop.json": [{"url": url, "comments": [{"comment": "Leak"}] * 2}],
        "results/judge/evaluations.json": {URL: {"bot": EVALUATION | evaluation}},
    }
    for name, data in documents.items():
        (path := folder / "offline" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data, indent=1), encoding="utf-8-sig", newline="\r\n")
    return folder


@pytest.mark.slow
def test_the_published_f1_under_all_three_judges(tmp_path):
    done = reviewproof_json("import", "martian", shared_data("martian"), "--into", tmp_path / "b")
    assert (done["cases"], done["comments"], len(done["reviewers"])) == (50, 137, 12)
    reviewers = reviewproof_json("report", tmp_path / "b")["reviewers"]
    for tool, published in {"augment": (53.8, 51.8, 45.8), "graphite": (15.7, 15.7, 15.5)}.items():
        figures = [100 * reviewers[tool]["scores"][name] for name in done["scorers"]]
        assert figures == approx(published, abs=0.0501)


def test_importing_again_changes_nothing_and_other_scorers_work(tmp_path):
    for _ in range(2):
        import_martian(release(tmp_path), tmp_path / "b")
    bench = Benchmark(tmp_path / "b")
    assert [f.message for f in bench.imported_review(CASE, "bot").findings] == ["Whole"]
    _, figures, notes = run_scorers(bench, rules="rules", judge="judge:cmd:false")
    assert (figures["martian-judge"], figures["martian-judge.precision"]) == approx((0.4, 1 / 3))
    assert figures["rules"] == 0 and "no diff" in notes
    with pytest.raises(InputError, match="is taken"):
        run_scorers(bench, **{"martian-judge": "rules"})


def test_a_skipped_evaluation_is_missing(tmp_path):
    import_martian(release(tmp_path, skipped=True, tp=None), tmp_path / "b")
    assert tables(Benchmark(tmp_path / "b")).scores["bot"] == {"martian-judge": None}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "https://example.org/acme"}, "shop.json: .* not the address"),
        ({"url": URL + "0"}, "evaluations.json: .* in none of the files"),
        ({"tp": 3}, "evaluations.json: .*bot: needs"),
        ({"fp": -1}, "evaluations.json: .*fp"),
    ],
)
def test_bad_data_is_refused_whole(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        import_martian(release(tmp_path, **change), tmp_path / "b")
    assert not (tmp_path / "b").exists()


def test_a_wrong_folder_and_a_taken_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="no folder golden_comments"):
        import_martian(tmp_path, tmp_path / "b")
    bench = bench_with(tmp_path, (case(), review()))
    with pytest.raises(InputError, match="another reviewer named bot"):
        import_martian(release(tmp_path), bench.path)
    assert not bench.has_case(CASE)


@pytest.mark.parametrize(
    ("profile", "ids", "precision", "recall"),
    [("strict", "c2", 0, 0), ("core", "c2 c3", 1 / 3, 1 / 2), ("all", "c1 c2 c3", 2 / 4, 2 / 3)],
)
def test_a_match_outside_the_profile_neither_earns_nor_costs(
    tmp_path, profile, ids, precision, recall
):
    hits = [{"golden_comment": text, "matched_candidate": "Said"} for text in ("style", "perf")]
    missed = [{"golden_comment": "bug"}]
    release(tmp_path, tp=2, total_golden=3, true_positives=hits, false_negatives=missed)
    with pytest.raises(InputError, match=r"shop\.json: .* none of Martian's categories"):
        import_martian(tmp_path, tmp_path / "b", "core")
    comments = [{"comment": name, "category": name} for name in ("style", "bug", "perf")]
    golden = tmp_path / "offline/golden_comments/shop.json"
    golden.write_text(json.dumps([{"url": URL, "comments": comments}]))
    import_martian(tmp_path, tmp_path / "b", profile)
    bench = Benchmark(tmp_path / "b")
    figures = tables(bench).scores["bot"]
    assert [comment.id for comment in bench.case(CASE).comments] == ids.split()
    assert figures["martian-judge.precision"] == approx(precision)
    assert figures["martian-judge.recall"] == approx(recall)
