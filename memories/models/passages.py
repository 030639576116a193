import uuid
from typing import Any

from django.conf import settings
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.utils import timezone
from pgvector.django import HalfVectorField, VectorField

from common import reused_sql
from memories.models.settings import Space

# The passages that a search may find, once the plan and the user's switch allow it.
IN_USE = models.Q(state="kept", hidden=False)


class BitsField(models.Field):
    """A string of 0 and 1 of any length, since each embedder has its own."""

    def db_type(self, connection: Any) -> str:
        return "varbit"


class Passage(reused_sql.Model):
    """A searchable piece of a past message. Every message that was handed over has at least one row."""

    plans_each_query = True

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class State(models.TextChoices):
        KEPT = "kept"
        # "Don't use this", which can be undone.
        EXCLUDED = "excluded"
        # The row holds no words. It stays so that its message is never included again.
        ERASED = "erased"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="passages", db_index=False
    )
    space = models.ForeignKey(Space, models.CASCADE, related_name="passages")
    conversation_id = models.UUIDField()
    message_id = models.UUIDField()
    # The user's message that opens the exchange: the message itself, or the one that it answers.
    turn_id = models.UUIDField(default=uuid.uuid4)
    # Of the message in its conversation, from 1, and of the passage in its message, from 0.
    position = models.PositiveIntegerField()
    index = models.PositiveIntegerField(default=0)
    role = models.CharField(max_length=16, choices=Role)
    said_at = models.DateTimeField()
    text = models.TextField(blank=True)
    # Replies only: the facts, passages and statements that were in its prompt.
    fact_ids = models.JSONField(default=list, blank=True)

    state = models.CharField(max_length=16, choices=State, default=State.KEPT)
    # Its conversation's switch is off.
    hidden = models.BooleanField(default=False)

    # `words.search_terms` of the text, with their positions. No text search configuration has touched them.
    stems = SearchVectorField(null=True, blank=True)
    # As the embedder gave it, not centred. These three are empty while the passage waits.
    vector = HalfVectorField(null=True, blank=True)
    embedder = models.CharField(max_length=300, blank=True)
    signs = BitsField(null=True, blank=True)

    class Meta:
        indexes = (
            models.Index(fields=("user", "conversation_id", "position", "index"), name="passage_in_order"),
            models.Index(fields=("user", "space", "said_at"), condition=IN_USE, name="passage_by_date"),
            # Lets a scan of the signs leave the wide rows unread.
            models.Index(
                fields=("user", "embedder", "space"),
                include=("signs", "id"),
                condition=IN_USE,
                name="passage_signs",
            ),
            GinIndex(fields=("stems",), name="passage_by_stem"),
        )
        constraints = (models.UniqueConstraint(fields=("message_id", "index"), name="one_passage_each"),)

    def __str__(self) -> str:
        return f"Passage {self.id}"


class Centre(reused_sql.Model):
    """The mean of a user's passage vectors, around which their signs are taken."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    embedder = models.CharField(max_length=300)
    vector = VectorField()
    # How many passages it is the mean of.
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"Centre of user {self.user_id}"


class Erasure(reused_sql.Model):
    """What was forgotten, without its words, so that messages handed over later can be checked against it."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    # No space means Everywhere.
    space = models.ForeignKey(Space, models.CASCADE, null=True, blank=True, related_name="+")
    # "Clear all": it covers every chat that was here by then, or only those in `conversation_ids`.
    everything = models.BooleanField(default=False)
    # For each wording, keyed hashes of its stems: see `facts.sieve.marks`.
    marks = models.JSONField(default=list, blank=True)
    # The facts, and the passages and statements that held them. A reply that was given one may repeat it.
    fact_ids = models.JSONField(default=list, blank=True)
    # The user's messages that it was learned from.
    message_ids = models.JSONField(default=list, blank=True)
    # Chats that still show it, so that the assistant may repeat it there.
    conversation_ids = models.JSONField(default=list, blank=True)
    # What the user says after this counts again.
    until = models.DateTimeField(default=timezone.now)
    # From then on a digest may have shown it to any reply in the space.
    since = models.DateTimeField(null=True, blank=True)
    # For an order in chat: its message, and how much went, which is shown under it.
    order_id = models.UUIDField(null=True, blank=True)
    passages = models.PositiveIntegerField(default=0)
    digests = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Erasure {self.pk}"
