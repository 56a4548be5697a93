import re
import shutil
from contextlib import contextmanager

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from playwright.sync_api import expect

from reviewproof.curate.serve import curating
from reviewproof.records import Bug, CaseAudit, Comment, Oracle, OracleAudit
from reviewproof.store.authoring import CaseNotes
from tests.support.browser import PATIENCE, Tab, chromium, firefox
from tests.support.building import edit_case, without_oracles
from tests.support.shop import ORACLE

pytestmark = pytest.mark.slow
MARKUP = "<img src=x onerror=alert(1)>"
EDITED = ORACLE + "    assert mean([2]) == 2\n"
HANGING = "import time\n\ntime.sleep(1000)\n"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def shop(shop, sandbox):
    shop.set_oracle(ORACLE, decision=None)
    return shop


class Curator:
    """A person at the page, once it shows a row."""

    def __init__(self, page):
        self.page, self.status, self.alert = page, page.locator("#status"), page.locator("#alert")
        self.editor = page.locator(".cm-content")
        self.wait()

    def wait(self):
        expect(self.page.locator("#details")).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def write(self, code):
        self.press("Escape", "e", "Control+a")
        self.page.keyboard.insert_text(code)

    def save(self, code):
        self.write(code)
        self.press("Control+Enter", "Escape")

    def click(self, name):
        self.page.get_by_role("button", name=name).click()

    def reload(self):
        self.page.reload()
        self.wait()

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def sees_code(self, code):
        expect(self.editor.locator(".cm-line")).to_have_text(
            [_exactly(x) for x in code.split("\n")]
        )


def _exactly(line):
    return re.compile(f"^{re.escape(line)}$")


@contextmanager
def visiting(browser, url):
    with Tab(browser, url, width=1366, height=768) as tab:
        yield Curator(tab.page)
    assert [error for error in tab.errors if "Failed to load resource" not in error] == []


@contextmanager
def opened(browser, shop, **options):
    with curating(shop.path, shop.config(**options)) as url, visiting(browser, url) as person:
        yield person


def stored(shop):
    return [(o.code, o.decision) for o in shop.bench.oracles(shop.id, rejected=True)]


def until(person, condition):
    for _ in range(3000):
        if condition():
            return
        person.page.wait_for_timeout(20)
    pytest.fail("it never happened")


def test_an_edit_replaces_the_oracle_only_once_it_is_verified(shop, browser):
    wrong = ORACLE.replace("== 0", "== 41")
    weak = "def test_text():\n    assert 'if prices else' in open('shop.py').read()\n"
    with opened(browser, shop) as person:
        person.save(wrong)
        person.sees("#alert", "kept as a draft. Line 5: assert 0 == 41")
        expect(person.page.locator("#after")).not_to_contain_text("test session starts")
        person.reload()
        person.sees_code(wrong)
        person.press("a")
        person.sees("#alert", "can't be accepted")
        assert stored(shop) == [(ORACLE, None)]
        person.press("d")
        person.sees("#status", "Discarded")
        person.sees_code(ORACLE)
        person.press("u")
        person.sees_code(wrong)

        person.save(weak)
        person.sees("#status", "Verified")
        person.sees("#findings", "passes-as-comment: pasting the fix in as a comment passes it")
        person.sees("#findings", "To repair it: Call the code")
        person.sees("#rows", "flagged")
        assert stored(shop) == [(weak, None)]


def test_an_edit_stays_rejected_and_older_tabs_neither_overwrite_nor_accept_it(shop, browser):
    shop.set_oracle(ORACLE, decision="rejected")
    mine = "def test_mine():\n    pass\n"
    with (
        opened(browser, shop) as first,
        visiting(browser, first.page.url) as writer,
        visiting(browser, first.page.url) as judge,
    ):
        first.save(EDITED)
        first.sees("#status", "It stays rejected")
        judge.press("a")
        judge.sees("#alert", "Conflict")
        judge.sees_code(EDITED)
        writer.save(mine)
        writer.sees("#alert", "Conflict")
        assert stored(shop) == [(EDITED, "rejected")]

        writer.reload()
        writer.sees_code(mine)
        writer.sees("#texts", "assert mean([2]) == 2")
        writer.click("Save mine in its place")
        writer.sees("#alert", "kept as a draft")
        expect(writer.page.locator("#texts")).to_be_empty()
        assert CaseNotes(shop.bench, shop.id).check("c1").oracle.code == mine
        writer.press("u")
        writer.sees_code(EDITED)


