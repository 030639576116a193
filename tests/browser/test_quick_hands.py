"""Acting before the page has caught up."""

import re

import pytest
from playwright.sync_api import expect

from memories import preferences
from memories.store import user_settings
from tests.browser.test_dashboard import button, row, texts
from tests.browser.test_transfer import paste
from tests.memories.views.helpers import remember

SAVE_AT_FIRST_SIGHT = """text => new MutationObserver((_, observer) => {
  const editor = document.querySelector(".fact-editor");
  if (!editor) return;
  observer.disconnect();
  editor.elements.text.value = text;
  editor.requestSubmit();
}).observe(document.body, { childList: true, subtree: true })"""

REFRESH = "htmx.trigger(document.body, 'memory-changed')"
COUNT_PATCHES = "window.patches = 0; document.addEventListener('patched', () => window.patches++)"


@pytest.fixture(autouse=True)
def as_user(page, sign_in, user):
    sign_in(page, user)


def test_a_form_works_from_the_moment_that_it_appears(page, user):
    remember(user, "Has a cat")
    page.goto("/memory/")
    page.evaluate(SAVE_AT_FIRST_SIGHT, "Has two cats")
    button(row(page, "Has a cat"), "Edit").click()
    expect(texts(page)).to_have_text(["Has two cats"])
    assert page.url.endswith("/memory/")


class Held:
    """Requests to one address, which wait until the test lets them through."""

    def __init__(self, page, address):
        self.page, self.routes = page, []
        page.route(address, lambda route: self.routes.append(route))

    def next(self):
        for _ in range(2000):
            if self.routes:
                return self.routes.pop(0)
            self.page.wait_for_timeout(10)
        pytest.fail("The page made no such request.")


@pytest.mark.parametrize("saved", [False, True], ids=["while it is saved", "after it was saved"])
@pytest.mark.parametrize(
    ("role", "name", "address"),
    [("switch", "Use memory", "**/switch/"), ("radio", "Automatic", "**/mode/")],
    ids=["switch", "radio"],
)
def test_an_older_refresh_does_not_take_back_a_choice(page, user, role, name, address, saved):
    preferences.update(user=user, enabled=role != "switch", mode="review")
    page.route("**/pulse/", lambda route: route.fulfill(body=""))
    page.goto("/memory/preferences/")
    page.evaluate(COUNT_PATCHES)
    refreshes, saves = Held(page, "**/memory/preferences/"), Held(page, address)
    page.evaluate(REFRESH)
    older = refreshes.next()
    before = older.fetch()

    control = page.get_by_role(role, name=name)
    control.check()
    save = saves.next()
    if saved:
        save.continue_()
        expect(page.locator(".toast")).to_be_visible()
    older.fulfill(response=before)
    page.wait_for_function("() => window.patches === 1")
    assert control.is_checked()

    if not saved:
        save.continue_()
    refreshes.next().continue_()
    page.wait_for_function("() => window.patches === 2")
    settings = user_settings.of(user)
    assert control.is_checked()
    assert settings.enabled if role == "switch" else settings.mode == "automatic"

    # It follows the server again afterwards.
    preferences.update(user=user, enabled=False, mode="review")
    page.evaluate(REFRESH)
    refreshes.next().continue_()
    expect(control).not_to_be_checked()


def test_a_line_unticked_while_the_preview_is_redrawn_stays_out(page):
    page.goto("/transfer/")
    paste(page, "- Likes tea\n- Has a cat\n- Keeps bees")
    page.get_by_text("Choose the lines to import").click()
    choices = Held(page, "**/choose/")
    page.get_by_label("Has a cat").uncheck()
    first = choices.next()
    page.get_by_label("Keeps bees").uncheck()
    first.continue_()
    choices.next().continue_()
    expect(page.locator("#line-added li")).to_have_text(["Likes tea"])


def test_the_composer_does_not_take_the_focus_from_a_user_who_was_quicker(page):
    script = Held(page, "**/chat-composer*.js")
    page.goto("/", wait_until="commit")
    page.get_by_label("Search chats").fill("bees")
    script.next().continue_()
    page.wait_for_load_state()
    expect(page.get_by_label("Search chats")).to_be_focused()


def test_a_form_sent_before_the_scripts_have_loaded_keeps_its_text_out_of_the_address(page):
    script = Held(page, "**/htmx*.js")
    page.goto("/memory/", wait_until="commit")
    field = page.get_by_label("New fact", exact=True)
    field.fill("Has a cat")
    field.press("Enter")
    script.next().continue_()
    page.wait_for_load_state()
    assert page.url.endswith("/memory/")
    field.press("Enter")
    expect(texts(page)).to_have_text(["Has a cat"])


def test_a_switch_flipped_before_the_scripts_have_loaded_is_saved(page, user):
    script = Held(page, "**/htmx*.js")
    page.goto("/memory/", wait_until="commit")
    page.get_by_role("switch", name="Use memory").uncheck()
    script.next().continue_()
    expect(page.locator(".memory-switch")).to_contain_text("Memory is off")
    assert not user_settings.of(user).enabled


def test_every_form_that_htmx_posts_names_a_method(settings):
    pages = (path.read_text() for path in (settings.BASE_DIR / "templates").rglob("*.html"))
    posted = [form for text in pages for form in re.findall("<form [^>]*>", text) if "hx-post" in form]
    assert posted
    assert [form for form in posted if "method=" not in form] == []
