"""The CodeRabbit CLI, in the mode that prints one JSON event on each line."""

import re
from collections.abc import Sequence
from typing import Literal

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.events import Event, json_lines, of_type
from reviewproof.external.failures import one_line, service_failure
from reviewproof.external.installed import InstalledOptions, InstalledTool
from reviewproof.external.launcher import KeyName, Run, warn_if_budget
from reviewproof.records import Finding, Usage
from reviewproof.reviewers.agent_prompt import read_reshaped, require_base
from reviewproof.util.errors import InputError, StepError

_HOSTS = {
    "us": ["https://app.coderabbit.ai", "https://ide.coderabbit.ai"],
    "eu": ["https://app.eu.coderabbit.ai", "https://ide.eu.coderabbit.ai"],
}
_WHICH_KEY = "its CLI needs an Agentic API key, and a User key runs no review"
# The repository's own settings are removed, and git is told not to see that as a change.
_SCRIPT = """
for file in .coderabbit.yaml .coderabbit.yml .coder.yaml; do
    git update-index --skip-worktree "$file" 2>/dev/null && rm -f "$file"
done
exec "$@" --api-key "$CODERABBIT_API_KEY"
"""
# A finding has no field for its lines. Its text gives them, after a preamble for coding agents.
_PLACE = re.compile(
    r"^In [@`]*(?P<file>[^\n`]+?)`? (?:at|around|on) lines? (?P<start>\d+)"
    r"(?: ?(?:-|to) ?(?P<end>\d+))?[,:]?\s+(?=\S)",
    re.MULTILINE,
)


class _Options(InstalledOptions):
    key_env: KeyName = "CODERABBIT_API_KEY"
    region: Literal["us", "eu"] = "us"


class CodeRabbitReviewer:
    def __init__(self, spec: Spec, services: Services) -> None:
        if spec.argument:
            raise InputError(f"{spec.name}: coderabbit takes nothing after its name")
        options = spec.parse_options(_Options)
        self._key = services.key(options.key_env, f"{spec.name} (an Agentic API key)")
        self._tool = InstalledTool(
            "reviewer",
            spec,
            options,
            services,
            name="coderabbit",
            install="brew install coderabbit",
            urls=_HOSTS[options.region],
        )
        warn_if_budget(spec.name, services)
        self._arguments = ["review", "--agent", "--base", "base"]
        if options.region != "us":
            self._arguments += ["--region", options.region]
        profile = self._tool.profile(None, {"arguments": [*self._arguments]})
        # The review is made on its servers, which can search the web.
        self.profile = profile.model_copy(update={"confined": False})

    def review(self, task: Task) -> Sequence[Finding]:
        require_base(task)
        argv = ["sh", "-c", _SCRIPT, "sh", self._tool.path, *self._arguments]
        env = {"CODERABBIT_API_KEY": self._key, "CODERABBIT_CLI_DISABLE_AUTO_UPDATE": "true"}
        with task.session() as session:
            run = self._tool.run(task, session, argv, env)
        task.journal.spend(Usage())
        run.check_caps()
        events = json_lines(run.finished.stdout)
        found = of_type(events, "finding")
        self._check_complete(run, events, len(found))
        return read_reshaped(found, _plain, [session.workspace])

    def _check_complete(self, run: Run, events: list[Event], count: int) -> None:
        """Its exit code can be 0 after an error, so only the closing event counts."""
        if not events:
            raise self._tool.did_not_start(run)
        closing = of_type(events, "complete")
        if not closing:
            run.check_hosts()
            for event in of_type(events, "error") + of_type(events, "action_required"):
                words = (event.get(key) for key in ("errorType", "message", "action"))
                failure = service_failure(": ".join(map(str, filter(None, words))), "reviewer")
                if failure.kind == "auth" or "api key" in failure.message.lower():
                    raise StepError("auth", "provider", f"{failure}; {_WHICH_KEY}")
                raise failure
            raise StepError("incomplete", "provider", "its output ended before the review did")
        end = closing[-1]
        said = one_line(f"{end.get('status')} {end.get('message', '')}")
        if end.get("status") == "review_skipped":
            raise StepError("skipped", "reviewer", said)
        if end.get("status") != "review_completed" or end.get("outcome") == "failed":
            raise StepError("incomplete", "provider", said)
        if isinstance(stated := end.get("findings"), int) and stated > count:
            raise StepError("incomplete", "provider", f"{count} of {stated} findings arrived")
        if unreviewed := end.get("unreviewedFileCount"):
            raise StepError("incomplete", "provider", f"it left {unreviewed} files unreviewed")


def _plain(event: Event) -> Event:
    """`suggestions` may be commands or fragments, so they stay text and never become edits."""
    message = str(event.get("codegenInstructions") or event.get("comment") or "")
    start, end = event.get("startLine"), event.get("endLine")
    if place := _PLACE.search(message):
        message = message[place.end() :]
        start, end = (start, end) if start else (place["start"], place["end"])
    suggestions = [f"Suggested:\n{text}" for text in event.get("suggestions") or [] if text]
    return {
        "message": "\n\n".join([message, *suggestions]),
        "file": event.get("fileName"),
        "start_line": start,
        "end_line": end,
        "severity": event.get("severity"),
    }
