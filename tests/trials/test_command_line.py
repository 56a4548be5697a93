"""`reviewproof run` as a user types it."""

import shutil

import pytest

from tests.support.cli import refusal, reviewproof, reviewproof_json
from tests.support.runs import FINDS, REPAIRS


def arguments(shop, reviewer=f"mine={FINDS}", fixer=REPAIRS):
    return ("run", shop.path, "--repos", shop.repos, "--reviewer", reviewer, "--fixer", fixer)


@pytest.mark.slow
def test_a_run_prints_its_report_and_a_dry_run_the_work_left(shop, sandbox):
    def work_left():
        work = reviewproof_json(*arguments(shop), "--dry-run")["reviewers"]["mine"]
        return work["reviews"], work["fixes"]

    assert work_left() == (1, 1)
    assert not (shop.path / "results").exists()
    assert reviewproof_json(*arguments(shop))["reviewers"]["mine"]["pass_rate"] == 1
    assert work_left() == (0, 0)


@pytest.mark.slow
def test_a_fault_that_is_not_the_reviewers_exits_3(shop, sandbox):
    done = reviewproof(*arguments(shop, fixer="cmd:exit 1"), expect=3)
    assert "run again to retry" in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reviewer": "mine=nonesuch"}, "unknown reviewer spec 'nonesuch'"),
        ({"fixer": "nonesuch:x"}, "unknown fixer spec 'nonesuch'"),
        ({"reviewer": "../up=ruff"}, "--reviewer"),
    ],
)
def test_a_wrong_spec_is_refused_before_anything_is_written(shop, sandbox, options, message):
    assert message in refusal(*arguments(shop, **options))
    assert not (shop.path / "entrants").exists()


def test_a_missing_clone_is_refused(shop, sandbox):
    shutil.rmtree(shop.repo.path)
    assert "no clone of acme/shop" in refusal(*arguments(shop))
    assert not (shop.path / "entrants").exists()


def test_a_missing_commit_is_refused(shop, sandbox):
    (shop.repo.path / ".git/objects" / shop.head[:2] / shop.head[2:]).unlink()
    assert f"lacks the commit {shop.head}" in refusal(*arguments(shop))


@pytest.mark.slow
def test_with_no_sandbox_to_be_had_the_user_must_opt_out(shop, no_sandbox):
    line = refusal(*arguments(shop), env=no_sandbox)
    assert "apt-get install bubblewrap" in line and "--sandbox none" in line
    result = reviewproof_json(*arguments(shop), "--sandbox", "none", env=no_sandbox)
    assert result["reviewers"]["mine"]["passed"] == 1
