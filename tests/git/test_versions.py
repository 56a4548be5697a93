"""Other versions of git, other machines' settings, and a git that fails."""

import pytest

from reviewproof.fixers.suggestions import SuggestionsFixer
from reviewproof.git import Checkout, Clone, Clones, GitError, checkout
from reviewproof.sandbox import Command
from reviewproof.util.errors import SetupError
from tests.support.programs import refusing, wrapped
from tests.support.shop import HEAD, Shop


def test_git_2_34_reads_and_applies(shop, tmp_path, monkeypatch):
    wrapped(monkeypatch, tmp_path, "git", refusing("cat-file -z", "--allow-empty", code=129))
    _, opened = shop.context().open_case(shop.id)
    assert opened.read("shop.py") == HEAD.encode()
    assert opened.files_after(opened.patch_for({"a": b"x"})) == {"a": b"x"}
    assert opened.files_after("") == {}


def test_the_empty_fixes_that_were_stored_under_git_2_34_are_made_again():
    assert SuggestionsFixer.profile.version != "1"


def test_an_older_git_is_refused_by_name(shop, tmp_path, monkeypatch):
    wrapped(monkeypatch, tmp_path, "git", "echo 'git version 2.30.2'; exit")
    with pytest.raises(SetupError, match=r"git 2\.30\.2 is too old; install 2\.34"):
        shop.context().open_case(shop.id)


@pytest.mark.parametrize(
    ("command", "ask"),
    [
        ("cat-file", lambda clone, head: clone.read(head, "shop.py")),
        ("rev-parse", lambda clone, head: clone.commit(head)),
        ("merge-base", lambda clone, head: clone.merge_base("main", head)),
        ("describe", lambda clone, head: clone.describe(head)),
        ("grep", lambda clone, head: clone.grep(head, "mean")),
    ],
)
def test_a_failure_of_git_is_never_an_answer(shop, tmp_path, monkeypatch, command, ask):
    wrapped(monkeypatch, tmp_path, "git", refusing(command, code=128))
    with pytest.raises(GitError, match=f"git {command} failed"):
        ask(Clone(shop.repo.path), shop.head)


def test_the_systems_settings_apply_to_a_download(shop, tmp_path, monkeypatch):
    """On macOS they name the keychain's credential helper."""
    (settings := tmp_path / "gitconfig").write_text(
        f'[url "{shop.repos}/"]\ninsteadOf = file:///x/'
    )
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", str(settings))
    monkeypatch.delenv("GIT_CONFIG_NOSYSTEM", raising=False)
    assert Clones(None, tmp_path / "cache").cached("a/b", "file:///x/acme/shop").commit(shop.head)


def test_where_letter_case_is_ignored_one_of_two_names_is_left_out(tmp_path, monkeypatch, sandbox):
    monkeypatch.setattr(checkout, "_ignores_case", lambda _: True)
    shop = Shop(tmp_path, {"NOTES.txt": "other", "Docs": "file", "docs/a": "a"})
    opened = Checkout(Clone(shop.repo.path), "a/b", shop.head, None, tmp_path / "cache")
    assert sorted(path.name for path in opened.tree.iterdir()) == ["NOTES.txt", "docs", "shop.py"]
    with sandbox.open(opened.layers(history=True)) as session:
        assert session.run(Command(["git", "status", "--short"])).stdout == ""
