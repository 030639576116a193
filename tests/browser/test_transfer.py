import json

import pytest
from playwright.sync_api import expect

from accounts.models import Plan
from memories.models import Fact
from tests.support.learning import add, learns
from tests.support.live import wait_until
from tests.transfer.support import active, numbered, remember, sample, zipped


@pytest.fixture
def transfer(page, sign_in, user):
    sign_in(page, user)
    page.goto("/transfer/")
    return page


def paste(page, text):
    page.get_by_label("Or paste a list").fill(text)
    page.get_by_role("button", name="Preview").click()


def upload(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("button", name="Preview").click()


def confirm(page):
    page.get_by_role("button", name="Import", exact=True).click()


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= 360)")


def test_a_pasted_list_is_previewed_with_its_evictions_then_reported(transfer, user, check_accessibility):
    page = transfer
    check_accessibility(page)
    for text in numbered(9, "Own"):
        remember(user, text)
    paste(page, "- Likes tea\n- Own fact 8\n- My password is hunter2secret\n- Has a cat")
    expect(page.locator("#line-evicted")).to_contain_text("Own fact 0")
    expect(page.locator("#line-skipped")).to_contain_text("Line 3")
    check_accessibility(page)
    assert fits_a_phone(page)

    remember(user, "Swims")
    confirm(page)
    expect(page.locator("#announcer")).to_contain_text("Your memory changed after the preview")
    expect(page.locator("#line-evicted")).to_contain_text("Own fact 1")
    page.get_by_label("Keep my current facts").check()
    expect(page.locator("#line-over_limit")).to_contain_text("Has a cat")
    expect(page.get_by_label("Keep my current facts")).to_be_focused()
    confirm(page)
    expect(page.locator("#import")).to_contain_text("The import is complete")
    check_accessibility(page)
    assert active(user) == [*numbered(9, "Own"), "Swims"]


def test_a_broken_file_is_explained_and_a_mem0_file_asks_whose(
    transfer, user, console_errors, check_accessibility
):
    page = transfer
    paste(page, '{"results": [')
    expect(page.get_by_role("alert")).to_contain_text("The JSON ends too early")
    expect(page.get_by_label("Or paste a list")).to_have_value('{"results": [')
    assert all("422" in error for error in console_errors)
    console_errors.clear()

    people = [{"memory": "Likes tea", "user_id": "ada"}, {"memory": "Keeps bees", "user_id": "bob"}]
    paste(page, json.dumps({"results": people}))
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    check_accessibility(page)
    page.get_by_label("bob").check()
    expect(page.locator("#line-added")).to_contain_text("Keeps bees")
    with page.expect_response("**/choose/"):
        page.get_by_label("Into the space").select_option(label="Work")
    expect(page.locator(".htmx-request")).to_have_count(0)
    confirm(page)
    expect(page.locator("#import")).to_contain_text("The import is complete")
    assert [(fact.text, fact.space.name) for fact in Fact.objects.all()] == [("Keeps bees", "Work")]


def test_a_large_zip_becomes_conversations_that_can_be_learned_from(
    transfer, user, model, check_accessibility
):
    page = transfer
    learns(model, add("I live in Orléans"))
    upload(
        page,
        "export.zip",
        zipped({"conversations.json": sample("chatgpt.json"), "a.png": bytes(6_000_000)}, 0),
    )
    expect(page.locator("#line-conversations")).to_contain_text("Dinner ideas")
    confirm(page)
    expect(page.locator("#import")).to_contain_text("in about 1 call.")
    check_accessibility(page)
    page.get_by_role("button", name="Learn from them").click()
    expect(page.locator("#import")).to_contain_text("Learning goes on in the background")
    wait_until(lambda: active(user) == ["I live in Orléans"])
    page.get_by_role("link", name="Dinner ideas").click()
    expect(page.get_by_text("Try a crêpe with spinach.")).to_be_visible()


def test_progress_shows_and_stop_ends_the_import(transfer, user, model, console_errors, check_accessibility):
    page = transfer
    model.embeddings_hang = True
    paste(page, "Likes tea")
    confirm(page)
    expect(page.get_by_role("progressbar", name="Importing facts: 0 of 1")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("heading", name="Export")).to_be_visible()
    assert (active(user), user.imports.count()) == ([], 0)
    # A poll may have been on its way.
    assert all("404" in error for error in console_errors)
    console_errors.clear()


def test_each_export_downloads_and_previews_as_a_repeat(transfer, user):
    page = transfer
    remember(user, "Aime le thé")
    assert fits_a_phone(page)
    for label in ("JSON", "Markdown", "CSV"):
        with page.expect_download() as download:
            page.get_by_role("link", name=label, exact=True).click()
        upload(page, download.value.suggested_filename, download.value.path().read_bytes())
        expect(page.locator("#line-repeated")).to_contain_text("Aime le thé")
        page.get_by_role("button", name="Cancel").first.click()
        expect(page.get_by_role("heading", name="Export")).to_be_visible()


def test_lines_are_unticked_in_the_preview(transfer, user, check_accessibility):
    page = transfer
    paste(page, "Allergies:\n- Peanuts\n- Shellfish\nDislikes:\n- Cilantro\n- Olives")
    page.get_by_text("Choose the lines to import").click()
    page.get_by_label("Allergies: Shellfish").uncheck()
    page.get_by_label("Dislikes: Olives").uncheck()

    expect(page.locator("#line-added li")).to_have_text(["Allergies: Peanuts", "Dislikes: Cilantro"])
    expect(page.get_by_label("Dislikes: Olives")).to_be_focused()
    check_accessibility(page)
    assert fits_a_phone(page)
    confirm(page)
    expect(page.locator("#import")).to_contain_text("The import is complete")
    assert active(user) == ["Allergies: Peanuts", "Dislikes: Cilantro"]


def test_a_mem0_file_makes_an_end_user_of_each_user(page, sign_in, pro, check_accessibility):
    Plan.objects.filter(pk=pro.plan_id).update(end_user_limit=2)
    sign_in(page, pro)
    page.goto("/transfer/")
    names = ["ada", "b" * 60, "cy", None]
    paste(page, json.dumps([{"memory": "Keeps bees", "user_id": name} for name in names]))
    expect(page.get_by_label("3 end users of my app")).to_be_checked()
    expect(page.locator("#line-end_users_over_limit")).to_contain_text("cy: 1 fact")
    expect(page.locator("#line-omitted")).to_contain_text("no user_id")
    check_accessibility(page)
    assert fits_a_phone(page)
    page.get_by_label("My own memory").check()
    expect(page.get_by_text("Which one are you?")).to_be_visible()
    page.get_by_label("3 end users of my app").check()
    expect(page.locator("#line-new_end_users")).to_be_visible()
    confirm(page)
    expect(page.locator("#import")).to_contain_text("The import is complete")
    expect(page.locator("#line-added")).to_contain_text("ada: Keeps bees")
    page.get_by_role("link", name="Open the end users").click()
    expect(page.get_by_role("link", name="ada")).to_be_visible()
