"""Turning bytes into text, and long text into short."""

import json

from reviewproof.util import secrets


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode as `json.loads` does: UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    return data.decode(json.detect_encoding(data), errors)


def with_newlines(text: str) -> str:
    """Turn every kind of line end into a newline."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def clipped(text: str, limit: int) -> str:
    """Cut the end off a text of over `limit` characters, and mark the cut with dots."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def error_line(text: str, limit: int = 300) -> str:
    """Fit outside text into an error. Keys are blanked first, as a cut could leave half of one."""
    return " ".join(secrets.redact(text).split())[:limit]


def start_and_end(text: str, limit: int, note: str = "{:,} characters cut") -> str:
    """Cut the middle out of a text of over `limit` characters, and say so there."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {note.format(len(text) - 2 * half)} ...]\n{text[-half:]}"
