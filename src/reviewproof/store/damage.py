"""Find every stored file that can't be parsed, with its cause and the remedy."""

import json
import re
from pathlib import Path

from reviewproof.util.files import json_problem
from reviewproof.util.text import decode

MANIFEST = "benchmark.json"
_REMADE = ("results", "advice", "scorers", "funnel.json", "mining.json")
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.M)


def damage_report(damaged: Path) -> str | None:
    """Describe all damage in the benchmark that holds the file `damaged`."""
    root = next((folder for folder in damaged.parents if (folder / MANIFEST).exists()), None)
    if root is None:
        return None
    patterns = ("*.json", *(f"{top}/**/*.json" for top in ("cases", "entrants", *_REMADE[:3])))
    paths = sorted({p for pattern in patterns for p in root.glob(pattern) if p.name[0] != "."})
    found = {path: cause for path in paths if (cause := _cause(path))}
    if damaged not in found:
        return None
    listed = "; ".join(f"{path}{cause}" for path, cause in found.items())
    remedy = "Restore a file from version control, or keep one side of its conflict."
    remade = [path.relative_to(root).parts for path in found]
    if any(parts[0] in _REMADE for parts in remade):
        remedy += " A result can also be deleted: the command that made it then makes it again."
    return f"{len(found)} damaged file{'s' * (len(found) > 1)}: {listed}. {remedy}"


def _cause(path: Path) -> str | None:
    """The line and the cause, if the file is no JSON."""
    text = decode(path.read_bytes(), "replace")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if marker := _CONFLICT.search(text):
            return f":{text.count(chr(10), 0, marker.start()) + 1}: has merge-conflict markers"
        if not text.strip("\0 \r\n"):
            return ": is empty"
        if text.startswith("version https://git-lfs"):
            return ": is a Git LFS pointer; run `git lfs pull`"
        cut = error.msg.startswith("Unterminated") or "\n" not in text[error.pos :].rstrip()
        cut = cut and not text.rstrip().endswith("\n}") and error.msg != "Extra data"
        return f":{error.lineno}: not valid JSON: {'it is cut off' if cut else json_problem(error)}"
    except (RecursionError, ValueError):
        return ": JSON nested too deeply or too long"
    return None
