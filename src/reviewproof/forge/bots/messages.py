"""One message of a bot: its findings by its structure, else its markers, else its prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from reviewproof.forge.bots import coderabbit
from reviewproof.forge.bots.markup import Fold, heading, is_code, parse, plain, text_of
from reviewproof.forge.bots.profiles import BotProfile
from reviewproof.forge.bots.prose import STATUSES, Kind, judge, status_in
from reviewproof.formats import suggested_edits
from reviewproof.formats.places import line_range
from reviewproof.records import Finding

UNSORTED = "unsorted"  # the `rule` of a finding that is only text of an unknown shape

_ASIDE = re.compile(
    r"\W*((pull request |pr )?overview|walkthrough|strengths|positives?|what.s (good|done well)"
    r"|tips|(reviewed|file.level) changes|files not reviewed|(sequence )?diagram|flowchart"
    r"|prompts? (for|to) .*|agent prompt|fix (it )?with ai.*)( \(\d+\))?\W*$",
    re.I,
)
_PLACE = re.compile(
    r"https?://\S{1,300}?/blob/\w+/(?P<link>[^\s#?]{1,300})(?:\?plain=1)?#(?P<span>L\d+(?:-L?\d+)?)"
    r"|(?<![\w./:-])(?P<file>[\w./@+-]{0,300}\.[A-Za-z]\w{0,9})`?"
    r"(?::|,? \(?lines? | ?\[R?)(?P<lines>\d+(?:[-\u2013]\d+)?)"
)
_BULLET = re.compile(r"(?:#{1,6} +)?(?:\*\*)?\d{1,3}[.)] +|[-*+] +(?!\[[ x]\])")
_RULE = re.compile(r"\s*(-{3,}|\*{3,}|_{3,})\s*")
_SMALL_PRINT = re.compile(r"<(su[bp])>.{0,600}?</\1>", re.S)
_BADGE = re.compile(r"!\[(P\d) Badge\]")


@dataclass(frozen=True)
class Reading:
    """What a bot's message amounts to. With findings, `kind` is `claim`."""

    kind: Kind
    findings: tuple[Finding, ...] = ()


def read_message(text: str, bot: BotProfile) -> Reading:
    """Read a review's body or a comment in the conversation.

    Args:
        text: The Markdown as the bot wrote it.
        bot: Its profile.

    Example:
        >>> read_message("Review skipped: this is a draft.", BotProfile(name="x")).kind
        'skipped'
    """
    whole = parse(text if _BADGE.search(text) else _SMALL_PRINT.sub("", text))
    asides = [aside.lower() for aside in bot.asides]
    kept = whole.without(lambda t: _ASIDE.match(t) or _bare(t).startswith(tuple(asides)))
    marked = _marked(whole, bot)
    if bot.layout == "coderabbit" and (findings := coderabbit.body_findings(text)):
        return Reading("claim", tuple(findings))
    if marked and (marked != "clean" or bot.layout == "coderabbit"):
        return Reading(marked)
    if bot.layout == "folds" and (findings := _in_folds(kept)):
        return Reading("claim", tuple(findings))
    lines = list(kept.lines())
    findings, rest = _in_items(lines, bot, lists=not marked)
    if marked and not findings:
        return Reading(status_in(lines) or marked)
    if findings and not marked and bot.layout == "any" and judge(rest) == "claim":
        findings.append(finding_in(rest, UNSORTED))
    if findings:
        return Reading("claim", tuple(findings))
    kind = judge(lines)
    if kind == "notice" and list(whole.lines()) != lines and "clean" in map(judge, _each(whole)):
        return Reading("clean")
    return Reading(kind, (finding_in(lines, UNSORTED),) if kind == "claim" else ())


def _each(message: Fold) -> Iterator[list[str]]:
    return ([line] for line in message.lines())


def _bare(line: str) -> str:
    return re.sub(r"^[^\w`\"]+", "", plain(line)).lower()


def _marked(message: Fold, bot: BotProfile) -> Kind | None:
    """A marker in the middle of a sentence, or in code, is only being talked about."""
    hidden = "\n".join(message.hidden).lower()
    starts = [_bare(line) for line in message.lines() if not is_code(line)]
    markers: dict[Kind, tuple[str, ...]] = {
        "working": bot.working,
        "quota": bot.quota,
        "skipped": bot.skipped,
        "clean": bot.done,
        "summary": bot.summary,
        "notice": bot.notice,
    }
    for kind, texts in markers.items():
        for marker in texts:
            if marker.lower() in hidden or any(s.startswith(_bare(marker) or "\0") for s in starts):
                return kind
    return None


def _in_folds(message: Fold) -> list[Finding]:
    """Each numbered fold, however deep; with none, each outermost fold."""

    def numbered(fold: Fold) -> Iterator[Fold]:
        for inner in fold.folds:
            yield from [inner] if _BULLET.match(plain(inner.title)) else numbered(inner)

    folds = list(numbered(message)) or [f for f in message.folds if judge(f.lines()) == "claim"]
    return [finding_in([plain(text_of([fold]))]) for fold in folds]


def _in_items(lines: list[str], bot: BotProfile, *, lists: bool) -> tuple[list[Finding], list[str]]:
    """The findings that each begin with a place or as a list's item, and the other lines."""
    if status_in(lines) in STATUSES:  # a notice may list its reasons
        lists = False
    first = next((x for x in lines if _opens_with_place(x) or (lists and _BULLET.match(x))), "")
    by_place = _opens_with_place(first) and not (lists and _BULLET.match(first))
    items: list[list[str]] = []
    rest: list[str] = []
    current = rest
    for line in lines:
        if _opens_with_place(line) if by_place else _is_like(line, first):
            items.append(current := [line])
        elif _RULE.fullmatch(line) or (heading(line) is not None and len(current) > 1):
            current = rest
            rest.append(line)
        else:
            current.append(line)
    findings = []
    for item in items:
        is_placed = _opens_with_place(item[0])
        item[0] = _BULLET.sub("", item[0], count=1) if _BULLET.match(item[0]) else item[0]
        if is_placed or judge(item) == "claim":
            findings.append(
                finding_in(item, None if is_placed or bot.layout == "list" else UNSORTED)
            )
    return findings, rest


def _is_like(line: str, first: str) -> bool:
    """Whether both are items of one sort of list, so that a sub-list stays with its item."""
    one, other = _BULLET.match(line), _BULLET.match(first)
    return bool(one and other and re.sub(r"\d", "", one[0]) == re.sub(r"\d", "", other[0]))


def _opens_with_place(line: str) -> bool:
    found = None if is_code(line) else _PLACE.search(line[:1000])
    return bool(found and not re.search(r"[^\W\d]", line[: found.start()]))


def finding_in(lines: list[str], rule: str | None = None) -> Finding:
    text = text_of([line for line in lines if not _RULE.fullmatch(line)])
    file, start, end = None, None, None
    if place := _PLACE.search(text):
        file = unquote(place["link"]) if place["link"] else place["file"]
        start, end = line_range(place["span"] or place["lines"])
    badge = _BADGE.search(text)
    return Finding(
        message=text,
        file=file,
        start_line=start,
        end_line=end,
        edits=suggested_edits(text, file, start, end),
        rule=rule,
        severity=badge[1] if badge else None,
    )
