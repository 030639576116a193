import uuid

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from common import reused_sql

STARTING_SPACES = {"Personal": _("Personal"), "Work": _("Work")}


class MemorySettings(reused_sql.Model):
    """One user's choices about memory. Locking this row orders every write to their facts."""

    class Mode(models.TextChoices):
        AUTOMATIC = "automatic", _("Automatic")
        REVIEW = "review", _("Ask me first")

    class Length(models.TextChoices):
        SHORT = "short", _("Short")
        MEDIUM = "medium", _("Medium")
        DETAILED = "detailed", _("Detailed")

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="memory_settings"
    )
    enabled = models.BooleanField(default=True)
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.AUTOMATIC)
    review_every = models.PositiveSmallIntegerField(default=10)
    # Empty until the user chooses, and then it follows the mode: see `past_chats_on`.
    past_chats = models.BooleanField(null=True, blank=True)
    reply_language = models.CharField(max_length=60, blank=True)
    tone = models.CharField(max_length=200, blank=True)
    length = models.CharField(max_length=16, choices=Length, blank=True)
    # A job that sees this change between reading and writing may be holding erased text, and starts over.
    erasures = models.PositiveBigIntegerField(default=0)
    # Replaced by every write, so any process can tell whether what it derived from the facts is current.
    stamp = models.UUIDField(default=uuid.uuid4)

    class Meta:
        verbose_name = _("memory settings")
        verbose_name_plural = _("memory settings")

    def __str__(self) -> str:
        return f"Memory settings of user {self.user_id}"

    @property
    def past_chats_on(self) -> bool:
        """The position of the switch. Someone who approves each fact must also ask for past chats."""
        return self.mode == self.Mode.AUTOMATIC if self.past_chats is None else self.past_chats

    @property
    def keeps_past_chats(self) -> bool:
        return self.enabled and self.past_chats_on


class Space(reused_sql.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="spaces")
    name = models.CharField(max_length=40)
    instructions = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("created_at", "name")
        constraints = (models.UniqueConstraint("user", Lower("name"), name="space_name_is_unique"),)

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        """The name to show: the starting spaces follow the reader's language until renamed."""
        return str(STARTING_SPACES.get(self.name, self.name))
