"""From a spec to a reviewer, fixer or scorer: built in, by entry point, or as `module:object`."""

import hashlib
import os
import re
import sys
from collections.abc import Mapping
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, Literal

from reviewproof.contracts import Services, Spec
from reviewproof.engine.executor import Method, Tool
from reviewproof.records import Profile, digest
from reviewproof.util.errors import InputError, ReviewproofError, SetupError
from reviewproof.util.files import underscored

Role = Literal["reviewer", "fixer", "scorer"]

# Forges, and the registries that hold a project's later releases.
_CODE_HOST = re.compile(
    r"(^|[.-])(git(hub|lab|ea)?|ghe|bitbucket|codeberg|sourcegraph|githubusercontent"
    r"|pypi|pythonhosted|npmjs|golang)[.-]|^\*\.\w+$"
)
_METHOD = {"reviewer": "review", "fixer": "fix", "scorer": "score"}
_BUILT_IN: dict[Role, dict[str, str]] = {
    "reviewer": {
        "cmd": "reviewers.command:CommandReviewer",
        "ruff": "reviewers.ruff:RuffReviewer",
        "llm": "reviewers.llm.reviewer:LlmReviewer",
        "claude-code": "reviewers.claude_code:ClaudeCodeReviewer",
        "codex": "reviewers.codex:CodexReviewer",
        "pr-agent": "reviewers.pr_agent:PrAgentReviewer",
        "devin": "reviewers.devin:DevinReviewer",
        "coderabbit": "reviewers.coderabbit:CodeRabbitReviewer",
        "hosted": "reviewers.hosted:HostedReviewer",
    },
    "fixer": {
        "cmd": "fixers.command:CommandFixer",
        "suggestions": "fixers.suggestions:SuggestionsFixer",
        "agent": "fixers.agent.fixer:AgentFixer",
        "claude-code": "fixers.claude_code:ClaudeCodeFixer",
        "codex": "fixers.codex:CodexFixer",
    },
    "scorer": {
        "rules": "scoring.rules:RulesScorer",
        "swe-care-rules": "scoring.swe_care_rules:SweCareRulesScorer",
        "text": "scoring.text:TextScorer",
        "embedding": "scoring.embedding:EmbeddingScorer",
        "judge": "scoring.judge:JudgeScorer",
        "match": "scoring.match:MatchScorer",
        "usefulness": "scoring.usefulness:UsefulnessScorer",
        "reward": "scoring.reward.scorer:RewardScorer",
    },
}


def parse_spec(name: str, entry: str | Mapping[str, object]) -> Spec:
    """`entry` is `kind`, `kind:argument`, or a table with one of those as `spec`."""
    options = {"spec": entry} if isinstance(entry, str) else dict(entry)
    text = options.pop("spec", name)
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{name}: `spec` must be text such as 'cmd:./review.sh'")
    kind, _, argument = text.strip().partition(":")
    return Spec(name, kind, argument.strip(), underscored(options))


def load(role: Role, spec: Spec, services: Services) -> Any:
    """Build the object that `spec` names, by calling its factory with `(spec, services)`."""
    if target := _BUILT_IN[role].get(spec.kind):
        return EntryPoint(spec.kind, f"reviewproof.{target}", "").load()(spec, services)
    entry = _outside(role, spec, services)
    try:
        made = entry.load()(spec, services)
    except ReviewproofError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == spec.kind:
            raise _unknown(role, spec) from error
        raise SetupError(f"the {role} plug-in {entry.value} failed to load: {error!r}") from error
    method = _METHOD[role]
    if not callable(getattr(made, method, None)):
        raise SetupError(f"the {role} plug-in {entry.value} has no method `{method}`")
    if not isinstance(getattr(made, "profile", None), Profile):
        raise SetupError(f"the {role} plug-in {entry.value} has no `profile`")
    return _Versioned(made, _source_hash(entry))


class _Versioned:
    """A plug-in whose profile changes when its source does."""

    def __init__(self, plugin: Any, source_hash: str) -> None:
        self._plugin = plugin
        settings = {**plugin.profile.settings, "source_hash": source_hash}
        self.profile = plugin.profile.model_copy(update={"settings": settings})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._plugin, name)


def _source_hash(entry: EntryPoint) -> str:
    """Hash the plug-in's module and, if it is in a package, the files beside and below it."""
    module = sys.modules[entry.module]
    file = Path(getattr(module, "__file__", None) or os.devnull)
    files = sorted(file.parent.rglob("*.py")) if module.__package__ else [file]
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in files])


def open_tool(role: Literal["reviewer", "fixer"], spec: Spec, services: Services) -> Tool:
    method: Method = "review" if role == "reviewer" else "fix"
    return Tool.open(spec.name, method, partial(load, role, spec), services)


def outside_reach(spec: Spec, profile: Profile) -> str | None:
    """Why a reviewer could look the fix up, where its profile doesn't say so."""
    if spec.kind not in _BUILT_IN["reviewer"] and not spec.kind.startswith("reviewproof."):
        return "is a plug-in, which runs outside the sandbox"
    if spec.kind == "hosted":
        return "runs at its vendor, and may remember other cases or find the source repository"
    allowed = profile.settings.get("allow")
    hosts = (
        [str(entry).rpartition(":")[0] for entry in allowed] if isinstance(allowed, list) else []
    )
    code_host = next(filter(_CODE_HOST.search, hosts), None)
    return code_host and f"may reach {code_host}"


def _outside(role: Role, spec: Spec, services: Services) -> EntryPoint:
    for entry in entry_points(group=f"reviewproof.{role}s", name=spec.kind):
        return entry
    if not re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", value := f"{spec.kind}:{spec.argument}"):
        raise _unknown(role, spec)
    if (folder := str(services.folder.absolute())) not in sys.path:
        sys.path.append(folder)
    return EntryPoint(spec.name, value, "")


def _unknown(role: Role, spec: Spec) -> InputError:
    installed = entry_points(group=f"reviewproof.{role}s").names
    known = ", ".join([*_BUILT_IN[role], *sorted(installed)])
    return InputError(f"unknown {role} spec {spec.kind!r}; use one of {known}, or module:object")