def test_what_two_tabs_type_for_one_row_is_both_kept(shop, browser):
    notes = CaseNotes(shop.bench, shop.id)
    with opened(browser, shop) as first, visiting(browser, first.page.url) as second:
        first.write("one")
        until(first, lambda: len(notes.unsaved("c1")) == 1)
        second.write("two")
        until(first, lambda: len(notes.unsaved("c1")) == 2)
        first.reload()
        first.sees_code("two")
        first.click("Edit this one")
        first.sees_code("one")
        first.click("Delete it")
        first.sees("#status", "Deleted")
        assert [text.code for text in notes.unsaved("c1")] == ["one"]


def test_typed_text_outlives_a_reload_and_a_restart_in_another_browser(shop, browser):
    with opened(browser, shop) as person:
        person.write("half a")
        person.page.keyboard.type(" test")
        person.reload()
        person.sees_code("half a test")
        expect(person.page.locator("#texts")).to_be_empty()
    with opened(browser, shop) as person:
        person.sees_code("half a test")
        person.sees("#rows", "unsaved text")
    assert stored(shop) == [(ORACLE, None)]


def test_text_typed_while_the_server_is_down_is_kept(shop, browser):
    with Tab(browser, "about:blank") as tab:
        page = tab.page.context.new_page()
        page.context.unroute("**")  # the address is not known yet
        with curating(shop.path, shop.config()) as url:
            page.goto(url)
            person, link = Curator(page), page.url
        person.save(EDITED)
        person.sees("#alert", "Not saved, but your text is still here. The server does not answer")
        expect(person.alert).to_be_in_viewport()
        person.sees("#unsent", "only in this browser")
        page.close()
        with curating(shop.path, shop.config()) as url:
            for address, page in ((url, tab.page), (link, tab.page.context.new_page())):
                page.goto(address)
                Curator(page).sees_code(EDITED)


def test_no_key_in_the_editor_turns_typing_into_commands(shop, browser):
    with opened(browser, shop) as person:
        person.write("a\nb")
        person.press("Control+a", "Tab")
        person.sees_code("    a\n    b")
        person.press("Shift+Tab", "Control+End", "d", "r")
        person.sees_code("a\nbdr")
        person.press("Control+Enter", "d", "r")
        person.sees("#alert", "Not verified")
        person.click("Save and verify")
        person.press("x")
        person.sees_code("a\nbdrdrx")
        person.press("Escape", "d")
        person.sees("#status", "Discarded")
        person.press("e", "Control+z")
        person.sees_code("a\nbdrdrx")
    assert stored(shop) == [(ORACLE, None)]


def test_a_double_click_rejects_once_and_decisions_can_be_taken_back(shop, browser):
    shop.set_oracle(ORACLE, "c2", "accepted")

    def decisions():
        return [decision for _, decision in stored(shop)]

    with opened(browser, shop) as person:
        person.page.get_by_role("button", name="Reject").hover()
        for count in (1, 2):  # the second click comes once the next row is shown
            person.page.mouse.down(click_count=count)
            person.page.mouse.up(click_count=count)
            person.sees("#thread", f"{shop.id} c2")
        person.press("y")
        person.sees("#status", "Saved")
        assert decisions() == ["rejected", "accepted"]
        person.press("r")
        person.sees("#status", "c2: rejected")
        for expected in (["rejected", "accepted"], [None, "accepted"]):
            person.wait()
            person.press("u")
            person.sees("#counts", f"1 accepted · {expected.count('rejected')} rejected")
            assert decisions() == expected
        person.press("j")
        person.sees("#thread", f"{shop.id} c2")
        person.click("Undecided")
        person.sees("#counts", "2 undecided")
        assert decisions() == [None, None]


def test_a_test_that_hangs_has_a_timer_and_can_be_cancelled_even_after_a_reload(shop, browser):
    with opened(browser, shop) as person:
        person.save(HANGING)
        expect(person.page.get_by_role("timer")).to_have_text(re.compile(r"[1-9]\d* s"))
        person.press("y")  # the case is not locked meanwhile
        person.sees("#status", "Saved")
        person.click("Cancel")
        person.sees("#status", "Cancelled. It is kept as a draft")
        person.press("v")
        expect(person.page.get_by_role("timer")).to_have_text(re.compile(r"[1-9]\d* s"))
        person.reload()
        person.click("Cancel")
        expect(person.page.get_by_role("timer")).to_be_hidden()
        person.sees_code(HANGING)
    assert stored(shop) == [(ORACLE, None)]


