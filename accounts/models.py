import uuid
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from procrastinate.contrib.django.models import ProcrastinateJob

from accounts import encryption
from common import reused_sql

# The account that `souvenir demo` creates. Its domain is reserved, so it is nobody's real address.
SAMPLE_EMAIL = "sample@example.com"
MAX_END_USER_CHARS = 200
# No row has it: see `end_users.stand_in`.
STAND_IN_PK = -1


class Plan(reused_sql.Model):
    slug = models.SlugField(_("identifier"), unique=True)
    name = models.CharField(_("name"), max_length=50)
    fact_limit = models.PositiveIntegerField(_("fact limit"), validators=[MinValueValidator(1)])
    pin_limit = models.PositiveIntegerField(_("pin limit"))
    pins_count_as_facts = models.BooleanField(_("pins count toward the fact limit"), default=False)
    digests = models.BooleanField(_("digests of past conversations"), default=False)
    past_chats = models.BooleanField(_("recall of past chats"), default=False, db_default=False)
    messages_per_hour = models.PositiveIntegerField(
        _("messages per hour"), default=60, validators=[MinValueValidator(1)]
    )
    file_megabytes = models.PositiveIntegerField(_("largest attachment, in MB"), default=10, db_default=10)
    storage_megabytes = models.PositiveIntegerField(_("all attachments, in MB"), default=50, db_default=50)
    end_user_limit = models.PositiveIntegerField(_("end users"), default=0, db_default=0)
    is_default = models.BooleanField(_("given to new users"), default=False)

    class Meta:
        verbose_name = _("plan")
        verbose_name_plural = _("plans")
        ordering = ("fact_limit", "pk")
        constraints = (
            models.UniqueConstraint(
                fields=["is_default"], condition=Q(is_default=True), name="one_default_plan"
            ),
        )

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"], reused_sql.Manager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField(_("email address"), unique=True)
    plan = models.ForeignKey(Plan, models.PROTECT, related_name="users", verbose_name=_("plan"))
    # Empty means "follow the browser".
    language = models.CharField(_("language"), max_length=10, blank=True)
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC")
    is_active = models.BooleanField(_("active"), default=True)
    is_staff = models.BooleanField(_("admin"), default=False)
    date_joined = models.DateTimeField(_("joined"), default=timezone.now)
    # Only for an end user: the account whose service keys act for them, and the name that its app uses.
    key_owner = models.ForeignKey(
        "self", models.CASCADE, null=True, editable=False, related_name="end_users", db_index=False
    )
    external_id = models.CharField(max_length=MAX_END_USER_CHARS, editable=False, default="", db_default="")

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        constraints = (
            models.UniqueConstraint(Lower("email"), name="one_user_per_email"),
            models.UniqueConstraint(fields=("key_owner", "external_id"), name="one_end_user_per_name"),
            models.CheckConstraint(
                condition=Q(key_owner=None)
                | Q(is_active=False, is_staff=False, is_superuser=False, password__startswith="!"),
                name="end_users_never_sign_in",
            ),
        )

    def __str__(self) -> str:
        return self.email

    def save(self, *args: Any, **kwargs: Any) -> None:
        # Not a field default: Django's checks build a User before the tables exist.
        if self.plan_id is None:
            self.plan = Plan.objects.order_by("-is_default", "fact_limit")[0]
        self.email = self.email.lower()
        super().save(*args, **kwargs)

    @property
    def is_end_user(self) -> bool:
        return self.key_owner_id is not None

    @property
    def is_stand_in(self) -> bool:
        return self.pk == STAND_IN_PK

    @property
    def payer_id(self) -> int:
        """The account that this user's messages and tokens count against."""
        return self.key_owner_id or self.pk

    @property
    def is_sample(self) -> bool:
        return self.email == SAMPLE_EMAIL

    @property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            return ZoneInfo("UTC")


class ApiKey(reused_sql.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="api_keys")
    name = models.CharField(_("name"), max_length=80)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(_("read-only"), default=False)
    # It acts for the end users whom a request names, and never for its own user.
    service = models.BooleanField(default=False, db_default=False)
    # No foreign key, because spaces belong to a higher layer. A key whose space is gone opens nothing.
    space_id = models.UUIDField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return f"{self.prefix}…"


