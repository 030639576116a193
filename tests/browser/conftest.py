import asyncio
import os
import shutil
import threading
from importlib.resources import files
from pathlib import Path

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

# The first is the same engine without a browser's windows, which cost more than the pages do.
BROWSERS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A page lives for a second or two, too short to repay a spare process or an optimising compiler.
THRIFTY = ["--renderer-process-limit=1", "--js-flags=--no-maglev --no-turbofan --single-threaded-gc"]
PATIENCE_MS = 20_000
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"]}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]

expect.set_options(timeout=PATIENCE_MS)


def find_browser():
    on_macos = Path("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
    return next(filter(None, map(shutil.which, (*BROWSERS, on_macos))), None)


def loop_outside_the_test_thread():
    """Playwright's loop makes Django refuse the ORM in a test. The server's own loop stays guarded."""
    if threading.current_thread() is threading.main_thread():
        raise RuntimeError("no running event loop")
    return asyncio.get_running_loop()


@pytest.fixture(scope="session")
def browser(django_db_setup):
    if not (executable := find_browser()):
        stop = pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip
        stop("Browser tests need Chromium, and there is none on PATH.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setattr("django.utils.asyncio.get_running_loop", loop_outside_the_test_thread)
        chromium = playwright.chromium.launch(executable_path=executable, args=QUIET + THRIFTY)
        yield chromium
        chromium.close()


@pytest.fixture
def console_errors():
    """What the page logged as an error. A test that provokes one, such as a 422, checks and clears it."""
    errors = []
    yield errors
    assert not errors


@pytest.fixture
def locale():
    """The browser's language. A test module may override it."""
    return "en-GB"


@pytest.fixture
def page(browser, site, locale, console_errors):
    """A tab whose relative addresses lead to `site`. `page.context.new_page()` opens another."""
    context = browser.new_context(base_url=site.url, locale=locale, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda event: console_errors.append(str(event.error)))
    context.on("console", lambda line: console_errors.append(line.text) if line.type == "error" else None)
    yield context.new_page()
    context.close()


@pytest.fixture
def sign_in(site):
    def sign_in(page, user):
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        page.context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": site.url}])

    return sign_in


@pytest.fixture(scope="session")
def check_accessibility():
    axe = (files("axe_playwright_python") / "axe.min.js").read_text()

    def check_accessibility(page):
        """Fail on any serious or critical violation that axe-core finds, in the light or the dark theme."""
        page.evaluate(axe)
        found = []
        # A theme changes only colours.
        for theme, rules in (("dark", {"runOnly": COLOUR_RULES}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            # Colours are measured once their transitions have ended.
            page.evaluate("document.getAnimations().forEach(a => a instanceof CSSTransition && a.finish())")
            report = page.evaluate("options => axe.run(options)", {**AXE_OPTIONS, **rules})
            found += [
                f"{theme}: {violation['id']} at {node['target']}: {node['failureSummary']}"
                for violation in report["violations"]
                for node in violation["nodes"]
                if violation["impact"] in ("serious", "critical")
            ]
        assert not found, f"{page.url}\n" + "\n".join(found)

    return check_accessibility
