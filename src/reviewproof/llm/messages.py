"""One exchange with a model, whatever carries it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Ending = Literal["done", "truncated", "refused"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, as far as the model managed


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str


@dataclass(frozen=True)
class Tokens:
    """The cache counts are part of `input`. `billed` is in dollars, if the service says."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0
    billed: float | None = None


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    ended: Ending = "done"
    tokens: Tokens | None = None
    raw: object = None  # the transport's own form, which keeps reasoning for the next request


# Text is the user's turn.
Turn = str | Reply | ToolResult


@dataclass(frozen=True)
class Request:
    system: str
    turns: Sequence[Turn]
    schema: dict[str, Any] | None = None  # for services that can hold an answer to one
    tools: Sequence[Tool] = ()


class Transport(Protocol):
    def send(self, request: Request, lost: Callable[[Reply], None]) -> Reply:
        """Raises StepError if no reply came, and Stopped after an interruption.

        `lost` is given what there was of each attempt that failed and may have been billed.
        """


def turn_text(turn: Turn) -> str:
    if isinstance(turn, Reply):
        calls = (f"{call.name} {call.arguments}" for call in turn.calls)
        return "\n".join(filter(None, [turn.text, *calls]))
    return turn if isinstance(turn, str) else turn.text
