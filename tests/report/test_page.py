"""The HTML report, in a real browser."""

import pytest

from reviewproof.records import Comment, Finding, Fix, Harm, Review, Usage
from reviewproof.report.load import load_report
from reviewproof.report.page import evidence
from reviewproof.report.render import render
from tests.support.board import Board
from tests.support.browser import Tab, chromium

MARKUP = '</script><!--<script><img src="x.png"><b id="bold">&amp; 漢字 🙂</b>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def saved(result, folder):
    (path := folder / "report.html").write_text(render(result, "html"), encoding="ascii")
    return path.as_uri()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    board = Board(folder, [1, 1, 1, 0], notice=MARKUP)
    comments = (Comment(id="c0", text=f"Comment {MARKUP}"),)
    board.bench.save_case(board.bench.case(board.ids[0]).model_copy(update={"comments": comments}))
    board.set_oracle(0, code=f"# Test {MARKUP}")
    board.audit(1, "flaky", evidence={"flaky": "1 of 3 runs differed"})
    findings = [Finding(message="no", dropped="weak"), Finding(message=f"Finding {MARKUP}")]
    board.add(
        "a-reviewer-with-a-really-very-long-name",
        "PPFF",
        review=Review(state="ok", findings=findings, usage=Usage(dollars=0.5)),
        fix=Fix(patch=f"+Patch {MARKUP}"),
        earned_by={"c0": (0,)},
        harm=Harm(tests=1, broken=["test_old"]),
    )
    priced = Review(state="ok", findings=[Finding(message="x")], usage=Usage(dollars=0.1))
    board.add("b", "FPF.", "PP!.", review=priced).control("generic", "FF!.")
    return saved(board.report(), folder)


@pytest.fixture
def page(browser, url):
    with Tab(browser, url, offline=True) as tab:
        yield tab.page
    assert tab.errors == []


def test_a_cell_opens_to_its_evidence_as_text(page):
    page.locator("#grid button").first.click()
    shown = page.get_by_role("dialog").inner_text()
    for part in ("Comment", "Finding", "+Patch", "# Test"):
        assert f"{part} {MARKUP}" in shown
    for part in ("The test passed", "1 ran", "filtered out: weak", "by itself", "test_old"):
        assert part in shown
    assert page.get_by_role("note").inner_text() == MARKUP
    assert page.locator("img, #bold").count() == 0


def test_every_cell_opens_and_says_what_it_means(page):
    titles = []
    for cell in page.locator("#grid button").all():
        cell.dispatch_event("click")
        titles.append((cell.inner_text(), page.locator("#evidence-title").inner_text()))
        page.keyboard.press("Escape")
    assert titles[1:3] == [("1/2", "b: passed in 1 of 2 repeats"), ("✕", "control-generic: missed")]
    assert titles[8] == ("!", "control-generic: not scored: a fault that is not the reviewer's")
    assert titles[10] == ("·", "b: not run")


def test_the_keyboard_is_enough(page):
    page.get_by_label("Show").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    shown = page.get_by_role("dialog").inner_text()
    assert "b: passed" in shown
    assert "Flagged flaky: 1 of 3 runs differed" in shown
    for key in ("Escape", "End"):
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("aria-label") == "missed"
    page.keyboard.press("Tab")
    assert page.locator("#grid :focus").count() == 0


def test_filters(page):
    rows = page.locator("#grid tbody tr:visible .id")
    page.get_by_label("Show").select_option("missed by all")
    assert rows.all_inner_texts() == ["case-002 c0"]
    page.get_by_label("Show").select_option("all")
    page.get_by_label("Search").fill("REMARK 001")
    assert rows.all_inner_texts() == ["case-001 c0"]


def test_light_dark_and_a_phones_width(browser, url):
    with Tab(browser, url, width=360, color_scheme="dark") as tab:
        red = "() => +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
        assert tab.page.evaluate(red) < 50
        tab.page.get_by_role("button", name="Dark").click()
        assert tab.page.evaluate(red) > 200
        assert tab.page.evaluate("() => document.documentElement.scrollWidth") == 360
        assert tab.page.locator(".scatter").count() == 2
    assert tab.errors == []


def test_c_crab_is_drawn_to_scale(browser, c_crab, tmp_path):
    result = load_report(c_crab)
    with Tab(browser, saved(result, tmp_path), offline=True) as tab:
        assert tab.page.locator("#grid .pass").count() == 75 + 58 + 54 + 47
        bar = tab.page.locator("#intervals .bar").first
        plot, dot = bar.locator("svg").bounding_box(), bar.locator("circle").bounding_box()
        assert tab.page.locator("#intervals text").last.text_content() == "40%"
        drawn = 0.4 * (dot["x"] + dot["width"] / 2 - plot["x"]) / plot["width"]
        assert drawn == pytest.approx(75 / 234, abs=0.002)
    assert tab.errors == []


def test_a_long_text_is_cut_in_the_middle(tmp_path):
    patch = "+first\n" + "+line\n" * evidence.LONGEST + "+last"
    html = render(Board(tmp_path, 1).add("a", "P", fix=Fix(patch=patch)).report(), "html")
    assert all(part in html for part in ("+first", "characters cut", "+last"))
    assert len(html) < 2 * evidence.LONGEST
