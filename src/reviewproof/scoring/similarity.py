"""How alike two texts are, from 0 to 1. Equal texts score 1 in any script and at any length."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import regex

MAX_CHARACTERS = 20_000  # of one text; the rest is not compared

# Scripts that put no space between words are read a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^\W{_UNSPACED}]+")
_COMMON = frozenset(
    regex.findall(
        r"\w+",
        """about add all also and any are be because been but can consider could did does don for
        from has have here how instead into its just like make may maybe might more need needs not
        now one only other our out please same should since some such than that the their them then
        there these they think this those use used uses using want was were what when where which
        while why will with without would you your""",
    )
)

Grams = Sequence[Counter[Sequence[str]]]


def grams(items: Sequence[str], longest: int) -> Grams:
    """The counts of each run of 1 item, of 2 items, and so on."""
    shifted = [items[start:] for start in range(longest)]
    return [Counter(zip(*shifted[:n], strict=False)) for n in range(1, longest + 1)]


class Text:
    """A text that is split once, however many others it is compared with."""

    def __init__(self, text: str) -> None:
        self._plain = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()
        self.words: list[str] = _WORD.findall(self._plain) or self._plain.split()

    @cached_property
    def word_grams(self) -> Grams:
        return grams(self.words, 4)

    @cached_property
    def character_grams(self) -> Grams:
        return grams("".join(self._plain.split()), 6)

    @cached_property
    def terms(self) -> frozenset[str]:
        """The words that say what it is about, cut to five letters in place of stemming."""
        telling = (w for w in self.words if (len(w) > 2 or not w.isascii()) and w not in _COMMON)
        return frozenset(word[:5] for word in telling) or frozenset(self.words)


def _shared(one: Counter[Sequence[str]], other: Counter[Sequence[str]]) -> int:
    return sum(min(one[gram], other[gram]) for gram in one.keys() & other.keys())


def smoothed_bleu(candidate: Grams, reference: Grams, orders: int = 4) -> float:
    """Sentence BLEU as nltk computes it with smoothing method 4, from ready counts."""
    length = candidate[0].total()
    logs, misses = 0.0, 0
    for order in range(orders):
        hits: float = _shared(candidate[order], reference[order])
        if not hits and order == 0:
            return 0.0
        if not hits and length > 1:
            misses += 1
            hits = math.log(length) / (5 * 2**misses)
        logs += math.log(hits / max(1, length - order)) if hits else 0
    return math.exp(logs / orders + min(0, 1 - reference[0].total() / length))


def bleu(candidate: Text, reference: Text) -> float:
    """BLEU-4, or of a lower order if the candidate has fewer than four words."""
    orders = max(1, min(4, len(candidate.words)))
    return smoothed_bleu(candidate.word_grams, reference.word_grams, orders)


def rouge_l(candidate: Text, reference: Text) -> float:
    """The F1 of the longest common subsequence of words, found with one bit for each word."""
    places: dict[str, int] = {}
    for index, word in enumerate(reference.words):
        places[word] = places.get(word, 0) | 1 << index
    row = everything = (1 << len(reference.words)) - 1
    for word in candidate.words:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & everything
    common = len(reference.words) - row.bit_count()
    return 2 * common / (len(candidate.words) + len(reference.words) or 1)


def chrf(candidate: Text, reference: Text) -> float:
    """nltk's chrF (beta 3, up to 6 characters), less the orders that neither text reaches."""
    scores = [
        10 * _shared(ours, theirs) / (ours.total() + 9 * theirs.total())
        for ours, theirs in zip(candidate.character_grams, reference.character_grams, strict=True)
        if ours or theirs
    ]
    return sum(scores) / (len(scores) or 1)


def shared_terms(one: Text, other: Text) -> float:
    """Dice's coefficient of their terms."""
    return 2 * len(one.terms & other.terms) / (len(one.terms) + len(other.terms) or 1)
