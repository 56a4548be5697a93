"""The HTML report, in real browsers."""

import re
from datetime import date

import pytest
from marionette_driver import By, Wait
from playwright.sync_api import expect

from reviewproof.records import (
    Comment,
    Finding,
    Fix,
    Harm,
    Message,
    Place,
    Profile,
    Review,
    Twin,
    Usage,
)
from reviewproof.report.load import load_report
from reviewproof.report.page import evidence
from reviewproof.report.render import render
from tests.support.board import Board
from tests.support.browser import PATIENCE, Tab, chromium, firefox

pytestmark = pytest.mark.slow

MARKUP = '</script><!--<script><img src="x.png"><b id="bold">&amp; 漢字 🙂</b>'
LONG_NAME = "a-reviewer-with-a-really-very-long-name"
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -0,0 +1,2 @@\n+commented()\n+later()\n"
# Cells that reach past the window's edge, or whose text is wider than they are.
CUT_OFF = """[...document.querySelectorAll("main :is(th, td)")].filter((cell) =>
    cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1
).map((cell) => cell.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    tabs = []

    def opened(url, **options):
        tabs.append(Tab(browser, url, offline=True, **options))
        return tabs[-1].page

    yield opened
    for tab in tabs:
        with tab:
            assert tab.errors == []


def saved(result, folder):
    (path := folder / "report.html").write_text(render(result, "html"), encoding="ascii")
    return path.as_uri()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    board = Board(folder, [1, 1, 1, 0], notice=MARKUP)
    turns = [
        Message(speaker="user1", text=f"Comment {MARKUP}\n```suggestion\nbetter()\n```\nPlease"),
        Message(speaker="author", text="Done, see `better`"),
    ]
    comment = Comment(id="c0", text="Thread", messages=turns, file="a.py", start_line=1)
    case = board.bench.case(board.ids[0])
    change = case.change.model_copy(update={"diff": DIFF, "pr_number": 7})
    board.bench.save_case(case.model_copy(update={"comments": (comment,), "change": change}))
    board.set_oracle(0, code=f"# Test {MARKUP}")
    board.audit(1, "flaky", evidence={"flaky": "1 of 3 runs differed"})
    findings = [Finding(message="no", dropped="weak"), Finding(message=f"Finding {MARKUP}")]
    board.add(
        LONG_NAME,
        "PPFF",
        review=Review(state="ok", findings=findings, usage=Usage(dollars=0.5)),
        fix=Fix(patch=f"+Patch {MARKUP}"),
        earned_by={"c0": (0,)},
        harm=Harm(tests=1, broken=["test_old"]),
    )
    priced = Review(state="ok", findings=[Finding(message="x")], usage=Usage(dollars=0.1))
    board.add("b", "FPF.", "PP!.", review=priced).control("generic", "FF!.")
    return saved(board.report(), folder)


@pytest.fixture(scope="module")
def crab(c_crab):
    return load_report(c_crab)


@pytest.fixture(scope="module")
def crab_url(crab, tmp_path_factory):
    return saved(crab, tmp_path_factory.mktemp("crab"))


@pytest.fixture(scope="module")
def martian_url(martian, tmp_path_factory):
    return saved(load_report(martian), tmp_path_factory.mktemp("martian"))


@pytest.fixture(scope="module")
def sources_url(tmp_path_factory):
    """Eight comments, eight planted bugs and a clean twin. One reviewer's fixer had no sandbox."""
    folder = tmp_path_factory.mktemp("sources")
    board = Board(folder, [1] * 16 + [0])
    for case in range(8, 16):
        board.set_oracle(case, source="planted")
    twin = Twin(places=[Place(file="a.py", start_line=1, end_line=1)])
    board.bench.save_case(board.bench.case(board.ids[16]).model_copy(update={"twin": twin}))
    loose = {"fixer": Profile(kind="made-up", confined=False)}
    board.add("a", "P" * 7 + "F" * 10).add("b", "F" * 8 + "P" * 9, entrant=loose).add("c", "F" * 17)
    board.control("generic", "F" * 16 + ".").audit(0, "passes-when-emptied")
    return saved(board.report(case=["case-*"], report={"reviewers": ["a", "b"]}), folder)


def rows(page):
    return [text.strip() for text in page.locator("#grid tbody .id").all_inner_texts()]


def shown(page):
    return page.locator("#shown").inner_text()


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def test_a_cell_opens_to_its_evidence_as_text(visit, url):
    page = visit(url)
    page.locator("#grid a").first.click()
    text = page.get_by_role("dialog").inner_text()
    for part in ("Comment", "Finding", "+Patch", "# Test"):
        assert f"{part} {MARKUP}" in text
    for part in ("the test passed", "1 ran", "filtered out: weak", "by itself", "test_old"):
        assert part in text
    assert page.get_by_role("note").inner_text() == MARKUP
    assert page.locator("img, #bold").count() == 0


