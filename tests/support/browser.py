"""A real browser for pages: Playwright driving the Chromium on PATH, or Firefox.

with chromium() as browser, Tab(browser, url) as tab:
    tab.page.get_by_role("button").click()
assert tab.errors == []
"""

import os
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright

from tests.support.outside import program

PATIENCE = 90  # seconds; only a test that fails waits so long
expect.set_options(timeout=PATIENCE * 1000)
# Each new context would start two more renderers, for the address bar's pop-ups. The flag takes
# the place of Playwright's own, so what matters of its list follows them.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "ThirdPartyStoragePartitioning"
)
_QUIET = [
    f"--disable-features={_FEATURES_OFF}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def chromium():
    """Playwright holds its thread's event loop while open, so keep this to one module's scope."""
    name = os.environ.get("REVIEWPROOF_CHROMIUM", "chromium")
    path = program(name, "apt-get install chromium, or set REVIEWPROOF_CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """One page. `errors` has console errors, exceptions, and requests to anywhere but its origin.

    Such requests are never sent. `options` go to Playwright's `new_context`.
    """

    def __init__(self, browser, url, *, width=1200, height=900, **options):
        self.errors = []
        self._origin = urlsplit(url)[:2]
        self._context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self._context.set_default_timeout(PATIENCE * 1000)
        self._context.route("**", self._route)
        self.page = self._context.new_page()
        self.page.on("console", lambda m: self.errors.append(m.text) if m.type == "error" else None)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.goto(url)

    def _route(self, route):
        if urlsplit(route.request.url)[:2] == self._origin:
            route.continue_()
        else:
            self.errors.append(f"request to {route.request.url}")
            route.abort()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._context.close()


@contextmanager
def firefox(folder):
    """Mozilla's Marionette client on the Firefox of PATH, which can look up no host."""
    name = os.environ.get("REVIEWPROOF_FIREFOX", "firefox-esr")
    path = program(name, "apt-get install firefox-esr, or set REVIEWPROOF_FIREFOX")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser = Marionette(
        bin=path,
        port=port,
        headless=True,
        prefs={"network.dns.disabled": True},
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        browser.start_session()
        yield browser
    finally:
        browser.cleanup()
