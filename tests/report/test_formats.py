"""Outside text stays text in a terminal, in Markdown and in a spreadsheet."""

import csv
import io
import json
import re

import pytest
from markdown_it import MarkdownIt

from reviewproof.records import Failure, Finding, Funnel, FunnelStage, Profile, Review
from reviewproof.report.load import load_report
from reviewproof.report.render import render
from reviewproof.report.spreadsheet import spreadsheet
from tests.support.board import Board
from tests.support.cli import refusal, reviewproof
from tests.support.reviews import bench_with, case, comment, finding, review, run_scorers

MARKUP = "<b>x</b> [a](https://example.org) ![i](i.png) | *b* `c` @team \x1b[2J\n# title"


@pytest.fixture
def marked_up(tmp_path):
    fault = Failure(kind="crash", fault="fixer", message=MARKUP)
    board = Board(tmp_path, 3).add("a_b_", "PF.", entrant={"reviewer": Profile(kind=MARKUP)})
    entrant = {"reviewer": Profile(kind=MARKUP)}
    return board.add("a_b_", "..!", entrant=entrant, fault=fault).report()


def test_markdown(marked_up):
    text = render(marked_up, "markdown")
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert html.count("&lt;b&gt;x&lt;/b&gt; [a](https://example.org) ![i](i.png) | *b* `c`") == 2
    assert not any(tag in html for tag in ("<b>", "<a ", "<img", "<h1", "@team", "\x1b"))
    assert "<td>a_b_</td>" in html


def test_a_terminal_gets_no_control_characters(marked_up):
    text = render(marked_up, details=True)
    assert "<b>x</b>" in text
    assert "\x1b" not in text


def test_a_narrow_terminal_loses_no_column(tmp_path, monkeypatch):
    result = Board(tmp_path, 2).add("first", "PF").add("second", "FF").report()
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "50")
    narrow = render(result, details=True)
    monkeypatch.setenv("COLUMNS", "200")
    assert max(map(len, narrow.splitlines())) <= 50
    words = [
        {word for word in text.split() if word.strip("-")}
        for text in (narrow, render(result, details=True))
    ]
    assert words[0] == words[1]


def test_no_cell_is_a_formula(tmp_path):
    messages = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "  =1", "\r=1", "\0=1", 'a;"b",\nc']
    review = Review(state="ok", findings=[Finding(message=m, file="=A1") for m in messages])
    board = Board(tmp_path, 1).add(
        "a", "F", review=review, entrant={"reviewer": Profile(kind="=2")}
    )
    result = board.control("generic", "P").report()
    *guarded, plain = csv.DictReader(io.StringIO(spreadsheet(result, "findings")))
    assert [row["message"][0] + row["file"] for row in guarded] == ["''=A1"] * 8
    assert plain["message"] == messages[-1]
    line, _ = csv.DictReader(io.StringIO(render(result, "csv")))
    assert (line["reviewed_by"], line["lift"], line["dollars_per_review"]) == ("'=2", "-1.0", "")


def test_scores_are_shown_with_their_parts_apart(tmp_path):
    bench = bench_with(tmp_path, (case(comment()), review(finding())))
    run_scorers(bench, **{"rules-1.5": "rules", "swe-care-rules": "swe-care-rules"})
    text = render(load_report(bench.path), "markdown")
    assert "| reviewer | rules-1.5 | swe-care-rules | model-based | rule-based | overall |" in text
    assert re.search(r"\| bot \| 1.000 \| [\d.]+ \| - \|", text)
    assert "## Parts of rules-1.5\n\n| reviewer | score | f1 |" in text


def test_the_funnel_is_shown(tmp_path):
    board = Board(tmp_path, 1)
    stage = FunnelStage(name="filter", cases=3, comments=4, dropped={"taste": 2}, dollars=1.5)
    funnel = Funnel(stages=[stage], filter_labels=9, filter_precision=0.75)
    board.bench.save_note("funnel", funnel)
    text = render(board.report(), "markdown")
    assert "| filter | 3 | 4 | \\$1.50 |" in text
    assert "2 taste" in text
    assert "precision is 75.0%" in text


@pytest.mark.slow
def test_the_output_files_suffix_chooses_the_format(tmp_path):
    board = Board(tmp_path, 2).add("a", "PF")
    output = tmp_path / "new/Report.JSON"
    done = reviewproof("report", board.path, "--output", output, "--cluster-by", "repository")
    assert done.stdout == ""
    assert json.loads(output.read_text())["cluster_by"] == "repository"


@pytest.mark.slow
def test_bad_input(tmp_path):
    board = Board(tmp_path, 1).add("a", "P")
    assert "is a folder" in refusal("report", board.path, "--output", tmp_path)
    (verdict,) = board.path.glob("results/*/verdict/*.json")
    verdict.write_text("{\n<<<<<<< HEAD\n")
    assert f"{verdict}:2" in refusal("report", board.path)
