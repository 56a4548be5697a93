"""BM25 for a single query, with Lucene's formula and Pyserini's default parameters.

Each commit is asked one question, so there is no index: only the query's words are counted.
"""

import math
import string
from collections import Counter
from collections.abc import Iterable

K1, B = 0.9, 0.4

_SEPARATORS = (string.punctuation + string.whitespace).encode()
_FOLD = bytes.maketrans(
    string.ascii_uppercase.encode() + _SEPARATORS,
    string.ascii_lowercase.encode() + b" " * len(_SEPARATORS),
)
_STOP_WORDS = frozenset(
    b"a an and are as at be but by for if in into is it no not of on or such that the their then "
    b"there these they this to was will with".split()
)


def words(text: bytes) -> list[bytes]:
    """Split into lower-case words at punctuation, underscores included."""
    return text.translate(_FOLD).split()


def query_words(query: str) -> list[bytes]:
    return [word for word in words(query.encode(errors="replace")) if word not in _STOP_WORDS]


def scores(query: str, files: Iterable[tuple[str, bytes]]) -> dict[str, float]:
    """The score of each file, by path. A file's path counts as part of its text."""
    asked = Counter(query_words(query))
    counts, lengths = {}, {}
    for path, content in files:
        found = words(path.encode() + b" " + content)
        counts[path], lengths[path] = Counter(filter(asked.__contains__, found)), len(found)
    holders = Counter(word for found_in in counts.values() for word in found_in)
    weights = {
        word: asked[word] * math.log(1 + (len(counts) - held + 0.5) / (held + 0.5))
        for word, held in holders.items()
    }
    usual_length = sum(lengths.values()) / max(len(lengths), 1) or 1

    def score(path: str) -> float:
        damping = K1 * (1 - B + B * lengths[path] / usual_length)
        return math.fsum(weights[word] * n / (n + damping) for word, n in counts[path].items())

    return {path: score(path) for path in counts}


def rank(query: str, files: Iterable[tuple[str, bytes]]) -> list[str]:
    """The paths that match at all, the best first. A tie goes by path."""
    scored = scores(query, files)
    return sorted(filter(scored.__getitem__, scored), key=lambda path: (-scored[path], path))
