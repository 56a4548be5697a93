"""A program that the user installed and we have an adapter for."""

import re
from collections.abc import Callable, Mapping, Sequence

from pydantic import Field, JsonValue

from reviewproof.contracts import Services, Spec, Task
from reviewproof.external.failures import one_line
from reviewproof.external.launcher import Launcher, Role, Run, ToolOptions
from reviewproof.records import Profile
from reviewproof.sandbox import SYSTEM_PATH, Command, Finished, Limits, Sandbox, Session
from reviewproof.sandbox.process import run_process
from reviewproof.sandbox.programs import Program
from reviewproof.util.errors import SetupError, StepError
from reviewproof.util.files import temporary_folder

_VERSION = re.compile(r"\d+\.\d+[\w.+-]*")


class InstalledOptions(ToolOptions):
    timeout: float | None = Field(default=1800, gt=0, le=86_400)
    program: str | None = None
    image_version: str | None = None  # stands for the container's image in the key


def printed_version(program: Program) -> str:
    """The user's own program, run with an empty home and far from any repository."""
    with temporary_folder() as home:
        path = ":".join([*map(str, program.search_path), SYSTEM_PATH])
        argv, env = [str(program.path), "--version"], {"PATH": path, "HOME": str(home)}
        finished = run_process(argv, env=env, limits=Limits(seconds=60), cwd=home)
    return _version_from(finished, str(program.path))


def _version_in(container: Sandbox, name: str) -> str:
    try:
        with container.open_empty() as session:
            finished = session.run(Command([name, "--version"], limits=Limits(seconds=120)))
    except StepError as error:
        raise SetupError(f"{name}: {error}") from error
    return _version_from(finished, name)


def _version_from(finished: Finished, name: str) -> str:
    if not finished.ok or not (version := _VERSION.search(finished.stdout)):
        raise SetupError(f"`{name} --version` gave no version: {finished.last_words()}")
    return version[0]


class InstalledTool:
    """Raises SetupError if the program is missing. `urls` are the services that it must reach."""

    def __init__(
        self,
        role: Role,
        spec: Spec,
        options: InstalledOptions,
        services: Services,
        *,
        name: str,
        install: str,
        urls: Sequence[str],
        version_of: Callable[[Program], str] = printed_version,
    ) -> None:
        self._kind = spec.kind
        self._launcher = Launcher(spec.name, role, options, services, urls)
        self.path = options.program or name
        self.program: Program | None = None
        self._image: dict[str, JsonValue] = {}
        if options.image_version:
            self._launcher.exposure.require_in_image(self.path)
            self._version = options.image_version
            return
        if container := self._launcher.exposure.container:
            if not self._launcher.exposure.image_has(self.path):
                raise SetupError(
                    f"{spec.name}: the container's image has no {self.path}, and this machine's "
                    'programs don\'t run there; set `image = "agents"` in reviewproof.toml for '
                    "Claude Code, Codex and PR-Agent, or name an image of your own"
                )
            self._image = self._launcher.image_setting
            self._version = _version_in(container, self.path)
            return
        self.program = self._launcher.exposure.find(self.path)
        if self.program is None:
            raise SetupError(
                f"{spec.name}: the program {self.path} was not found; "
                f"install it with `{install}`, or give its path as `program`"
            )
        self._launcher.exposure.add_program(self.program)
        self.path = str(self.program.path)
        self._version = version_of(self.program)

    def profile(self, model: str | None, settings: Mapping[str, JsonValue]) -> Profile:
        chosen = {key: value for key, value in settings.items() if value not in (None, {})}
        return Profile(
            kind=self._kind,
            settings=chosen | self._launcher.settings | self._image,
            model=model,
            version=self._version,
            paid=True,
        )

    def run(
        self,
        task: Task,
        session: Session,
        argv: Sequence[str],
        env: Mapping[str, str],
        stdin: str = "",
    ) -> Run:
        return self._launcher.run(task, session, argv, env, stdin)

    def did_not_start(self, run: Run, said: str = "") -> StepError:
        """It ended before any work, as another version may on our flags. That is not its miss."""
        said = one_line(said or run.finished.stderr[-2000:] or run.finished.last_words())
        message = f"{self._kind} {self._version} ended with exit code {run.finished.exit_code}"
        return StepError("did-not-start", "harness", f"{message}: {said}")
