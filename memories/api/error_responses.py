"""The API's one shape of error: {"error": {"code", "message", "field"}}."""

import logging
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from django.http import JsonResponse
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from common.cleaning import clean
from common.connections import CONNECTION_ERRORS
from common.errors import Invalid, NotFound, RateLimited, Refused
from memories.api.scopes import Unauthorized

logger = logging.getLogger(__name__)


class BadJson(Refused):
    code = "bad_json"


class WrongMethod(Refused):
    code = "method_not_allowed"
    status = 405

    def __init__(self, allowed: Sequence[str]) -> None:
        self.allowed = ", ".join(sorted(allowed))
        super().__init__(_("This route takes only %(methods)s.") % {"methods": self.allowed})


class Fault(Refused):
    code = "server_error"
    status = 500


class Unavailable(Refused):
    code = "unavailable"
    status = 503


class ErrorDetail(BaseModel):
    code: str = Field(examples=["invalid"])
    message: str = Field(description="The cause, in the language of `Accept-Language`.")
    field: str | None = Field(description="The field at fault, if one is.")


class Error(BaseModel):
    error: ErrorDetail


def response(error: Refused) -> JsonResponse:
    detail = {"code": error.code, "message": error.message, "field": error.field}
    return JsonResponse({"error": detail}, status=error.status, headers=headers(error))


def headers(error: Refused) -> dict[str, str]:
    if isinstance(error, RateLimited):
        return {"Retry-After": str(error.retry_after)}
    if isinstance(error, WrongMethod):
        return {"Allow": error.allowed}
    return {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else {}


def refusal_for(error: Exception) -> Refused:
    """What to tell the caller about any exception. A fault of ours is logged, and its text withheld."""
    if isinstance(error, Refused):
        return error
    logger.error("An API request failed", exc_info=error)
    if isinstance(error, CONNECTION_ERRORS):
        return Unavailable(_("The database cannot be reached. Try again in a moment."))
    return Fault(_("Something went wrong on the server. Try again."))


def invalid(location: Sequence[str | int], problem: Mapping[str, Any]) -> Invalid:
    """One of pydantic's validation errors, with its field written as in `messages[0].role`."""
    # Inside a union, pydantic adds the member that it tried.
    location = list(takewhile(lambda part: part != "str", location))
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    field = clean(path.removeprefix("."))[:200]
    if not field:
        return Invalid(_("The request needs a JSON object as its body."))
    causes = {
        "missing": _("This field is required."),
        "extra_forbidden": _("There is no such field."),
        "model_type": _("This must be a JSON object."),
    }
    return Invalid(f"{field}: {causes.get(problem['type'], problem['msg'])}", field=field)


def no_route() -> NotFound:
    return NotFound(_("There is no such route. Routes have no trailing slash, and ids are UUIDs."))
