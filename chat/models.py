import uuid

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Length
from django.db.models.lookups import GreaterThanOrEqual
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chat.attachments.limits import MAX_NAME_CHARS
from common import reused_sql
from memories.models import Space

MAX_TITLE_CHARS = 120
# Of one reply, with the one that is shown.
MOST_VERSIONS = 10
# A user's message that may hold a paste. The prompt keeps it after the turns around it have gone.
IS_LONG = models.Q(GreaterThanOrEqual(Length("text"), 600), role="user")


class Conversation(reused_sql.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        related_name="conversations",
        db_index=False,
        verbose_name=gettext_lazy("user"),
    )
    space = models.ForeignKey(Space, models.CASCADE, related_name="conversations")
    title = models.CharField(gettext_lazy("title"), max_length=MAX_TITLE_CHARS, blank=True)
    # Whether the title follows the first message. Renaming ends that.
    auto_title = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False, db_default=False)
    # The name of the model that answers. Empty for the site's default.
    model = models.TextField(blank=True, default="", db_default="")
    incognito = models.BooleanField(default=False)
    # When an incognito chat's page was closed. A reload clears it. While open, it moves `updated_at`.
    left_at = models.DateTimeField(null=True, blank=True)
    # Set by the first private message. Any later reply may echo it, and so is private too.
    holds_private = models.BooleanField(default=False)
    # The user's switch: whether what is said here may be recalled as a past chat.
    recallable = models.BooleanField(default=True, db_default=True)
    # The user asked to include its older messages in past chats, and that is not finished.
    to_include = models.BooleanField(default=False, db_default=False)

    # The summary covers the messages up to this position.
    summary = models.TextField(gettext_lazy("summary"), blank=True)
    summary_through = models.PositiveIntegerField(default=0)
    # Counts edits and deletions, so a summary of text that has changed meanwhile is not saved.
    rewrites = models.PositiveIntegerField(default=0)

    # Names the source of an imported history, so importing it twice adds nothing.
    import_key = models.CharField(max_length=128, blank=True)
    imported_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(gettext_lazy("created"), default=timezone.now)
    updated_at = models.DateTimeField(gettext_lazy("updated"), default=timezone.now)

    class Meta:
        indexes = (
            models.Index(fields=("user", "-updated_at"), name="conversation_by_owner"),
            models.Index(fields=("user", "-pinned", "-updated_at"), name="conversation_in_sidebar"),
            models.Index(fields=("created_at",), condition=models.Q(incognito=True), name="incognito_by_age"),
            models.Index(
                fields=("user",), condition=models.Q(to_include=True), name="conversation_to_include"
            ),
        )
        constraints = (
            models.UniqueConstraint(
                fields=("user", "import_key"), condition=~models.Q(import_key=""), name="imported_once"
            ),
        )

    def __str__(self) -> str:
        # Never the title, which is the user's text: this string reaches logs and the admin's history.
        return f"Conversation {self.id}"

    @property
    def label(self) -> str:
        if self.incognito:
            return _("Incognito chat")
        return self.title or _("Untitled chat")


