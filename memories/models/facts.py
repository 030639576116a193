import uuid
from datetime import date, datetime, tzinfo
from typing import Any, cast

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField

from common import reused_sql
from memories.models import end_dates
from memories.models.settings import Space

UNRATED = ~models.Q(document__has_key="importance")


class Kind(models.TextChoices):
    FACT = "fact", _("Fact")
    PREFERENCE = "preference", _("Preference")
    CONSTRAINT = "constraint", _("Constraint")


class Importance(models.TextChoices):
    VITAL = "vital", _("Vital")
    ORDINARY = "ordinary", _("Ordinary")
    PASSING = "passing", _("Passing")


class Fact(reused_sql.Model):
    """One remembered statement. `memories.store.contents` defines its `document`."""

    class Status(models.TextChoices):
        ACTIVE = "active", _("Active")
        SUGGESTED = "suggested", _("Suggested")
        ARCHIVED = "archived", _("Archived")

    class Archived(models.TextChoices):
        EVICTED = "evicted", _("Archived to make room")
        NO_ROOM = "no_room", _("Not activated: pinned facts fill your allowance")
        EXPIRED = "expired", _("Its end date has passed")
        RETIRED = "retired", _("Removed after something you said")

    class Proposal(models.TextChoices):
        ADD = "add", _("New fact")
        UPDATE = "update", _("Change")
        REMOVE = "remove", _("Removal")

    class Doubt(models.TextChoices):
        MODE = "mode", _("You asked to review first")
        PINNED = "pinned", _("It changes a pinned fact")
        EDITED = "edited", _("You changed this fact in the meantime")
        EVERYWHERE = "everywhere", _("It changes a fact used in every space")
        CONTEXT = "context", _("It rests on earlier messages")
        WORDING = "wording", _("Souvenir is not sure it understood")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="facts", db_index=False, verbose_name=_("user")
    )
    # No space means Everywhere, so this must never become SET_NULL.
    space = models.ForeignKey(Space, models.CASCADE, null=True, blank=True, related_name="facts")
    status = models.CharField(_("status"), max_length=16, choices=Status, default=Status.ACTIVE)
    pinned = models.BooleanField(_("pinned"), default=False)
    document = models.JSONField()
    # The app's own: see `memories.store.metadata`. Not in the document, so it has no history.
    metadata = models.JSONField(default=dict, db_default={}, blank=True)
    fingerprint = models.CharField(max_length=32)
    vector = HalfVectorField(null=True, blank=True)
    embedder = models.CharField(max_length=300, blank=True)
    # Counts changes of the document: an edit from a stale page, or a late job, names an older one.
    version = models.PositiveIntegerField(default=1)

    # Suggestions only: what accepting would do, to which fact, and why it waits.
    proposal = models.CharField(max_length=16, choices=Proposal, blank=True)
    target = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="suggestions")
    doubt = models.CharField(max_length=16, choices=Doubt, blank=True)

    archived_as = models.CharField(_("why archived"), max_length=16, choices=Archived, blank=True)
    archived_at = models.DateTimeField(null=True, blank=True)
    # It was pinned when it was archived, so restoring it pins it again.
    was_pinned = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # When the user last stated, confirmed, edited or withdrew it. Orders eviction, and decides who is newer.
    stated_at = models.DateTimeField(_("last stated"), default=timezone.now)
    last_used_at = models.DateTimeField(_("last used"), null=True, blank=True)
    expires_at = models.DateTimeField(_("ends"), null=True, blank=True)

    class Meta:
        verbose_name = _("fact")
        verbose_name_plural = _("facts")
        permissions = (("view_fact_text", "Can read the text of facts"),)
        indexes = (
            models.Index(fields=("user", "status"), name="fact_by_owner"),
            models.Index(fields=("user", "fingerprint"), name="fact_by_wording"),
            models.Index(
                fields=("expires_at",),
                condition=models.Q(status="active", expires_at__isnull=False),
                name="fact_by_end",
            ),
            # For the jobs that look each minute for facts to embed and to rate, and mostly find none.
            models.Index(fields=("embedder",), name="fact_by_embedder"),
            models.Index(fields=("status", "user"), condition=UNRATED, name="fact_unrated"),
        )
        constraints = (
            models.CheckConstraint(
                condition=models.Q(pinned=False) | models.Q(status="active"), name="pins_are_active"
            ),
        )

    def __str__(self) -> str:
        # Never the text: this string reaches logs and the admin's history.
        return f"Fact {self.id}"

    @property
    def text(self) -> str:
        return cast(str, self.document["text"])

    @property
    def kind(self) -> Kind:
        return Kind(self.document["kind"])

    @property
    def importance(self) -> Importance:
        return Importance(self.document.get("importance", Importance.ORDINARY))

    @property
    def importance_chosen(self) -> bool:
        """Whether the user set the importance."""
        return bool(self.document.get("importance_chosen"))

    @property
    def quote(self) -> str:
        return cast(str, self.document["quote"])

    @property
    def said_at(self) -> datetime:
        return datetime.fromisoformat(self.document["said_at"])

    @property
    def conversation_id(self) -> str | None:
        return cast(str | None, self.document["conversation_id"])

    @property
    def message_id(self) -> str | None:
        return cast(str | None, self.document["message_id"])

    @property
    def entities(self) -> list[dict[str, Any]]:
        return cast(list[dict[str, Any]], self.document["entities"])

    @property
    def relations(self) -> list[dict[str, Any]]:
        return cast(list[dict[str, Any]], self.document["relations"])

    def last_day(self, zone: tzinfo) -> date | None:
        return end_dates.last_day(self.expires_at, zone)


