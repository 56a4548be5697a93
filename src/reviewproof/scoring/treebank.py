"""Split text into the words that nltk's `word_tokenize` gives for its lower-case form.

SWE-CARE's BLEU counts those words, so every quirk matters. The tests compare the two.
"""

from collections.abc import Iterator
from itertools import pairwise

import regex

# Sentences, by the rules of Kiss and Strunk's Punkt that need no trained model.
_CURLY = "\u2018\u2019“”«»"
_MARK = rf"""[][(){{}}"';:*@?!{_CURLY}]"""  # never inside a word
_RUN = r"--+|\.\.+|(?:\.\s){2,}\."
_CHUNK = regex.compile(r"([^ \t-\r]+)(?=(\s+\S+|))")
_STOP = regex.compile(rf"[.?!](?=({_MARK}|\s+\S+))")
_PIECE = regex.compile(rf"""{_RUN}|[^][(){{}}"`:;&#*@,\s-]\S*?(?=,?(?:\s|$|{_MARK}|{_RUN}))|\S""")
_CLOSERS = regex.compile(rf"""\s*[])}}"'{_CURLY}]+(?=\s|--|$)""")
# Of the abbreviations that the trained English model knows, "vs." is the one that reviews use.
_NO_STOP = regex.compile(r".*\.\.|(.*-)?vs\.")
_INITIAL_OR_NUMBER = regex.compile(r"([^\W\d]|-?[.,]?\d[\d,.-]*)\.")

# Words, by the Penn Treebank's conventions. Each step sees the spaces that earlier ones put in.
_APART = r" \g<0> "
_STEPS = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"``?|[«“\u2018„]", _APART),
        ('^"', " `` "),
        (r"""(?<=[ ([{<])("|'')""", " `` "),
        (r"(?<!\w)'(?=\w)(?!([mtsdn]|re|ve|ll)\b)", "' "),
        (r"""(?<=[^.])\.([])}>"'»”\u2019 ]*+)\s*$""", r" . \1 "),  # only the last full stop
        (r"([:,])(\D|$)", r" \1 \2"),  # not in 1,000 or 12:30
        (r"\.\.+|[;@#$%&?!\u2012-\u2015]", _APART),
        (r"(?<=[^'])' ", " ' "),
        (r"[][(){}<>*»”\u2019]|--", _APART),
        ("''|\"", " '' "),
        (r"\s+|^|$", " "),
        (r"(?<=[^' ])'[smd]? ", r" \g<0>"),
        (r"(?<=[^' ])('ll|'re|'ve|n't) ", r" \g<0>"),
        *(
            (rf"\b({start})({end})\b", r" \1 \2 ")
            for start, end in map(
                str.split, ("can not", "d 'ye", "gim me", "gon na", "got ta", "lem me", "more 'n")
            )
        ),
        (r"\bwanna ", " wan na "),
        (r" 'tis\b", " 't is "),
        (r" 'twas\b", " 't was "),
    )
]


def treebank_words(text: str) -> list[str]:
    words = []
    for sentence in _sentences(text.lower().strip()):
        for pattern, replacement in _STEPS:
            sentence = pattern.sub(replacement, sentence)
        words += sentence.split()
    return words


def _sentences(text: str) -> Iterator[str]:
    """Closing quotes and brackets after a full stop belong to its sentence."""
    start = 0
    for end, next_end in pairwise([*_sentence_ends(text), len(text)]):
        closers = _CLOSERS.match(text, end, next_end)
        end = closers.end() if closers else end
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _sentence_ends(text: str) -> Iterator[int]:
    """Between two spaces, only the last stop and one at the very start can end a sentence."""
    for chunk in _CHUNK.finditer(text):
        near = chunk[1] + chunk[2]
        stops = [stop for stop in _STOP.finditer(near) if stop.start() < len(chunk[1])]
        for stop in stops:
            if (stop is stops[-1] or stop.start() == 0) and _holds_an_end(near[: stop.end(1)]):
                yield chunk.start() + stop.end()


def _holds_an_end(text: str) -> bool:
    pieces = (piece for line in text.split("\n") for piece in _PIECE.findall(line))
    return any(_is_end(piece, following) for piece, following in pairwise(pieces))


def _is_end(piece: str, following: str) -> bool:
    if _INITIAL_OR_NUMBER.fullmatch(piece):
        return not (following[0].islower() or following in tuple(";:,.!?"))
    return piece in ("?", "!") or (piece.endswith(".") and not _NO_STOP.fullmatch(piece))
