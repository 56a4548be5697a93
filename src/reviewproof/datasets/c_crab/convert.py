"""Join the release's archives into cases, oracles and trials.

The archives number a case's comments differently, so they are joined by the comment's text, in
order where a text repeats.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeVar

from reviewproof.datasets.c_crab.release import GeneratedTest, Release, Resolution, Resolved
from reviewproof.datasets.swe_care_merge import merge_case
from reviewproof.datasets.swe_care_rows import split_messages
from reviewproof.records import Case, Category, Change, Comment, Fix, Oracle, Review, Trial, Verdict
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate
from reviewproof.util.text import with_newlines

T = TypeVar("T")
Key = tuple[str, int]

_CATEGORIES: dict[str | None, Category] = {
    "functional": "functional correctness",
    "style": "maintainability",
    "structural": "design",
    "documentation": "documentation",
}


@dataclass(frozen=True)
class ImportedCase:
    case: Case
    oracles: list[Oracle]
    trials: list[Trial]
    reviews: dict[str, Review]  # by tool, in full; only a full release has them


def convert(release: Release) -> Iterator[ImportedCase]:
    """The cases that have an oracle: a test that c-CRAB's fixer passed from the human comment."""
    for case_id, resolved in sorted(release.resolved.items()):
        if any(entry.resolved for entry in resolved.results):
            yield _convert_case(release, resolved, release.sources[case_id])


def _by_text(pairs: Iterable[tuple[str, T]]) -> dict[Key, T]:
    seen: Counter[str] = Counter()
    keyed = {}
    for text, item in pairs:
        keyed[text, seen[text]] = item
        seen[text] += 1
    return keyed


def _convert_case(release: Release, resolved: Resolved, source: str) -> ImportedCase:
    generated = release.generated.get(resolved.instance_id)
    tests = {f"c{n}": test for n, test in enumerate(generated.results if generated else [], 1)}
    working = _by_text((test.comment_text, name) for name, test in tests.items() if test.success)
    oracles, files = {}, {}
    for key, entry in _by_text((e.comment_text, e) for e in resolved.results).items():
        if key in working:
            files[working[key]] = entry.file_path
        if entry.resolved:
            if key not in working:
                raise InputError(f"{source}: testgen_combined has no test for {key[0][:60]!r}")
            oracles[key] = _oracle(working[key], tests[working[key]], entry, source)
    comments = [
        Comment(
            id=name,
            text=t.comment_text,
            messages=split_messages(t.comment_text),
            file=files.get(name),
            category=_CATEGORIES.get(t.comment_type),
        )
        for name, t in tests.items()
    ]
    case = _case(resolved, comments, release.rows.get(resolved.instance_id))
    trials = [_trial(release, tool, case.id, oracles) for tool in sorted(release.evaluated)]
    return ImportedCase(case, list(oracles.values()), trials, release.reviews.get(case.id, {}))


def _oracle(name: str, test: GeneratedTest, entry: Resolution, source: str) -> Oracle:
    fields = {
        "id": name,
        "comment": name,
        "language": test.language or "python",
        "filename": PurePosixPath(test.test_file or "").name,
        # As it will read back from its file, so that recorded verdicts match its digest.
        "code": test.test_code and with_newlines(test.test_code.lstrip("\ufeff")),
        "reference_patch": entry.agent_diff or None,
    }
    return validate(Oracle, fields, f"{source}: the test of comment {name}")


def _case(resolved: Resolved, comments: list[Comment], row: Case | None) -> Case:
    """A full release's row adds the PR's text and diffs, and the places of the comments."""
    name, _, head = resolved.instance_id.partition("@")
    change = Change(repo=resolved.repo, pr_number=int(name.rpartition("-")[2]), head=head)
    case = Case(id=resolved.instance_id, change=change, comments=tuple(comments), source="c-crab")
    return merge_case(case, row) if row else case


def _trial(release: Release, tool: str, case: str, oracles: dict[Key, Oracle]) -> Trial:
    evaluated = release.evaluated[tool].get(case)
    review = release.reviews.get(case, {}).get(tool)
    if evaluated is None:  # c-CRAB counts a missing result as not passed
        if review is None or review.state == "ok":
            review = Review(state="missing")
        return Trial(case=case, reviewer=tool, review=review)
    count = evaluated.num_findings
    if review is None or review.state != "ok" or review.count != count:  # not what was fixed
        review = Review(state="ok" if count else "empty", recorded_count=count)
    results = _by_text((result.comment_text, result) for result in evaluated.results)
    verdicts = [
        Verdict(
            oracle=oracle.id,
            oracle_digest=oracle.digest,
            outcome="passed" if result and result.test_passed else "failed",
            reason=result.error if result else "the release has no result for this test",
            output=(result and result.test_output) or "",
            recorded=True,
        )
        for key, oracle in oracles.items()
        for result in [results.get(key)]
    ]
    fix = Fix(patch=evaluated.agent_diff or "")
    return Trial(case=case, reviewer=tool, review=review, fix=fix, verdicts=tuple(verdicts))
