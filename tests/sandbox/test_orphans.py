"""No moment of a command's start is too early for it to end with us."""

import pytest

from reviewproof.sandbox import Command, Limits, orphans
from reviewproof.sandbox.process import run_process


def test_a_program_that_nobody_watches_never_starts(tmp_path, monkeypatch):
    def die(process, group):
        raise KeyboardInterrupt

    monkeypatch.setattr(orphans, "child", die)
    with pytest.raises(KeyboardInterrupt):
        run_process(["/bin/sh", "-c", ": > started"], env={}, limits=Limits(), cwd=tmp_path)
    assert not (tmp_path / "started").exists()


def test_the_first_process_is_in_the_group_that_we_kill_and_the_command_is_not(sandbox):
    with sandbox.open_empty() as session:
        script = "cut -d ' ' -f 5,6 /proc/1/stat /proc/$$/stat; kill 0"
        finished = session.run(Command(["sh", "-c", script]))
    # A group or a session from outside the sandbox has the number 0 there.
    assert (finished.stdout, finished.exit_code) == ("0 0\n2 2\n", 143)
