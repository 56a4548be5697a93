"""Tidying up removes what a killed run left, and nothing else."""

import os
import time

from reviewproof.engine.leftovers import tidy_benchmark, tidy_cache
from reviewproof.util.files import temporary_folder


def test_only_our_own_abandoned_folders_go(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    abandoned, link = (tmp_path / f"reviewproof-{digit * 32}" for digit in "01")
    (abandoned / "closed").mkdir(parents=True)
    (abandoned / "closed/file").touch()
    (abandoned / "closed").chmod(0)
    (users := tmp_path / "reviewproof-notes/inner").mkdir(parents=True)
    users.chmod(0o755)
    link.symlink_to(users.parent)
    with temporary_folder() as in_use:
        tidy_cache(tmp_path / "cache")
        assert in_use.is_dir() and not abandoned.exists()
    assert sorted(tmp_path.iterdir()) == [link, users.parent]
    assert users.stat().st_mode & 0o777 == 0o755


def test_a_half_written_result_goes_once_no_run_can_be_writing_it(tmp_path):
    (folder := tmp_path / "results/case/review").mkdir(parents=True)
    for name, age in {".old.tmp": 120, ".new.tmp": 0, "whole.json": 120}.items():
        (folder / name).touch()
        os.utime(folder / name, (time.time() - age,) * 2)
    tidy_benchmark(tmp_path)
    assert sorted(path.name for path in folder.iterdir()) == [".new.tmp", "whole.json"]
