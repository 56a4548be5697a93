"""nltk is the reference: SWE-CARE's published BLEU counts its words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from reviewproof.scoring.treebank import treebank_words
from reviewproof.store import Benchmark

PIECES = [
    *" .?!,:;'\"`()[]{}<>*@#$%&-_\n\t\xa0«»“”„\u2018\u2019\u2014",
    *[" ", " ", ". ", ". ", "..", "--", "''", "a", "B", "é", "ab", "1", "20", "vs", "s", "t"],
    *["n't", "'ll", "'re", "'d", "cannot", "wanna", "gonna", "d'ye", "more'n", "'tis", "'twas"],
]


def nltks(text):
    parameters = PunktParameters()
    parameters.abbrev_types = {"vs"}
    sentences = PunktSentenceTokenizer(parameters).tokenize(text.lower().strip())
    return [word for sentence in sentences for word in NLTKWordTokenizer().tokenize(sentence)]


def test_each_sentence_ends_in_a_word_of_its_own():
    assert treebank_words("Don't call a.b(). Use X vs. Y.") == [
        *["do", "n't", "call", "a.b", "(", ")", "."],
        *["use", "x", "vs.", "y", "."],
    ]


@given(st.lists(st.sampled_from(PIECES), min_size=5, max_size=40).map("".join))
def test_punctuation_is_split_as_by_nltk(text):
    assert treebank_words(text) == nltks(text)


@pytest.mark.slow
def test_real_comments_are_split_as_by_nltk(c_crab):
    texts = [comment.text for case in Benchmark(c_crab).cases() for comment in case.comments]
    assert len(texts) > 400
    assert [text for text in texts if treebank_words(text) != nltks(text)] == []
