import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from common import reused_sql
from memories.models.settings import Space


class Digest(reused_sql.Model):
    """Two or three sentences on a past conversation: its subject, its outcome and what was left open."""

    # In each space.
    KEPT = 10

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="digests", db_index=False)
    space = models.ForeignKey(Space, models.CASCADE, related_name="digests")
    conversation_id = models.UUIDField()
    text = models.TextField(blank=True)
    # The user wrote the text, so no job replaces it.
    edited = models.BooleanField(default=False, db_default=False)
    # The position of the last message that it covers.
    through = models.PositiveIntegerField(default=0, db_default=0)
    # Messages that release 1.0 left for a job to fold into the text.
    pending = models.JSONField(default=list, blank=True)
    said_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("-said_at",)
        constraints = (models.UniqueConstraint(fields=("user", "conversation_id"), name="one_digest_each"),)

    def __str__(self) -> str:
        return f"Digest {self.id}"