def test_a_syntax_error_has_its_line(shop, browser):
    with opened(browser, shop) as person:
        person.save(ORACLE.replace("empty():", "empty()"))
        person.sees("#alert", "Line 4: Syntax error")
        expect(person.editor.locator(".cm-lintRange-error")).to_have_text("def test_empty()")
        person.click("Line 4")
        person.press("End", ":")
        person.sees_code(ORACLE)


def test_verify_keeps_a_flaky_flag_and_a_repair_runs_as_often(shop, browser):
    (oracle,) = shop.bench.oracles(shop.id)
    flaky = OracleAudit(oracle="c1", oracle_digest=oracle.digest, flags=("flaky",), repeats=2)
    results = shop.bench.results(shop.id)
    results.save_note("audit", CaseAudit(oracles=(flaky,)))
    with opened(browser, shop) as person:
        person.press("v")
        person.sees("#status", "Verified")
        person.sees("#findings", "Flagged flaky")
        assert results.note("audit", CaseAudit).oracles == (flaky,)
        results.save_note("audit", CaseAudit(oracles=(flaky.model_copy(update={"repeats": 3}),)))
        person.save(EDITED)
        until(person, lambda: results.note("audit", CaseAudit).oracles[0].flags == ())
    assert results.note("audit", CaseAudit).oracles[0].repeats == 3


def test_a_final_commit_that_the_clone_lacks_is_named(shop, browser):
    edit_case(shop, final="f" * 40)
    with opened(browser, shop) as person:
        person.sees("#diffs", f"lacks the PR's final commit. Run git fetch origin {'f' * 40}")
        expect(person.page.locator("#diffs")).not_to_contain_text("Nothing changed")
        person.press("v")
        person.sees("#alert", "lacks the PR's final commit")


@pytest.mark.parametrize("source", ["escaped", "planted"])
def test_a_bug_from_history_is_shown_with_its_fix_and_can_be_accepted(shop, browser, source):
    without_oracles(shop)
    edit_case(shop, comments=(), final=None, source=source)
    message = "Fix the mean of nothing\n\nIt crashed." if source == "escaped" else None
    place = {"file": "shop.py", "start_line": 6, "end_line": 6}
    oracle = Oracle(
        id="bug",
        source=source,
        bug=Bug(**place, text="No guard.", kind="missing check", fix_message=message),
        filename="test_shop.py",
        code="# other tests\n" * 200 + ORACLE,
        tests={"test_shop.py": ("test_shop::test_empty",)},
        reference_patch=shop.repo.git("diff", shop.head, shop.final) + "\n",
    )
    shop.bench.save_oracle(shop.id, oracle)
    with opened(browser, shop) as person:
        person.sees("#thread", f"{source.title()} bug: missing check")
        person.sees("#thread", message or "No guard.")
        person.sees("#diffs", "The reference fix")
        person.sees("#diffs", "if prices else 0")
        expect(person.editor.get_by_text("test_empty")).to_be_in_viewport()
        expect(person.page.locator("#labels")).to_be_hidden()
        if message:
            person.press("a")
            person.sees("#after-outcome", "passed")
            person.sees("#counts", "1 accepted")


def test_one_of_many_rows_is_found_by_search_and_has_a_link(c_crab, browser, shop):
    with (
        curating(c_crab, shop.config()) as url,
        visiting(browser, url) as person,
    ):
        page, names = person.page, person.page.locator("#rows .id")
        assert names.count() >= 473
        assert names.evaluate_all("all => all.every(n => n.scrollWidth <= n.clientWidth)")
        person.press("/")
        page.keyboard.insert_text("OpenHands#8343")
        person.press("Enter")
        person.sees("#thread", "OpenHands-8343")
        found = names.all_text_contents()  # a row has no inner text until it is painted
        assert {name.partition("@")[0][-14:] for name in found} == {"OpenHands-8343"}
        page.get_by_label("Search").fill("")
        first, wanted = names.first.text_content(), names.nth(300).text_content()
        person.sees("#thread", first)
        link = page.locator("#rows a").nth(300)
        with visiting(browser, link.evaluate("a => a.href")) as colleague:
            colleague.sees("#thread", wanted)
        link.click()
        person.sees("#thread", wanted)
        page.go_back()
        person.sees("#thread", first)
        assert page.evaluate("document.documentElement.scrollWidth") <= 1366


