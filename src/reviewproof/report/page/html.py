"""The report as one HTML file that needs no network."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from reviewproof.report import sections, words
from reviewproof.report.page import charts, evidence, grid
from reviewproof.report.schema import Report

_ASSETS = ("page.css", "page.js")


def page(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in _ASSETS)
    results, names = report.results, list(report.entrants)
    chunks = environment.get_template("page.html").generate(
        report=report,
        sections=sections,
        words=words,
        style=style,
        script=script,
        # Even if outside text did slip through as markup, it could neither run nor fetch.
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
        ticks=charts.rate_ticks(report),
        scatters=charts.scatters(report),
        legend=grid.LEGEND,
        grid=grid.lines(results, names, report.withheld) if results and names else [],
        evidence=evidence.case_texts(results, names) if results and names else [],
    )
    # As ASCII, the page survives any terminal's encoding, and takes one byte a character.
    return "".join(chunk.encode("ascii", "xmlcharrefreplace").decode() for chunk in chunks)


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
