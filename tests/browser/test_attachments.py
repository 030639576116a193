import threading

from playwright.sync_api import expect

from chat.attachments import child
from chat.models import Attachment
from tests.chat.attachments.helpers import CLAUSE, code, contract, image, pdf

TRANSFER = """([name, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name));
    return data;
}"""


def choose(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.locator("#composer-text").press("ControlOrMeta+v")


def test_attaching_by_button_drop_and_paste(
    page, sign_in, user, model, check_accessibility, monkeypatch, settings
):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    sign_in(page, user)
    page.goto("/")
    composer, uploads = page.locator("#composer-text"), page.locator("#uploads > li")

    # A file that cannot be read says why, and holds the message back.
    choose(page, "locked.pdf", pdf("Secret", user_password="word"))
    expect(uploads).to_contain_text("protected by a password")
    composer.fill("How much is the deposit?")
    composer.press("Enter")
    expect(page.locator("#uploads-note")).to_contain_text("Remove the file")
    check_accessibility(page)
    with page.expect_response(lambda answer: answer.url.endswith("/delete/")):
        page.get_by_role("button", name="Remove locked.pdf").click()

    # A long paste becomes a file, can be put back, and outlasts a reload.
    with page.expect_response(lambda answer: answer.url.endswith("/delete/")):
        paste(page, code())
        page.get_by_role("button", name="Put it in the message").click()
    expect(composer).to_have_value("How much is the deposit?" + code())
    composer.fill("")
    paste(page, "How much is the deposit?")
    expect(composer).to_have_value("How much is the deposit?")
    paste(page, contract())
    expect(uploads).to_have_attribute("data-state", "ready")
    page.reload()
    expect(uploads).to_have_attribute("data-state", "ready")
    expect(composer).to_have_value("How much is the deposit?")

    # A message that is sent while a dropped file is being read waits for it.
    may_read, read = threading.Event(), child.read
    monkeypatch.setattr(child, "read", lambda content: may_read.wait(20) and read(content))
    dropped = page.evaluate_handle(TRANSFER, ["keys.pdf", list(pdf("Keys", "Two keys were handed over"))])
    page.dispatch_event("#scroller", "dragover", {"dataTransfer": dropped})
    expect(page.get_by_text("Drop files to attach them")).to_be_visible()
    page.dispatch_event("#scroller", "drop", {"dataTransfer": dropped})
    composer.press("Enter")
    expect(page.locator("#uploads-note")).to_contain_text("once its files have been read")
    may_read.set()
    expect(page.locator(".from-assistant")).to_contain_text("This is a scripted reply.")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    expect(uploads).to_have_count(0)
    assert CLAUSE in model.stream_calls[0].prompt
    assert "[page 2]\nTwo keys" in model.stream_calls[0].prompt

    # A pasted image needs a model that sees, and no words.
    paste_image = (
        "data => document.activeElement.dispatchEvent(new ClipboardEvent('paste', {clipboardData: data}))"
    )
    composer.focus()
    page.evaluate(paste_image, page.evaluate_handle(TRANSFER, ["door.png", list(image())]))
    expect(uploads).to_contain_text("cannot see images")
    expect(uploads.locator("img")).to_have_js_property("naturalWidth", 64)
    page.get_by_role("button", name="Remove door.png").click()
    settings.MODEL_SEES_IMAGES = True
    page.evaluate(paste_image, page.evaluate_handle(TRANSFER, ["door.png", list(image())]))
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("img", name="door.png")).to_have_js_property("naturalWidth", 64)
    expect(page.locator(".from-assistant").last).to_contain_text("This is a scripted reply.")
    check_accessibility(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Pasted text.txt").click()
    assert download.value.path().read_text() == contract()

    page.goto("/settings/plan/")
    page.get_by_role("link", name="See or delete your files").click()
    check_accessibility(page)
    page.get_by_role("button", name="Delete keys.pdf").click()
    page.locator("#confirm-accept").click()
    expect(page.locator(".stored-files > li")).to_have_count(2)
    assert sorted(Attachment.objects.values_list("name", flat=True)) == ["Pasted text.txt", "door.png"]