class Revision(reused_sql.Model):
    """One change to a fact. Together they are its history, the activity timeline and chat's notes."""

    class Action(models.TextChoices):
        ADDED = "added", _("Added")
        CHANGED = "changed", _("Changed")
        RETIRED = "retired", _("Removed")
        RESTORED = "restored", _("Restored")
        EVICTED = "evicted", _("Archived to make room")
        NO_ROOM = "no_room", _("Not activated")
        EXPIRED = "expired", _("Expired")
        PINNED = "pinned", _("Pinned")
        UNPINNED = "unpinned", _("Unpinned")
        MOVED = "moved", _("Moved")
        DELETED = "deleted", _("Deleted")

    class Actor(models.TextChoices):
        USER = "user", _("You")
        LEARNING = "learning", _("Learned from chat")
        API = "api", _("API")
        IMPORT = "import", _("Import")
        ADMIN = "admin", _("An administrator")
        SYSTEM = "system", _("Souvenir")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="revisions", db_index=False
    )
    # Empty for DELETED, which says only that something was deleted.
    fact = models.ForeignKey(Fact, models.CASCADE, null=True, blank=True, related_name="revisions")
    action = models.CharField(max_length=16, choices=Action)
    actor = models.CharField(max_length=16, choices=Actor)
    # Whole documents, where the action set or changed one.
    before = models.JSONField(null=True, blank=True)
    after = models.JSONField(null=True, blank=True)
    # The message that caused the change.
    message_id = models.UUIDField(null=True, blank=True, db_index=True)
    undone = models.BooleanField(default=False)
    # Facts that left recall by themselves are announced until the user dismisses the notice.
    seen = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("-created_at",)
        indexes = (models.Index(fields=("user", "-created_at"), name="revision_timeline"),)

    def __str__(self) -> str:
        return f"Revision {self.id}"


class Rejection(reused_sql.Model):
    """The fingerprint of words whose suggestion was turned down. The words themselves are not kept."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="rejections", db_index=False
    )
    fingerprint = models.CharField(max_length=32)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("user", "fingerprint"), name="rejected_once"),)

    def __str__(self) -> str:
        return f"Rejection {self.pk}"
