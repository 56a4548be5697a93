"""One non-interactive run of Codex."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit
from pydantic import JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event, json_lines, of_type
from reviewproof.external.failures import service_failure
from reviewproof.external.hosted_model import HostedModel, ModelToolOptions
from reviewproof.external.installed import InstalledTool
from reviewproof.external.launcher import Role, stopped_at_time_limit
from reviewproof.llm.messages import Tokens
from reviewproof.records import Profile
from reviewproof.sandbox import Command, Session

_KEY = "REVIEWPROOF_MODEL_KEY"
_OFF = ("apps", "hooks", "plugins", "shell_snapshot", "unbounded_connection_retries")
_SETTINGS: dict[str, Any] = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "project_doc_max_bytes": 0,  # the repository's AGENTS.md
    "web_search": "disabled",  # it runs at the model's host, where the proxy can't refuse it
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": dict.fromkeys(_OFF, False),
    "shell_environment_policy": {"exclude": [_KEY]},
}
_OWN_SANDBOX = {"reviewer": "read-only", "fixer": "workspace-write"}
# Only the session log has a review's findings, and the tokens of a review or of a stopped run.
_LOG_LINES = '"type":"token_usage_record"|"review_output":'


@dataclass(frozen=True)
class Answer:
    text: str = ""
    review_output: Event | None = None


class Codex:
    def __init__(
        self, role: Role, spec: Spec, options: ModelToolOptions, services: Services
    ) -> None:
        self._role: Role = role
        self._retries = options.retries
        self._model = HostedModel(spec, options, services, ["openai"])
        self._model.require_price_under_budget()
        self._tool = InstalledTool(
            role,
            spec,
            options,
            services,
            name="codex",
            install="npm install -g @openai/codex",
            urls=[self._model.url],
        )
        chosen = {"model": self._model.name, "model_reasoning_effort": options.effort}
        self._settings = _SETTINGS | {key: value for key, value in chosen.items() if value}

    def profile(self, **settings: JsonValue) -> Profile:
        own: dict[str, JsonValue] = {"config": self._settings, "url": self._model.url}
        return self._tool.profile(self._model.name, own | settings)

    def run(
        self, task: Task, session: Session, arguments: Sequence[str], prompt: str = ""
    ) -> Answer:
        """Raises StepError unless it answered, or is a fixer that ran out of time."""
        session.write("config.toml", self._config(task, session))
        # Not the home folder: Codex won't install its apply_patch helper under /tmp.
        env = {"CODEX_HOME": session.exchange, _KEY: self._model.key}
        argv = [self._tool.path, "exec", "--json", "--ignore-rules", *arguments]
        run = self._tool.run(task, session, argv, env, prompt)
        search = ["grep", "-rhE", _LOG_LINES, f"{session.exchange}/sessions"]
        log = json_lines(session.run(Command(search)).stdout)
        self._charge(task, log)
        events = json_lines(run.finished.stdout)
        if run.finished.stopped == "time" and of_type(events[-1:], "error"):
            raise service_failure(events[-1]["message"], self._role)  # it was still retrying
        if self._role == "fixer" and stopped_at_time_limit(task, session, run):
            return Answer()
        run.check_caps()
        for failed in of_type(events, "turn.failed"):
            run.check_hosts()
            raise service_failure(failed["error"]["message"], self._role)
        if not of_type(events, "turn.started"):
            raise self._tool.did_not_start(run)
        run.check_exit()
        items = [event["item"] for event in of_type(events, "item.completed")]
        messages = of_type(items, "agent_message")
        return Answer(messages[-1]["text"] if messages else "", _review_output(log))

    def _config(self, task: Task, session: Session) -> str:
        provider = {"name": "reviewproof", "base_url": self._model.url, "env_key": _KEY}
        retries = dict.fromkeys(("request_max_retries", "stream_max_retries"), self._retries)
        # Codex's sandbox can't start inside ours, and every command of the model would then fail.
        inside_ours = task.sandbox.name != "none"
        local = {
            "sandbox_mode": "danger-full-access" if inside_ours else _OWN_SANDBOX[self._role],
            "model_provider": "reviewproof",
            "model_providers": {"reviewproof": {**provider, **retries, "wire_api": "responses"}},
            # This leaves out the repository's .codex folder and its skills.
            "projects": {session.workspace: {"trust_level": "untrusted"}},
        }
        return tomlkit.dumps(self._settings | local)

    def _charge(self, task: Task, log: list[Event]) -> None:
        calls = [record["payload"] for record in of_type(log, "token_usage_record")]
        for call in calls:
            used = call["usage"]
            cached = used["cached_input_tokens"], used.get("cache_write_input_tokens", 0)
            tokens = Tokens(used["input_tokens"], used["output_tokens"], *cached)
            self._model.spend(task, tokens, self._model.price(tokens, call["model"]))
        if not calls:
            self._model.spend_unknown(task)
        elif (models := {call["model"] for call in calls}) != {self._model.name}:
            task.journal.note(f"answered by {', '.join(sorted(models))}")


def _review_output(log: list[Event]) -> Event | None:
    payloads = (record["payload"] for record in of_type(log, "event_msg"))
    outputs = (payload.get("item", payload).get("review_output") for payload in payloads)
    return next(filter(None, outputs), None)
