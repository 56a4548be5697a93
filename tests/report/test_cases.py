"""From a verdict to what lies behind it."""

import pytest

from reviewproof import InputError, load_case
from reviewproof.report.excerpts import commented_code, pull_request_url
from tests.support.board import Board
from tests.support.reviews import DIFF, case, comment


def test_a_verdict_leads_to_its_comment_patch_and_output(tmp_path):
    board = Board(tmp_path, 2).add("a", "PM", "FM")
    report = board.report()
    first, second, unreviewed, _ = map(report.evidence, report.verdicts)
    assert (first.comment.text, first.patch, first.output) == ("Remark 000.0", "+fixed\n", "1 ran")
    assert (first.outcome, second.outcome) == ("passed", "failed")
    assert (unreviewed.review.state, unreviewed.patch) == ("missing", None)
    with pytest.raises(InputError, match="no verdict of b"):
        report.evidence(report.verdicts[0].model_copy(update={"reviewer": "b"}))


def test_a_case_is_loaded_whole(tmp_path):
    board = Board(tmp_path, 1).add("a", "P", "F")
    loaded = load_case(board.path, "case-000")
    assert (loaded.case, loaded.oracles[0].code) == (board.bench.case("case-000"), "assert fixed()")
    assert [trial.verdicts[0].outcome for trial in loaded.trials["a"]] == ["passed", "failed"]
    with pytest.raises(InputError, match="has no case 'other'"):
        load_case(board.path, "other")


def test_commented_code_is_the_forges_or_comes_from_the_diff():
    comments = comment(), comment(hunk=None, line=11), comment(hunk=None, file="b.py")
    assert commented_code(case(*comments, diff=DIFF)) == {
        "c1": "@@ -9,0 +10,10 @@",
        "c2": "+line_10()\n+line_11()",
    }


@pytest.mark.parametrize(
    ("source", "clone", "url"),
    [
        ("swe-care", None, "https://github.com/acme/shop/pull/1"),
        (
            "github",
            "https://me:key@example.org/acme/shop.git",
            "https://example.org/acme/shop/pull/1",
        ),
        ("gitlab", "https://example.org/a/b/c.git", "https://example.org/a/b/c/-/merge_requests/1"),
        ("demo", None, None),
        ("planted", "/home/me/shop", None),
        ("github", "javascript:void(0)//a/b", None),
    ],
)
def test_the_address_of_a_pull_request(source, clone, url):
    assert pull_request_url(case().model_copy(update={"source": source, "clone_url": clone})) == url