def test_a_thread_is_whole_with_its_code_and_pull_request(visit, url):
    dialog = visit(f"{url}#case=case-000&problem=c0&reviewer=b").get_by_role("dialog")
    text = " ".join(dialog.inner_text().split())
    assert "a.py:1 +commented() Reviewer 1" in text
    assert "Suggested change: better() Please The change's author Done, see better" in text
    assert "`" not in text
    link = dialog.get_by_role("link", name="acme/r0#7")
    assert link.get_attribute("href") == "https://github.com/acme/r0/pull/7"


def test_every_cell_opens_and_says_what_it_means(visit, url):
    page, titles = visit(url), []
    for cell in page.locator("#grid a").all():
        cell.dispatch_event("click")
        titles.append((cell.inner_text(), page.locator("#evidence-title").inner_text()))
        page.keyboard.press("Escape")
    assert titles[1:3] == [("1/2", "b: caught in 1 of 2 repeats"), ("✕", "control-generic: missed")]
    assert titles[8] == ("!", "control-generic: not scored: a fault that is not the reviewer's")
    assert titles[10] == ("·", "b: not run")


def test_the_keyboard_is_enough(visit, url):
    page = visit(url)
    page.get_by_role("button", name="Clear").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    text = page.get_by_role("dialog").inner_text()
    assert "b: caught" in text
    assert "(flaky): it passes in some runs and fails in others. 1 of 3 runs differed" in text
    for key in ("Escape", "End"):
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("aria-label") == "control-generic: missed"
    page.keyboard.press("Tab")
    assert page.locator("#grid :focus").count() == 0


def test_filters(visit, url, sources_url):
    page = visit(url)
    for label, wanted in {
        "missed by all": ["case-002 c0"],
        "where reviewers differ": ["case-000 c0"],
        "weak or left out": ["case-001 c0"],
    }.items():
        page.locator("[name=show]").select_option(label=label)
        assert rows(page) == wanted
    page.locator("[name=show]").select_option(label="with harm")
    assert shown(page) == "4 of 4: show with harm"
    assert shown(visit(f"{sources_url}#show=harm")).startswith("Not measured")
    assert shown(visit(f"{url}#missed=gone&case=gone")) == "4 of 4"


def test_each_figure_leads_to_the_problems_behind_it(visit, crab_url, crab):
    page = visit(crab_url)
    sizes = {part.value: part.oracles for part in crab.breakdowns["category"]}
    assert sizes == {
        "functional correctness": 152,
        "maintainability": 48,
        "design": 18,
        "documentation": 16,
    }
    page.locator("#breakdowns tr", has_text="maintainability").get_by_role("link").first.click()
    assert shown(page) == "33 of 234: missed by claude-code, category maintainability"
    expect(page.locator("#shown")).to_be_in_viewport()
    for title in ("The best pairs", "own catches"):
        for link in card(page, title).get_by_role("link").all()[:4]:
            link.dispatch_event("click")
            assert shown(page).startswith(f"{link.inner_text()} of 234")
    page.get_by_role("button", name="Clear").click()
    page.locator("[name=caught]").select_option("claude-code")
    page.locator("[name=missed]").select_option("devin")
    assert len(rows(page)) == 28


def test_the_address_holds_the_filter_and_the_case(visit, martian_url):
    page = visit(martian_url)
    page.locator("[name=missed]").select_option("bugbot")
    page.get_by_label("Search").fill("grafana")
    listed = rows(page)
    page.locator("#grid a").first.click()
    page.get_by_role("dialog").get_by_role("link", name="qodo").click()
    colleague = visit(page.url)
    assert colleague.get_by_role("dialog").inner_text() == page.get_by_role("dialog").inner_text()
    colleague.get_by_role("button", name="Close").click()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    assert rows(page) == rows(colleague) == listed
    assert 0 < len(listed) < 30
    expect(colleague).to_have_url(page.url)


def test_search(visit, crab_url, crab):
    page = visit(crab_url)
    longest = max(crab.results.rows, key=lambda row: len(row.comment.text))
    for text, case in {
        "sympy/sympy": "sympy__sympy-",
        "OpenHands#8343": "All-Hands-AI__OpenHands-8343@",
        "dask/base.py": "dask__dask-",
        " ".join(longest.comment.text.split()[-12:]): longest.case.id,
    }.items():
        page.get_by_label("Search").fill(text)
        assert {row[: len(case)] for row in rows(page)} == {case}


def test_no_review_is_not_called_a_failed_test(visit, crab_url):
    page = visit(f"{crab_url}#missed=codex")
    assert "codex (20 of 184)" in page.get_by_label("Keep in mind").inner_text()
    page.locator("#grid").get_by_label("codex: no review").first.click()
    text = page.get_by_role("dialog").inner_text()
    assert "No review: the reviewer delivered nothing" in text
    assert "still failed" not in text


def test_c_crab_is_drawn_to_scale_and_listed_whole(visit, crab_url):
    page = visit(crab_url)
    while page.locator("#more").is_visible():
        page.locator("#more").click()
    assert page.locator("#grid .pass").count() == 75 + 58 + 54 + 47
    bar = page.locator("#intervals .bar").first
    plot, dot = bar.locator("svg").bounding_box(), bar.locator("circle").bounding_box()
    assert page.locator("#intervals text").last.text_content() == "40%"
    drawn = 0.4 * (dot["x"] + dot["width"] / 2 - plot["x"]) / plot["width"]
    assert drawn == pytest.approx(75 / 234, abs=0.002)