class SiteSettings(reused_sql.Model):
    """The owner's choices: one row. Environment variables win over it."""

    class Preset(models.TextChoices):
        BUILT_IN = "builtin", _("Built-in")
        OPENAI = "openai", "OpenAI"
        GEMINI = "gemini", "Gemini"
        ANTHROPIC = "anthropic", "Anthropic"
        OLLAMA = "ollama", "Ollama"
        CUSTOM = "custom", _("Custom URL")

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    preset = models.CharField(max_length=20, choices=Preset, default=Preset.BUILT_IN)
    # Filled in for every preset but the built-in one.
    base_url = models.CharField(max_length=500, blank=True)
    model = models.CharField(max_length=200, blank=True)
    learning_model = models.CharField(max_length=200, blank=True)
    small_model = models.BooleanField(default=False)
    # For these two, 0 leaves it to the service and to the default.
    context_tokens = models.PositiveIntegerField(default=0, db_default=0)
    max_prompt_tokens = models.PositiveIntegerField(default=0, db_default=0)
    sees_images = models.BooleanField(default=False, db_default=False)
    # What people may choose besides `model`: the fields of each `model_service.service.Offer`.
    other_models = models.JSONField(default=list, db_default=[], blank=True)
    workspace = models.CharField(max_length=200, blank=True, default="", db_default="")
    encrypted_key = models.TextField(blank=True)
    signup_open = models.BooleanField(default=True)
    setup_nonce = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = (models.CheckConstraint(condition=Q(id=1), name="one_site_settings_row"),)

    def __str__(self) -> str:
        return "Site settings"

    @classmethod
    def load(cls) -> "SiteSettings":
        return cls.objects.get_or_create(pk=1)[0]

    @property
    def api_key(self) -> str:
        return encryption.decrypt(self.encrypted_key) or ""

    @api_key.setter
    def api_key(self, key: str) -> None:
        self.encrypted_key = encryption.encrypt(key) if key else ""


class ServiceModel(reused_sql.Model):
    """What a service has said of one of its models, kept so that no turn or page has to ask."""

    # A keyed hash of the address and the key, since another key may be given other models and limits.
    service = models.CharField(max_length=64)
    name = models.TextField()
    # Whether the service's latest list has it, under this name or another that it stands for.
    is_listed = models.BooleanField(default=False)
    is_suggested = models.BooleanField(default=False)
    # Used while the owner names no model.
    is_picked = models.BooleanField(default=False)
    is_gone = models.BooleanField(default=False)
    shutdown = models.DateField(null=True)
    context_tokens = models.PositiveIntegerField(default=0)
    # The limit that a refusal named. An account's can lie far below the model's context.
    refused_above = models.PositiveIntegerField(default=0)
    sees_images = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = (models.UniqueConstraint(fields=["service", "name"], name="one_row_per_service_model"),)

    def __str__(self) -> str:
        return self.name


class TokenUse(reused_sql.Model):
    """One user's tokens for a day, a purpose and a model."""

    class Purpose(models.TextChoices):
        CHAT = "chat", _("Chat")
        LEARNING = "learning", _("Learning")
        SUMMARY = "summary", _("Summaries")
        DIGEST = "digest", _("Digests")

    user = models.ForeignKey(
        User, models.CASCADE, related_name="token_uses", db_index=False, verbose_name=_("user")
    )
    day = models.DateField(_("day"))
    purpose = models.CharField(_("purpose"), max_length=20, choices=Purpose)
    model = models.TextField(_("model"))
    calls = models.PositiveIntegerField(_("calls"), default=0)
    prompt_tokens = models.PositiveBigIntegerField(_("prompt tokens"), default=0)
    completion_tokens = models.PositiveBigIntegerField(_("reply tokens"), default=0)

    class Meta:
        verbose_name = _("token use")
        verbose_name_plural = _("token use")
        constraints = (
            models.UniqueConstraint(fields=["user", "day", "purpose", "model"], name="one_token_row_per_day"),
        )

    def __str__(self) -> str:
        return f"{self.day} {self.purpose}"


class UpgradeRequest(reused_sql.Model):
    """Granting a request deletes the row. A declined one stays until its user dismisses it or asks again."""

    user = models.OneToOneField(User, models.CASCADE, related_name="upgrade_request", verbose_name=_("user"))
    plan = models.ForeignKey(Plan, models.CASCADE, related_name="+", verbose_name=_("plan wanted"))
    created_at = models.DateTimeField(_("asked"), default=timezone.now)
    declined = models.BooleanField(default=False, db_default=False)

    class Meta:
        verbose_name = _("upgrade request")
        verbose_name_plural = _("upgrade requests")
        ordering = ("created_at",)

    def __str__(self) -> str:
        return f"Upgrade request {self.pk}"


class RateWindow(reused_sql.Model):
    """How much of a rate limit has been spent, shared by every process."""

    key = models.TextField(primary_key=True)
    spent = models.PositiveIntegerField()
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key


class FailedJob(ProcrastinateJob):
    """Gives failed jobs their own name and permissions in the admin."""

    class Meta:
        proxy = True
        default_permissions = ("view", "change")
        verbose_name = _("failed job")
        verbose_name_plural = _("failed jobs")

    def __str__(self) -> str:
        return f"Job {self.pk}"
