"""CodeRabbit's reviews, some of whose findings stand only in the review's body."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from reviewproof.formats.places import line_range
from reviewproof.records import Finding

# Other sections hold praise, settings and lists of files.
_SECTION = re.compile(
    r"(outside diff range|nitpick|duplicate|critical|major|minor)\b.*comments", re.I
)
_REVIEW = re.compile(r"Actionable comments posted:|<summary>[^<]{0,40} comments \(\d+\)</summary>")
_SUMMARY = re.compile(r"<summary>(.*?)</summary>")
_COUNTED_FILE = re.compile(r"(.+?)(?:-\d+-\d+)? \(\d+\)")
_ITEM = re.compile(r"(?:Line range hint\s+)?`(\d{1,9})(?:-(\d{1,9}))?`:\s*(.*)")
_FENCE = re.compile(r"\s*(`{3,})([^`]*)")
_ASIDE = re.compile(r"Analysis chain|Prompt for AI Agents|Committable suggestion|Tools$")
_LATER_EDIT = re.compile(r"^✅ (Addressed in commits?|Confirmed as addressed) .*$", re.MULTILINE)
_RELEASE_NOTES = "<!-- This is an auto-generated comment: release notes by coderabbit.ai -->"
_NOTES_END = "<!-- end of auto-generated comment: release notes by coderabbit.ai -->"


@dataclass
class _Block:
    """A `<details>` element."""

    title: str = ""
    parts: list["str | _Block"] = field(default_factory=list)


def is_review_body(text: str) -> bool:
    return bool(_REVIEW.search(text))


def without_release_notes(description: str) -> str:
    """CodeRabbit rewrites this part of a PR's description after every push."""
    before, _, rest = description.partition(_RELEASE_NOTES)
    return before + rest.partition(_NOTES_END)[2]


def message(text: str) -> str:
    """A comment without its scripts' output, boilerplate and later edits."""
    return _text(_parse(_LATER_EDIT.sub("", text)).parts)


def body_findings(body: str) -> list[Finding]:
    findings: list[Finding] = []
    for section in _blocks(_parse(body)):
        if kind := _SECTION.search(section.title):
            for file in _blocks(section):
                if name := _COUNTED_FILE.fullmatch(file.title):
                    findings += _items(file, html.unescape(name[1]), kind[1].lower())
    return findings


def _items(block: _Block, file: str, kind: str) -> Iterator[Finding]:
    items: list[tuple[int | None, int | None, list[str | _Block]]] = []
    for part in block.parts:
        if isinstance(part, str) and (item := _ITEM.match(part)):
            items.append((*line_range(item[1], item[2]), [item[3]]))
        elif items:
            items[-1][2].append(part)
    for start, end, parts in items:
        text = _text(parts).removesuffix("---").strip()
        yield Finding(message=text, file=file, start_line=start, end_line=end, severity=kind)


def _blocks(block: _Block) -> Iterator[_Block]:
    return (part for part in block.parts if isinstance(part, _Block))


def _text(parts: list[str | _Block]) -> str:
    kept = (
        part if isinstance(part, str) else _text([part.title, *part.parts])
        for part in parts
        if isinstance(part, str) or not _ASIDE.search(part.title)
    )
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _parse(text: str, max_depth: int = 50) -> _Block:
    stack = [_Block()]
    for part in _lines(text):
        line = part.strip()
        if line.startswith("<details") and len(stack) < max_depth:
            stack[-1].parts.append(block := _Block())
            stack.append(block)
        if line.startswith(("<details", "<summary>")):
            if summary := _SUMMARY.search(line):
                stack[-1].title = summary[1].strip()
        elif line in ("</details>", "</blockquote></details>"):
            if len(stack) > 1:
                stack.pop()
        elif not (line.startswith("<!--") and line.endswith("-->")):
            stack[-1].parts.append(part)
    return stack[0]


def _lines(text: str) -> Iterator[str]:
    """Lines without the quote marks around a section. A code block comes as one item."""
    code: list[str] = []
    fence, quoted = "", False
    for line in text.replace("\r\n", "\n").split("\n"):
        if not fence:
            quoted = line.startswith(">")
        if quoted:
            line = line.removeprefix(">").removeprefix(" ")
        mark = _FENCE.fullmatch(line)
        # Suggestions for Markdown nest fences, and may leave one open at the end of their file.
        if fence and line.strip() == "</blockquote></details>":
            yield "\n".join(code)
            fence, code = "", []
        if fence:
            code.append(line)
            if mark and mark[1].startswith(fence) and not mark[2].strip():
                yield "\n".join(code)
                fence, code = "", []
        elif mark:
            fence, code = mark[1], [line]
        else:
            yield line
    yield "\n".join(code)
