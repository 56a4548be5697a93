"""SWE-CARE's twelve rules for choosing the commit of a PR to review."""

import re
from dataclasses import dataclass

_CONVENTIONAL = re.compile(
    r"(feat|fix|docs|style|refactor|test|chore|perf|ci|build|revert)(\(.+\))?: .+"
)
_VAGUE = ("fix", "update", "change", "modify", "improve")
_ACTIONS = re.compile(
    "add|remove|fix|update|implement|refactor|optimize|improve|enhance|create|delete|modify"
)
# Fewest lines, most lines, most files, value.
_SIZES = ((10, 200, 10, 1.0), (5, 500, 20, 0.7), (1, 1000, 50, 0.4))
_FOCUS = ((1, 1.0), (3, 0.8), (10, 0.4))

WEIGHTS = {
    "resolved thread": 3,
    "commented line changed": 3,
    "not a merge": 3,
    "not base or final": 3,
    "clear message": 2,
    "conventional commit": 2,
    "size": 2,
    "has comments": 1.5,
    "issue reference": 1,
    "action word": 1,
    "focus": 1,
    "descriptive": 1,
}


@dataclass(frozen=True)
class Facts:
    """About one commit. `lines` and `files` count what it changes itself."""

    message: str
    parents: int
    lines: int
    files: int
    base_or_final: bool
    resolved: bool  # any of the threads begun on it
    addressed: bool
    shows_comments: bool  # it is the last commit on which the forge shows some comment


def score(facts: Facts) -> float:
    total = sum(WEIGHTS[rule] * value for rule, value in values(facts).items())
    return total / sum(WEIGHTS.values())


def values(facts: Facts) -> dict[str, float]:
    message = facts.message.strip()
    lower = message.lower()
    merge = lower.startswith(("merge branch", "merge pull request"))
    merge = merge or "merge remote-tracking branch" in lower or facts.parents > 1
    sizes = (
        value
        for least, most, files, value in _SIZES
        if least <= facts.lines <= most and 1 <= facts.files <= files
    )
    return {
        "resolved thread": facts.resolved,
        "commented line changed": facts.addressed,
        "not a merge": not merge,
        "not base or final": not facts.base_or_final,
        "clear message": _clarity(message),
        "conventional commit": bool(_CONVENTIONAL.match(message)),
        "size": next(sizes, 0.1),
        "has comments": facts.shows_comments,
        "issue reference": bool(re.search(r"#\d", message)),
        "action word": bool(_ACTIONS.search(lower)),
        "focus": next((value for most, value in _FOCUS if facts.files <= most), 0.1),
        "descriptive": (
            0.4 * ("\n" in message)
            + 0.3 * (len(message) > 100)
            + 0.3 * any(mark in message for mark in ("-", "*", "1.", "2.", "##"))
        ),
    }


def _clarity(message: str) -> float:
    if not message:
        return 0
    length = 0.1 if len(message) > 200 else 0.3 * (len(message) >= 10)
    return (
        length
        + 0.2 * message[0].isupper()
        + 0.2 * ("\n" in message or not message.endswith("."))
        + 0.3 * (not any(word in message.lower() for word in _VAGUE))
    )
