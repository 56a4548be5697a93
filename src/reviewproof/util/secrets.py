"""Keys are read here, so that everything stored or printed can be cleared of them."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from reviewproof.util.errors import MissingKey

BLANK = "[redacted]"
_SHORTEST = 8  # shorter values are placeholders, such as "ollama"
_KEY_WORD = r"(?:key|token|secret|passw(?:or)?d|passphrase|credentials?)"
_KEY_NAME = re.compile(rf"{_KEY_WORD}(_|$)|(^|_)(auth|pat|pass|pwd?|cookie|creds|dsn)(_|$)", re.I)
# Twenty letters and digits in a row, a UUID, a login in a URL, or a PEM block.
_KEY_VALUE = re.compile(
    r"(?<![^\W_])(?=[^\W_]*\d)(?=\d*[^\W\d_])[^\W_]{20}|[\da-f]{8}(-[\da-f]{4}){3}-|://[^/@\s]+@|-----"
)
_TYPED = re.compile(
    rf"""(?:(?:{_KEY_WORD}(?:=|:\ *)|(?<=-){_KEY_WORD}\ +|Bearer\ +|Authorization:\ *\w+\ +)
           (?:'(?P<single>[^']+)'|"(?P<double>[^"$`]+)"|(?P<bare>[^\s'"$`;|&<>]+))
        | ://[^/\s:@]+:(?P<password>[^/\s@$]+)@
        | (?<![\w-])(?P<prefixed>(?:sk-|gh[pousr]_|github_pat_|glpat-)[\w-]{{16,}}))""",
    re.I | re.X,
)

_keys: set[str] = set()  # each in every spelling
_settings: set[str] = set()


def remember(value: str) -> str:
    """Treat `value` as a key for the rest of this process."""
    _keys.update(_spellings(value))
    return value


def require(variable: str, needed_by: str) -> str:
    """Return the key in an environment variable."""
    return remember(_value(variable, needed_by))


def read_variables(
    variables: Iterable[str], needed_by: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the variables' values, and a hash of each one that is a setting rather than a key.

    A setting may be a key that we failed to recognise, so it is still blanked in logs.
    """
    values = {name: _value(name, needed_by) for name in variables}
    hashes = {}
    for name, value in values.items():
        if _is_key(name, value) or value in _keys:
            remember(value)
        else:
            _settings.update(_spellings(value))
            hashes[name] = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:8]
    return values, hashes


def remember_typed(command: str) -> None:
    """Remember the keys that were typed into a shell command, or expanded into it by a shell."""
    for found in _TYPED.finditer(command):
        value = found[found.lastgroup or 0]
        if not value.startswith(("/", ".", "~")):  # the path of a key is none
            remember(value)
    for name, value in os.environ.items():
        if value.strip() in command and _KEY_NAME.search(name) and name != "PWD":
            remember(value.strip())


def forge_host(kind: str) -> str | None:
    """Return the host that the token of "github" or "gitlab" belongs to, if a variable says so."""
    names = ("GITHUB_SERVER_URL",) if kind == "github" else ("GITLAB_HOST", "CI_SERVER_URL")
    url = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
    return url.rpartition("://")[2].partition("/")[0].lower() or None


def keys_in(text: str) -> list[str]:
    """Return the spellings of keys that `text` holds."""
    return [key for key in _keys.copy() if key in text]  # another thread may add one


def blank(text: str, values: Iterable[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, BLANK)
    return text


def blank_keys(data: Any) -> Any:
    """Blank the keys in every text of JSON data."""
    if isinstance(data, dict):
        return {name: blank_keys(value) for name, value in data.items()}
    if isinstance(data, list):
        return list(map(blank_keys, data))
    return blank(data, keys_in(data)) if isinstance(data, str) else data


def redact(text: str) -> str:
    """Blank keys and settings in a log or an error. Never use it on what is graded."""
    return blank(text, _keys | _settings)


def _value(variable: str, needed_by: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not value:
        raise MissingKey(f"{needed_by} needs the environment variable {variable}, which is not set")
    return value


def _is_key(name: str, value: str) -> bool:
    is_count = len(value) < _SHORTEST and value.isdigit()  # as in TOKEN_LIMIT=4000
    return not is_count and bool(_KEY_NAME.search(name) or _KEY_VALUE.search(value))


def _spellings(value: str) -> set[str]:
    """The value and each of its lines: plain, and escaped for JSON, Python, a URL or a shell."""
    lines = (line.strip() for line in value.splitlines())
    parts = {value, *(line for line in lines if not line.startswith("-----"))}
    plain = {part for part in parts if len(part) >= _SHORTEST}
    found = set(plain)
    for _ in range(2):  # a log can hold JSON within JSON
        found |= {json.dumps(s, ensure_ascii=only)[1:-1] for s in found for only in (True, False)}
    for part in plain:
        found |= {repr(part)[1:-1], quote(part, safe="", errors="replace")}
        found |= {shlex.quote(part)[1:-1], part.replace("'", "'\\''")} if "'" in part else set()
    return found
