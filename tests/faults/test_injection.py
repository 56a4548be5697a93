"""Break one outside call of a command. A second run must end as an undisturbed one does.

The call is drawn with a seed. Set REVIEWPROOF_INJECTIONS to try more than one for each pair.
"""

import errno
import os
import random
import shutil
import sys
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from reviewproof import Config, MineOptions, ReviewproofError, audit, build, load_report, mine, run
from reviewproof.records import Recipe
from reviewproof.store import Benchmark
from tests.support.building import BuildModel, without_oracles
from tests.support.history import Library
from tests.support.model_server import Call, Status
from tests.support.programs import wrapped
from tests.support.shop import REPAIR, Shop

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sandbox")]
THIS_PYTHON = "{}.{}".format(*sys.version_info)
KINDS = ("git", "sandbox", "uv", "model", "disk")
COMMANDS = ("run", "build", "audit", "mine")


class Model(BuildModel):
    """Answers every command's questions. Request number `broken` gets a server error."""

    broken = None

    def _answer(self, asked):
        if len(self.requests) - 1 == self.broken:
            return Status(500)
        if asked.json.get("tools"):
            return (
                "Done."
                if "tool" in str(asked.json["messages"][-1])
                else Call("run", command=REPAIR)
            )
        with suppress(StopIteration):
            return super()._answer(asked)
        return (
            {"faults": []}
            if '"faults"' in str(asked.messages)
            else {"findings": [{"message": "0"}]}
        )


def prepared(command, folder, server, builds=False):
    """The command as a function, on fresh inputs, with its benchmark at `folder/bench`.

    With `builds`, it has a recipe of its own, and so needs uv to build its environment.
    """
    own = Recipe(python=THIS_PYTHON, variables={"FOLDER": folder.name})
    options = {
        "models": {"ours": {"spec": server.spec(), "retries": 0}},
        "environments": {"*": own if builds else Recipe(python="current")},
        "sandbox": "bubblewrap",
        "jobs": 1,
        "calls": 1,
    }
    if command == "mine":
        library = Library(folder / "acme/shop")
        commits = (library.commits["discount"], library.commits["fix-parse"])
        which = MineOptions(source=("planted", "escaped"), commit=commits, variants=1, model="ours")
        return lambda: mine(str(library.path), folder / "bench", Config(**options), which)
    shop = Shop(folder)
    shop.set_oracle(shop.bench.oracles(shop.id)[0].code, decision=None)
    config = shop.config(**options, fixer="agent:ours", controls=("off",))
    if command == "build":
        without_oracles(shop)
        return lambda: build(shop.path, config, model="ours")
    if command == "audit":
        return lambda: audit(shop.path, config.model_copy(update={"repeats": 1}))
    return lambda: run(shop.path, config.choosing("reviewers", ["mine=llm:ours"]))


def outcome(folder):
    """The report and the oracles, without what depends on the clock or the server's port."""
    bench = Benchmark(folder / "bench")
    varying = {"minutes_per_review", "reviewer", "fixer"}
    left_out = {"reviewers": {"__all__": varying}, "groups": True, "benchmark_hash": True}
    oracles = [(case, oracle.code) for case in bench.case_ids() for oracle in bench.oracles(case)]
    return load_report(bench.path).model_dump(exclude=left_out), oracles


def counting(patch, folder, server, broken=(None, None)):
    """Count the calls of each kind, and break `broken`: a kind, and the number of its call."""
    kind, number = broken
    writes, write = count(), Path.write_bytes
    for program, name in (("git", "git"), ("bwrap", "sandbox")):
        (calls := folder / f"{name}.calls").touch()
        fails = f"[ $(wc -l <{calls}) = {number + 1} ] && exit 128" if kind == name else ""
        wrapped(patch, folder, program, f"echo >>{calls}\n{fails}")

    def write_bytes(path, data):
        if (kind, number) == ("disk", next(writes)):
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return write(path, data)

    patch.setattr(Path, "write_bytes", write_bytes)
    server.broken = number if kind == "model" else None
    if kind == "uv":
        (killed := folder / "uv").write_text("#!/bin/sh\nkill -9 $$\n")
        killed.chmod(0o755)
        patch.setattr("reviewproof.environments.python.virtualenv.find_uv_bin", lambda: killed)

    def counts():
        lines = {name: (folder / f"{name}.calls").stat().st_size for name in ("git", "sandbox")}
        return lines | {"model": len(server.requests), "disk": next(writes), "uv": 1}

    return counts


def forget_checkouts():
    shutil.rmtree(Config().cache / "checkouts", ignore_errors=True)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    @cache
    def of(command):
        folder = tmp_path_factory.mktemp(command)
        with Model() as server, pytest.MonkeyPatch.context() as patch:
            work = prepared(command, folder, server)
            forget_checkouts()
            counts = counting(patch, folder, server)
            work()
            calls = counts()
        report, oracles = expected = outcome(folder)
        assert oracles and not report["faults"]
        return expected, calls

    return of


@pytest.mark.parametrize("seed", range(int(os.environ.get("REVIEWPROOF_INJECTIONS", "1"))))
@pytest.mark.parametrize(
    ("command", "kind"), [(c, k) for c in COMMANDS for k in KINDS if (c, k) != ("audit", "model")]
)
def test_a_second_run_ends_as_an_undisturbed_one(tmp_path, undisturbed, command, kind, seed):
    expected, calls = undisturbed(command)
    # The first calls of a kind include some that only a cold cache makes.
    number = random.Random(f"{command}{kind}{seed}").randrange(max(1, calls[kind] * 3 // 4))
    with Model() as server:
        work = prepared(command, tmp_path, server, builds=kind == "uv")
        forget_checkouts()
        with pytest.MonkeyPatch.context() as patch:
            counts = counting(patch, tmp_path, server, (kind, number))
            with suppress(ReviewproofError, OSError):
                work()
            assert counts()[kind] > number
        work()
    assert outcome(tmp_path) == expected
