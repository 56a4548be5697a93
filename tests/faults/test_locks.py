"""The lock under every stored step, whose file is removed each time that it is let go."""

import os
from concurrent.futures import ThreadPoolExecutor

from reviewproof.util.files import locked, try_lock


def test_no_update_is_lost_among_many_holders(tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def add_one(_):
        with locked(tmp_path / "lock"):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(400)))
    assert counter.read_text() == "400" and list(tmp_path.iterdir()) == [counter]


def test_a_file_that_was_replaced_after_we_opened_it_is_not_the_lock(tmp_path, monkeypatch):
    lock, really_open = tmp_path / "lock", os.open

    def open_just_too_early(*arguments):
        descriptor = really_open(*arguments)
        lock.unlink()
        lock.write_text("the next holder's")
        return descriptor

    with monkeypatch.context() as patched:
        patched.setattr(os, "open", open_just_too_early)
        with try_lock(lock) as ours:
            assert not ours
    assert lock.exists()
