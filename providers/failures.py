"""Turning what goes wrong with an OpenAI-compatible server into a ModelError."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz

import httpx2

from providers.base import Json, ModelError

_MAX_RETRY_AFTER = 3600.0
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|input token count|too many tokens", re.I
)
# Groq and OpenAI refuse a request that is larger than a whole minute's allowance. Waiting can't help.
_OVER_ALLOWANCE = re.compile(r"request too large.*?\bLimit (\d{1,9}), Requested", re.I)
_CONTEXT_LIMIT = re.compile(r"(?:maximum context length is|context size \() ?(\d{1,9}) tokens", re.I)
# Azure and Anthropic answer 400 in these words, and OpenRouter 403.
_FILTERED = re.compile(
    r"content[ _](filter|policy|management)|was (filtered|flagged)|requires moderation|request blocked", re.I
)
_BAD_KEY = re.compile(r"api[ _]key", re.I)
# OpenAI says it with 429, Anthropic with 400, and OpenRouter with 403 when it is one key's credit.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|key limit exceeded", re.I)
_NO_MODEL = re.compile(
    r"model_(not_found|decommissioned)|not a valid model|no endpoints found for|not_found_error model:"
    r"|\bmodel(s/| )\S+ (is |was |has been )?(not found|does not exist|no longer available|deprecated)",
    re.I,
)


@contextmanager
def translated() -> Iterator[None]:
    """Raise ModelError in place of the HTTP client's errors.

    The cause is dropped, because a logged traceback would show the server's message, which can
    quote the prompt or the key.
    """
    try:
        yield
    except httpx2.TimeoutException:
        raise ModelError("timeout") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError):
        raise ModelError("unreachable") from None
    except UnicodeEncodeError:
        raise ModelError("rejected", "the request holds text that can't be sent") from None
    except ValueError:
        raise ModelError("server", "the answer is not JSON") from None


def raise_if_error(answer: object, *, api_key: str) -> None:
    """OpenRouter answers 200 once a provider has taken the request, and puts a failure in the body."""
    if not isinstance(answer, dict):
        return
    choices = answer.get("choices")
    for part in (answer, *(choices if isinstance(choices, list) else ())):
        if isinstance(part, dict) and part.get("error"):
            raise _from_body(part["error"], api_key=api_key)


def raise_if_refused(response: httpx2.Response, *, api_key: str) -> None:
    if response.is_success:
        return
    try:
        body = response.json()
    except ValueError:
        body = response.text.strip()
    wait = retry_after_seconds(response.headers)
    raise _from_body(body, api_key=api_key, status=response.status_code, retry_after=wait)


def _from_body(
    raw: object, *, api_key: str, status: int | None = None, retry_after: float | None = None
) -> ModelError:
    """With no `status`, the error came inside a 200, and its own code stands for one."""
    body = _unwrapped(raw)
    metadata = body["metadata"] if isinstance(body.get("metadata"), dict) else {}
    # OpenRouter's own message may be no more than "Provider returned error".
    said = (body.get("message") or body.get("detail"), metadata.get("raw"))
    message = " ".join(str(part) for part in said if part)
    message = (message.replace(api_key, "[key]") if api_key else message)[:1000]
    detail = f"HTTP {status}" if status else "an error inside the answer"
    if status is None and re.fullmatch(r"[45]\d\d", str(body.get("code"))):
        status = int(body["code"])
    explanation = f"{body.get('code')} {body.get('type')} {message}"
    if status == 403 and metadata.keys() & {"flagged_input", "reasons", "patterns"}:
        code = "filtered"
    elif status == 402:
        # With a wait, the credit is only held by requests that are still running.
        code = "no_credit" if retry_after is None else "rate_limit"
    else:
        code = _code_for(status, explanation)
    limit = _OVER_ALLOWANCE.search(message) or _CONTEXT_LIMIT.search(message)
    return ModelError(
        code,
        detail,
        retry_after,
        http_status=status,
        server_message=message,
        token_limit=int(limit[1]) if limit and code == "too_long" else 0,
    )


def _unwrapped(body: object) -> Json:
    """Gemini puts its error in a list, and some servers give a bare text."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"] if isinstance(body["error"], dict) or "message" not in body else body
    return body if isinstance(body, dict) else {"message": body}


def _code_for(status: int | None, explanation: str) -> str:
    if status in (None, 400, 403) and _FILTERED.search(explanation):
        return "filtered"
    if _NO_CREDIT.search(explanation):
        return "no_credit"
    if status == 400 and "anthropic-workspace-id" in explanation:
        return "no_workspace"
    if status in (None, 400, 403, 404, 410) and _NO_MODEL.search(explanation):
        return "no_model"
    # Gemini answers 400 to a wrong key.
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(explanation)):
        return "bad_key"
    if status == 429:
        return "too_long" if _OVER_ALLOWANCE.search(explanation) else "rate_limit"
    if status in (408, 504):
        return "timeout"
    if status == 413 or _TOO_LONG.search(explanation):
        return "too_long"
    return "server" if status is None or status >= 500 else "rejected"


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    """Read Retry-After, which is a number of seconds or a date."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        date = parsedate_tz(value)
        if date is None:
            return None
        seconds = mktime_tz(date) - time.time()
    return None if math.isnan(seconds) else min(max(seconds, 0.0), _MAX_RETRY_AFTER)
