"""Start one tool in a session, with the variables, files and hosts that were named for it."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from reviewproof.contracts import Services, Task
from reviewproof.external.exposure import Exposure
from reviewproof.llm.providers import first_set
from reviewproof.records import Record
from reviewproof.sandbox import Command, Finished, Limits, Session
from reviewproof.sandbox.network.run import Access, Traffic, parse_endpoints, run_with_network
from reviewproof.util import secrets
from reviewproof.util.errors import StepError

log = logging.getLogger(__name__)


def _only_a_name(name: str) -> str:
    if not name.isidentifier():  # not echoed: it may be a pasted key
        raise ValueError("give the names of variables, without their values")
    return name


Role = Literal["reviewer", "fixer"]
KeyName = Annotated[str, AfterValidator(_only_a_name)]
_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

DEFAULT_SECONDS: dict[Role, float] = {"reviewer": 900, "fixer": 600}
_TRY_AGAIN = 75  # EX_TEMPFAIL of sysexits.h
# The exit code and last words of sh, bash, env and python when a program or script isn't there.
_MISSING = re.compile(
    r"127 .*(not found|No such file).*|2 (sh: 0: cannot open|\S+: can't open file) .*No such file.*"
)


class ToolOptions(Record):
    """The options that every sandboxed tool takes."""

    env: Annotated[tuple[KeyName, ...], _ONE_OR_MORE] = ()
    allow: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    expose: Annotated[tuple[str, ...], _ONE_OR_MORE] = ()
    timeout: float | None = Field(default=None, gt=0, le=86_400)


@dataclass(frozen=True)
class Run:
    """One run of a tool, and the ways in which any tool can fail."""

    finished: Finished
    traffic: Traffic
    role: Role
    seconds_allowed: float

    def check_caps(self) -> None:
        if self.finished.stopped == "time":
            self.check_hosts()
            raise StepError("timeout", self.role, f"no answer in {self.seconds_allowed:g} s")
        if self.finished.stopped == "output":
            limit = Limits().output_bytes / 2**20
            raise StepError("too-much-output", self.role, f"it printed more than {limit:g} MB")

    def check_exit(self) -> None:
        """A missing program or a host that is down is not held against the tool."""
        code, said = self.finished.exit_code, self.finished.last_words()
        if code == 0:
            return
        if _MISSING.fullmatch(f"{code} {said}"):
            message = f"{said}; list what the sandbox lacks under `expose`"
            raise StepError("no-program", "harness", message)
        self.check_hosts()
        if code == _TRY_AGAIN:
            raise StepError("temporary", "provider", said)
        if refused := ", ".join(sorted(self.traffic.refused)):
            said += f" (not in its `allow` list: {refused})"
        raise StepError("crash", self.role, f"exit code {code}: {said}")

    def check_hosts(self) -> None:
        if hosts := ", ".join(sorted(self.traffic.unreachable)):
            raise StepError("unreachable", "provider", f"could not connect to {hosts}")


class Launcher:
    """Raises SetupError or InputError for a missing key or file, or a bad host."""

    def __init__(
        self,
        owner: str,
        role: Role,
        options: ToolOptions,
        services: Services,
        urls: Sequence[str] = (),
    ) -> None:
        self.exposure = Exposure(owner, services)
        self._role: Role = role
        self._budget = services.budget
        self._seconds = options.timeout or DEFAULT_SECONDS[role]
        self._allowed = parse_endpoints([*urls, *options.allow], owner)
        read = [name for name in options.env if not services.dry_run or first_set((name,))]
        values, self._hashes = secrets.read_variables(read, owner)
        self._variables = dict.fromkeys(options.env, "") | values
        for written in options.expose:
            self.exposure.expose(written)
        if self._allowed:
            self.exposure.require_in_image("python3", " with which to reach the network proxy")

    @property
    def may_spend(self) -> bool:
        return bool(self._variables or self._allowed)

    @property
    def settings(self) -> dict[str, JsonValue]:
        """For the profile: names of variables, and hashes of the values that are no keys."""
        granted: dict[str, JsonValue] = {
            "env": [*sorted(self._variables)],
            "env_hashes": {**self._hashes},
            "allow": [str(endpoint) for endpoint in self._allowed],
            "files": {**self.exposure.hashes},
        }
        used = {key: value for key, value in granted.items() if value}
        return {"timeout": float(self._seconds), **used}

    @property
    def image_setting(self) -> dict[str, JsonValue]:
        """For the profile of a tool that states no version: its image is all that tells it."""
        container = self.exposure.container
        return {"image": container.chosen_image} if container and container.chosen_image else {}

    def run(
        self,
        task: Task,
        session: Session,
        argv: Sequence[str],
        env: Mapping[str, str],
        stdin: str = "",
    ) -> Run:
        if self.may_spend:
            self._budget.check()
        command = Command(
            argv,
            env={**self.exposure.search_path(task.sandbox), **self._variables, **env},
            stdin=stdin.encode(errors="replace"),
            mounts=self.exposure.mounts(task.sandbox),
            limits=Limits(seconds=self._seconds),
        )
        finished, traffic = run_with_network(task.sandbox, session, command, Access(self._allowed))
        task.journal.log("standard input", stdin)
        task.journal.log("standard output", finished.stdout)
        task.journal.log("standard error", finished.stderr)
        if traffic.refused:
            task.journal.note(f"network access refused: {', '.join(sorted(traffic.refused))}")
        return Run(finished, traffic, self._role, self._seconds)


def stopped_at_time_limit(task: Task, session: Session, run: Run) -> bool:
    """A fixer that runs out of time keeps its work so far, with a note.

    One that has done nothing may have hung, which says nothing about the review.
    """
    if run.finished.stopped != "time" or run.traffic.unreachable or not task.capture(session):
        return False
    task.journal.note(f"the fixer was stopped at its time limit of {run.seconds_allowed:g} s")
    return True


def warn_if_budget(owner: str, services: Services) -> None:
    """For a tool that may cost money and never says how much."""
    if services.budget.limit is not None:
        log.warning("the budget can't count %s, which reports no cost", owner)
