"""Write docs/cli.md and docs/api.md from the code. Usage: .venv/bin/python scripts/reference.py"""

import inspect
import re
from pathlib import Path

import reviewproof
from reviewproof.cli.app import build_app

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "<!-- Written by scripts/reference.py. Edit the code, and run that. -->\n"


def cli():
    text = build_app().generate_docs().replace("# reviewproof\n", "# Commands\n", 1)
    return NOTE + re.sub(r" \*\[default: (False|\(\))\]\*", "", text).rstrip() + "\n"


def api():
    parts = ["# Python API\n\n[Plug-ins and the library](plugins.md) has examples."]
    for name in sorted(reviewproof.__all__, key=str.lower):
        thing = getattr(reviewproof, name)
        text = inspect.cleandoc(thing.__doc__ or "")
        summary, _, sections = re.sub(r"\n\n(?=\w+:\n)", "\0", text, count=1).partition("\0")
        parts += [f"## {name}", f"```python\n{declaration(name, thing)}\n```", summary]
        parts.append(sections and f"```text\n{sections}\n```")
    return NOTE + "\n\n".join(filter(None, parts)) + "\n"


def declaration(name, thing):
    """A function's signature, or a class's fields and methods, as the source spells them."""
    if not inspect.isclass(thing):
        return re.search(r"def (.*?):\n", inspect.getsource(thing), re.S)[1]
    source = re.sub(r'(?s)""".*?"""', "", inspect.getsource(thing))
    fields = re.findall(r"^    [a-z]\w*: .*", source, re.M)
    methods = re.findall(r"(?s)\n(    def [a-z].*?):(?: \.\.\.)?\n", source)
    return "\n".join([f"class {name}", *fields, *methods])


PAGES = {"cli.md": cli, "api.md": api}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
