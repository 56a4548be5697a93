"""What a benchmark asks: changes, human comments and oracles."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from reviewproof.records.base import Commit, Name, Record, Repo, digest

Category = Literal[
    "functional correctness",
    "robustness",
    "error handling",
    "testing",
    "security",
    "efficiency",
    "compatibility",
    "design",
    "maintainability",
    "documentation",
]
Kind = Literal["behavioural", "structural"]
Source = Literal["comments", "escaped", "planted"]


def case_id(repo: str, label: int | str, head: str) -> str:
    """Make a case's id. `label` is the PR's number or, for a case from history, its source."""
    return f"{repo.replace('/', '__')}-{label}@{head[:7]}"


class Change(Record):
    """All that a reviewer may see. `base` and `diff` are None until known, or if unrecoverable."""

    repo: Repo
    pr_number: int | None = None
    head: Commit
    base: Commit | None = None
    title: str = ""
    description: str = ""
    issue: str = ""
    commit_message: str = ""
    diff: str | None = None


class Message(Record):
    """One turn of a thread. The speaker is `author` (of the PR), `user1`, `user2`, ..."""

    speaker: str
    text: str


class Comment(Record):
    """A human review thread. `start_line` and `end_line` are its place in the reviewed commit."""

    id: Name
    text: str
    messages: tuple[Message, ...] = ()
    file: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    side: Literal["new", "old"] = "new"
    # Where the forge showed it last. Only SWE-CARE's published formula reads these.
    latest_start_line: int | None = None
    latest_line: int | None = None
    hunk: str | None = None
    resolved: bool | None = None
    addressed: bool | None = None
    category: Category | None = None
    severity: str | None = None  # in the words of the data set that it came from

    @property
    def request(self) -> str:
        """What the reviewers wrote, without the author's replies."""
        asked = [message.text for message in self.messages if message.speaker != "author"]
        return "\n\n".join(asked) or self.text


class Labels(Record):
    domain: str | None = None
    difficulty: Literal["low", "medium", "high"] | None = None
    effort: int | None = Field(default=None, ge=1, le=5)


class Issue(Record):
    number: int
    title: str = ""
    body: str = ""


class Place(Record):
    """Lines of a file at a case's head, counted from 1."""

    file: str
    start_line: int
    end_line: int


class Bug(Place):
    """The fault that an oracle from history tests, described as a reviewer would report it."""

    text: str
    kind: str  # such as "dropped condition" for a planted bug, or "regression" for an escaped one
    fix_commit: Commit | None = None  # the later commit that fixed an escaped bug
    fix_message: str | None = None


class Twin(Record):
    """Marks a case as the clean twin of planted ones: the real change, with no oracle."""

    places: tuple[Place, ...]  # the lines at this head in which its planted variants have a fault


class Case(Record):
    """A change, the human comments on it and the PR's final commit."""

    id: Name
    change: Change
    comments: tuple[Comment, ...] = ()
    final: Commit | None = None
    final_diff: str | None = None  # from the base to the final commit
    source: str = ""  # c-crab, swe-care, martian, github, gitlab, demo, escaped or planted
    clone_url: str | None = None  # None means github.com
    language: str | None = None
    created_at: str | None = None
    issues: tuple[Issue, ...] = ()
    hints: str = ""
    labels: Labels = Labels()
    diff_base: Commit | None = None  # the base that `change.diff` was made from
    group: Name | None = None  # shared by the cases made from one real change
    twin: Twin | None = None
    # The title or description is a later one, which may name the fix; the earlier one is lost.
    edited_after_review: bool | None = None

    @property
    def cluster(self) -> str:
        """Equal for cases that are no independent samples: those of one change, or of one head."""
        head = self.change.head[:7]
        return self.group or (f"{self.change.repo.lower()}@{head}" if head.strip("0") else self.id)

    def with_bugs(self, oracles: Iterable["Oracle"]) -> Self:
        """The case with each oracle's bug among its comments. Read it, and never save it."""
        bugs = (oracle.comment_in(self) for oracle in oracles if oracle.bug)
        added = [bug for bug in bugs if bug and bug not in self.comments]
        return self.model_copy(update={"comments": (*self.comments, *added)}) if added else self


class Oracle(Record):
    """A hidden test for one fault: it fails on the head and passes once the fault is fixed."""

    id: Name
    source: Source = Field(default="comments", exclude_if=lambda source: source == "comments")
    comment: Name | None = None  # the human comment that names the fault
    bug: Bug | None = None  # the fault, for an oracle from history
    language: str = "python"
    filename: Name
    folder: str = ""  # where the file goes in the checkout; the root by default
    code: str
    # The tests that must pass, by the path of their file, with the ids that the runner reports.
    # They may stand in any test file. Without them, every test in `code` must pass.
    tests: dict[str, tuple[str, ...]] | None = None
    support: dict[str, str] | None = None  # other files that the tests need, by path
    # A patch on the head that is known to pass. Without one, the final commit is the reference.
    reference_patch: str | None = None
    author: Literal["imported", "model", "person"] = "imported"
    # Set in `curate`. A rejected oracle stays on disk, so that a rebuild doesn't bring it back.
    decision: Literal["accepted", "rejected"] | None = None

    @property
    def digest(self) -> str:
        """Changes when the test does. Verdicts with another digest are out of date."""
        more = [self.tests, self.support] if self.tests or self.support else []
        return digest([self.language, self.folder, self.filename, self.code, *more])

    def comment_in(self, case: Case) -> Comment | None:
        """What the oracle asks for: the human's comment, or its bug in the shape of one."""
        if (bug := self.bug) is None:
            return next((comment for comment in case.comments if comment.id == self.comment), None)
        return Comment(
            id=self.id,
            text=bug.text,
            file=bug.file,
            start_line=bug.start_line,
            end_line=bug.end_line,
            category="functional correctness",
        )
