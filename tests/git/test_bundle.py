"""A case that carries its own commits."""

import pytest

from reviewproof.git import Clone, make_bundle
from reviewproof.sandbox import Command
from reviewproof.util.errors import InputError, SetupError
from tests.support.shop import FINAL, HEAD


@pytest.fixture
def bundled(shop):
    """The clone has lost the head and the final commit."""
    bundle = make_bundle(Clone(shop.repo.path).git_dir, [shop.head, shop.final], [shop.base])
    shop.bench.save_bundle(shop.id, bundle)
    shop.repo.git("reset", "-q", "--hard", shop.base)
    shop.repo.git("tag", "v1")
    shop.repo.git("reflog", "expire", "--expire=all", "--all")
    shop.repo.git("prune")
    assert Clone(shop.repo.path).commit(shop.head) is None
    return shop


def test_the_case_opens_and_the_users_clone_is_only_read(bundled):
    before = {path: path.stat().st_mtime_ns for path in bundled.repos.rglob("*")}
    case, checkout = bundled.context().open_case(bundled.id)
    assert "+def mean" in case.change.diff
    assert checkout.clone.describe(bundled.head) == "v1"
    assert checkout.clone.default_tip() == bundled.base
    patch = checkout.clone.patch(bundled.head, bundled.final)
    assert checkout.files_after(patch) == {"shop.py": FINAL.encode()}
    assert {path: path.stat().st_mtime_ns for path in bundled.repos.rglob("*")} == before


def test_a_reviewer_sees_nothing_later_than_the_head(bundled, sandbox):
    with bundled.task().session() as session:
        seen = session.run(Command(["git", "cat-file", "--batch-all-objects", "--batch"])).stdout
    assert HEAD in seen and FINAL not in seen and bundled.final not in seen


def test_git_reads_our_bundle_and_we_read_gits(bundled):
    path = bundled.bench.bundle_path(bundled.id)
    bundled.repo.git("clone", "-q", "--no-local", ".", other := bundled.folder / "other")
    bundled.repo.git("-C", other, "fetch", "-q", path, f"refs/kept/{bundled.final}:topic")
    bundled.repo.git("-C", other, "bundle", "create", path, "main..topic")
    assert bundled.context().open_case(bundled.id)[1].read("shop.py") == HEAD.encode()


def test_no_bundle_is_made_of_commits_that_everyone_has(shop):
    assert make_bundle(Clone(shop.repo.path).git_dir, [shop.head], [shop.final]) is None


@pytest.mark.parametrize(("kept", "problem"), [(10, "not a git bundle"), (-30, "damaged")])
def test_a_damaged_bundle_is_named(bundled, kept, problem):
    path = bundled.bench.bundle_path(bundled.id)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"commits.bundle: {problem}"):
        bundled.context().open_case(bundled.id)


def test_a_clone_without_the_commit_beneath_is_told_what_to_fetch(bundled):
    path = bundled.bench.bundle_path(bundled.id)
    path.write_bytes(path.read_bytes().replace(bundled.base.encode(), b"1" * 40))
    with pytest.raises(SetupError, match=f"git fetch origin {'1' * 40}"):
        bundled.context().open_case(bundled.id)
