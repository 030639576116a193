"""Carrying out a confirmed import.

Settings, spaces and facts go in one transaction, then conversations a few at a time. Each transaction also
records how far the import is, so a run that is killed is simply started again.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from uuid import UUID

from django.utils import timezone

from common.errors import Refused
from memories.facts import bulk_import, erasures
from memories.models import Digest, Rejection, Revision
from memories.store import contents, locks
from memories.store.contents import Embedding
from transfer import (
    destinations,
    end_user_importer,
    history_learning,
    imported_chats,
    imported_end_users,
    previews,
    reports,
)
from transfer.findings import Findings
from transfer.models import Import
from transfer.previews import Preview

Status = Import.Status
_EMBEDDED_AT_ONCE = 32


def run(import_id: UUID) -> None:
    batch = Import.objects.select_related("user").filter(id=import_id).first()
    if batch is None:
        return
    if batch.status == Status.FACTS:
        _write_facts(batch)
    if batch.to_end_users:
        _write_end_users(batch)
    while _step(batch, Status.CONVERSATIONS, imported_chats.write_next):
        pass
    while _step(batch, Status.LEARNING, history_learning.submit_next):
        pass


def give_up(import_id: UUID) -> None:
    """After a failure that retrying did not cure: say so, and erase what waited."""
    for batch in Import.objects.filter(id=import_id, status__in=Import.RUNNING).only("id"):
        batch.staged.all().delete()
        batch.staged_files.all().delete()
        Import.objects.filter(id=batch.id).update(
            status=Status.FAILED, contents="", updated_at=timezone.now()
        )


def _step(batch: Import, status: Status, advance: Callable[[Import], None]) -> bool:
    """Advance an import that is still in this status, and has been neither stopped nor erased."""
    with locks.lock(batch.user):
        row = Import.objects.select_for_update().defer("contents").filter(id=batch.id, status=status).first()
        if row is None:
            return False
        row.user = batch.user
        advance(row)
        row.save()
        return True


def _write_facts(batch: Import) -> None:
    contents = previews.contents_of(batch)
    # Embedding is slow, so it comes before the lock.
    preview = _as_agreed(batch, contents)
    embeddings = _embed(batch, preview) if preview and not preview.sharing else {}

    def write(row: Import) -> None:
        preview = _as_agreed(row, contents)
        if preview is None:
            row.status = Status.PREVIEW
            return
        if preview.sharing:
            return end_user_importer.begin(row, preview)
        for arrival in preview.facts.written:
            arrival.content = replace(arrival.content, embedding=embeddings.get(arrival.content.text))
        _write(row, preview)
        row.report = reports.of(preview).model_dump(mode="json")
        row.status, row.contents = Status.CONVERSATIONS, ""
        imported_chats.assign(row, preview)

    _step(batch, Status.FACTS, write)


def _write_end_users(batch: Import) -> None:
    row = Import.objects.filter(id=batch.id, status=Status.END_USERS).first()
    if row is None:
        return
    waiting = list(imported_end_users.by_name(previews.contents_of(row)).items())[row.done :]
    for number, (name, records) in enumerate(waiting, row.done):
        prepared = end_user_importer.prepare(batch, name, records)
        write = partial(end_user_importer.write, number=number, name=name, records=records, prepared=prepared)
        if not _step(batch, Status.END_USERS, write):
            return


def _as_agreed(batch: Import, contents: Findings) -> Preview | None:
    try:
        preview = previews.of(batch, contents)
    except Refused:
        return None
    return preview if preview.signature == batch.agreed else None


def _embed(batch: Import, preview: Preview) -> dict[str, Embedding]:
    texts = list(dict.fromkeys(arrival.content.text for arrival in preview.facts.written))
    embeddings: dict[str, Embedding] = {}
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        progress = {"done": start, "total": len(texts), "updated_at": timezone.now()}
        if not Import.objects.filter(id=batch.id, status=Status.FACTS).update(**progress):
            break
        some = texts[start : start + _EMBEDDED_AT_ONCE]
        embeddings.update(zip(some, contents.embed(some), strict=True))
    return embeddings


def _write(batch: Import, preview: Preview) -> None:
    user, found = batch.user, preview.contents
    destinations.create_spaces(
        user=user, found=preview.spaces, records=found.spaces, dropped=preview.dropped_spaces
    )
    destinations.apply_settings(user=user, changes=preview.settings)
    written = preview.facts.written
    for arrival, content in zip(written, contents.prepare(*(one.content for one in written)), strict=True):
        arrival.content = content
    bulk_import.load(user=user, placement=preview.facts, now=preview.now)

    rejections = (Rejection(user=user, fingerprint=fingerprint) for fingerprint in found.rejections)
    Rejection.objects.bulk_create(rejections, ignore_conflicts=True, batch_size=1000)
    deletions = Revision.objects.filter(user=user, action=Revision.Action.DELETED)
    known = set(deletions.values_list("created_at", flat=True))
    Revision.objects.bulk_create(
        (
            Revision(user=user, action=Revision.Action.DELETED, actor=one.actor, created_at=one.created_at)
            for one in found.deletions
            if one.created_at not in known and one.created_at <= preview.now
        ),
        batch_size=1000,
    )
    # A conversation that is already here may have lost its digest because a fact was deleted.
    arriving = {conversation.source_id for conversation in preview.conversations}
    digests = (
        Digest(
            user=user,
            space_id=preview.spaces.single(digest.space).id,
            conversation_id=preview.ids.conversation(digest.conversation_id),
            text=digest.text,
            edited=digest.edited,
            said_at=min(digest.said_at, preview.now),
        )
        for digest in found.digests
        if digest.conversation_id in arriving
    )
    Digest.objects.bulk_create(erasures.sift_digests(user, digests), ignore_conflicts=True, batch_size=1000)
