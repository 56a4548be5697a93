"""A real disk that fills up in mid-run: a small tmpfs in a mount namespace of the test's own."""

import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.drill import Drill, stops

MOUNT = 'mount -t tmpfs -o size=80m tmpfs "$0" && echo mounted && read -r _'


@pytest.fixture
def on_small_disk(template, reference, service, tmp_path):
    argv = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user can't mount a tmpfs in a namespace")
        inside = ["nsenter", f"-t{holder.pid}", "--user", "--mount", "--preserve-credentials"]
        folder = Path(f"/proc/{holder.pid}/root{tmp_path}")
        yield (drill := Drill(template, folder, [*inside, "env", "-C", tmp_path], tmp_path))
        drill.end_processes()


@pytest.mark.slow
def test_what_ran_on_a_full_disk_is_not_scored_and_the_next_run_goes_on(
    on_small_disk, service, expected
):
    drill, ballast = on_small_disk, on_small_disk.folder / "ballast"

    def fill(call):
        if call == ("fix", 1, "right"):
            with suppress(OSError), ballast.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))

    service.before = fill
    assert stops(drill.start()).startswith("error: out of disk space")
    assert drill.steps() and drill.leftovers() == []

    service.reset()
    assert stops(drill.start()).startswith("error: out of disk space")
    assert service.calls == []

    ballast.unlink()
    drill.check_resumes(service, expected)


def test_a_cap_on_file_sizes_stops_the_run_before_anything_is_paid_for(drill, service):
    assert "`ulimit -f` caps files" in stops(drill.start(limits=["--fsize=1000"]))
    assert service.calls == [] and drill.leftovers() == []
