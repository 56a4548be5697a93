from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from nltk.translate.chrf_score import sentence_chrf
from pytest import approx

from reviewproof.scoring.similarity import Text, chrf, grams, rouge_l, smoothed_bleu
from reviewproof.stats.assignment import best_pairs
from tests.support.reviews import WORDS, case, comment, finding, scored

words = st.lists(st.sampled_from(["ab", "b", "cd", "d", "e"]), max_size=14)


@given(words, words)
def test_bleu_is_nltks(candidate, reference):
    theirs = sentence_bleu([reference], candidate, smoothing_function=SmoothingFunction().method4)
    assert smoothed_bleu(grams(candidate, 4), grams(reference, 4)) == approx(theirs)


@given(words, words)
def test_chrf_is_nltks(candidate, reference):
    one, other = " ".join(candidate), " ".join([*reference, "enough"])
    assert chrf(Text(one), Text(other)) == approx(sentence_chrf(other, one), abs=1e-9)


@given(words, words)
def test_rouge_l_agrees_with_the_textbook_table(one, other):
    row = [0] * (len(other) + 1)
    for word in one:
        above, row = row, [0]
        for n, theirs in enumerate(other):
            row.append(above[n] + 1 if word == theirs else max(above[n + 1], row[n]))
    expected = 2 * row[-1] / (len(one) + len(other) or 1)
    assert rouge_l(Text(" ".join(one)), Text(" ".join(other))) == approx(expected)


@given(st.integers(1, 5), st.integers(1, 5), st.randoms(use_true_random=True))
def test_the_matching_is_the_best_of_all(rows, columns, random):
    gains = [[random.choice([0, 1, random.random()]) for _ in range(columns)] for _ in range(rows)]
    best = max(
        sum(gains[row][order[row]] for row in range(rows) if order[row] < columns)
        for order in permutations(range(max(rows, columns)))
    )
    pairs = best_pairs(gains)
    assert len(pairs) == len({row for row, _ in pairs}) == len({column for _, column in pairs})
    assert sum(gains[row][column] for row, column in pairs) == approx(best)


@pytest.mark.parametrize(
    "text",
    ["这里会除以零", "ここでゼロ除算", "ตรงนี้หารด้วยศูนย์", "यह शून्य से भाग", "Ноль", "typo", "👍"],
)
def test_equal_texts_score_one_in_any_script(text):
    result = scored("text", case(comment(text)), finding(text))
    assert result.parts == approx({"bleu": 1, "rouge_l": 1, "chrf": 1})
    assert scored("text", case(comment(text)), finding("unknown")).value < 0.05


def test_words_keep_their_vowel_signs_and_unspaced_scripts_overlap_in_part():
    assert Text("शून्य से").words == ["शून्य", "से"]
    assert rouge_l(Text("这里除以零"), Text("会除以零吗")) == approx(3 / 5)


def test_one_finding_answers_only_one_comment():
    assert scored("text", case(comment(), comment()), finding()).value == approx(0.5)
    assert scored("text", case(comment()), finding("other"), finding(WORDS)).value == approx(1)


def test_no_findings_score_zero_and_no_comments_give_a_reason():
    assert scored("text", case(comment())).value == 0
    assert scored("text", case(), finding()).reason == "the case has no human comments"
