"""What the audit reads in languages that it does not parse."""

from types import SimpleNamespace

import pytest

from reviewproof.authoring.flags.crashes import crash_only
from reviewproof.authoring.flags.spelling import spelled_out
from reviewproof.records import Comment, Verdict
from tests.support.builds import oracle

JAVASCRIPT = """
import fs from "node:fs"; // it's a "comment"
const { NoPrices } = require('./errors');
expect(typeof x === "number", 6 / 2 / 3).toThrow(/no prices/, `a ${b}`, 'http://c');
"""
GO = 'import (\n\t"errors"\n\t"testing"\n)\n/* "old" */ var want = NoPrices("no prices")\n'


@pytest.mark.parametrize(
    ("language", "code", "strings"),
    [("typescript", JAVASCRIPT, ["no prices", "a ${b}", "http://c"]), ("go", GO, ["no prices"])],
)
def test_imports_and_comments_are_not_wording(language, code, strings):
    used, quoted = spelled_out(oracle(code, language=language))
    assert quoted == strings
    assert "NoPrices" in used


@pytest.mark.parametrize(
    "output",
    [
        "  ● empty\n\n    Cannot find module './lib/helpers' from 'oracle.test.js'\n",
        "Error: Cannot find package 'helpers' imported from '/workspace/oracle.test.ts'\n",
    ],
)
def test_a_missing_module_is_a_crash_unless_the_comment_names_it(output):
    verdict = Verdict(oracle="c1", oracle_digest="", outcome="failed", output=output)

    def flag(text):
        return crash_only(SimpleNamespace(comment=Comment(id="c1", text=text)), verdict)

    assert flag("Handle an empty list.") == "the head fails because the module helpers is missing"
    assert flag("Move this to helpers.") is None
