"""What the page shows about an oracle, or about a comment that has none."""

from reviewproof.curate.case_files import CaseFiles, State
from reviewproof.curate.problems import ExplainedFlag, Mistake, explained_flags, find_mistake
from reviewproof.formats.places import place
from reviewproof.records import Message, Record
from reviewproof.report import excerpts, words
from reviewproof.store.authoring import CaseBuild, OracleCheck, Progress, UnsavedText


class Row(Record):
    """One entry of the list. `text` is what a search reads."""

    case: str
    name: str
    summary: str
    text: str
    state: State
    flagged: bool
    unsaved: bool
    labelable: bool  # a bug from history is no comment, so it takes no label
    testable: bool | None


class Details(Record):
    """An open row. `check` holds its test, and `test` is that test's digest."""

    row: Row
    title: str
    url: str | None
    place: str
    thread: tuple[Message, ...]
    progress: Progress | None
    check: OracleCheck
    test: str
    mistake: Mistake | None
    flags: list[ExplainedFlag]
    unsaved: list[UnsavedText]
    running: float | None  # the seconds for which its test has been running


def rows_of(files: CaseFiles) -> list[Row]:
    return [_row(files, name) for name in sorted(files.comments, key=lambda n: (len(n), n))]


def _row(files: CaseFiles, name: str) -> Row:
    comment, change, audit = files.comment(name), files.case.change, files.stored_audit(name)
    bug = files.oracles[name].bug if name in files.oracles else None
    texts = [files.case.id, name, change.title, comment.file, comment.text]
    texts += [f"{change.repo}#{change.pr_number or ''}", *(m.text for m in comment.messages)]
    texts += [bug.kind, bug.fix_message] if bug else []
    return Row(
        case=files.case.id,
        name=name,
        summary=words.gist(comment.request, 160),
        text=" ".join(filter(None, [*texts, *(audit.flags if audit else ())])).lower(),
        state=files.state(name),
        flagged=bool(audit and audit.flags),
        unsaved=bool(files.unsaved(name)),
        labelable=bug is None,
        testable=files.labels.get(comment.id),
    )


def details_of(files: CaseFiles, name: str, running: float | None) -> Details:
    comment, check = files.comment(name), files.check(name)
    return Details(
        row=_row(files, name),
        title=files.case.change.title,
        url=excerpts.pull_request_url(files.case),
        place=place(comment),
        thread=comment.messages or (Message(speaker="", text=comment.text),),
        progress=(files.notes.build() or CaseBuild()).comments.get(comment.id),
        check=check,
        test=check.oracle.digest,
        mistake=find_mistake(check),
        flags=explained_flags(check),
        unsaved=files.unsaved(name),
        running=running,
    )
