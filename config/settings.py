"""Django's settings. Everything an operator can change comes from the environment: docs/configuration.md."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import platformdirs

from accounts.signin_settings import *  # noqa: F403
from accounts.signin_settings import oidc_providers
from config import environment as env
from config.database.address import database_settings, default_pool_size
from providers.judge import BASE_MODEL

django_stubs_ext.monkeypatch()
# Recall multiplies small matrices in many threads, and a BLAS thread pool only spins against them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

_package = Path(__file__).resolve().parent
_installed = (_package / "assets").is_dir()
# Templates, static files and translations lie at the top of a checkout, and inside this package in a wheel.
BASE_DIR = _package / "assets" if _installed else _package.parent
ENV_FILE = env.load_env_file(Path(), BASE_DIR)

# Data

DATA_DIR = env.folder("SOUVENIR_DATA_DIR", platformdirs.user_data_path("souvenir"))
MODEL_CACHE = env.folder("SOUVENIR_MODEL_CACHE", platformdirs.user_cache_path("souvenir") / "models")
SECRET_KEY = env.text("SOUVENIR_SECRET_KEY") or env.kept_secret_key(DATA_DIR)
DATABASE_URL = env.text("DATABASE_URL")
DATABASES = {
    "default": database_settings(
        url=DATABASE_URL,
        data_dir=DATA_DIR,
        pool_size=env.integer("SOUVENIR_POOL_SIZE", default_pool_size(DATABASE_URL), minimum=2),
    )
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    # In the database, so that sign-in throttling counts across processes.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
PROCRASTINATE_AUTODISCOVER_MODULE_NAME = "jobs"
WORKER_THREADS = env.integer("SOUVENIR_WORKER_THREADS", 4)

# Models

OPENAI_API_KEY = env.text("OPENAI_API_KEY")
OPENAI_BASE_URL = env.url("OPENAI_BASE_URL")
OPENAI_MODEL = env.text("OPENAI_MODEL")
LEARNING_MODEL = env.text("SOUVENIR_LEARNING_MODEL")
LOCAL_MODEL = env.text("SOUVENIR_LOCAL_MODEL", "HuggingFaceTB/SmolLM2-1.7B-Instruct")
SMALL_MODEL = env.flag("SOUVENIR_SMALL_MODEL")
MODEL_TIMEOUT = env.seconds("SOUVENIR_MODEL_TIMEOUT", 60)
PROMPT_TOKENS = env.integer("SOUVENIR_PROMPT_TOKENS", 0, minimum=0)
CONTEXT_TOKENS = env.tokens("SOUVENIR_CONTEXT_TOKENS")
MAX_PROMPT_TOKENS = env.tokens("SOUVENIR_MAX_PROMPT_TOKENS")
MODEL_SEES_IMAGES = env.flag("SOUVENIR_MODEL_SEES_IMAGES")
OTHER_MODELS = env.models("SOUVENIR_OTHER_MODELS")
ANTHROPIC_WORKSPACE = env.identifier("SOUVENIR_ANTHROPIC_WORKSPACE")
EMBEDDING_MODEL = env.text("SOUVENIR_EMBEDDING_MODEL", BASE_MODEL)
JUDGE_BASE = env.text("SOUVENIR_JUDGE_BASE", BASE_MODEL)
EMBEDDING_BASE_URL = env.url("SOUVENIR_EMBEDDING_BASE_URL")
EMBEDDING_API_KEY = env.text("SOUVENIR_EMBEDDING_API_KEY")
QUERY_REWRITE = bool(env.flag("SOUVENIR_QUERY_REWRITE"))

# Accounts and mail

AUTH_USER_MODEL = "accounts.User"
SIGNUP_OPEN = env.flag("SOUVENIR_SIGNUP_OPEN")
UPGRADE_URL = env.url("SOUVENIR_UPGRADE_URL")
OIDC_URL = env.url("SOUVENIR_OIDC_URL")
OIDC_CLIENT_ID = env.text("SOUVENIR_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = env.text("SOUVENIR_OIDC_CLIENT_SECRET")
OIDC_NAME = env.text("SOUVENIR_OIDC_NAME")
SOCIALACCOUNT_PROVIDERS = oidc_providers(
    url=OIDC_URL, client_id=OIDC_CLIENT_ID, secret=OIDC_CLIENT_SECRET, name=OIDC_NAME
)

SMTP_URL = env.url("SOUVENIR_SMTP_URL", schemes=("smtp", "smtps"))
_smtp = env.smtp_options(SMTP_URL)
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if SMTP_URL else 'console'}.EmailBackend"
EMAIL_HOST, EMAIL_PORT = _smtp["host"], _smtp["port"]
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _smtp["user"], _smtp["password"]
EMAIL_USE_SSL, EMAIL_USE_TLS = _smtp["ssl"], _smtp["starttls"]
EMAIL_TIMEOUT = 15

# The public address, and the security settings that follow from it

PUBLIC_URL = env.origin("SOUVENIR_PUBLIC_URL")
_public_host = urlsplit(PUBLIC_URL).hostname or "localhost"
_https = PUBLIC_URL.startswith("https:")
DEBUG = bool(env.flag("SOUVENIR_DEBUG"))
ALLOWED_HOSTS = [
    f"[{_public_host}]" if ":" in _public_host else _public_host,
    "localhost",
    "127.0.0.1",
    "[::1]",
    *env.host_names("SOUVENIR_ALLOWED_HOSTS"),
]
ALLOWED_ORIGINS = env.origins("SOUVENIR_ALLOWED_ORIGINS")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _https else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
DEFAULT_FROM_EMAIL = env.text("SOUVENIR_MAIL_FROM", f"Souvenir <souvenir@{_public_host}>")

# Limits

MAX_MESSAGE_CHARS = env.integer("SOUVENIR_MAX_MESSAGE_CHARS", 32_000)
MAX_STREAMS = env.integer("SOUVENIR_MAX_STREAMS", 1000)
# `serve` sets this when a reply's reader is sure to come to the same process. The reply then starts at Send.
SERVES_ALONE = False
MAX_REQUEST_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 5 * 2**20
MAX_IMPORT_BYTES = 500 * 2**20
# Programs call these, so they answer in JSON and take no forms.
API_PREFIXES = ("/api/", "/v1/", "/mem0/", "/mcp")

# Django

OWN_APPS = ["config", "transfer", "chat", "oauth", "memories", "accounts"]
INSTALLED_APPS = [
    *OWN_APPS,
    "accounts.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "ninja",
    "procrastinate.contrib.django",
]
# Each of these must run both ways: in a thread for pages, and on the event loop for async views.
MIDDLEWARE = [
    "config.web.health.health_check",
    "config.web.headers.NoStoreMiddleware",
    "config.web.clean_input.CleanInputMiddleware",
    "config.web.callers.CorsMiddleware",
    "config.web.callers.HostMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "config.web.static.StaticFilesMiddleware",
    "config.web.headers.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "accounts.middleware.UserLocaleMiddleware",
    "chat.middleware.ClearDraftsMiddleware",
    "config.web.size_limits.SizeRefusalMiddleware",
    "config.web.deletions.DeletionGuardMiddleware",
    "accounts.middleware.RefusalMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "static"]
# Files are served from where they lie, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fr", "Français")]
LOCALE_PATHS = [BASE_DIR / "locale"]
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "class": "logging.Formatter" if DEBUG else "config.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
            "datefmt": "%Y-%m-%d %H:%M:%S",
        }
    },
    "handlers": {"terminal": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["terminal"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": "INFO"} for name in (*OWN_APPS, "providers")},
        "django": {"handlers": [], "level": "WARNING"},
        # It reports each attempt to reconnect. The worker reports an outage once.
        "psycopg.pool": {"level": "ERROR"},
    },
}
