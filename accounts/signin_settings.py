"""Django and allauth settings for signing in. config/settings.py takes them all."""

from typing import Any

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
SESSION_ENGINE = "accounts.session_store"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

ACCOUNT_ADAPTER = "accounts.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Souvenir] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_FORMS = {"signup": "accounts.forms.SignupForm"}
# Not by a mailed code, since mail may not be set up.
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGOUT_REDIRECT_URL = "account_login"

MFA_ADAPTER = "accounts.adapters.TwoFactorAdapter"
MFA_TOTP_TOLERANCE = 1
MFA_TOTP_ISSUER = "Souvenir"
# Mail may not be set up, and an unverified address must not rule out a second factor.
MFA_ALLOW_UNVERIFIED_EMAIL = True


def oidc_providers(*, url: str, client_id: str, secret: str, name: str) -> dict[str, Any]:
    """Build SOCIALACCOUNT_PROVIDERS for one OpenID Connect issuer, or for none."""
    if not url:
        return {}
    app = {
        "provider_id": "sso",
        "name": name or "OpenID Connect",
        "client_id": client_id,
        "secret": secret,
        "settings": {"server_url": url},
    }
    return {"openid_connect": {"APPS": [app], "OAUTH_PKCE_ENABLED": True}}
