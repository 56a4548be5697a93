"""PR-Agent's `review`, on the checkout's two branches."""

import json
import re
from collections.abc import Sequence
from importlib.metadata import Distribution, distributions
from typing import Any

import tomlkit
from pydantic import Field, JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event
from reviewproof.external.failures import one_line, service_failure
from reviewproof.external.hosted_model import HostedModel, ModelToolOptions
from reviewproof.external.installed import InstalledTool
from reviewproof.external.launcher import Run
from reviewproof.llm.identity import vendor_of
from reviewproof.llm.messages import Tokens
from reviewproof.records import Finding
from reviewproof.reviewers.agent_prompt import Instructions, read_answer, require_base
from reviewproof.sandbox.programs import Program
from reviewproof.util.errors import InputError, SetupError, StepError

_INSTALL = "uv tool install --python 3.12 pr-agent"
_OUT = "pr-agent.json"
_SETTINGS: dict[str, JsonValue] = {
    "config.git_provider": "local",
    "config.fallback_models": [],
    "config.propagate_tool_errors": True,  # or it exits 0 on a 401
    "config.repo_context_files": [],  # the repository's AGENTS.md
    "config.use_repo_settings_file": False,
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FAILED = re.compile(r"Failed to review PR: (?:.*Attempts: )?(.*)")
_RAISED = re.compile(r"^[\w.]+(?:Error|Exception): .*", re.MULTILINE)


class _Options(ModelToolOptions, Instructions):
    settings: dict[str, dict[str, str | bool | int | float | list[str]]] = Field(
        default_factory=dict
    )


class PrAgentReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        options = spec.parse_options(_Options)
        self._model = model = HostedModel(spec, options, services, ["openai", "anthropic"])
        if model.name is None:
            raise InputError(f"{spec.name}: name a model, as in pr-agent:openai:MODEL")
        model.require_price_under_budget()
        self._tool = InstalledTool(
            "reviewer",
            spec,
            options,
            services,
            name="pr-agent",
            install=_INSTALL,
            urls=[model.url],
            version_of=lambda program: _package(program, "pr-agent").version,  # --version is slow
        )
        # It knows OpenAI's models by their bare names. LiteLLM routes the rest by a prefix.
        is_bare = model.protocol == vendor_of(model.name) == "openai" and "/" not in model.name
        chosen = {
            "config.model": model.name if is_bare else f"{model.protocol}/{model.name}",
            "config.reasoning_effort": options.effort,
            "pr_reviewer.extra_instructions": options.read_instructions(services),
        }
        settings = _SETTINGS | {key: value for key, value in chosen.items() if value}
        for section, table in options.settings.items():
            own: dict[str, Any] = {f"{section}.{key}".lower(): v for key, v in table.items()}
            settings |= own
        self.profile = self._tool.profile(model.name, {"settings": settings, "url": model.url})
        self._env = self._variables({"config.num_retries": options.retries, **settings})

    def review(self, task: Task) -> Sequence[Finding]:
        require_base(task)
        with task.session() as session:
            out = f"{session.exchange}/{_OUT}"
            argv = [self._tool.path, "--pr_url=base", "--json-output", out, "review"]
            run = self._tool.run(task, session, argv, self._env)
            written = (session.read(_OUT) or b"").decode()
        task.journal.log("its JSON output", written)
        result: Event = json.loads(written) if written and not run.finished.stopped else {}
        self._charge(task, result.get("usage"))
        run.check_caps()
        if not result:
            raise self._failure(run)
        for name, paths in result.get("coverage", {}).items():
            if paths:
                task.journal.note(f"{name.replace('_', ' ')}: {', '.join(paths)}")
        return read_answer({"findings": _issues(result["review"])}, [session.workspace])

    def _variables(self, settings: dict[str, JsonValue]) -> dict[str, str]:
        """PR-Agent reads each `SECTION__KEY` as a TOML value."""
        model = self._model
        settings = {**settings, f"{model.protocol}.key": model.key}
        env = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LOG_LEVEL": "WARNING"}
        if model.protocol == "openai":
            settings["openai.api_base"] = model.url
        else:
            env["ANTHROPIC_API_BASE"] = model.url
        if self._tool.program:  # tiktoken would download what LiteLLM already ships
            litellm = _package(self._tool.program, "litellm")
            folder = litellm.locate_file("litellm/litellm_core_utils/tokenizers")
            env["TIKTOKEN_CACHE_DIR"] = str(folder)
        for key, value in settings.items():
            env[key.replace(".", "__").upper()] = tomlkit.item(value).as_string()
        return env

    def _charge(self, task: Task, used: Event | None) -> None:
        if used:
            tokens = Tokens(used["prompt_tokens"], used["completion_tokens"])
            self._model.spend(task, tokens, self._model.price(tokens))
        else:
            self._model.spend_unknown(task)

    def _failure(self, run: Run) -> StepError:
        run.check_hosts()
        log = _COLOUR.sub("", run.finished.stdout + run.finished.stderr)
        failed = _FAILED.search(log)
        if failed and "litellm." in failed[1]:
            return service_failure(failed[1], "reviewer")
        if failed and "model response" in failed[1]:
            return StepError("unparsed", "reviewer", one_line(failed[1]))
        if run.finished.ok:  # as when it ignores every changed file
            return StepError("skipped", "reviewer", "PR-Agent ended without writing a review")
        causes = failed.groups() if failed else _RAISED.findall(log)
        return self._tool.did_not_start(run, "; ".join(causes))


def _package(program: Program, name: str) -> Distribution:
    folders = (mount.path.glob("lib/python*/*-packages") for mount in program.mounts)
    for found in distributions(name=name, path=[str(f) for each in folders for f in each]):
        return found
    raise SetupError(
        f"{program.path} is not in a Python environment that holds {name}; use `{_INSTALL}`"
    )


def _issues(review: Event) -> object:
    """Its key issues, and the security concern that it shows beside them."""
    issues = review.get("key_issues_to_review", "missing")
    if not issues or _says_no(issues):
        issues = []
    concern = review.get("security_concerns")
    if isinstance(issues, list) and isinstance(concern, str) and not _says_no(concern):
        return [*issues, {"message": concern, "rule": "security"}]
    return issues


def _says_no(value: object) -> bool:
    return isinstance(value, str) and value.strip(" .\n").lower() in ("", "no", "none", "false")
