"""CodeRabbit's reviews, some of whose findings stand only in the review's body."""

import html
import re
from collections.abc import Iterator

from reviewproof.forge.bots.markup import Fold, parse, text_of
from reviewproof.formats.places import line_range
from reviewproof.records import Finding

# Other sections hold praise, settings and lists of files.
_SECTION = re.compile(
    r"(outside diff range|nitpick|duplicate|critical|major|minor)\b.*comments", re.I
)
_COUNTED_FILE = re.compile(r"(.+?)(?:-\d+-\d+)?(?: \(\d+\)|: \d+)")
_ITEM = re.compile(r"(?:Line range hint\s+)?`(\d{1,9})(?:-(\d{1,9}))?`:\s*(.*)")
_ASIDE = re.compile(r"Analysis chain|Prompt for AI Agents|Committable suggestion|Tools$")
_LATER_EDIT = re.compile(r"^✅ (Addressed in commits?|Confirmed as addressed) .*$", re.MULTILINE)
_RELEASE_NOTES = "<!-- This is an auto-generated comment: release notes by coderabbit.ai -->"
_NOTES_END = "<!-- end of auto-generated comment: release notes by coderabbit.ai -->"


def without_release_notes(description: str) -> str:
    """Remove the part of a PR's description that CodeRabbit rewrites after each push."""
    before, _, rest = description.partition(_RELEASE_NOTES)
    return before + rest.partition(_NOTES_END)[2]


def message(text: str) -> str:
    """A comment without its scripts' output, boilerplate and later edits."""
    return text_of(parse(_LATER_EDIT.sub("", text)).without(_ASIDE.search).parts)


def body_findings(body: str) -> list[Finding]:
    findings: list[Finding] = []
    for section in parse(body).folds:
        if kind := _SECTION.search(section.title):
            for file in section.folds:
                if name := _COUNTED_FILE.fullmatch(file.title):
                    kept = file.without(_ASIDE.search)
                    findings += _items(kept, html.unescape(name[1]), kind[1].lower())
    return findings


def _items(fold: Fold, file: str, kind: str) -> Iterator[Finding]:
    items: list[tuple[int | None, int | None, list[str | Fold]]] = []
    for part in fold.parts:
        if isinstance(part, str) and (item := _ITEM.match(part)):
            items.append((*line_range(item[1], item[2]), [item[3]]))
        elif items:
            items[-1][2].append(part)
    for start, end, parts in items:
        text = text_of(parts).removesuffix("---").strip()
        yield Finding(message=text, file=file, start_line=start, end_line=end, severity=kind)
