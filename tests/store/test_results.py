import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewproof.records import Failure, Finding, Fix, Profile, Review, Usage, digest
from reviewproof.store import Benchmark
from reviewproof.util import secrets
from reviewproof.util.errors import Stopped


@pytest.fixture
def results(tmp_path):
    return Benchmark.create(tmp_path).results("case")


def test_threads_that_want_one_step_compute_it_once(results):
    calls = []

    def compute(_):
        calls.append(1)
        return Fix(patch=f"call {len(calls)}")

    with ThreadPoolExecutor(8) as pool:
        stored = list(pool.map(lambda _: results.step("fix", {"a": 1}, Fix, compute), range(16)))
    assert {step.value.patch for step in stored} == {"call 1"}
    assert results.step("fix", {"a": 2}, Fix, compute).value.patch == "call 2"


def test_an_interrupted_step_is_not_stored(results):
    def interrupted(_):
        raise Stopped("interrupted")

    with pytest.raises(Stopped):
        results.step("fix", {}, Fix, interrupted)
    assert results.find("fix", {}, Fix) is None


@pytest.mark.parametrize(
    ("fault", "is_kept"), [("reviewer", True), ("provider", False), ("harness", False)]
)
def test_only_the_reviewers_own_failure_is_final(results, fault, is_kept):
    failed = Fix(failure=Failure(kind="crash", fault=fault, message="no"))
    results.put("fix", {}, failed)
    assert (results.step("fix", {}, Fix, lambda _: Fix()).value == failed) is is_kept


@pytest.mark.parametrize("key", ["dummy-0123456789", "du\"mmy\\-0'12é", "dummy-one\ndummy-two"])
def test_a_key_reaches_neither_the_result_nor_its_log(results, tmp_path, key):
    secrets.remember(key)
    spellings = [key, json.dumps(json.dumps(key)), repr(key), quote(key), shlex.quote(key)]
    review = Review(state="ok", findings=[Finding(message=key, original=json.dumps(key))])
    results.put("review", {"url": key}, review, log="\n".join(spellings))
    patch = "diff --git a/.env b/.env\n+" + key.replace("\n", "\n+")
    fix = results.put("fix", {}, Fix(patch=patch)).value
    assert (fix.patch, fix.unsettled) == ("", True)
    assert "writes a key into .env" in fix.failure.message
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and "mmy" in p.read_text()]


def test_a_log_keeps_its_start_and_end(results):
    key = results.put("fix", {}, Fix(), log="first" + "x" * 5_000_000 + "last").key
    log = (results.folder / f"fix/{key}.log").read_text()
    assert log.startswith("first") and log.endswith("last") and len(log) < 1_000_100


def test_a_fix_past_the_limit_names_its_largest_file(results):
    patch = "diff --git a/a.py b/a.py\n+x\ndiff --git a/dump.bin b/dump.bin\n+" + "x" * 34 * 2**20
    fix = results.put("fix", {}, Fix(patch=patch)).value
    assert fix.unsettled and "32 MB; stop the fixer from writing dump.bin" in fix.failure.message


@given(st.dictionaries(st.text(), st.integers() | st.text()))
def test_a_key_ignores_order_but_no_value(settings):
    key = digest(Profile(kind="a", settings=settings))
    assert key == digest(Profile(kind="a", settings=dict(reversed(settings.items()))))
    for name, value in settings.items():
        assert key != digest(Profile(kind="a", settings=settings | {name: [value]}))


def test_an_unknown_cost_makes_the_sum_unknown():
    total = Usage(input_tokens=1, dollars=2) + Usage(input_tokens=3)
    assert total == Usage(input_tokens=4)
