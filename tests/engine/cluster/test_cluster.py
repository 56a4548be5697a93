"""Runs on real Dask workers that see neither the benchmark nor its clones."""

import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from reviewproof import SetupError, Stopped, audit, prune_cache, replay, run
from reviewproof.engine.config import Config
from reviewproof.records import Review
from tests.support.cluster import (
    KEY_VARIABLE,
    Cluster,
    Till,
    is_running,
    key_of,
    until,
)
from tests.support.loopback import Loopback
from tests.support.model_server import DOLLARS, Call, ModelServer, Status

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("distributed"), reason="needs the extra `cluster`"),
]
CLUSTER = "reviewproof.engine.cluster"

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
    return cluster.private / f"till{len(list(cluster.private.iterdir()))}"


def asking(server):
    return {"spec": "llm", "model": {"spec": server.spec(), "key_env": KEY_VARIABLE}}


def calling(service):
    """A command that runs whatever the service answers. The path is `/KEY/PR`."""
    command = f"cmd:curl -sf {service.url}/${KEY_VARIABLE}/$RB_PR_NUMBER | sh"
    return {"spec": command, "allow": service.url, "env": KEY_VARIABLE}


def test_a_killed_and_an_added_worker_change_no_verdict_and_repeat_no_finished_step(
    cluster, folder, caplog
):
    cluster.staff("a", "b")
    till = Till(folder, 6, repos="bench/repos")
    local = shutil.copytree(till.path, folder / "local/bench")
    killing = threading.Lock()

    def fix(request):
        _, key, pr = request.path.split("/")
        until(lambda: len(till.stored("review")) == 6)
        if key == key_of("b") and killing.acquire(blocking=False):
            cluster.staff("a", "b", "c")
            cluster.kill("b")
        if key != key_of("driver"):
            until(lambda: "b" not in cluster.workers)
        return 200, f"echo 'PRICE = {pr}' > price.py"

    with ModelServer(FINDS) as server, Loopback(fix) as service:
        config = till.config(reviewers={"mine": asking(server)}, fixer=calling(service))
        summary = run(till.path, config.model_copy(update={"cluster": cluster.address}))
        assert "a worker was lost during a paid fix" in caplog.text
        assert (summary.trials, summary.faults) == (6, ())
        assert len(server.requests) == 6
        assert {asked.key for asked in server.requests} == {key_of("a"), key_of("b")}
        finished = [r.path.split("/")[2] for r in service.requests if key_of("b") not in r.path]
        assert sorted(finished) == [*"123456"]
        assert list(cluster.cache("c").glob("checkouts/*/*"))
        assert summary.dollars == pytest.approx(6 * DOLLARS)
        run(local, config)

    figures, files = till.figures(), till.stored("**")
    assert [outcome for *_, outcome in till.outcomes()] == ["failed", "passed", *["failed"] * 4]
    assert not list(till.path.glob(".locks/*"))
    till.path = local
    assert (figures, files) == (till.figures(), till.stored("**"))


