"""What every sandbox promises. Each test runs on bubblewrap, both ways, and in a container."""

import copy
import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from reviewproof.sandbox import Command, Limits, Mount
from reviewproof.sandbox.caps import caps_that_hold
from tests.support.containers import eventually, held_by
from tests.support.loopback import Loopback


@pytest.fixture(params=["bubblewrap", "copies", "container"])
def box(request, tmp_path):
    if request.param == "container":
        request.getfixturevalue("engine")
    box = copy.copy(
        request.getfixturevalue("container" if request.param == "container" else "sandbox")
    )
    if request.param == "copies":
        box.overlays = False
    elif not box.overlays:
        pytest.skip("needs overlays: bubblewrap 0.11 or later, or an engine on Linux")
    box.work = tmp_path / "work"
    yield box
    if box.name == "container":
        assert held_by(box.engine, tmp_path) == ([], [])


@pytest.fixture
def layer(tmp_path):
    return folder(tmp_path / "a layer", kept="low", shadowed="low", gone="low")


def folder(path, **files):
    path.mkdir(parents=True)
    for name, text in files.items():
        (path / name).write_text(text)
    return path


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir()}


def sh(script, **options):
    return Command(["sh", "-c", script], **options)


def run(box, layer, script, **options):
    with box.open([layer], "discard") as session:
        return session.run(sh(script, **options))


@pytest.fixture
def sleeper():
    """A command that no other process has, and a way to count those that run it."""
    seconds = f"600.{uuid.uuid4().int % 10**9}"

    def count():
        found = 0
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                found += path.read_text(errors="replace") == f"sleep\0{seconds}\0"
        return found

    return f"sleep {seconds}", count


@pytest.mark.parametrize("name", ["top", "a top, with: marks"])
def test_the_workspace_is_a_private_layer_over_its_sources(box, layer, tmp_path, name):
    top = folder(tmp_path / name, shadowed="top")
    change = "pwd; cat shadowed; echo ' more' >> kept; rm gone; echo new > made"
    with box.open([layer, top], "keep") as session:
        assert session.run(sh(change)).stdout == "/workspace\ntop"
        assert session.run(sh("cat kept; ls")).stdout == "low more\nkept\nmade\nshadowed\n"
    assert contents(layer) == {"kept": "low", "shadowed": "low", "gone": "low"}
    assert contents(top) == {"shadowed": "top"}
    assert list(box.work.iterdir()) == []


@pytest.mark.parametrize("count", [2, 6])
def test_layers_may_be_many_and_have_long_paths(box, tmp_path, count):
    layers = [folder(tmp_path / (str(n) * 200), top=str(n)) for n in range(count)]
    with box.open(layers, "discard") as session:
        assert session.run(sh("cat top")).stdout == str(count - 1)


def test_a_big_workspace_is_not_copied_for_an_overlay_and_in_place_writes_through(box, layer):
    with box.open([layer], "discard") as session:
        assert session.run(sh("cat kept; echo new > kept")).stdout == "low"
        assert bool(list(box.work.rglob("gone"))) != box.overlays
    with box.open([layer], "in-place") as session:
        assert session.run(sh("printf er >> kept")).ok
    assert contents(layer)["kept"] == "lower"


def test_input_output_files_and_the_exit_code_pass_exactly(box, layer):
    text = "é\r\n\0" * 200_000
    with box.open([layer]) as session:
        given = session.write("given", "from outside")
        script = f'cat; printf %s "$ODD" >&2; cp {given} {session.exchange}/back; exit 3'
        finished = session.run(sh(script, stdin=text.encode(), env={"ODD": "a 'b'\n$c=d"}))
        assert session.read("back") == b"from outside"
    assert (finished.exit_code, finished.stderr, finished.stopped) == (3, "a 'b'\n$c=d", None)
    assert finished.stdout == text


def test_a_missing_program_and_a_signal_are_the_commands_own_failures(box, layer):
    with box.open([layer]) as session:
        assert session.run(Command(["no-such-program"])).exit_code == 127
        killed = session.run(sh("kill -INT $$; echo it was ignored"))
    assert (killed.exit_code, killed.stdout, killed.stderr) == (130, "", "")


def test_no_variable_is_inherited(box, layer, monkeypatch):
    monkeypatch.setenv("MADE_UP_KEY", "planted")
    monkeypatch.setenv("https_proxy", "http://planted.invalid")
    script = "env; cat /proc/[0-9]*/environ >&2"
    finished = run(box, layer, script, env={"GIVEN": "yes"})
    names = {line.partition("=")[0] for line in finished.stdout.splitlines()} - {"PWD", "USER"}
    of_image = {*box.image.variables, "GIT_CONFIG_PARAMETERS"} if box.name == "container" else set()
    assert names | of_image == {"GIVEN", "HOME", "LANG", "PATH"} | of_image
    assert "GIVEN=yes" in finished.stderr
    assert "planted" not in finished.stderr