def test_martian_names_its_leader_and_shows_each_match(visit, martian_url):
    page = visit(martian_url)
    assert page.locator("h1").inner_text().startswith("augment leads on F1 under all 3 judges")
    order = page.locator("#results tbody th").all_inner_texts()
    assert (order[0], order[-1]) == ("augment", "graphite")
    ours = " ".join(page.locator("main > :not(#cases)").all_inner_texts())
    assert not re.search(r"\bmeans?\b|\bbuild\b|oracle", ours, re.I)
    page.get_by_label("Search").fill("Italian instead of Lithuanian")
    page.locator("#grid a").first.click()
    text = page.get_by_role("dialog").inner_text()
    assert text.count("Matched this finding") == 3
    assert "Lithuanian bundle has totpStep1 set to Italian text" in text


def test_each_source_has_its_verdict_column_lift_and_false_alarms(visit, sources_url):
    page = visit(sources_url)
    summary = page.locator("#summary").inner_text()
    assert "raised in review: a is better than b" in summary
    assert "On planted bugs: b is better than a" in summary
    assert page.locator("#intervals h3").count() == 2
    assert "+87.5 points" in card(page, "What the review adds").inner_text()
    assert "0/1" in card(page, "False alarms").inner_text()
    page.locator("#results").get_by_role("link", name="0/8").last.click()
    assert shown(page) == "8 of 17: missed by a, source planted"


def test_a_manager_is_told_what_it_is_in_plain_words(visit, sources_url):
    page = visit(sources_url)
    header, text = page.locator("body > header").inner_text(), page.locator("body").inner_text()
    for part in ("bench", str(date.today().year), "only case-*", "without c"):
        assert part in header
    assert "oracle" not in text.partition("The figures in full")[0]
    assert "The hidden test of one known problem" in text
    assert "emptying or deleting a file passes it" in text
    assert page.locator("footer").inner_text().endswith("; fixer made-up")


@pytest.mark.parametrize("name", ["url", "sources_url", "martian_url"])
def test_a_phone_shows_every_case_and_whole_figures(visit, request, name):
    page = visit(request.getfixturevalue(name), width=390)
    for summary in page.locator("details:not([open]) > summary").element_handles():
        summary.click()
    page.wait_for_function("() => document.documentElement.scrollWidth === 390")
    assert page.evaluate(CUT_OFF) == []


def test_light_and_dark(visit, url):
    page = visit(url, color_scheme="dark")
    red = "() => +getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert page.evaluate(red) < 50
    page.get_by_role("button", name="Dark").click()
    assert page.evaluate(red) > 200


def test_paper_has_every_column_table_and_row_and_the_filter(visit, martian_url):
    page = visit(f"{martian_url}#missed=graphite", width=718)  # A4, less its margins
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("table:visible").count() == page.locator("table").count()
    assert shown(page) == f"{len(rows(page))} of 137: missed by graphite"
    assert len(rows(page)) > 100
    assert page.evaluate(CUT_OFF) == []
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator("details:not([open])").count() > 0


def test_an_open_case_is_printed_whole(visit, tmp_path):
    board = Board(tmp_path, 1).add("a", "P", fix=Fix(patch="+line\n" * 300))
    page = visit(f"{saved(board.report(), tmp_path)}#case=case-000&problem=c0&reviewer=a")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) >= 5


def test_the_main_paths_in_firefox(crab_url, sources_url, tmp_path):
    with firefox(tmp_path) as browser:

        def find(selector):
            return browser.find_element(By.CSS_SELECTOR, selector)

        browser.navigate(crab_url)
        find("#breakdowns tbody tr:nth-child(2) a").click()
        assert find("#shown").text == "33 of 234: missed by claude-code, category maintainability"
        find("[name=search]").send_keys("taipy#1042")
        listed = find("#shown").text
        find("#grid a").click()
        assert "Avaiga/taipy#1042" in find("dialog").text
        browser.refresh()
        assert "The hidden test" in find("dialog").text
        browser.go_back()
        Wait(browser, timeout=PATIENCE).until(lambda _: not find("dialog").is_displayed())
        assert find("#shown").text == listed
        browser.set_window_rect(width=500, height=800)  # the narrowest that it allows
        browser.navigate(sources_url)
        assert browser.execute_script(f"return {CUT_OFF}") == []


def test_a_long_text_is_cut_in_the_middle(tmp_path):
    patch = "+first\n" + "+line\n" * evidence.LONGEST + "+last"
    html = render(Board(tmp_path, 1).add("a", "P", fix=Fix(patch=patch)).report(), "html")
    assert all(part in html for part in ("+first", "characters cut", "+last"))
    assert len(html) < 2 * evidence.LONGEST


def test_the_bar_of_the_human_control_is_explained(tmp_path):
    board, said = Board(tmp_path, 2).add("a", "PF"), "is no reviewer: it shows about the most"
    assert said not in render(board.report(), "html")
    html = render(board.control("human", "PP").report(), "html")
    assert said in html and ">the fixer, told the answers<" in html
