import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from common import reused_sql
from memories.models.settings import Space


class Statement(reused_sql.Model):
    """Something a user said, handed over to be learned. Its text is erased once that is done or dropped."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        FAILED = "failed"
        # Said before memory was switched off, and learned once it is back on.
        PAUSED = "paused"
        DONE = "done"
        DROPPED = "dropped"

    class LeftOut(models.TextChoices):
        PASTED = "pasted"
        SECRET = "secret"
        TOO_LONG = "too_long"
        REFUSED = "refused"

    OPEN = (Status.WAITING, Status.FAILED, Status.PAUSED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="statements", db_index=False
    )
    space = models.ForeignKey(Space, models.CASCADE, related_name="statements")
    text = models.TextField(blank=True)
    # Earlier turns as [{"role", "content"}]. They explain the text, and are never a source.
    context = models.JSONField(default=list, blank=True)
    # For the facts that it yields. Erased with the text.
    metadata = models.JSONField(default=dict, db_default={}, blank=True)
    said_at = models.DateTimeField()
    conversation_id = models.UUIDField(null=True, blank=True, db_index=True)
    message_id = models.UUIDField(null=True, blank=True, db_index=True)
    # Handing over the same key twice learns once.
    key = models.CharField(max_length=64, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    # In "Ask me first", it has no job yet: it waits for the rest of its batch.
    held = models.BooleanField(default=False)
    # Whether other conversations may read the text while it waits.
    recallable = models.BooleanField(default=False)
    # Set when the text resembles a fact deleted since: whatever it yields waits for review.
    needs_review = models.BooleanField(default=False)
    # The user chose "Remember it anyway", so pasted text counts as their own.
    insisted = models.BooleanField(default=False)
    # Why parts of the message were not learned: a list of `LeftOut`.
    left_out = models.JSONField(default=list, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.CharField(max_length=32, blank=True)
    # What learning did, as ids and never as text: a list of `learning.apply.Outcome`.
    outcome = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = (models.Index(fields=("user", "status"), name="statement_by_owner"),)
        constraints = (
            models.UniqueConstraint(fields=("user", "key"), condition=~models.Q(key=""), name="learned_once"),
        )

    def __str__(self) -> str:
        return f"Statement {self.id}"
