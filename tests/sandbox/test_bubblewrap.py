"""The versions of bubblewrap that distributions ship."""

import pytest

from reviewproof.engine.config import Config
from reviewproof.sandbox import Command, Mount, choose_sandbox
from reviewproof.sandbox.copies import copy_layers
from reviewproof.util.errors import SetupError
from reviewproof.workflows.doctor import doctor
from tests.support.programs import refusing, wrapped

OVERLAYS = ("--overlay-src", "--overlay", "--tmp-overlay")


@pytest.mark.parametrize("unknown", [OVERLAYS, (*OVERLAYS, "--size")], ids=["0.8", "0.6.1"])
def test_an_old_version_runs_on_copies(shop, sandbox, tmp_path, monkeypatch, unknown):
    wrapped(monkeypatch, tmp_path, "bwrap", refusing(*unknown))
    task = shop.task()
    assert task.sandbox.description == "bubblewrap, on copies"
    script = f"git status --short; echo new > notes.txt; ls -A {shop.path}"
    with task.session() as session:
        finished = session.run(Command(["sh", "-ec", script], mounts=[Mount(shop.folder)]))
        patch = task.capture(session)
    assert (finished.ok, finished.stdout) == (True, "")
    assert task.checkout.files_after(patch) == {"notes.txt": b"new\n"}
    assert (task.checkout.tree / "notes.txt").read_text() == "notes\n"


@pytest.mark.slow
def test_doctor_names_the_cap_that_0_6_1_lacks(sandbox, tmp_path, monkeypatch):
    wrapped(monkeypatch, tmp_path, "bwrap", refusing(*OVERLAYS, "--size"))
    (caps,) = (check for check in doctor(Config(sandbox="bubblewrap")) if check.name == "caps")
    assert "disk" in caps.detail.partition("these do not: ")[2]


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("setting up uid map: Permission denied", "apparmor_parser -r"),
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_parser -r"),
        ("No permissions to create new namespace", "unprivileged user namespaces"),
    ],
)
def test_a_refusal_comes_with_its_remedy(sandbox, tmp_path, monkeypatch, said, remedy):
    wrapped(monkeypatch, tmp_path, "bwrap", f"echo 'bwrap: {said}' >&2; exit 1")
    with pytest.raises(SetupError, match=remedy):
        choose_sandbox("auto", tmp_path / "work")


def test_a_copy_never_writes_through_a_link_of_a_lower_layer(tmp_path):
    low, top, outside = (tmp_path / name for name in ("low", "top", "outside"))
    for folder in (low / "folder", low / "both", top / "link", top / "both", outside):
        folder.mkdir(parents=True)
    (low / "link").symlink_to(outside)
    (low / "-file").symlink_to(outside / "file")
    for file in (top / "link/new", top / "-file", top / "folder", low / "both/a", top / "both/b"):
        file.write_text("x")
    copy = copy_layers([low, top], tmp_path / "copy")
    files = {str(path.relative_to(copy)) for path in copy.rglob("*") if path.is_file()}
    assert files == {"link/new", "-file", "folder", "both/a", "both/b"}
    assert list(outside.iterdir()) == []
