"""Plain JSON and <defect> blocks, and finding an answer among other text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewproof.formats import ToolFailed, detect, findings_json, read_findings
from reviewproof.records import Edit, Finding
from reviewproof.util.errors import InputError

FINDING = {"file": "a.py", "start_line": 4, "end_line": 6, "message": "Off by one."}
ANSWER = json.dumps({"findings": [FINDING]})
DRAFT = json.dumps({"findings": [FINDING | {"message": "A draft."}]})
COMMENT = {"path": "a.py", "start_line": 4, "line": 6, "side": "RIGHT", "body": "Off by one."}
DEFECT = "<defect>\nfile_path: a.py\nline: 4-6\nsuggestion: Off by one.\n</defect>"


def read(text):
    return read_findings(text if isinstance(text, str) else json.dumps(text), source="out")


def brief(findings):
    return [(f.file, f.start_line, f.end_line, f.message) for f in findings]


@pytest.mark.parametrize(
    "text",
    [
        ANSWER,
        [FINDING],
        FINDING,
        f"Here it is:\n```json\n{ANSWER}\n```\nAnything else?",
        f"[warn] slow disk\nResult: {ANSWER} (done)",
        f'{{"level": "info", "message": "started", "file": "main.go"}}\n{ANSWER}',
        f"```python\n{{\n  'a': 1}}\n[{{x}}]\n```\n{ANSWER}",
        f"- Code:\n  ```py\n  x\n  ```\n{ANSWER}\n```\nlog\n```",
        f"{ANSWER}\n{ANSWER}",
        f"<think>\n{DRAFT}\n</think>\n{ANSWER}",
        f"loading\n<thinking>{DEFECT}</thinking>{ANSWER}",
        f"{DRAFT}\n</think>\n{ANSWER}",
        f'I first had {DRAFT}\nThe shape is {{"findings": [...]}}.\n{ANSWER}',
        [COMMENT, COMMENT | {"in_reply_to_id": 1, "body": "Done."}],
        [COMMENT | {"line": None, "start_line": 9, "original_start_line": 4, "original_line": 6}],
        {"event": "COMMENT", "body": "One remark.", "comments": [COMMENT]},
        [[COMMENT], []],
        "[]" + json.dumps([COMMENT]),
        {"pr": {"pr_number": 1}, "agent": "x", "findings": [FINDING | {"producer": "x"}]},
        [{"path": "./a.py", "line": "4-6", "description": "Off by one.", "suggestion": ""}],
        DEFECT,
        f"<review>\nI use `<defect>` below.\n## Defects\n{DEFECT}\n</review>",
        "<defect>\n- **file_path:** `a.py`\n- **Line**: 4-6\nsuggestion: Off by one.\n</defect>",
    ],
)
def test_one_finding_however_it_is_wrapped(text):
    assert brief(read(text)) == [("a.py", 4, 6, "Off by one.")]


def test_only_the_message_is_required_and_the_original_is_kept():
    item = {"message": "Add tests.", "file": None, "confidence": 0.5}
    assert read({"findings": [item]}) == [Finding(message="Add tests.", original=json.dumps(item))]


def test_formats_may_quote_each_other():
    assert read([{"message": DEFECT}])[0].message == DEFECT
    assert read(DEFECT.replace("Off by one.", f"Return\n{ANSWER}"))[0].message.endswith(ANSWER)


@pytest.mark.parametrize(
    "text",
    [
        {"findings": []},
        [],
        {"diagnostics": None},
        {"source": {"name": "lint"}},
        {"version": "2.1.0", "runs": [{"results": []}]},
        "<review>\n## Defects\n</review>",
        "<review>\n## Defects\nNo obvious defects.\n\nWell done.\n</review>",
        "<review>\n## Function\nFine.\n## Style\nFine.\n</review>",
        "<defect>None</defect>",
    ],
)
def test_an_answer_that_says_nothing_was_found(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (" \n", "out: empty"),
        ("Looks good to me!", "no findings in a known format"),
        ('I would print {"findings": []} if it were fine.', "known format"),
        ('{"findings": []} would be wrong here.', "known format"),
        ('If it were fine: {"findings": []}\nBut line 6 crashes.', "known format"),
        (f"You wrote:\n> {ANSWER}", "known format"),
        (f"<think>\n{ANSWER}", "out: empty"),
        ({}, "no findings in a known format"),
        ({"message": "Unauthorized"}, "no findings in a known format"),
        ("<review>\n## Defects\n", "no findings in a known format"),
        ("<review>It crashes on line 4.</review>", "no findings in a known format"),
        ("<review>\n## Defects\nNo major issues, but:\n- a leak\n</review>", "known format"),
        (f"note\n{ANSWER[:-2]}", "out:2: not valid JSON: it is cut off"),
        (f"{DEFECT}\n<defect>\nline: 3", "out:6: a <defect> block is not closed"),
        ("<defect>\nline: 3\n</defect>", "has no `suggestion:`"),
        ({"findings": [FINDING, {"file": "a.py"}]}, "out:1: finding 2: has no `message`"),
        ({"diagnostics": [{"message": " "}]}, "diagnostic 1: has no `message`"),
        ({"findings": "none"}, "must be a list"),
        ({"findings": ["text"]}, "must be a JSON object"),
        ("[" + '{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read_is_never_an_empty_review(text, error):
    with pytest.raises(InputError, match=error):
        read(text)


def test_an_empty_list_beside_an_error_is_a_failure():
    with pytest.raises(ToolFailed, match="quota"):
        read({"findings": [], "error": "quota"})


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(detect, "MAX_CHARACTERS", len(ANSWER) - 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read(ANSWER)


def test_half_an_emoji_can_be_stored():
    (finding,) = read('[{"message": "cut \\ud83d"}]')
    assert json.loads(finding.model_dump_json())["message"] == "cut ?"


@pytest.mark.parametrize(
    ("fields", "edit"),
    [
        ({"suggestion": "x = 1"}, (4, 6, "x = 1")),
        (
            {"message": "Try\r\n```suggestion\r\n  x\r\n```\r\n```suggestion\ny\n```"},
            (4, 6, "  x\n"),
        ),
        ({"message": "Drop it.\n```suggestion\n```"}, (4, 6, "")),
        ({"message": "- a\n  ````suggestion\n  ```\n   x\n  ````"}, (4, 6, "```\n x\n")),
        ({"message": "```suggestion:-1+2\nx\n```"}, (5, 8, "x\n")),
        ({"message": "```suggestion\ncut off"}, None),
        ({"suggestion": "x", "file": "../a.py"}, None),
        ({"suggestion": "x", "start_line": 0}, None),
        ({"suggestion": "x", "start_line": "n/a"}, None),
        ({"suggestion": "x", "start_line": None}, None),
        ({"suggestion": "x", "side": "LEFT"}, None),
    ],
)
def test_suggested_edits(fields, edit):
    (finding,) = read([FINDING | fields])
    assert [(e.start_line, e.end_line, e.text) for e in finding.edits] == ([edit] if edit else [])


def test_a_suggestion_without_a_place_stays_readable():
    (finding,) = read([{"message": "Guard it.", "suggestion": "if x:"}])
    assert (finding.message, finding.edits) == ("Guard it.\n\nif x:", ())


def test_a_fixer_gets_edits_and_nothing_that_names_the_tool():
    edit = {"file": "b.py", "start_line": 1, "end_line": 1, "text": "x", "start_column": 2}
    finding = Finding(**FINDING, rule="F401", severity="error", original="x", edits=(Edit(**edit),))
    assert json.loads(findings_json([finding])) == {"findings": [FINDING | {"edits": [edit]}]}


messages = st.text(min_size=1).map(str.strip).filter(bool)
items = st.fixed_dictionaries(
    {"message": messages, "file": st.just("a.py"), "line": st.integers(1, 9999)},
    optional={"suggestion": st.text()},
)


@given(st.lists(items, max_size=4))
def test_a_fixers_file_reads_back_as_the_same_findings(written):
    findings = read({"findings": written})
    again = read(findings_json(findings))
    assert brief(again) == [("a.py", w["line"], w["line"], w["message"]) for w in written]
    assert [f.edits for f in again] == [f.edits for f in findings]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("answer", [{"tags": [], "findings": [FINDING] * 2}, [FINDING] * 2])
def test_an_answer_cut_anywhere_is_an_error(answer, indent):
    text = json.dumps(answer, indent=indent)
    for end in range(len(text)):
        with pytest.raises(InputError):
            read(text[:end])


KEYS = """findings runs diagnostics results message text location locations path range start line
    suggestions suggestion file source severity physicalLocation region startLine fixes"""
anything = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.sampled_from(["", "a.py"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(
    anything, st.sampled_from(["%s", "[%s]", '{"diagnostics":[%s]}', '{"runs":[{"results":[%s]}]}'])
)
def test_any_json_gives_sound_findings_or_a_named_error(value, wrapper):
    try:
        findings = read(wrapper % json.dumps(value))
    except InputError as error:
        assert str(error).startswith("out:")
    else:
        assert all(f.message and 1 <= (f.start_line or 1) <= (f.end_line or 1) for f in findings)


@pytest.mark.parametrize("said", [{"errors": ["rate limit"]}, {"status": "FAILED"}])
def test_no_findings_beside_an_admitted_failure_is_not_an_empty_review(said):
    with pytest.raises(ToolFailed):
        read_findings(json.dumps({"findings": [], **said}), source="out")
    fine = {"findings": [], "errors": [], "status": "ok"}
    assert read_findings(json.dumps(fine), source="out") == []
