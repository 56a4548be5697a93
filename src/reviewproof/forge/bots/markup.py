"""The structure of a bot's Markdown: folds, headings, code and hidden comments."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

_MAX_DEPTH = 50
_FENCE = re.compile(r"\s*(`{3,})([^`]*)")
# A code span comes first, so that a tag within one stays text.
_TOKEN = re.compile(
    r"`[^`]*`|(<!--|-->|</?(?:details|summary|blockquote)\b[^<>]*>|<h[1-6]\b[^<>]*>|</h[1-6]>)"
)
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")
_DECORATION = re.compile(
    r"!\[[^\[\]]*\]\([^()]*\)|\[!\w+\]|\*\*|~~"
    r"|</?(?:a|b|i|s|p|br|hr|em|ins|img|div|pre|sub|sup|code|strong|table|t[rdh]|thead|tbody)"
    r"(?=[\s/>])[^<>]*>"
)


@dataclass
class Fold:
    """A `<details>` element, or a whole message. A code block is one part, as is any other line."""

    title: str = ""
    parts: list["str | Fold"] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)  # a message's HTML comments

    @property
    def folds(self) -> list["Fold"]:
        return [part for part in self.parts if isinstance(part, Fold)]

    def lines(self) -> Iterator[str]:
        """Every line and code block, with each fold between a heading and a rule."""
        for part in self.parts:
            if isinstance(part, str):
                yield part
            else:
                yield from (f"###### {plain(part.title)}", *part.lines(), "---")

    def without(self, is_aside: Callable[[str], object]) -> "Fold":
        """A copy that lacks the folds with such a title, and the lines under such a heading."""
        kept, skipping = Fold(self.title), False
        for part in self.parts:
            if isinstance(part, Fold):
                kept.parts += [] if is_aside(plain(part.title)) else [part.without(is_aside)]
                continue
            if found := _HEADING.match(part):
                skipping = bool(is_aside(plain(found[2])))
            if not skipping:
                kept.parts.append(part)
        return kept


def heading(line: str) -> str | None:
    found = _HEADING.match(line)
    return plain(found[2]) if found else None


def is_code(part: str) -> bool:
    return part.lstrip().startswith("```")


def plain(text: str) -> str:
    """Without images, emphasis and the HTML tags that only decorate."""
    return html.unescape(_DECORATION.sub("", text)).replace("\u2019", "'").strip()


def text_of(parts: list[str | Fold]) -> str:
    kept = (p if isinstance(p, str) else text_of([p.title, *p.parts]) for p in parts)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def parse(text: str) -> Fold:
    stack = [Fold()]
    in_title = False
    for is_tag, piece in _pieces(text, stack[0].hidden):
        if not is_tag and in_title:
            stack[-1].title = f"{stack[-1].title}\n{piece}".strip()
        elif not is_tag:
            stack[-1].parts.append(piece)
        elif piece.startswith("<details") and len(stack) < _MAX_DEPTH:
            stack[-1].parts.append(fold := Fold())
            stack.append(fold)
        elif piece.startswith("</details") and len(stack) > 1:
            stack.pop()
        if is_tag:
            in_title = piece.startswith("<summary") and len(stack) > 1
    return stack[0]


def _pieces(text: str, hidden: list[str]) -> Iterator[tuple[bool, str]]:
    """Tags and the text between them, each with whether it is a tag. Comments go to `hidden`."""
    in_comment = False
    for line in _lines(text):
        if not in_comment and (is_code(line) or "<" not in line):
            yield False, line
            continue
        start, prefix = 0, ""
        tags = [found for found in _TOKEN.finditer(line) if found[1]]
        for tag in (*tags, None):
            between, name = (line[start : tag.start()], tag[1]) if tag else (line[start:], "")
            if name and (name == "-->") != in_comment:
                continue
            if in_comment:
                hidden.append(between)
            elif between.strip():
                yield False, prefix + between
            in_comment = name == "<!--" or (in_comment and not name)
            prefix = "#" * int(name[2]) + " " if re.match(r"<h\d", name) else ""
            if "details" in name[:10] or "summary" in name[:10]:
                yield True, name
            start = tag.end() if tag else start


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
