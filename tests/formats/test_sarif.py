import json

import pytest

from reviewproof.formats import ToolFailed, read_findings
from reviewproof.util.errors import InputError

RESULT = {"message": {"text": "Use {x}."}}
FAILED = {"executionSuccessful": False}


def read(*results, **run):
    log = {"version": "2.1.0", "runs": [{"results": results, **run}]}
    return read_findings(json.dumps(log), source="out")


def placed(**artifact):
    return RESULT | {"locations": [{"physicalLocation": {"artifactLocation": artifact}}]}


def fix(*regions):
    parts = [{"deletedRegion": region, "insertedContent": {"text": "y"}} for region in regions]
    return {"artifactChanges": [{"artifactLocation": {"uri": "a.py"}, "replacements": parts}]}


def test_results_that_report_no_problem_are_left_out():
    others = [{"kind": "pass"}, {"kind": "notApplicable"}, {"baselineState": "absent"}]
    assert [f.message for f in read(RESULT, *(RESULT | other for other in others))] == ["Use {x}."]


def test_a_failed_run_is_not_an_empty_review():
    notice = {"toolExecutionNotifications": [{"message": {"text": "out of memory"}}]}
    with pytest.raises(ToolFailed, match="out of memory"):
        read(invocations=[FAILED | notice])
    with pytest.raises(ToolFailed, match="no `results`"):
        read(results=None)


def test_what_a_failed_run_did_find_counts():
    assert len(read(RESULT, invocations=[FAILED])) == 1


def test_a_rule_of_an_extension_gives_the_message_and_severity():
    rule = {"id": "X1", "messageStrings": {"m": {"text": "{{{0}}} and {1}"}}}
    tool = {"extensions": [{"rules": [rule | {"defaultConfiguration": {"level": "note"}}]}]}
    result = {"message": {"id": "m", "arguments": ["a"]}}
    (finding,) = read(result | {"rule": {"index": 0, "toolComponent": {"index": 0}}}, tool=tool)
    assert (finding.message, finding.rule, finding.severity) == ("{a} and {1}", "X1", "note")


def test_paths_by_index_and_from_another_machine():
    findings = read(
        placed(index=0),
        placed(uri="src/b.py", uriBaseId="%SRCROOT%"),
        artifacts=[{"location": {"uri": "src/a%20b.py"}}],
        originalUriBaseIds={"%SRCROOT%": {"uri": "file:///ci/job/"}},
    )
    assert [finding.file for finding in findings] == ["src/a b.py", "src/b.py"]


def test_the_first_fix_that_is_wholly_in_lines_and_columns_is_taken():
    fixes = [fix({"startLine": 1}, {"charOffset": 9}), fix({"startLine": 2}), fix({"startLine": 3})]
    ((edit,),) = (f.edits for f in read(RESULT | {"fixes": fixes}, columnKind="utf16CodeUnits"))
    assert (edit.start_line, edit.start_column, edit.end_column, edit.unit) == (2, 1, None, "utf16")


def test_errors_name_the_result():
    with pytest.raises(InputError, match="out:1: result 2: has no message"):
        read(RESULT, {"ruleId": "X1"})
    with pytest.raises(InputError, match="SARIF 1 is not supported"):
        read_findings('{"version": "1.0.0", "runs": [{}]}', source="out")


def test_a_failed_run_hides_no_other_runs_findings():
    failed = {"invocations": [{"executionSuccessful": False}]}
    log = {"runs": [failed, {"results": [{"message": {"text": "Leak."}}]}]}
    assert [f.message for f in read_findings(json.dumps(log), source="log")] == ["Leak."]


@pytest.mark.parametrize("rule", [{"index": 0}, {"id": "R1"}, {"id": "R1/a"}, {"guid": "B-RULE"}])
def test_a_rule_is_looked_up_in_the_component_with_that_guid(rule):
    def component(name):
        rules = [{"id": "R1", "guid": f"{name}-rule", "messageStrings": {"m": {"text": name}}}]
        return {"guid": name, "rules": rules}

    tool = {"driver": component("driver"), "extensions": [component("b"), component("c")]}
    result = {"rule": rule | {"toolComponent": {"guid": "B"}}, "message": {"id": "m"}}
    log = json.dumps({"runs": [{"tool": tool, "results": [result]}]})
    assert [finding.message for finding in read_findings(log, source="log")] == ["b"]
