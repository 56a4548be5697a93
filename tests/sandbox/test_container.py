"""What is particular to the container sandbox: choosing it, its engine and its relay."""

import json
import os
import tempfile
import threading
from pathlib import Path

import pytest

from reviewproof.sandbox import Command, Mount, choose_sandbox
from reviewproof.sandbox.container.engine import Engine, addresses
from reviewproof.sandbox.container.leftovers import labels
from reviewproof.util.errors import SetupError, StepError
from tests.support.cli import refusal, reviewproof_json
from tests.support.containers import eventually, held_by
from tests.support.loopback import Loopback
from tests.support.runs import run_shop
from tests.support.shop import REPAIR
from tests.support.tools import script


@pytest.mark.slow
def test_auto_takes_a_container_where_bubblewrap_is_missing(engine, no_sandbox):
    checks = reviewproof_json("doctor", env={"PATH": no_sandbox["PATH"]})["checks"]
    found = {check["name"]: check["detail"] for check in checks}
    assert found["sandbox"].startswith(f"container: {engine.product} {engine.version}")
    told = engine.api.version()
    assert engine.version == told["Version"]
    assert (engine.product == "Podman") == ("Podman" in str(told["Components"]))
    assert found["caps"] == "these hold: time, output, memory, processes, disk"


@pytest.mark.slow
def test_with_no_engine_the_refusal_names_the_socket(shop, no_sandbox):
    options = ("--repos", shop.repos, "--sandbox", "container", "--reviewer", "a=cmd:true")
    line = refusal("run", shop.path, *options, "--fixer", "cmd:true", env=no_sandbox)
    assert f"no container engine answers at {no_sandbox['DOCKER_HOST']}" in line


def test_a_remote_engine_is_refused_without_a_call(tmp_path, monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.port}")
        with pytest.raises(SetupError, match="must be on this machine"):
            choose_sandbox("container", tmp_path)
    assert server.requests == []


def test_docker_host_is_the_only_address_and_else_dockers_context_leads(tmp_path, monkeypatch):
    from docker.context import ContextAPI

    assert addresses() == ["unix:///nonexistent/engine.sock"]
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONTEXT", "desktop")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    ContextAPI.create_context("desktop", host=f"unix://{tmp_path}/desktop.sock")
    monkeypatch.delenv("DOCKER_HOST")  # nothing below connects
    wanted = [f"unix://{tmp_path}/{name}" for name in ("desktop.sock", "podman/podman.sock")]
    assert addresses()[:2] == wanted


def test_a_container_that_never_started_is_removed_by_the_next_run(container, tmp_path):
    api, marks = container.engine.api, labels(tmp_path / "killed")
    api.create_container(container.image.id, ["true"], labels=marks, use_config_proxy=False)
    container.check()
    assert held_by(container.engine, tmp_path) == ([], [])


def test_a_container_killed_from_outside_is_our_fault(container, tmp_path):
    def kill():
        eventually((tmp_path / "began").exists)
        for found in container.engine.api.containers():
            if found["Labels"].get("reviewproof.folder", "").startswith(str(container.work)):
                container.engine.api.kill(found["Id"])

    (killer := threading.Thread(target=kill)).start()
    with container.open([tmp_path], "in-place") as session, pytest.raises(StepError) as raised:
        session.run(Command(["sh", "-c", "touch began; sleep 90"]))
    killer.join()
    assert raised.value.fault == "harness"


ECHOES = """
import os, socket, sys, threading
from concurrent.futures import ThreadPoolExecutor

def echoes(size):
    data = os.urandom(size)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(sys.argv[1])
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read() == data

print(all(ThreadPoolExecutor(8).map(echoes, [0, 1, 2**15, 2**16 + 1, 2**22] * 2 + [9] * 300)))
"""


@pytest.mark.slow
def test_the_relay_keeps_many_connections_apart(container, tmp_path):
    from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

    class Echo(StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.read())

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        path = Path(short, "echo")
        with ThreadingUnixStreamServer(str(path), Echo) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            with container.open([tmp_path]) as session:
                argv = ["python3", "-c", ECHOES, str(path)]
                finished = session.run(Command(argv, mounts=[Mount(path)]))
            server.shutdown()
    assert finished.stdout == "True\n", finished.stderr


REVIEWER = """#!/usr/bin/env python3
import json, os, subprocess, urllib.error, urllib.request

def get(url):
    try:
        return urllib.request.urlopen(url).read().decode()
    except urllib.error.HTTPError as error:
        return str(error.code)

log = subprocess.check_output(["git", "log", "--all", "--format=%s"], text=True)
said = [get(os.environ["RB_MODEL_BASE_URL"]), get(os.environ["RB_CONFIG_OTHER"]), log]
json.dump({"findings": [{"message": json.dumps(said)}]}, open(os.environ["RB_OUT"], "w"))
"""


@pytest.mark.slow
def test_a_whole_run_as_on_a_mac(engine, shop, monkeypatch):
    """`auto` takes a container, workspaces are copies, and no program of this machine runs."""
    from reviewproof.sandbox import choose
    from reviewproof.sandbox.container import sandbox as container

    for module in (choose, container):
        monkeypatch.setattr(module, "sys", type("Mac", (), {"platform": "darwin"}))
    created, create = [], Engine.create
    monkeypatch.setattr(Engine, "create", lambda *a: created.append(a[1]) or create(*a))
    script(shop.folder / "review.py", REVIEWER)
    with Loopback() as model, Loopback() as other:
        mine = {"spec": "cmd:./review.py", "model_base_url": model.url}
        reviewers = {"mine": mine | {"config": {"other": other.url}}, "lint": "ruff"}
        fixer = f'cmd:grep -q there "$RP_FINDINGS" && {REPAIR}; true'
        run_shop(shop, sandbox="auto", reviewers=reviewers, fixer=fixer, cache=shop.folder / "c")
    report = reviewproof_json("report", shop.path)
    assert {name: row["passed"] for name, row in report["reviewers"].items()} == {
        "mine": 1,
        "lint": 0,
    }
    assert report["reviewers"]["lint"]["reviews"]["empty"] == 1
    (finding,) = report["findings"]
    assert json.loads(finding["message"]) == ['{"hello": "there"}', "403", "Change\nAdd mean\n"]
    assert (len(model.requests), len(other.requests)) == (1, 0)
    assert list(shop.folder.glob("c/environments/prebuilt-*"))  # made only in a container
    # Colima shares only the home folder, so nothing may come from TMPDIR.
    mounts = (mount for config in created for mount in config["HostConfig"]["Mounts"])
    outside = {m["Source"] for m in mounts if not m["Source"].startswith(f"{shop.folder}/")}
    assert outside <= {"/etc/ssl/certs/ca-certificates.crt"}
    assert held_by(engine, shop.folder) == ([], [])


def test_git_works_in_a_checkout_that_seems_to_be_another_users(container, shop):
    """As every mounted folder does under Docker Desktop."""
    for path in (shop.repo.path, shop.repo.path / ".git"):
        os.chown(path, 1234, 1234)
    with container.open([shop.repo.path], "in-place") as session:
        assert session.run(Command(["git", "rev-parse", "HEAD"])).stdout.strip() == shop.final
