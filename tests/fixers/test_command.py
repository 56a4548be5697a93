import pytest

from reviewproof.records import Finding
from tests.support.shop import REPAIR
from tests.support.tools import failure, make

pytestmark = pytest.mark.usefixtures("sandbox")

FINDINGS = [Finding(message="Divides by zero", file="shop.py", start_line=6, end_line=6)]


def test_the_fixer_reads_the_findings_and_its_edits_become_the_patch(shop):
    text = f'grep -q "Divides by zero" "$RP_FINDINGS" && {REPAIR}; echo "by $RB_AGENT" > new.txt'
    fixer = make("fixer", shop, f"cmd:{text}")
    patch = fixer.fix(shop.task(), FINDINGS)
    assert "(len(prices) or 1)" in patch
    assert "+by fixer\n" in patch
    assert not fixer.profile.paid


def test_a_non_zero_exit_is_the_fixers_fault(shop):
    fixer = make("fixer", shop, f"cmd:{REPAIR}; exit 1")
    assert failure(fixer.fix, shop.task(), FINDINGS) == ("crash", "fixer")


@pytest.mark.slow
def test_at_the_time_limit_the_work_so_far_is_kept(shop):
    task = shop.task()
    patch = make("fixer", shop, f"cmd:{REPAIR}; sleep 60", timeout=2).fix(task, FINDINGS)
    assert "(len(prices) or 1)" in patch
    assert task.journal.notes == ["the fixer was stopped at its time limit of 2 s"]


def test_a_fixer_that_hangs_before_any_edit_is_not_the_reviewers_miss(shop):
    fixer = make("fixer", shop, "cmd:sleep 60", timeout=0.3)
    assert failure(fixer.fix, shop.task(), FINDINGS) == ("timeout", "fixer")
