"""Advice for a terminal."""

from collections.abc import Iterator, Sequence

from reviewproof.advice.advise import Advice
from reviewproof.advice.misses import Miss
from reviewproof.report.comparison_text import render_comparison
from reviewproof.report.document import Document, terminal
from reviewproof.report.sections import Section
from reviewproof.report.words import gist, some

# Without `details`: the rows of a table, the misses of a group, and the lines of code of a miss.
_ROWS, _EXAMPLES, _LINES = 5, 2, 6
_GROUPED_BY = ("category", "severity", "kind", "repository")


def render_advice(advice: Advice, *, draft: bool, details: bool) -> str:
    """The misses, and with `draft` the instructions and what they changed."""
    name, cases = advice.reviewer, some(len({miss.case for miss in advice.missed}), "case")
    problems = some(advice.problems, "known problem")
    opening = [f"{name} missed {len(advice.missed):,} of {problems}, in {cases}."]
    if advice.can_be_measured:
        opening.append(f"Held out, to test changes on: {some(len(advice.held_out), 'more case')}.")
    closing = [] if details else ["`--details` lists every miss."]
    closing += [] if draft else ["`--model SPEC` drafts review instructions from them."]
    shown = [*_counts(advice, details), *_examples(advice, details)]
    blocks = [terminal(Document("", advice.notice, opening, shown, " ".join(closing)))]
    if draft:
        blocks.append(f"DRAFT INSTRUCTIONS\n{advice.instructions}")
        held = some(len(advice.held_out), "held-out case")
        if advice.comparison:
            measured = render_comparison(advice.comparison.model_copy(update={"notice": None}))
            blocks.append(f"MEASURED ON {held.upper()}\n{measured}")
        else:
            how = f" `--measure` runs it on the {held}." if advice.can_be_measured else ""
            blocks.append(f"The draft is untested.{how}")
    return "\n\n".join(blocks)


def _counts(advice: Advice, details: bool) -> Iterator[Section]:
    for dimension, counts in advice.groups.items():
        shown = counts if details else counts[:_ROWS]
        rows = [[c.value, f"{c.missed:,}/{c.total:,} ({c.missed / c.total:.0%})"] for c in shown]
        notes = [f"and {len(counts) - len(shown):,} more"] * (len(shown) < len(counts))
        yield Section(f"By {dimension}", [dimension, "missed"], rows, notes)


def _examples(advice: Advice, details: bool) -> Iterator[Section]:
    dimension = next(name for name in _GROUPED_BY if name in advice.groups)
    for count in advice.groups[dimension][: None if details else _ROWS]:
        own = [miss for miss in advice.missed if miss.labels[dimension] == count.value]
        shown = own if details else own[:_EXAMPLES]
        title = f"Missed, {dimension} {count.value}: {len(shown):,} of {len(own):,}"
        code = {index: _code(miss) for index, miss in enumerate(shown)}
        notes = [f"{m.case} {m.id} {m.place}".strip() + f": {gist(m.comment, 300)}" for m in shown]
        yield Section(title, notes=notes, code=code)


def _code(miss: Miss) -> str:
    """A forge's excerpt ends at the commented line. A fix is shown from just before its change."""
    if miss.code or not miss.known_fix:
        return "\n".join((miss.code or "").splitlines()[-_LINES:])
    lines: Sequence[str] = miss.known_fix.splitlines()
    start = max(0, next((n for n, line in enumerate(lines) if line[:1] != " "), 0) - 1)
    return "\n".join(["(the known fix's first change there)", *lines[start : start + _LINES]])
