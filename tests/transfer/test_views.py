import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from chat.attachments import uploads
from memories.facts import forgetting
from memories.models import Fact
from tests.transfer.support import active, as_file, finish, remember, sample, stage
from transfer import views
from transfer.models import Import

HTMX = {"HX-Request": "true"}


def url(name, batch):
    return reverse(f"transfer:{name}", args=[batch.id])


def test_upload_preview_progress_and_report(signed_in, user, run_jobs):
    upload = SimpleUploadedFile("misnamed.json", sample("facts.csv"))
    page = signed_in.post("/transfer/", {"file": upload}, follow=True)
    assert "Is allergic to peanuts" in page.text
    batch, signature = Import.objects.get(), page.context["preview"].signature
    for _click in range(2):
        assert (
            "<progress" in signed_in.post(url("confirm", batch), {"signature": signature}, headers=HTMX).text
        )
    assert run_jobs() == 1
    assert signed_in.get(url("progress", batch), headers=HTMX)["HX-Refresh"] == "true"
    assert "The import is complete" in signed_in.get(url("show", batch)).text
    assert len(active(user)) == 3


def test_a_deleted_fact_leaves_the_report(signed_in, user):
    batch = finish(stage(user, "Likes tea\nHas a cat"))
    forgetting.delete(user=user, facts=Fact.objects.filter(document__text="Likes tea"))
    page = signed_in.get(url("show", batch)).text
    assert "Has a cat" in page
    assert "Likes tea" not in page


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "Choose a file, or paste a list."),
        ({"text": '{"facts": [oops'}, "Line 1, column 12"),
        ({"file": SimpleUploadedFile("empty.txt", b"")}, "There is nothing to import"),
        ({"text": "Runs", "file": SimpleUploadedFile("a.txt", b"Swims")}, "not both"),
    ],
)
def test_a_refused_source_says_why_and_keeps_what_was_typed(signed_in, data, message):
    response = signed_in.post("/transfer/", data, headers=HTMX)
    assert (response.status_code, Import.objects.count()) == (422, 0)
    assert message in response.text
    assert response.context["form"]["text"].value() == data.get("text")


def test_text_stays_text(signed_in):
    page = signed_in.post("/transfer/", {"text": "Likes <img src=x>\0 tags"}, follow=True)
    assert "Likes &lt;img src=x&gt; tags" in page.text


def test_uploads_are_rate_limited(signed_in, monkeypatch):
    monkeypatch.setattr(views, "UPLOADS_PER_HOUR", 1)
    signed_in.post("/transfer/", {"text": "Runs"})
    assert "Too many requests" in signed_in.post("/transfer/", {"text": "Swims"}).text


def test_attachments_do_not_use_up_the_imports(signed_in, user, monkeypatch):
    monkeypatch.setattr(views, "UPLOADS_PER_HOUR", 1)
    uploads.add(user=user, name="notes.txt", file=as_file("Tides"))
    assert signed_in.post("/transfer/", {"text": "Runs"}).status_code == 302


def test_choices_cannot_name_what_is_not_the_users(signed_in, user, other):
    batch = stage(user, "Runs")
    theirs = remember(other, "Keeps bees").space_id
    assert signed_in.post(url("choose", batch), {"space": theirs}).status_code == 404
    assert signed_in.post(url("choose", batch), {"owner": "bob"}).status_code == 422


@pytest.mark.parametrize(("format", "suffix"), [("json", "json"), ("markdown", "md"), ("csv", "csv")])
def test_downloads(signed_in, user, format, suffix):
    remember(user, "Aime le thé")
    response = signed_in.get("/transfer/export/", {"format": format})
    body = b"".join(response.streaming_content)
    assert "Aime le thé".encode() in body
    assert response["Content-Disposition"].endswith(f'.{suffix}"')
    assert (int(response["Content-Length"]), response["Cache-Control"]) == (len(body), "no-store")


def test_downloads_need_an_account_and_a_known_format(signed_in):
    assert Client().get("/transfer/export/").status_code == 302
    assert signed_in.get("/transfer/export/", {"format": "pdf"}).status_code == 422
