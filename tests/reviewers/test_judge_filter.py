import re

import pytest

from reviewproof.contracts import Services
from reviewproof.llm import count_tokens
from reviewproof.records import Finding, Profile
from reviewproof.reviewers.judge_filter import JudgeFilter
from reviewproof.util.budget import Budget
from reviewproof.util.errors import InputError
from tests.support.model_server import ModelServer
from tests.support.tools import failure

RUFF = Profile(kind="ruff")
FINDINGS = [
    Finding(message="Rename it.", file="shop.py", start_line=99),
    Finding(message="Crashes.", file="shop.py", start_line=5, rule="TOOL1", original="by Tool"),
    Finding(message="Divides by zero when empty.", file="shop.py", start_line=6),
    Finding(message="Leaks a file.", file="../../outside.py", start_line=1),
    Finding(message="Old news.", dropped="marked earlier"),
]


def group(*findings, confidence=0.9):
    return {"findings": findings, "reason": "So it is.", "confidence": confidence}


def groups(*each):
    return {"groups": each}


# The judge sees them in order of place: outside.py, then lines 5, 6 and 99.
VERDICT = groups(group(3, 2, confidence=0.7), group(1, confidence=0), group(4, confidence=0.69))


def judge(server, reviewer=RUFF, services=None, **options):
    return JudgeFilter({"model": server.spec(), **options}, reviewer, services or Services())


def test_duplicates_and_weak_findings_are_marked_and_kept(shop):
    with ModelServer(VERDICT) as server:
        marked = judge(server).mark(shop.task(sandbox="none"), FINDINGS)
    assert [finding.dropped for finding in marked] == [
        "weak (confidence 0.69): So it is.",
        "duplicate of finding 3",
        None,
        "weak (confidence 0): So it is.",
        "marked earlier",
    ]
    assert [m.model_dump(exclude={"dropped"}) for m in marked] == [
        f.model_dump(exclude={"dropped"}) for f in FINDINGS
    ]
    text = server.requests[0].text
    for shown in ("6     return total(prices) / len", "no such file", "ends at line 6"):
        assert shown in text
    assert not re.search("TOOL1|by Tool|Old news|if prices else", text)


def test_the_threshold_is_a_setting(shop):
    with ModelServer(VERDICT) as server:
        lenient = judge(server, threshold=0.5)
        assert lenient.mark(shop.task(sandbox="none"), FINDINGS)[0].dropped is None
        assert lenient.profile != judge(server).profile


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (groups(group(1, 2, 3)), "exactly once, but not so: [4]"),
        (groups(group(1, 2, 3), group(3, 4)), "exactly once, but not so: [3]"),
        (groups(group(0, 1, 2, 3, 4)), "there is no finding 0"),
        (groups(group(1, 2, 3, 4, confidence=8)), "less than or equal to 1"),
    ],
)
def test_a_faulty_verdict_is_asked_again_and_never_blamed_on_the_reviewer(shop, answer, reason):
    with ModelServer(answer) as server:
        assert failure(judge(server).mark, shop.task(sandbox="none"), FINDINGS) == (
            "malformed",
            "provider",
        )
    assert reason in server.requests[1].messages[-1]


def test_many_findings_go_in_batches_that_fit_and_outlast_the_budget(shop):
    def one_group(asked):
        return groups(group(*range(1, asked.text.count("### Finding") + 1)))

    many = [Finding(message=f"{n} " * 50 * n, file="shop.py", start_line=6) for n in range(1, 30)]
    task = shop.task(sandbox="none")
    with ModelServer(one_group) as server:
        model = {"spec": server.spec(), "window": 8192}
        marked = judge(server, services=Services(Budget(1e-6)), model=model).mark(task, many)
    assert sum(finding.dropped is None for finding in marked) == len(server.requests) > 2
    assert all(count_tokens(asked.text) <= 6144 for asked in server.requests)
    assert f"judged in {len(server.requests)} batches" in task.journal.notes[0]


@pytest.mark.parametrize(
    ("reviewer", "options", "warning"),
    [
        (Profile(kind="llm", model="gpt-4o"), {"allow-same-model": True}, "reviewer's own model"),
        (Profile(kind="llm", model="gpt-4o-mini"), {}, "one vendor"),
        (Profile(kind="codex"), {}, "one vendor"),
        (Profile(kind="cmd", paid=True), {}, "model is unknown"),
        (Profile(kind="llm", model="claude-sonnet-4-6"), {}, ""),
        (RUFF, {}, ""),
    ],
)
def test_a_judge_close_to_the_reviewer_draws_a_warning(caplog, reviewer, options, warning):
    with ModelServer("unused") as server:
        judge(server, reviewer, **options)
    assert warning in caplog.text and bool(caplog.text) == bool(warning)


def test_the_reviewers_own_model_is_refused():
    reviewer = Profile(kind="pr-agent", model="openai/gpt-4o-2024-08-06")
    with ModelServer("unused") as server, pytest.raises(InputError, match="allow_same_model"):
        judge(server, reviewer)
