"""A user's shell command as a reviewer or fixer. docs/command-reviewers.md is its contract."""

import json
import re
from collections.abc import Mapping

from pydantic import Field

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.command_line import expose_command
from reviewproof.external.launcher import Launcher, Role, Run, ToolOptions, warn_if_budget
from reviewproof.records import Profile
from reviewproof.sandbox import Session
from reviewproof.util import secrets
from reviewproof.util.errors import InputError

OUT = "findings.json"


class _Options(ToolOptions):
    config: dict[str, str | bool | int | float] = Field(default_factory=dict)
    model_base_url: str | None = None
    model: str | None = None
    version: str | int | float | None = None


class ShellTool:
    def __init__(self, role: Role, spec: Spec, services: Services) -> None:
        if not spec.argument:
            raise InputError(f"{spec.name}: `cmd:` needs a command, as in cmd:./review.sh")
        options = spec.parse_options(_Options)
        for text in (spec.argument, *(f"{key}={value}" for key, value in options.config.items())):
            secrets.remember_typed(text)
        urls = [options.model_base_url] if options.model_base_url else []
        self._launcher = Launcher(spec.name, role, options, services, urls)
        self._text = expose_command(spec.argument, self._launcher.exposure, spec.name)
        if self._launcher.may_spend:
            warn_if_budget(spec.name, services)
        # The command can read its name, so the name is part of the profile.
        self._variables = {"RB_AGENT": spec.name, **_config_variables(options, spec.name)}
        if options.model_base_url:
            self._variables["RB_MODEL_BASE_URL"] = options.model_base_url
        self.profile = Profile(
            kind="cmd",
            settings={
                "command": spec.argument,
                "variables": {**self._variables},
                **self._launcher.settings,
                **(self._launcher.image_setting if options.version is None else {}),
            },
            model=options.model,
            version=None if options.version is None else str(options.version),
            paid=self._launcher.may_spend,
        )

    def run(self, task: Task, session: Session, more: Mapping[str, str] | None = None) -> Run:
        env = {**self._variables, **_case_variables(task, session), **(more or {})}
        return self._launcher.run(task, session, ["sh", "-c", self._text], env)


def _config_variables(options: _Options, owner: str) -> dict[str, str]:
    variables: dict[str, str] = {}
    for key, value in options.config.items():
        name = "RB_CONFIG_" + re.sub(r"[^A-Za-z0-9]", "_", key).upper()
        if name in variables:
            raise InputError(f"{owner}: two keys of `config` would both be {name}")
        variables[name] = value if isinstance(value, str) else json.dumps(value)
    return variables


def _case_variables(task: Task, session: Session) -> dict[str, str]:
    change = task.change
    if change.base is None:
        lacking = "RB_BASE is" if change.diff else "RB_BASE and the file RB_DIFF are"
        task.journal.note(f"the base is unknown, so {lacking} empty")
    pull_request = {
        "repo": f"https://github.com/{change.repo}",
        "pr_number": change.pr_number or 0,
        "base": change.base or "",
        "head": change.head,
        "nwo": change.repo,
        "title": change.title,
        "body": change.description,
    }
    return {
        "RB_NWO": change.repo,
        "RB_PR_NUMBER": str(change.pr_number or 0),
        "RB_BASE": change.base or "",
        "RB_HEAD": change.head,
        "RB_ATTEMPT": str(task.repeat + 1),
        "RB_DIFF": session.write("diff.patch", change.diff or ""),
        "RB_PR_JSON": session.write("pr.json", json.dumps(pull_request)),
        "RB_OUT": f"{session.exchange}/{OUT}",
    }
