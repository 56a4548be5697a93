"""`cmd:TEXT` as a model: the prompt on standard input, the answer on standard output."""

import hashlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, JsonValue

from reviewproof.llm.answers import BadAnswer, read_answer
from reviewproof.llm.messages import Reply, Request, ToolCall, ToolResult, Turn
from reviewproof.llm.options import ModelOptions
from reviewproof.llm.prompts import render_prompt
from reviewproof.records import digest
from reviewproof.sandbox import Limits
from reviewproof.sandbox.process import run_process
from reviewproof.util import secrets
from reviewproof.util.errors import SetupError, StepError
from reviewproof.util.files import temporary_folder

# The program and its first argument, where they are plain or simply quoted words.
_WORD = r"""([\w./~@+-]+|'[^']*'|"[^"$`\\]*")(?=[\s;|&<>]|$)"""
_START = re.compile(rf"(?:\w+=[^\s'\"$`]* +)*{_WORD}(?: +{_WORD})?")
_SHELL_WORDS = {".", "case", "cd", "exec", "exit", "export", "for", "if", "read", "set", "while"}
_KEY_VARIABLE = re.compile(r".*(_KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
# Some clients exit 0 after these. Only a short output that starts with one is taken for an error.
_LOCKED_OUT = re.compile(
    r"(error\W+)?(you( are|'re|'ve| have) )?(not (logged|signed) in|api error"
    r"|please (run /?)?(log|sign) ?in|(invalid|missing|expired) api key|failed to authenticate"
    r"|authentication (failed|required)|credit balance is too low|(hit|reached) your \w* ?limit"
    r"|[\w ]{0,20}usage limit reached).{0,300}",
    re.IGNORECASE,
)


class _Call(BaseModel):
    tool: str
    arguments: dict[str, Any]


class CommandTransport:
    """Runs on the host, where its login is, but in an empty folder."""

    def __init__(self, options: ModelOptions, folder: Path) -> None:
        self._limits = Limits(seconds=options.timeout)
        self._text, scripts = _with_full_paths(options.argument, folder)
        self.settings: dict[str, JsonValue] = {
            "command": options.argument,
            "files": [hashlib.sha256(path.read_bytes()).hexdigest()[:24] for path in scripts],
            "tool_wording": _tool_wording_key(),
        }
        secrets.remember_typed(options.argument)
        for name, value in os.environ.items():  # it inherits them, and could print one
            if _KEY_VARIABLE.fullmatch(name):
                secrets.remember(value)

    def send(self, request: Request, lost: Callable[[Reply], None]) -> Reply:
        prompt = self._prompt(request).encode(errors="replace")
        with temporary_folder() as empty:
            argv = ["/bin/sh", "-c", self._text]
            env = {**os.environ, "PWD": str(empty), "OLDPWD": str(empty)}
            done = run_process(argv, env=env, limits=self._limits, stdin=prompt, cwd=empty)
        if done.stopped == "time":
            lost(Reply(done.stdout))
            message = f"the model command gave no answer in {self._limits.seconds:g} s"
            raise StepError("timeout", "provider", message)
        if done.stopped == "output":
            return Reply(done.stdout, ended="truncated")
        if not done.ok:  # usually a lapsed login or a usage limit
            message = f"the model command ended with exit code {done.exit_code}"
            raise StepError("crash", "provider", secrets.redact(f"{message}: {done.last_words()}"))
        if _LOCKED_OUT.fullmatch(said := " ".join(done.stdout[:2000].split())):
            raise StepError("auth", "provider", secrets.redact(f"the model command said: {said}"))
        return _with_call(done.stdout) if request.tools else Reply(done.stdout)

    def _prompt(self, request: Request) -> str:
        parts = [request.system]
        if request.tools:
            listed = (f"- {t.name}: {t.description} {json.dumps(t.schema)}" for t in request.tools)
            parts.append(render_prompt("llm/tools.md", tools="\n".join(listed)).strip())
        first, *rest = request.turns
        return "\n\n".join([*filter(None, parts), str(first), *map(_later_turn, rest)]) + "\n"


def _tool_wording_key() -> str:
    """Stored keys hash the wording in the form of a Python format string."""
    parts = render_prompt("llm/tools.md", tools="\0").split("\0")
    return digest("{tools}".join(re.sub(r"[{}]", r"\g<0>\g<0>", part) for part in parts))


def _later_turn(turn: Turn) -> str:
    if isinstance(turn, Reply):
        return f"===== You answered =====\n{turn.raw or turn.text}"
    if isinstance(turn, ToolResult):
        return f"===== Result of {turn.call.name} =====\n{turn.text}"
    return f"===== Next message =====\n{turn}"


def _with_call(text: str) -> Reply:
    """A broken call becomes a call of no tool, which the caller answers with an error."""
    try:
        asked = read_answer(text, _Call)
    except BadAnswer:
        return Reply(text, (ToolCall("", "", ""),) if '"tool"' in text else ())
    return Reply("", (ToolCall("", asked.tool, json.dumps(asked.arguments)),), raw=text)


def _with_full_paths(text: str, folder: Path) -> tuple[str, list[Path]]:
    """The command with its script found from the config's folder, and that script."""
    start = _START.match(text)
    if start is None or start[1] in _SHELL_WORDS:
        return text, []
    program = start[1].strip("'\"")
    if shutil.which(_path(program, folder) if "/" in program else program) is None:
        raise SetupError(f"the model's program {program} was not found, or is not executable")
    scripts = []
    for group in (2, 1) if "/" in program else (2,):
        if start[group] and os.path.isfile(path := _path(start[group].strip("'\""), folder)):  # noqa: PTH113
            text = text[: start.start(group)] + shlex.quote(str(path)) + text[start.end(group) :]
            scripts.append(path)
    return text, scripts


def _path(word: str, folder: Path) -> Path:
    return (folder / os.path.expanduser(word)).absolute()  # noqa: PTH111
