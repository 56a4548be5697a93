"""One non-interactive run of Claude Code."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event, json_lines, of_type
from reviewproof.external.failures import one_line, service_failure
from reviewproof.external.hosted_model import HostedModel, ModelToolOptions
from reviewproof.external.installed import InstalledTool
from reviewproof.external.launcher import Role, stopped_at_time_limit
from reviewproof.llm.messages import Tokens
from reviewproof.records import Profile
from reviewproof.sandbox import Session
from reviewproof.util.errors import StepError

_PRINT = ("--print", "--output-format", "json", "--no-session-persistence")
# Both load nothing from the repository: hooks, CLAUDE.md, skills or commands. `--bare` also leaves
# it only Bash, Read and Edit. `--verbose` lists its tools; `stream-json` would too, but there
# /code-review turns its findings into prose.
_FULL, _BARE = ("--safe-mode", "--verbose"), ("--bare",)
_CONFINED = (
    *("--setting-sources", "", "--strict-mcp-config"),
    # Web search runs at the model's host, where the proxy can't refuse it.
    *("--disallowedTools", "WebSearch,WebFetch"),
)
_PERMISSIONS = {
    "reviewer": ("--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Grep,Glob"),
    "fixer": ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Grep,Glob"),
}
_QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
# After /code-review, `is_error` is false and the exit code 0 even on a 401. Only the text tells.
_API_ERROR = re.compile(
    r"API Error|Failed to authenticate|Invalid API key|Credit balance|Prompt is too long"
    r"|There's an issue with the selected model|Request timed out|Unable to connect"
)


class ClaudeCodeOptions(ModelToolOptions):
    bare: bool = False


@dataclass(frozen=True)
class Answer:
    text: str = ""
    structured: object = None


class ClaudeCode:
    def __init__(
        self, role: Role, spec: Spec, options: ClaudeCodeOptions, services: Services
    ) -> None:
        self._role: Role = role
        self._options = options
        self._model = HostedModel(spec, options, services, ["anthropic"])
        self._tool = InstalledTool(
            role,
            spec,
            options,
            services,
            name="claude",
            install="npm install -g @anthropic-ai/claude-code",
            urls=[self._model.url],
        )
        self._flags = [
            *_PRINT,
            *(_BARE if options.bare else _FULL),
            *_CONFINED,
            *_PERMISSIONS[role],
        ]
        for flag, value in (("--model", self._model.name), ("--effort", options.effort)):
            if value:
                self._flags += [flag, value]

    def profile(self, **settings: JsonValue) -> Profile:
        own: dict[str, JsonValue] = {"flags": [*self._flags], "url": self._model.url}
        return self._tool.profile(self._model.name, own | settings)

    def run(self, task: Task, session: Session, prompt: str, schema: object = None) -> Answer:
        """Raises StepError unless it answered, or is a fixer that ran out of time."""
        argv = [self._tool.path, *self._flags]
        if schema:
            argv += ["--json-schema", json.dumps(schema)]
        env = _QUIET | {
            "ANTHROPIC_BASE_URL": self._model.url,
            "ANTHROPIC_API_KEY": self._model.key,
            "CLAUDE_CODE_MAX_RETRIES": str(self._options.retries),
        }
        run = self._tool.run(task, session, argv, env, prompt)
        events = _events(run.finished.stdout)
        if tools := next((e["tools"] for e in of_type(events, "system") if "tools" in e), None):
            task.journal.note(f"its tools: {', '.join(tools)}")
        results = of_type(events, "result")
        if not results:
            self._model.spend_unknown(task)
            if self._role == "fixer" and stopped_at_time_limit(task, session, run):
                return Answer()
            run.check_caps()
            raise self._tool.did_not_start(run)
        result = results[-1]
        self._charge(task, result)
        text = str(result.get("result") or " ".join(result.get("errors", [])))
        if result.get("terminal_reason") == "api_error" or _API_ERROR.match(text):
            run.check_hosts()
            raise service_failure(text, self._role)
        if not result.get("modelUsage"):  # such as a version without /code-review
            raise self._tool.did_not_start(run, text)
        if result.get("is_error"):
            kind = "malformed" if "structured_output" in result.get("subtype", "") else "crash"
            raise StepError(kind, self._role, one_line(text or str(result.get("subtype"))))
        return Answer(text, result.get("structured_output"))

    def _charge(self, task: Task, result: Event) -> None:
        """`usage` counts only the main conversation. `modelUsage` counts the review's too."""
        used = result.get("modelUsage", {})
        for counts in used.values():
            read, written = counts["cacheReadInputTokens"], counts["cacheCreationInputTokens"]
            sent = counts["inputTokens"] + read + written
            tokens = Tokens(sent, counts["outputTokens"], read, written)
            # It prices a model that it doesn't know as if it were one that it does.
            is_guess = counts.get("costBasis") == "unknown"
            own = self._model.has_own_prices or is_guess
            self._model.spend(task, tokens, self._model.price(tokens) if own else counts["costUSD"])
        if used and set(used) != {self._model.name}:
            task.journal.note(f"answered by {', '.join(used)}")


def _events(printed: str) -> list[Event]:
    """With `--verbose`, one line holds a list of all events. Without, it holds only the result."""
    for line in printed.split("\n"):
        if line.startswith("[{"):
            with suppress(ValueError, RecursionError):
                return list(json.loads(line))
    return json_lines(printed)
