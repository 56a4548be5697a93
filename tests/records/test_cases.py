"""Oracles from history, beside those from comments."""

import json

from reviewproof.records import Bug, Case, Change, Oracle, digest
from reviewproof.reviewers.controls import control_review
from reviewproof.store import Benchmark

CASE = Case(id="acme__shop-planted@1234567", change=Change(repo="acme/shop", head="1234567"))
BUG = Bug(file="shop.py", start_line=3, end_line=4, text="No tax is added.", kind="missing term")
PLANTED = Oracle(id="bug", source="planted", bug=BUG, filename="test_shop.py", code="pass\n")


def test_an_oracle_from_a_comment_is_stored_and_keyed_as_in_format_1():
    oracle = Oracle(id="c1", comment="c1", filename="test_a.py", code="pass\n")
    stored = json.loads(oracle.model_dump_json(exclude_none=True))
    assert set(stored) == {"id", "comment", "language", "filename", "folder", "code", "author"}
    assert oracle.source == "comments"
    assert oracle.digest == digest(["python", "", "test_a.py", "pass\n"])


def test_the_digest_follows_the_chosen_tests_and_their_support_files():
    changes = [{}, {"tests": {"test_shop.py": ("a",)}}, {"support": {"prices.csv": "1\n"}}]
    assert len({PLANTED.model_copy(update=change).digest for change in changes}) == 3


def test_the_ceiling_control_reports_a_stored_bug(tmp_path):
    bench = Benchmark.create(tmp_path / "bench")
    bench.save_case(CASE)
    bench.save_oracle(CASE.id, PLANTED)
    assert bench.oracles(CASE.id) == [PLANTED]
    case = bench.case_with_bugs(CASE.id)
    (finding,) = control_review("human", case.with_bugs([PLANTED])).findings
    assert (finding.message, finding.file, finding.start_line) == (BUG.text, "shop.py", 3)
    assert bench.case(CASE.id).comments == ()
