"""The agent's tools. Every path is opened inside the sandbox, never on the host."""

from abc import ABC, abstractmethod
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reviewproof.contracts import Dependencies
from reviewproof.llm import Tool, ToolCall, ToolResult, count_tokens, explain, first_tokens
from reviewproof.sandbox import Command, Finished, Limits, Session

COMMAND_SECONDS = 120
MAX_FILE_BYTES = 8 * 2**20
_FILE_SECONDS = 30
_OUTPUT_BYTES = 2**20

_Path = Annotated[str, Field(max_length=4096, description="Relative to the checkout")]


class _Declined(Exception):
    """The message tells the model why its call did nothing."""


class Workbench:
    """Carries out tool calls in one session. A result has about `tokens` tokens at most."""

    def __init__(self, session: Session, dependencies: Dependencies, tokens: int) -> None:
        self._session = session
        self._mounts = dependencies.mounts
        variables = dependencies.variables(session.workspace).items()
        self._env = ["env", "--", *(f"{name}={value}" for name, value in variables)]
        self.tokens = tokens
        self.seconds_left = 0.0

    def use(self, call: ToolCall, seconds_left: float) -> ToolResult:
        """A wrong call is answered with the reason, so that the model can try again."""
        self.seconds_left = seconds_left
        try:
            if call.name not in _ACTIONS:
                raise _Declined(f"that is not a valid call of {', '.join(_ACTIONS)}")
            text = _ACTIONS[call.name].model_validate_json(call.arguments).do(self)
        except ValidationError as error:
            text = f"Error: {explain(error)}"
        except _Declined as error:
            text = f"Error: {error}"
        return ToolResult(call, text)

    def shell(self, script: str, *words: str, seconds: float = _FILE_SECONDS) -> Finished:
        if any("\0" in word for word in words):
            raise _Declined("a path can't hold a NUL character")
        path = self._session.write("command.sh", script)
        either = 'command -v bash >/dev/null && exec bash "$@" 2>&1; exec sh "$@" 2>&1'
        limits = Limits(seconds=seconds, output_bytes=_OUTPUT_BYTES)
        argv = [*self._env, "/bin/sh", "-c", either, "sh", path, *words]
        return self._session.run(Command(argv, mounts=self._mounts, limits=limits))

    def read(self, path: str) -> bytes:
        script = (
            'test -f "$1" || { echo "there is no file $1"; exit 1; }\n'
            f'head -c {MAX_FILE_BYTES + 1} < "$1" > "$2"'
        )
        self._check(self.shell(script, path, self._session.write("file", b"")))
        content = self._session.read("file") or b""
        if len(content) > MAX_FILE_BYTES:
            raise _Declined(f"{path} is over {MAX_FILE_BYTES // 2**20} MB; use `run` on it")
        return content

    def write(self, path: str, content: bytes) -> None:
        script = 'mkdir -p -- "$(dirname -- "$1")" && cat "$2" > "$1"'
        self._check(self.shell(script, path, self._session.write("file", content)))

    def _check(self, finished: Finished) -> None:
        if not finished.ok:
            raise _Declined(finished.last_words())


class _Action(BaseModel, ABC):
    """A subclass's docstring is what the model is told about the tool."""

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def do(self, bench: Workbench) -> str: ...


class _Run(_Action):
    """Run a shell command, such as grep or git. Each starts afresh in the checkout's root."""

    command: str

    def do(self, bench: Workbench) -> str:
        seconds = min(COMMAND_SECONDS, bench.seconds_left)
        if seconds <= 0:
            raise _Declined("time is up")
        finished = bench.shell(self.command, seconds=seconds)
        output = finished.stdout
        if count_tokens(output) > bench.tokens:
            half = bench.tokens // 2
            ending = first_tokens(output[::-1], half)[::-1]
            output = f"{first_tokens(output, half)}(the middle is left out){ending}"
        if finished.stopped:
            return f"Stopped at the limit on {finished.stopped}.\n{output}"
        return f"Exit code {finished.exit_code}.\n{output}"


class _Read(_Action):
    """Show a file from a line onwards. The line numbers are not part of it."""

    path: _Path
    start_line: int = Field(default=1, ge=1)
    lines: int = Field(default=200, ge=1)

    def do(self, bench: Workbench) -> str:
        text = bench.read(self.path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        rows = text.removesuffix("\n").split("\n")
        wanted = enumerate(rows[self.start_line - 1 :][: self.lines], self.start_line)
        shown = first_tokens("".join(f"{n}\t{row}\n" for n, row in wanted), bench.tokens)
        return f"{shown}(the file has {len(rows)} lines)"


class _Edit(_Action):
    """Replace `old`, which must occur exactly once in the file, with `new`."""

    path: _Path
    old: str = Field(min_length=1)
    new: str

    def do(self, bench: Workbench) -> str:
        content, old, new = bench.read(self.path), self.old.encode(), self.new.encode()
        if _with_crlf(old) in content and (b"\n" in old or b"\r\n" in content):
            old, new = _with_crlf(old), _with_crlf(new)  # the model never sees carriage returns
        if (count := content.count(old)) != 1:
            advice = "include more of the lines around it" if count else "read the file again"
            raise _Declined(f"`old` occurs {count} times in {self.path}; {advice}")
        bench.write(self.path, content.replace(old, new))
        return "Edited."


class _Write(_Action):
    """Create a file, or replace all of one."""

    path: _Path
    content: str

    def do(self, bench: Workbench) -> str:
        bench.write(self.path, self.content.encode())
        return "Written."


def _with_crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def _tool(name: str, action: type[_Action]) -> Tool:
    schema = action.model_json_schema()
    del schema["title"]
    return Tool(name, schema.pop("description"), schema)


_ACTIONS: dict[str, type[_Action]] = {"run": _Run, "read": _Read, "edit": _Edit, "write": _Write}
TOOLS = tuple(_tool(name, action) for name, action in _ACTIONS.items())
