from typing import get_args

import pytest

from reviewproof.curate.problems import REPAIRS, find_mistake
from reviewproof.records import Flag, Oracle, Verdict
from reviewproof.store.authoring import OracleCheck


def check(filename, output, outcome="errored", language="other", code=""):
    oracle = Oracle(id="c1", filename=filename, language=language, code=code)
    after = Verdict(oracle="c1", oracle_digest=oracle.digest, outcome=outcome, output=output)
    return OracleCheck(oracle=oracle, after=after)


def test_every_flag_has_a_repair():
    assert set(REPAIRS) == set(get_args(Flag))


@pytest.mark.parametrize(
    ("filename", "output"),
    [
        ("test_oracle.py", "shop.py:3: in mean\ntest_oracle.py:7: AssertionError"),
        ("test_oracle.py", 'E     File "/workspace/test_oracle.py", line 7'),
        ("oracle_test.go", "./oracle_test.go:7:2: expected declaration"),
        ("oracle.test.js", "SyntaxError: /workspace/oracle.test.js: Unexpected token (7:4)"),
        ("oracle.test.ts", "FAIL oracle.test.ts\n at src/oracle.test.ts:7:19"),
    ],
)
def test_the_line_is_read_from_the_output(filename, output):
    assert find_mistake(check(filename, output)).line == 7


def test_syntax_that_the_tests_own_python_reads_is_no_mistake():
    older = {"language": "python", "code": "\nprint 1\n"}
    assert find_mistake(check("test_oracle.py", "", **older)).line == 2
    assert find_mistake(check("test_oracle.py", "", "passed", **older)) is None
