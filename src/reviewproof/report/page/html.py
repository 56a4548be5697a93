"""The report as one HTML file that needs no network."""

import base64
import hashlib
import json
from datetime import date
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from reviewproof.report import sections, words
from reviewproof.report.judged import judged_problems
from reviewproof.report.page import charts, evidence, grid
from reviewproof.report.results import Problem
from reviewproof.report.schema import Report

_STYLES = ("base.css", "page.css")
_SCRIPTS = ("dom.js", "text.js", "layout.js", "list.js", "evidence.js", "address.js")


def page(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = _embedded
    environment.globals |= {"sections": sections, "words": words}
    style, script = "\n".join(map(_read, _STYLES)), "\n".join(map(_read, _SCRIPTS))
    chunks = environment.get_template("page.html").generate(
        report=report,
        today=date.today().isoformat(),
        style=style,
        script=script,
        # Even if outside text did slip through as markup, it could neither run nor fetch.
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
        bar_charts=charts.bar_charts(report),
        scatters=charts.scatters(report),
        **_case_data(report),
    )
    # As ASCII, the page survives any terminal's encoding, and takes one byte a character.
    return "".join(chunk.encode("ascii", "xmlcharrefreplace").decode() for chunk in chunks)


def _case_data(report: Report) -> dict[str, object]:
    results, names = report.results, [*report.entrants]
    if not (results and results.cases and names):
        return {"grid": None, "cases": ()}
    problems: dict[str, list[Problem]] = {entry.case.id: [] for entry in results.cases}
    for problem in judged_problems(results) if report.judged else results.rows:
        problems[problem.case.id].append(problem)
    cases = evidence.cases(results, problems, names)
    return {"grid": grid.grid(report, results, problems), "cases": cases}


def _embedded(data: object) -> str:
    """JSON with no "<", so that nothing in it can close the script element that holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
