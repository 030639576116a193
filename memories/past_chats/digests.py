"""Digests: what the latest conversations were about, how they ended, and what was left open.

One is written afresh from its conversation's passages, so it holds nothing that those may not.
"""

from collections.abc import Sequence
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from accounts import usage
from accounts.model_service import current_models
from accounts.models import User
from common.cleaning import clean
from common.connections import release_connection
from common.errors import Invalid, NotFound
from common.queueing import defer_once
from memories.models import Digest, Passage, Space
from memories.models.passages import IN_USE
from memories.past_chats import digest_text, passages
from memories.store import locks
from memories.text.secrets import contains_secret

TASK = "memories.digest"
# Messages sent in quick succession then share one model call.
DELAY_SECONDS = 20
MAX_CHARS = 700
_MOST_PASSAGES = 40
_PROMPT_TOKENS = 2000
_ANSWER_TOKENS = 250


def request(*, user: User, conversation_id: UUID) -> None:
    """Have a conversation's digest brought up to date."""
    if is_on(user):
        defer_once(
            TASK,
            key=str(conversation_id),
            arguments={"user_id": user.pk, "conversation_id": str(conversation_id)},
            lock=f"digest:{user.pk}",
            schedule_in={"seconds": DELAY_SECONDS},
        )


def is_on(user: User) -> bool:
    return passages.is_on(user, "digests")


def of(user: User) -> QuerySet[Digest]:
    """The user's digests in every space, latest first."""
    return Digest.objects.filter(user=user).exclude(text="").select_related("space").defer("pending")


def usable(user: User, space: Space) -> QuerySet[Digest]:
    """Those that a prompt may be given, which depends on the plan and the switches."""
    return of(user).filter(space=space) if is_on(user) else Digest.objects.none()


def get(*, user: User, digest_id: UUID) -> Digest:
    if (digest := of(user).filter(id=digest_id).first()) is None:
        raise NotFound(_("This digest does not exist, or has been deleted."))
    return digest


def edit(*, user: User, digest_id: UUID, text: str) -> None:
    """The user's wording stays, however the conversation goes on."""
    text = " ".join(clean(text).split())
    with locks.lock(user):
        digest = get(user=user, digest_id=digest_id)
        if not 0 < len(text) <= MAX_CHARS:
            raise Invalid(_("A digest needs 1 to %(limit)d characters.") % {"limit": MAX_CHARS}, field="text")
        if contains_secret(text):
            message = _("This looks like a password, key or card number. Souvenir never stores those.")
            raise Invalid(message, field="text")
        if text != digest.text:
            Digest.objects.filter(id=digest.id).update(text=text, edited=True)


def delete(*, user: User, digest_id: UUID) -> None:
    with locks.lock(user):
        if not Digest.objects.filter(user=user, id=digest_id).delete()[0]:
            raise NotFound(_("This digest does not exist, or has been deleted."))


def delete_conversation(*, user: User, conversation_id: UUID) -> None:
    """A message was edited or deleted, and nothing says which words came from it."""
    with locks.lock(user):
        Digest.objects.filter(user=user, conversation_id=conversation_id).delete()


def write(*, user_id: int, conversation_id: UUID, with_model: bool = True) -> None:
    """Bring a conversation's digest up to date. Running it twice changes nothing."""
    user = User.objects.filter(pk=user_id).first()
    if user is None:
        return
    row = Digest.objects.filter(user=user, conversation_id=conversation_id)
    while is_on(user) and (said := _said(user, conversation_id)):
        before = row.first()
        if before and before.through >= said[-1].position:
            return
        text = before.text if before and before.edited else _compose(user, said, with_model=with_model)
        with locks.hold(user):
            current = row.first()
            if (before and not current) or not is_on(user):
                return
            # Some of what the model read may have been forgotten, or moved to another space, meanwhile.
            standing = Passage.objects.filter(IN_USE, space=said[0].space_id, id__in=[one.id for one in said])
            if standing.count() == len(said):
                _save(current or Digest(user=user, conversation_id=conversation_id), text, said[-1])
                return
    _finish_waiting(user, row)


def _said(user: User, conversation_id: UUID) -> list[Passage]:
    """The first passage and the latest ones."""
    own = Passage.objects.filter(IN_USE, user=user, conversation_id=conversation_id).defer("vector", "stems")
    latest = list(own.order_by("-position", "-index")[:_MOST_PASSAGES])[::-1]
    return list(dict.fromkeys([*own.order_by("position", "index")[:1], *latest]))


def _compose(user: User, said: Sequence[Passage], *, with_model: bool) -> str:
    model, text = current_models.learning_model(), ""
    # A small model misreports a conversation, and a reply would have to wait for it.
    if with_model and not model.small:
        call = digest_text.request(said, budget=min(_PROMPT_TOKENS, model.prompt_budget - _ANSWER_TOKENS))
        release_connection()
        answer = model.complete(call, schema=digest_text.SCHEMA, max_tokens=_ANSWER_TOKENS)
        usage.record(user=user, purpose="digest", model=model.name, usage=answer.usage)
        text = digest_text.read(answer.text, said=said)
    with translation.override(user.language or settings.LANGUAGE_CODE):
        return text or digest_text.quoted(said)


def _save(digest: Digest, text: str, last: Passage) -> None:
    if not digest.edited:
        digest.text = text
    digest.space_id, digest.through, digest.said_at = last.space_id, last.position, last.said_at
    digest.pending = []
    digest.save()
    here = Digest.objects.filter(user=digest.user_id, space=digest.space_id)
    here.filter(id__in=here.values("id")[Digest.KEPT :]).delete()


def _finish_waiting(user: User, row: QuerySet[Digest]) -> None:
    """Release 1.0 kept messages on the row until its job ran. They have no passages, so they are quoted."""
    with locks.hold(user):
        for digest in row.filter(text="").exclude(pending=[]) if is_on(user) else ():
            said = [Passage(role=Passage.Role.USER, text=text) for text in digest.pending]
            row.update(text=digest_text.quoted(said))
        row.update(pending=[])
        row.filter(text="").delete()
