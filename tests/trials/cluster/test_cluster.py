"""Runs on real Dask workers that see neither the benchmark nor its clones."""

import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections import Counter
from importlib.util import find_spec

import pytest

from reviewproof import SetupError, Stopped, prune_cache, run
from reviewproof.engine.config import Config
from reviewproof.records import Review
from reviewproof.trials.cluster import driver, messages, scheduler
from tests.support.cluster import (
    KEY_VARIABLE,
    PATIENCE,
    Cluster,
    Till,
    is_running,
    key_of,
    until,
)
from tests.support.loopback import Loopback
from tests.support.model_server import DOLLARS, ModelServer, Status

pytestmark = pytest.mark.skipif(not find_spec("distributed"), reason="needs the extra `cluster`")

FINDS = {"findings": [{"message": "It costs 2."}]}
ECHOES = """cmd:echo '{"findings": [{"message": "It costs 2."}]}'"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, sandbox):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.close()


@pytest.fixture
def folder(cluster, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, key_of("driver"))
    with patience(120):
        yield cluster.private / f"till{len(list(cluster.private.iterdir()))}"


def patience(seconds):
    pytest.importorskip("distributed")  # which loads its default settings
    return pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": seconds})


def asking(server):
    return {"spec": "llm", "model": {"spec": server.spec(), "key_env": KEY_VARIABLE}}


def calling(service):
    """A command that runs whatever the service answers. The path is `/KEY/PR`."""
    command = f"cmd:curl -sf {service.url}/${KEY_VARIABLE}/$RB_PR_NUMBER | sh"
    return {"spec": command, "allow": service.url, "env": KEY_VARIABLE}


def test_a_killed_worker_changes_no_verdict_and_no_finished_step_is_paid_again(
    cluster, folder, caplog
):
    cluster.staff("a", "b")
    till = Till(folder, 3, repos="bench/repos")
    local = shutil.copytree(till.path, folder / "local")
    killing = threading.Lock()

    def fix(request):
        _, key, pr = request.path.split("/")
        if key == key_of("b"):
            until(lambda: len(till.stored("review")) == 3)
            if killing.acquire(blocking=False):
                cluster.kill("b")
            until(lambda: "b" not in cluster.workers)
        return 200, f"echo 'PRICE = {pr}' > price.py"

    with ModelServer(FINDS) as server, Loopback(fix) as service:
        config = till.config(reviewers={"mine": asking(server)}, fixer=calling(service))
        summary = run(till.path, config.model_copy(update={"cluster": cluster.address}))
        assert killing.locked() and "lost worker" in caplog.text
        assert (summary.trials, summary.faults) == (3, ())
        assert len(server.requests) == 3
        assert {asked.key for asked in server.requests} == {key_of("a"), key_of("b")}
        assert summary.dollars == pytest.approx(3 * DOLLARS)
        run(local, config)

    outcomes, files = till.outcomes(), till.stored("**")
    assert [outcome for *_, outcome in outcomes] == ["failed", "passed", "failed"]
    assert not list(till.path.glob(".locks/*"))
    till.path = local
    assert (outcomes, files) == (till.outcomes(), till.stored("**"))


def test_one_budget_holds_across_workers_and_the_next_run_goes_on(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 2)
    both = threading.Barrier(2, timeout=120)

    def answer(_):
        if len(server.requests) <= 2:
            both.wait()
        return FINDS

    with ModelServer(answer) as server:
        options = {"reviewers": {"mine": asking(server)}, "repeats": 4, "calls": 1}
        with pytest.raises(Stopped, match=r"the budget of \$0.01 is spent"):
            run(till.path, till.config(**options, budget=0.01, cluster=cluster.address))
        # The third call passes the limit, and the other worker may have one under way.
        assert len(till.stored("review")) == len(server.requests) in (3, 4)
        left = 8 - len(server.requests)
        summary = run(till.path, till.config(**options, cluster=cluster.address))
    assert summary.dollars == pytest.approx(left * DOLLARS)
    assert Counter(asked.key for asked in server.requests) == {key_of("a"): 4, key_of("b"): 4}


def test_a_case_goes_back_to_the_worker_that_has_it(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 2)
    with Loopback(lambda _: (200, "echo '{\"findings\": []}'")) as service:
        for name, cases in {"both": (), "first": ("*-1@*",), "second": ("*-2@*",)}.items():
            reviewers = {name: calling(service)}
            run(till.path, till.config(reviewers=reviewers, case=cases, cluster=cluster.address))
    paths = [request.path for request in service.requests]
    assert len({path.split("/")[1] for path in paths[:2]}) == 2
    assert sorted(paths[:2]) == sorted(paths[2:])


def test_imported_reviews_are_fixed_and_a_failed_one_is_retried_once(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    (case,) = till.bench.case_ids()
    till.bench.add_reviews("saved", {case: Review(state="ok", **FINDS)}, "a test")
    with Loopback(lambda _: (200, "exit 1")) as service:
        config = till.config(
            reviewers={"saved": "saved", "mine": calling(service)},
            fixer="cmd:echo 'PRICE = 2' > price.py",
            cluster=cluster.address,
        )
        for retry, calls in ((False, 1), (False, 1), (True, 2)):
            run(till.path, config.model_copy(update={"retry_failed": retry}))
            assert len(service.requests) == calls
    assert sorted(till.outcomes()) == [(case, "mine", "failed"), (case, "saved", "passed")]


def test_a_workers_key_reaches_no_result_or_log(cluster, folder, caplog):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    leaks = {"spec": f"cmd:echo ${KEY_VARIABLE} >&2; exit 75", "env": KEY_VARIABLE}
    with ModelServer(lambda asked: Status(401, f"bad key {asked.key}")) as server:
        reviewers = {"model": asking(server), "command": leaks}
        summary = run(till.path, till.config(reviewers=reviewers, cluster=cluster.address))
    assert [fault.message.count("[redacted]") for fault in summary.faults] == [1, 1]
    assert "worker tcp://127.0.0.1" in caplog.text and "[redacted]" in caplog.text
    texts = [path.read_text() for path in till.path.rglob("*") if path.is_file()]
    texts += [caplog.text, *map(cluster.log, ("a", "b", "scheduler"))]
    assert not any(key_of("") in text for text in texts)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_driver_stops_the_work_and_keeps_what_was_done(
    cluster, folder, monkeypatch, stop
):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    monkeypatch.setenv(PATIENCE, "10s")
    seconds = str(random.SystemRandom().randrange(10**8, 10**9))
    fixer, sleeper = f"cmd:sleep $(({seconds} + 1))", str(int(seconds) + 1)
    argv = [sys.executable, "-m", "reviewproof", "run", till.path, "--repos", till.repos]
    argv += ["--reviewer", ECHOES, "--fixer", fixer, "--controls=off", "--cluster", cluster.address]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: is_running(sleeper) or process.poll() is not None)
        finally:
            process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode == (3 if stop == signal.SIGINT else -stop), errors
    if stop == signal.SIGINT:
        assert errors.splitlines()[1:] == [
            "error: interrupted; run the same command again to go on"
        ]
        assert not is_running(sleeper)
    until(lambda: not is_running(sleeper))
    assert (len(till.stored("review")), till.stored("fix")) == (1, [])
    for name in "ab":
        until(lambda name=name: can_prune(cluster.cache(name)))


def can_prune(cache):
    try:
        return prune_cache(Config(cache=cache))
    except SetupError:
        return None


def refusal(till, address, **options):
    with pytest.raises(SetupError) as raised:
        run(till.path, till.config(**{"reviewers": {"mine": ECHOES}} | options, cluster=address))
    assert not till.bench.entrants() and not (till.path / "results").exists()
    return str(raised.value)


def test_a_worker_with_another_version_or_script_is_refused(cluster, folder, monkeypatch):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    for place in (folder, cluster.folder / "a", cluster.folder / "b"):
        (place / "review.sh").write_text(f"echo {place}\n")
    line = refusal(till, cluster.address, reviewers={"mine": "cmd:sh review.sh"})
    assert "the reviewer of mine differs from this machine's in `files`" in line

    messages.release.cache_clear()
    monkeypatch.setattr(messages, "version", lambda _: "99.0")
    try:
        assert "and this machine has 99.0" in refusal(till, cluster.address)
    finally:
        messages.release.cache_clear()


def test_one_worker_with_no_key_or_sandbox_stops_the_run_first(cluster, folder, no_sandbox):
    cluster.staff("a")
    cluster.staff("a", "bare", **no_sandbox, **{KEY_VARIABLE: ""})
    till = Till(folder, 1)
    assert ": no sandbox: " in refusal(till, cluster.address)
    keyed = {"mine": {"spec": ECHOES, "env": KEY_VARIABLE}}
    line = refusal(till, cluster.address, reviewers=keyed, sandbox="none")
    assert line.startswith("worker tcp://127.0.0.1:") and f"variable {KEY_VARIABLE}" in line


def test_a_worker_that_cannot_load_reviewproof_is_refused(cluster, folder, tmp_path):
    (tmp_path / "reviewproof.py").touch()
    cluster.staff("a")
    cluster.staff("a", "old", PYTHONPATH=str(tmp_path))
    assert "it has no reviewproof that it can load" in refusal(Till(folder, 1), cluster.address)


def test_a_case_that_ends_its_workers_is_a_fault(cluster, folder, monkeypatch):
    cluster.staff("a")
    till = Till(folder, 1)
    monkeypatch.setattr(driver, "MAX_LOSSES", 2)

    def review(_):
        if "a" in cluster.workers:
            cluster.kill("a")
            cluster.staff("late")
        else:
            cluster.kill("late")
        return 200, ""

    with Loopback(review) as service:
        config = till.config(reviewers={"mine": calling(service)}, cluster=cluster.address)
        assert [fault.kind for fault in run(till.path, config).faults] == ["lost-worker"]
    assert [request.path for request in service.requests] == [
        f"/{key_of(n)}/1" for n in ("a", "late")
    ]
    assert till.outcomes() == []


def test_losing_every_worker_leaves_the_work_to_the_next_run(cluster, folder):
    cluster.staff("b")
    till = Till(folder, 1)
    with Loopback(lambda _: (200, cluster.kill("b") or "")) as service, patience(10):
        options = {"reviewers": {"mine": ECHOES}, "fixer": calling(service)}
        with pytest.raises(Stopped, match="lost every worker"):
            run(till.path, till.config(**options, cluster=cluster.address))
    assert (len(till.stored("review")), till.stored("fix")) == (1, [])


def test_no_workers_no_scheduler_and_no_extra(cluster, folder, monkeypatch):
    cluster.staff()
    till = Till(folder, 1)
    monkeypatch.setattr(scheduler, "CONNECT_SECONDS", 3)
    assert "no worker answers" in refusal(till, cluster.address)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal(till, address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "reviewproof[cluster]" in refusal(till, cluster.address)
