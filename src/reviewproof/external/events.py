"""Output with one JSON object on each line."""

import json
from contextlib import suppress
from typing import Any

Event = dict[str, Any]


def json_lines(text: str) -> list[Event]:
    """Tools print tips and warnings between their events, and a stopped one half of an event."""
    events = []
    for line in text.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError, RecursionError):
                events.append(json.loads(line))
    return events


def of_type(events: list[Event], kind: str) -> list[Event]:
    return [event for event in events if event.get("type") == kind]