def test_audit_and_replay_run_on_the_workers(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    config = till.config(reviewers={"mine": ECHOES}, fixer="cmd:echo 'PRICE = 2' > price.py")
    config = config.model_copy(update={"cluster": cluster.address, "harm": True})
    run(till.path, config)
    assert [oracle.flags for oracle in audit(till.path, config).oracles] == [()]
    assert [verdict.observed for verdict in replay(till.path, config).verdicts] == ["passed"]
    assert not (config.cache / "checkouts").exists()


def test_the_agent_fixer_has_the_cases_environment_on_a_worker(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    edit = Call("run", command="python -c \"import pytest; print('PRICE = 2')\" > price.py")
    with ModelServer(edit, "Done.") as server:
        options = {"reviewers": {"mine": ECHOES}, "fixer": f"agent:{server.spec()}"}
        run(till.path, till.config(**options, cluster=cluster.address))
    assert [outcome for *_, outcome in till.outcomes()] == ["passed"]


def test_one_budget_holds_across_workers_and_the_next_run_goes_on(cluster, folder):
    cluster.staff("a", "b")
    till = Till(folder, 2)
    with ModelServer(FINDS) as server:
        options = {"reviewers": {"mine": asking(server)}, "repeats": 4}
        with pytest.raises(Stopped, match=r"the budget of \$0.01 is spent"):
            run(till.path, till.config(**options, budget=0.01, cluster=cluster.address))
        assert len(till.stored("review")) == len(server.requests) == 3  # the third passes it
        summary = run(till.path, till.config(**options, cluster=cluster.address))
    assert summary.dollars == pytest.approx(5 * DOLLARS)


def test_a_case_goes_back_to_the_worker_that_has_it(cluster, folder):
    till = Till(folder, 2)
    # In each round a case runs alone, since Dask may move tasks off a busy worker.
    rounds = [("a", 1), ("b", 2), ("ab", 1), ("ab", 2), ("ab", 2), ("ab", 1)]
    with Loopback(lambda _: (200, "echo '{\"findings\": []}'")) as service:
        for number, (workers, pr) in enumerate(rounds):
            cluster.staff(*workers)
            reviewers = {"mine": calling(service) | {"version": str(number)}}
            options = {"reviewers": reviewers, "case": (f"*-{pr}@*",)}
            run(till.path, till.config(**options, cluster=cluster.address))
    first, second = f"/{key_of('a')}/1", f"/{key_of('b')}/2"
    paths = [request.path for request in service.requests]
    assert paths == [first, second, first, second, second, first]


def test_imported_reviews_are_fixed_and_a_reviewer_that_only_crashes_has_no_score(cluster, folder):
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
        assert "exit code 1" in run(till.path, config).unusable["mine"]
        assert len(service.requests) == 2
    assert (case, "saved", "passed") in till.outcomes()


def test_a_workers_key_reaches_no_result_or_log(cluster, folder, caplog):
    cluster.staff("a", "b")
    till = Till(folder, 1)
    leaks = {"spec": f"cmd:echo ${KEY_VARIABLE} >&2; exit 75", "env": KEY_VARIABLE}
    with ModelServer(lambda asked: Status(401, f"bad key {asked.key}")) as server:
        reviewers = {"model": asking(server), "command": leaks}
        summary = run(till.path, till.config(reviewers=reviewers, cluster=cluster.address))
    assert [fault.message.count("[redacted]") for fault in summary.faults] == [1, 1]
    assert "[redacted]" in caplog.text
    texts = [path.read_text() for path in till.path.rglob("*") if path.is_file()]
    texts += [caplog.text, *map(cluster.log, ("a", "b", "scheduler"))]
    assert not any(key_of("") in text for text in texts)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_driver_stops_the_work_and_keeps_what_was_done(cluster, folder, stop):
    cluster.staff("a", "b")
    till = Till(folder, 1)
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
    assert "mine differs from this machine's in `files`" in line

    monkeypatch.setattr(f"{CLUSTER}.worker.release", lambda: "99.0")
    assert "and this machine has 99.0" in refusal(till, cluster.address)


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
    assert "has no reviewproof that it can load" in refusal(Till(folder, 1), cluster.address)


def test_a_case_that_ends_its_workers_is_a_fault(cluster, folder):
    cluster.staff("a")
    till = Till(folder, 1)

    def review(_):
        if "a" in cluster.workers:
            cluster.kill("a")
            cluster.staff("late")
        else:
            cluster.kill("late")
            cluster.staff("a")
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
    with Loopback(lambda _: (200, cluster.kill("b") or "")) as service:
        options = {"reviewers": {"mine": ECHOES}, "fixer": calling(service)}
        with pytest.raises(Stopped, match="no worker came in 2 s"):
            run(till.path, till.config(**options, cluster=cluster.address, worker_seconds=2))
    assert (len(till.stored("review")), till.stored("fix")) == (1, [])


def test_a_run_waits_for_its_first_worker(cluster, folder):
    cluster.staff()
    till = Till(folder, 1)
    (late := threading.Timer(2, cluster.staff, ["a"])).start()
    assert (
        run(till.path, till.config(reviewers={"mine": ECHOES}, cluster=cluster.address)).trials == 1
    )
    late.join()


def test_no_scheduler_and_no_extra(cluster, folder, monkeypatch):
    cluster.staff()
    till = Till(folder, 1)
    monkeypatch.setattr(f"{CLUSTER}.driver.CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"no Dask scheduler answers at {address}" in refusal(till, address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "reviewproof[cluster]" in refusal(till, cluster.address)
