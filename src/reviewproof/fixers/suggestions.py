"""A fixer with no model: it applies the edits that the findings themselves suggest."""

from collections.abc import Sequence
from functools import cache

from reviewproof.contracts import Services, Spec, Task
from reviewproof.fixers.suggestions_text import Misfit, Splice, TextFile
from reviewproof.records import Finding, Profile, Record
from reviewproof.util.errors import InputError


class _Options(Record):
    """There are none."""


class SuggestionsFixer:
    """Each finding's edits are applied all or not at all. Where two clash, the earlier wins."""

    profile = Profile(kind="suggestions", version="2")

    def __init__(self, spec: Spec, services: Services) -> None:
        if spec.argument:
            raise InputError(f"the suggestions fixer takes no argument, but got {spec.argument!r}")
        spec.parse_options(_Options)

    def fix(self, task: Task, findings: Sequence[Finding]) -> str:
        if bare := sum(not finding.edits for finding in findings):
            task.journal.note(f"{bare} of {len(findings)} findings suggest no edit")
        if bare == len(findings):
            return ""
        # Links are not listed: an edit to one would point it elsewhere.
        regular = task.checkout.clone.files(task.checkout.head)

        @cache
        def open_file(path: str) -> TextFile:
            content = task.checkout.read(path) if path in regular else None
            if content is None:
                raise Misfit(f"{path} is not a file of the reviewed commit")
            return TextFile(path, content)

        edited: dict[str, TextFile] = {}
        for number, finding in enumerate(findings, 1):
            try:
                plan = [(f := open_file(edit.file), f.splice(edit)) for edit in finding.edits]
                _accept_all(plan)
            except Misfit as reason:
                task.journal.note(f"finding {number} was not applied: {reason}")
            else:
                edited |= {file.path: file for file, _ in plan}
        contents = {path: file.content() for path, file in edited.items()}
        return task.checkout.patch_for(contents) if contents else ""


def _accept_all(plan: Sequence[tuple[TextFile, Splice]]) -> None:
    added: list[tuple[TextFile, Splice]] = []
    try:
        for file, splice in plan:
            if file.accept(splice):
                added.append((file, splice))
    except Misfit:
        for file, splice in added:
            file.withdraw(splice)
        raise
