import pytest
from playwright.sync_api import expect

from reviewproof.curate.serve import curating
from reviewproof.records import Comment
from reviewproof.store.authoring import CaseNotes
from tests.support.browser import Tab, chromium
from tests.support.building import edit_case
from tests.support.shop import ORACLE

expect.set_options(timeout=120_000)
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_an_edit_replaces_the_oracle_only_once_it_is_verified(shop, sandbox, browser):
    def stored():
        (oracle,) = shop.bench.oracles(shop.id)
        return oracle.code, oracle.author, oracle.decision

    def save(code):
        page.keyboard.press("e")
        page.keyboard.press("Control+a")
        page.keyboard.insert_text(code)
        page.keyboard.press("Control+Enter")

    wrong = ORACLE.replace("== 0", "== 41")
    weak = "def test_text():\n    assert 'if prices else' in open('shop.py').read()\n"
    with curating(shop.path, shop.config()) as url, Tab(browser, url) as tab:
        page, status = tab.page, tab.page.get_by_role("status")
        expect(page.get_by_label("Test")).to_have_value(ORACLE)
        save(wrong)
        expect(status).to_contain_text("kept as a draft")
        expect(page.locator("#after")).to_contain_text("assert 0 == 41")
        expect(page.locator("#after")).not_to_contain_text("test session starts")
        page.reload()
        expect(page.get_by_label("Test")).to_have_value(wrong)
        page.keyboard.press("a")
        expect(status).to_contain_text("can't be accepted")
        assert stored() == (ORACLE, "imported", None)
        page.keyboard.press("d")
        expect(page.get_by_label("Test")).to_have_value(ORACLE)

        save(weak)
        expect(status).to_contain_text("Verified")
        expect(page.locator("#findings")).to_contain_text("passes-as-comment")
        expect(page.locator("#rows")).to_contain_text("flagged")
        assert stored() == (weak, "person", None)


def test_moving_about_keeps_typed_text_and_shows_markup_as_text(shop, sandbox, browser):
    first = shop.bench.case(shop.id).comments[0]
    edit_case(shop, comments=(first, Comment(id="c2", text=MARKUP)))
    with curating(shop.path, shop.config()) as url, Tab(browser, url) as tab:
        page = tab.page
        expect(page.locator("#later .added")).to_contain_text("if prices else 0")
        page.keyboard.press("j")
        expect(page.locator("#thread")).to_have_text(MARKUP)
        page.keyboard.press("e")
        for key in ("j", "a", "r", "Tab", "n", "Escape", "k"):
            page.keyboard.press(key)
        expect(page.get_by_label("Test")).to_have_value(ORACLE)
        page.keyboard.press("j")
        expect(page.get_by_label("Test")).to_have_value("jar    n")
        page.keyboard.press("f")
        expect(page.locator("#rows li")).to_have_count(1)
        assert (page.locator("img").count(), tab.errors) == (0, [])
        assert [oracle.decision for oracle in shop.bench.oracles(shop.id)] == [None]

        page.goto(url.partition("#")[0])
        expect(page.get_by_role("status")).to_contain_text("Open the whole address")


def test_a_key_pressed_while_a_label_is_being_saved_is_not_lost(shop, sandbox, browser):
    with curating(shop.path, shop.config()) as url, Tab(browser, url) as tab:
        expect(tab.page.get_by_label("Test")).to_have_value(ORACLE)
        held = []
        tab.page.route("**/api", lambda route: held.append(route), times=1)
        tab.page.keyboard.type("ynr")
        while not held:
            tab.page.wait_for_timeout(10)
        held[0].continue_()
        expect(tab.page.locator("#counts")).to_contain_text("1 rejected", timeout=30_000)
    assert CaseNotes(shop.bench, shop.id).labels() == {"c1": False}


def test_a_test_typed_before_the_page_has_loaded_decides_nothing(shop, sandbox, browser):
    with curating(shop.path, shop.config()) as url, Tab(browser, url) as tab:
        page, held = tab.page, []
        expect(page.get_by_label("Test")).to_have_value(ORACLE)
        page.route("**/api", lambda route: held.append(route), times=1)
        page.reload()
        while not held:
            page.wait_for_timeout(10)
        page.keyboard.type("efrom")
        held[0].continue_()
        expect(page.get_by_label("Test")).to_be_focused(timeout=30_000)
        expect(page.locator("#filter")).to_have_value("all")
    assert [oracle.decision for oracle in shop.bench.oracles(shop.id, rejected=True)] == [None]
