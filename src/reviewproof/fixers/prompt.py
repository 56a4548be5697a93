"""What every model-driven fixer is told. Nothing in it says who wrote the findings."""

from collections.abc import Sequence

from reviewproof.llm import fenced, first_tokens, render_prompt
from reviewproof.records import Change, Edit, Finding, digest

MAX_DIFF_TOKENS = 30_000
_CUT = "\n\nThe diff is cut short here. `git diff base HEAD` shows all of it."


def fix_prompt(
    change: Change, findings: Sequence[Finding], *, diff_tokens: int = MAX_DIFF_TOKENS
) -> str:
    """The findings in full, and the diff up to `diff_tokens`.

    A finding's rule, severity and original text are left out, since they give its tool away.
    """
    diff = first_tokens(change.diff or "", diff_tokens)
    shown = fenced(diff, "diff") + (_CUT if diff != change.diff else "")
    return render_prompt(
        "fixers/prompt.md",
        diff=shown if change.diff else "The diff is not available.",
        findings="\n\n".join(_finding(n, each) for n, each in enumerate(findings, 1)),
    )


def fix_prompt_version() -> str:
    """For a fixer's profile: it changes with any word of the prompt."""
    sample = Change(repo="a/b", pr_number=1, head="0" * 7, diff="-a\n+b\n")
    edit = Edit(file="a", start_line=1, end_line=2, text="b")
    findings = [Finding(message="m", file="a", start_line=1, edits=(edit,)), Finding(message="m")]
    return digest([fix_prompt(sample, findings, diff_tokens=1), MAX_DIFF_TOKENS])


def _finding(number: int, finding: Finding) -> str:
    heading = f"### Finding {number}"
    if finding.file:
        heading += f": {_place(finding.file, finding.start_line, finding.end_line)}"
    return "\n\n".join([heading, fenced(finding.message), *map(_edit, finding.edits)])


def _edit(edit: Edit) -> str:
    place = _place(edit.file, edit.start_line, edit.end_line)
    if edit.start_column is not None:
        place += f", from column {edit.start_column}"
    if edit.end_column is not None:
        place += f", up to column {edit.end_column}"
    return f"Suggested replacement for {place}:\n\n{fenced(edit.text)}"


def _place(file: str, start: int | None, end: int | None) -> str:
    file = " ".join(file.splitlines())
    if start is None:
        return file
    return f"{file}, line {start}" if end in (None, start) else f"{file}, lines {start} to {end}"