class ModelChoice(reused_sql.Model):
    """The model that a user picked last. Their new chats start with it."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    name = models.TextField()

    def __str__(self) -> str:
        return f"Model choice of user {self.user_id}"


class Message(reused_sql.Model):
    """What the user or the assistant said. A reply's row exists before its first word."""

    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class Status(models.TextChoices):
        PENDING = "pending"
        STREAMING = "streaming"
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"

    OPEN = (Status.PENDING, Status.STREAMING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    # Counts from 1. Deletions leave gaps.
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=16, choices=Role)
    text = models.TextField(blank=True)
    # Said while memory was off, or in incognito. Learning never sees it, not even as context.
    private = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True, blank=True)

    # Replies only.
    status = models.CharField(max_length=16, choices=Status, default=Status.DONE)
    error = models.CharField(max_length=32, blank=True)
    # What the model thought first. It is shown folded, and is never part of a prompt or a search.
    reasoning = models.TextField(blank=True, default="", db_default="")
    # References to the facts in its prompt, never their text.
    fact_ids = models.JSONField(default=list, blank=True)
    # The same for words just said in other conversations: a list of `memories.recall.given.Span`.
    just_said = models.JSONField(default=list, blank=True)
    # The same for excerpts of past chats.
    excerpts = models.JSONField(default=list, db_default=[], blank=True)
    # When memory was read, which tells the wording that each fact had.
    recalled_at = models.DateTimeField(null=True, blank=True)
    # The reply that this one is to replace, as `replies.Written`. Cleared once that has happened.
    earlier = models.JSONField(null=True, blank=True)
    # What Retry has written, and the place of this one among them: see `replies.versions`.
    versions = models.JSONField(default=list, db_default=[], blank=True)
    version = models.PositiveSmallIntegerField(default=0, db_default=0)
    # The process that writes the reply shows by this that it is alive.
    heartbeat_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        permissions = (("view_message_text", "Can read the text of messages"),)
        indexes = (
            models.Index(
                fields=("conversation",),
                condition=models.Q(status__in=("pending", "streaming")),
                name="open_replies",
            ),
            models.Index(fields=("conversation", "position"), condition=IS_LONG, name="long_messages"),
        )
        constraints = (
            models.UniqueConstraint(fields=("conversation", "position"), name="one_message_per_position"),
        )

    def __str__(self) -> str:
        return f"Message {self.id}"

    @property
    def from_user(self) -> bool:
        return self.role == self.Role.USER

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    @property
    def version_count(self) -> int:
        return max(len(self.versions), self.version + 1)


class Attachment(reused_sql.Model):
    """A file or a long paste. It is uploaded first, and joins a message when that is sent."""

    class Kind(models.TextChoices):
        TEXT = "text"
        PDF = "pdf"
        DOCX = "docx"
        IMAGE = "image"

    class Status(models.TextChoices):
        READING = "reading"
        READY = "ready"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="attachments")
    # Both are null until it is sent.
    message = models.ForeignKey(Message, models.CASCADE, null=True, blank=True, related_name="attachments")
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, null=True, blank=True, related_name="attachments"
    )
    incognito = models.BooleanField(default=False)
    name = models.CharField(max_length=MAX_NAME_CHARS)
    size = models.PositiveIntegerField()
    # What counts toward the plan's storage: the file, or its text if that is larger.
    counted_bytes = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    status = models.CharField(max_length=16, choices=Status, default=Status.READING)
    error = models.CharField(max_length=32, blank=True)
    # What reading found.
    kind = models.CharField(max_length=16, choices=Kind, blank=True)
    pages = models.PositiveIntegerField(default=0)
    pages_without_text = models.PositiveIntegerField(default=0)
    passage_count = models.PositiveIntegerField(default=0)
    tokens = models.PositiveIntegerField(default=0)
    small_tokens = models.PositiveIntegerField(default=0)
    # Of the picture that the model gets.
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ("created_at", "id")
        indexes = (
            models.Index(fields=("created_at",), condition=models.Q(message=None), name="unsent_attachments"),
        )

    def __str__(self) -> str:
        return f"Attachment {self.id}"

    @property
    def is_image(self) -> bool:
        return self.kind == self.Kind.IMAGE


class AttachmentContent(reused_sql.Model):
    """Apart from its attachment, so that listing files never loads one."""

    attachment = models.OneToOneField(Attachment, models.CASCADE, primary_key=True, related_name="content")
    original = models.BinaryField()
    # An image, drawn again for the model and the page.
    picture = models.BinaryField(default=b"")
    picture_type = models.CharField(max_length=16, blank=True)


class AttachmentPassage(reused_sql.Model):
    """A `readers.results.Passage`. Only its own conversation reads it."""

    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="passages", db_index=False)
    # Counts from 0.
    number = models.PositiveIntegerField()
    text = models.TextField()
    place = models.PositiveIntegerField()
    terms = ArrayField(models.TextField())
    tokens = models.PositiveIntegerField()
    small_tokens = models.PositiveIntegerField()
    # Half-precision numbers, and the embedder that made them. There are none if it refused the text.
    vector = models.BinaryField(default=b"")
    embedder = models.TextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("attachment", "number"), name="one_passage_per_number"),
        )
