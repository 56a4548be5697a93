"""Every expected value is worked out from the published formula."""

import math

import pytest
from pytest import approx

from reviewproof.formats import read_findings
from tests.support.reviews import DIFF, WORDS, case, comment, finding, scored


def value(of_case, *findings):
    return scored("swe-care-rules", of_case, *findings).value


@pytest.mark.parametrize(
    ("line", "location"),
    [
        (12, 1),
        (15, 0.7 + 0.15 * 0.7 + 0.15),
        (17, 0.7 + 0.15 * 0.5 + 0.15),
        (18, 0.7 + 0.15 * 0.1 + 0.15),
        (22, 0.7 + 0.15 * 0.1 + 0.15 * 0.3),  # in no hunk: 17 to 26 holds three of ten lines
        (7, 0.7 + 0.15 * 0.5 + 0.15 * 0.2),  # 2 to 11 holds two
        (101, 0.7 + 0.15 * 0.1),
        (None, 0.7),
    ],
)
def test_location(line, location):
    assert value(case(comment()), finding(line=line)) == approx((1 + location + 1) / 3)


def test_text_is_smoothed_bleu():
    # Of 5 words: 4 unigrams, 2 of 4 bigrams, 1 of 3 trigrams, and no 4-gram, against 7 words.
    precisions = 4 / 5 * 2 / 4 * 1 / 3 * (math.log(5) / 10 / 2)
    bleu = math.exp(1 - 7 / 5) * precisions**0.25
    assert value(case(comment()), finding("This loop never frees handle")) == approx((2 + bleu) / 3)


def test_the_original_line_is_never_read():
    outdated = case(comment(latest_line=None))
    assert value(outdated, finding()) == approx((2 + 0.85) / 3)
    assert value(outdated, finding(line=None)) == approx((2 + 0.7 + 0.15 * 0.5) / 3)


def test_order_matters():
    weak, exact = finding("zzz", line=101), finding()
    assert value(case(comment()), exact, weak) == approx((2 / 3 + 0.5 + 0.5) / 3)
    assert value(case(comment()), weak, exact) == approx(0.715 / 2 / 3)


def test_nonsense_on_the_line_and_the_right_words_elsewhere_are_hits():
    for odd in (finding("the banana sings"), finding(file="b.py")):
        assert scored("swe-care-rules", case(comment()), odd).parts["f1"] == 1


def test_a_pair_under_a_tenth_leaves_the_reference_free():
    stray = finding("zzz", file="b.py", line=500)
    assert value(case(comment()), stray, finding()) == approx((2 / 3 + 0.5 + 0.5) / 3)


def test_a_defect_blocks_path_is_compared_as_written():
    text = f"<defect>\nfile_path: ./a.py\nline: 12\nsuggestion: {WORDS}\n</defect>"
    findings = read_findings(text, source="review", roots=())
    assert value(case(comment()), *findings) == approx((2 + 0.15 + 0.15 * 0.7) / 3)
    assert scored("rules", case(comment()), *findings).value == 1


def test_empty_lists():
    assert (value(case()), value(case(), finding()), value(case(comment()))) == (1, 0, 0)


@pytest.mark.parametrize("hunk", [None, "no header", "@@ -1,3 +0,0 @@"])
def test_a_reference_with_no_hunk_is_scored_with_a_note(hunk):
    result = scored("swe-care-rules", case(comment(hunk=hunk)), finding())
    assert result.value == approx((2 + 0.85) / 3)
    assert "no hunk" in result.notes[0]


def test_a_cut_off_patch_is_read_as_far_as_it_goes():
    assert value(case(comment(), diff=DIFF[:90]), finding()) == approx(1)
