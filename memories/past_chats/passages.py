"""Which passages may be recalled, and the user's ways of keeping some out."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from accounts.models import User
from memories.models import Digest, MemorySettings, Passage, Space
from memories.models.passages import IN_USE
from memories.store import locks
from memories.store.passage_rows import Vector as Vector
from memories.store.passage_rows import centre as centre
from memories.store.passage_rows import lexemes as lexemes
from memories.store.passage_rows import nearest as nearest
from memories.store.passage_rows import signs as signs


def is_on(user: User, feature: str = "past_chats") -> bool:
    """Whether the plan has a feature, and the user has both memory and past chats switched on."""
    found = MemorySettings.objects.filter(user=user, **{f"user__plan__{feature}": True}).first()
    return bool(found and found.keeps_past_chats)


def are_kept(user: User) -> bool:
    """Digests are written from passages, so a plan with digests alone needs them too."""
    found = MemorySettings.objects.filter(user=user).select_related("user__plan").first()
    return bool(found and found.keeps_past_chats and (found.user.plan.past_chats or found.user.plan.digests))


def recallable(user: User, space: Space | None) -> QuerySet[Passage]:
    """Where every search starts. None stands for all of the user's spaces, which no prompt may be given."""
    if not is_on(user):
        return Passage.objects.none()
    own = Passage.objects.filter(IN_USE, user=user)
    return own.filter(space=space) if space else own


def exclude(user: User, passage_ids: Iterable[UUID | str]) -> int:
    """Keep passages out of every later search and prompt. Returns how many were in use."""
    with locks.hold(user):
        kept = Passage.objects.filter(user=user, id__in=list(passage_ids), state=Passage.State.KEPT)
        Digest.objects.filter(
            user=user, edited=False, conversation_id__in=kept.values("conversation_id")
        ).delete()
        return kept.update(state=Passage.State.EXCLUDED)


def readmit(user: User, passage_ids: Iterable[UUID | str]) -> int:
    """Undo `exclude`. What has been forgotten since stays forgotten."""
    with locks.hold(user):
        excluded = Passage.objects.filter(user=user, id__in=list(passage_ids), state=Passage.State.EXCLUDED)
        return excluded.update(state=Passage.State.KEPT)
