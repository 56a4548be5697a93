"""SARIF 2.1.0."""

import re
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import unquote

from reviewproof.formats import sarif_shapes as sarif
from reviewproof.formats.places import Lines, in_checkout, line_range, normalise_path
from reviewproof.formats.shapes import ToolFailed, as_written
from reviewproof.formats.suggestions import suggested_edits
from reviewproof.records import Edit, Finding
from reviewproof.util.errors import InputError
from reviewproof.util.files import validate
from reviewproof.util.text import error_line

T = TypeVar("T")

_ABSOLUTE = re.compile(r"/|[A-Za-z][A-Za-z0-9+.-]*:")
_CHECKOUT_BASE = re.compile(r"%?((src|source|repo|project)_?root|rootpath)%?", re.I)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_MAX_BASE_DEPTH = 20


def read_sarif(document: dict[str, Any], source: str, roots: Sequence[str]) -> list[Finding]:
    if str(document.get("version")).startswith("1."):
        raise InputError(f"{source}: SARIF 1 is not supported; have the tool write SARIF 2.1.0")
    findings = []
    runs = validate(sarif.Log, document, source).runs
    for run in runs:
        reader = _RunReader(run, roots)
        for number, item in enumerate(run.results or (), 1):
            where = f"{source}: result {number}"
            result = validate(sarif.Result, item, where)
            if _is_finding(result):
                findings.append(reader.finding(result, as_written(item), where))
    for run in () if findings else runs:  # what other runs found counts beside a failed one
        _check_finished(run, source)
    return findings


def _check_finished(run: sarif.Run, source: str) -> None:
    """Some tools call a run failed if one file didn't parse. What they did find still counts."""
    for call in run.invocations:
        if not call.execution_successful and not run.results:
            notices = call.tool_execution_notifications + call.tool_configuration_notifications
            detail = f": {error_line(notices[0].message.text, 200)}" if notices else ""
            raise ToolFailed(f"{source}: the tool says that its run failed{detail}")
    if run.results is None:
        raise ToolFailed(f"{source}: a run has no `results`, which in SARIF means that it failed")


def _is_finding(result: sarif.Result) -> bool:
    suppressed = any(suppression.status == "accepted" for suppression in result.suppressions)
    gone = result.baseline_state == "absent"
    return not (suppressed or gone or result.kind in ("pass", "notApplicable"))


class _RunReader:
    """Resolves a result's references to its run's rules, artifacts and base folders."""

    def __init__(self, run: sarif.Run, roots: Sequence[str]) -> None:
        self._run = run
        self._roots = roots
        self._components = (run.tool.driver, *run.tool.extensions)
        self._rules = [
            {name: rule for rule in each.rules for name in (rule.id, rule.guid.lower()) if name}
            for each in self._components
        ]

    def _rule(self, result: sarif.Result) -> tuple[sarif.Rule, sarif.Component]:
        """Look the component up by index or guid, and the rule by index, guid or id."""
        named = result.rule.tool_component or sarif.Reference()
        guids = [each.guid.lower() for each in self._components]
        at = 0
        if _at(self._run.tool.extensions, named.index):
            at = named.index + 1
        elif named.guid and named.guid.lower() in guids:
            at = guids.index(named.guid.lower())
        component = self._components[at]
        if rule := _at(component.rules, max(result.rule_index, result.rule.index)):
            return rule, component
        rule_id = result.rule_id or result.rule.id or ""
        names = (result.rule.guid.lower(), rule_id, rule_id.rpartition("/")[0])
        # Tools that name no component may still keep their rules in an extension.
        for n in [at] if named.guid or at else range(len(self._rules)):
            if rule := next(filter(None, map(self._rules[n].get, names)), None):
                return rule, self._components[n]
        return sarif.Rule(), component

    def finding(self, result: sarif.Result, original: str, source: str) -> Finding:
        rule, component = self._rule(result)
        message = _message(result.message, rule, component)
        if not message:
            raise InputError(f"{source}: has no message")
        place = (result.locations or [sarif.Location()])[0].physical_location
        artifact = place.artifact_location or result.analysis_target or sarif.ArtifactLocation()
        file = self._path(artifact) or None
        start, end = self._lines(place.region, artifact)
        # Several fixes are alternatives.
        edits = next(filter(None, map(self._edits, result.fixes)), ())
        return Finding(
            message=message,
            file=file,
            start_line=start,
            end_line=end,
            edits=edits or suggested_edits(message, file, start, end),
            rule=result.rule_id or result.rule.id or rule.id,
            severity=result.level or rule.default_configuration.level,
            original=original,
        )

    def _path(self, location: sarif.ArtifactLocation) -> str:
        if location.uri is None and (listed := _at(self._run.artifacts, location.index)):
            location = listed.location
        uri, base_id = location.uri or "", location.uri_base_id
        in_root = None
        for _ in range(_MAX_BASE_DEPTH):
            base = self._run.original_uri_base_ids.get(base_id or "")
            if base is None or not base.uri or _ABSOLUTE.match(uri):
                break
            if _CHECKOUT_BASE.fullmatch(base_id or ""):
                in_root = uri
            uri, base_id = f"{base.uri.removesuffix('/')}/{uri}", base.uri_base_id
        path = self._normalise(uri)
        # A log from another machine says where its checkout was by the name of the base.
        return path if in_checkout(path) or in_root is None else self._normalise(in_root)

    def _normalise(self, uri: str) -> str:
        return normalise_path(uri if uri.startswith("file:") else unquote(uri), self._roots)

    def _lines(self, region: sarif.Region, location: sarif.ArtifactLocation) -> Lines:
        if region.start_line:
            # A region that ends at the start of a line doesn't include that line.
            short = region.end_column == 1 and region.end_line > region.start_line
            return line_range(region.start_line, region.end_line - short)
        artifact = _at(self._run.artifacts, location.index)
        if region.char_offset < 0 or artifact is None or (text := artifact.contents.text) is None:
            return None, None
        last = region.char_offset + max(region.char_length - 1, 0)
        return 1 + text.count("\n", 0, region.char_offset), 1 + text.count("\n", 0, last)

    def _edits(self, fix: sarif.Fix) -> tuple[Edit, ...]:
        """All of a fix, or nothing if a part of it can't be expressed in lines and columns."""
        edits = []
        for change in fix.artifact_changes:
            file = self._path(change.artifact_location)
            for part in change.replacements:
                region, content = part.deleted_region, part.inserted_content
                binary = content.text is None and content.binary is not None
                if binary or not region.start_line or not in_checkout(file):
                    return ()
                edit = Edit(
                    file=file,
                    start_line=region.start_line,
                    end_line=region.end_line or region.start_line,
                    start_column=region.start_column or 1,
                    end_column=region.end_column or None,
                    text=content.text or "",
                    unit="utf16" if self._run.column_kind == "utf16CodeUnits" else "char",
                )
                edits.append(edit)
        return tuple(edits)


def _message(message: sarif.Message, rule: sarif.Rule, component: sarif.Component) -> str:
    stored = rule.message_strings.get(message.id) or component.global_message_strings.get(
        message.id
    )
    text = message.text or message.markdown or (stored or rule.short_description).text
    # Tools that use no arguments don't double their braces, whatever the standard says.
    if not message.arguments and not stored:
        return text

    def fill(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0][0]
        argument = _at(message.arguments, int(found[1]))
        return found[0] if argument is None else argument

    return _PLACEHOLDER.sub(fill, text)


def _at(items: Sequence[T], index: int) -> T | None:
    return items[index] if 0 <= index < len(items) else None