def test_only_mounts_are_seen_and_only_writable_ones_change(box, layer, tmp_path):
    shown, open_ = folder(tmp_path / "shown", a="seen"), folder(tmp_path / "open")
    unseen = [folder(tmp_path / "unseen"), Path(__file__), *Path.home().glob("*")]
    script = f"""
        cat {shown}/a; echo new > {open_}/made; ls -A "$HOME"
        while read -r path; do [ ! -e "$path" ] || echo "sees $path"; done
        for path in {shown}/a /made /usr/made /etc/made; do touch $path && echo "wrote $path"; done
        grep -E 'CapEff|NoNewPrivs' /proc/self/status | tr -d '\\t\\n'
    """
    stdin = "".join(f"{path}\n" for path in unseen).encode()
    finished = run(box, layer, script, stdin=stdin, mounts=[Mount(shown), Mount(open_, True)])
    assert finished.stdout == "seenCapEff:0000000000000000NoNewPrivs:1"
    assert (open_ / "made").stat().st_uid == os.getuid()


def test_hidden_folders_are_empty_even_inside_a_mount_or_behind_a_link(box, layer, tmp_path):
    project = folder(tmp_path / "project", script="seen")
    bench = folder(project / "bench", oracle="hidden")
    box.hidden = [bench, folder(bench / "repos", later="hidden")]
    (link := tmp_path / "link").symlink_to(project)
    script = f"find {project}/ {link}/ -type f -exec cat {{}} +"
    assert run(box, layer, script, mounts=[Mount(project), Mount(link)]).stdout == "seenseen"


def test_there_is_no_network_unless_it_is_asked_for(box, layer):
    with Loopback() as server, box.open([layer]) as session:
        connect = f"bash -c 'exec 3<>/dev/tcp/127.0.0.1/{server.port}'"
        closed = session.run(sh(f"grep -v ' lo:' /proc/net/route; {connect}"))
        assert session.run(sh(connect, network=True)).ok
    assert "Connection refused" in closed.stderr
    assert len(closed.stdout.splitlines()) <= 1  # a heading, and no route


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ending", "limits", "stopped"),
    [
        ("exit", Limits(), None),
        ("trap '' TERM; wait", Limits(seconds=2), "time"),
        ("yes", Limits(output_bytes=5000), "output"),
    ],
)
def test_every_child_is_dead_afterwards(box, layer, sleeper, ending, limits, stopped):
    sleep, count = sleeper
    script = f"setsid echo began; setsid {sleep} & {sleep} & {ending}"
    finished = run(box, layer, script, limits=limits)
    assert (finished.stopped, finished.ok) == (stopped, stopped is None)
    assert finished.stdout.startswith("began")
    assert len(finished.stdout) <= 5000
    eventually(lambda: count() == 0, seconds=5)


@pytest.mark.slow
def test_the_caps_hold_or_are_known_not_to(box):
    caps = caps_that_hold(box)
    assert set(caps) == {"time", "output", "memory", "processes", "disk"}
    is_exempt = box.name == "bubblewrap" and os.getuid() == 0  # from the rlimit on processes
    lacking = ["processes"] * is_exempt + ["disk"] * (not getattr(box, "sizes", True))
    assert [cap for cap in caps if not caps[cap]] == lacking


def test_work_within_the_caps_goes_on_and_no_file_outgrows_them(box, layer):
    script = """
        dd if=/dev/zero of=/dev/null bs=16M count=1 && echo memory
        for n in 1 2 3 4; do true & done; wait; echo processes
        head -c 3M /dev/zero > /tmp/small && echo disk
        for place in . /exchange; do head -c 5M /dev/zero > $place/big; wc -c < $place/big; done
        for n in 1 2; do head -c 3M /dev/zero > /dev/shm/$n || echo full; done
    """
    finished = run(box, layer, script, limits=Limits(memory_mb=64, processes=32, disk_mb=4))
    full = ["full"] * getattr(box, "sizes", True)
    assert finished.stdout.split() == ["memory", "processes", "disk", *[str(2**22)] * 2, *full]


DRIVER = """
import sys
from pathlib import Path
from reviewproof.engine.parallel import in_parallel
from reviewproof.sandbox import Command, choose_sandbox

name, work, layer, script = sys.argv[1:]
with choose_sandbox(name, Path(work)).open([Path(layer)]) as session:
    in_parallel("", session.run, [Command(["sh", "-c", script])], 1)
"""


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_its_driver(box, layer, sleeper, tmp_path, number):
    sleep, count = sleeper
    script = f"trap '' INT TERM HUP; setsid {sleep} & {sleep}"
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER, box.name, box.work, layer, script],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as driver:
        try:
            eventually(lambda: count() == 2 or driver.poll() is not None)
            box.check()  # another run's start leaves a live session alone
            assert count() == 2
        finally:
            driver.send_signal(number)
    eventually(lambda: count() == 0)
    if box.name == "container" and number == signal.SIGKILL:
        eventually(lambda: held_by(box.engine, tmp_path)[0] == [])
        box.check()  # it removes the record of the volume