def test_reading_and_deciding_need_no_clone(shop, browser):
    shop.context().open_case(shop.id)  # stores the diff, as mining does
    shutil.rmtree(shop.repos / "acme")
    with opened(browser, shop) as person:
        person.sees("#diffs", "+def mean(prices):")
        person.sees("#diffs", "no clone of acme/shop")
        person.press("v")
        person.sees("#alert", "can't be run here: no clone")
        person.press("r")
        person.sees("#status", "rejected")
        person.wait()
        person.press("a")
        person.sees("#status", "accepted. Press u to undo. Its test can't be run here")
        person.wait()
        person.save(EDITED)
        person.sees("#alert", "can't be run here")
        person.press("a")
        person.sees("#file", "a draft, not counted")
    assert stored(shop) == [(ORACLE, "accepted")]


def test_moving_about_keeps_typed_text_and_shows_markup_as_text(shop, browser):
    first = shop.bench.case(shop.id).comments[0]
    edit_case(shop, comments=(first, Comment(id="c2", text=MARKUP)))
    with opened(browser, shop) as person:
        expect(person.page.locator("#diffs .added").last).to_contain_text("if prices else 0")
        person.press("j")
        person.sees("#thread", MARKUP)
        person.press("e", "j", "a", "r", "Escape", "k")
        person.sees_code(ORACLE)
        person.press("j")
        person.sees_code("jar")
        person.press("f")
        expect(person.page.locator("#rows a")).to_have_count(1)
        assert person.page.locator("img[src]").count() == 0
        assert stored(shop) == [(ORACLE, None)]
        with visiting(browser, person.page.url.partition("#")[0]) as stranger:
            stranger.sees("#alert", "Open the whole address")


@contextmanager
def one_call_held(person):
    held = []
    person.page.route("**/api", lambda route: held.append(route), times=1)
    yield lambda: until(person, lambda: held)
    held[0].continue_()


def test_a_key_pressed_while_a_label_is_being_saved_is_not_lost(shop, browser):
    with opened(browser, shop) as person:
        person.sees("#diffs", "if prices else 0")
        with one_call_held(person) as wait:
            person.page.keyboard.type("ynr")
            wait()
        person.sees("#counts", "1 rejected")
    assert CaseNotes(shop.bench, shop.id).labels() == {"c1": False}


def test_a_test_typed_before_the_page_has_loaded_decides_nothing(shop, browser):
    with opened(browser, shop) as person:
        person.sees("#diffs", "if prices else 0")
        with one_call_held(person) as wait:
            person.page.reload()
            wait()
            person.page.keyboard.type("refrom")
        expect(person.editor).to_be_focused()
        expect(person.page.locator("#filter")).to_have_value("all")
    assert stored(shop) == [(ORACLE, None)]


def test_the_main_paths_in_firefox(shop, tmp_path):
    shop.set_oracle(ORACLE, "c2", None)
    with curating(shop.path, shop.config()) as url, firefox(tmp_path) as browser:

        def find(selector):
            return browser.find_element(By.CSS_SELECTOR, selector)

        def sees(selector, text):
            Wait(browser, timeout=PATIENCE).until(
                lambda _: text in find(selector).text, message=text
            )

        def press(*keys, holding=None):
            sequence = browser.actions.sequence("key", "keyboard")
            for key in filter(None, [holding]):
                sequence.key_down(key)
            sequence.send_keys("".join(keys)).perform()
            browser.actions.release()

        browser.set_window_rect(width=1366, height=768)
        browser.navigate(url)
        sees("#diffs", "if prices else 0")
        press("e# r")
        press(Keys.TAB, holding=Keys.SHIFT)
        press("d", Keys.ENTER)
        browser.refresh()
        sees("#editor", "# rd")
        press("e")
        press(Keys.ENTER, holding=Keys.CONTROL)
        sees("#status", "Verified")
        press(Keys.ESCAPE, "a")
        sees("#thread", f"{shop.id} c2")
        press("r")
        sees("#status", "c2: rejected")
        press("u")
        sees("#counts", "1 accepted · 0 rejected")
        press("/c1", Keys.SPACE, "nothing-has-this")
        sees("#shown", "0 of 2")
    assert stored(shop) == [("# rd\n" + ORACLE, "accepted"), (ORACLE, None)]
