"""A fact given as named values: a row of a table, or an object from mem0, Open WebUI and the like."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from accounts import end_users
from common.errors import Invalid
from memories.mem0 import entities
from memories.models import Importance, Kind, MemorySettings
from memories.store import metadata
from memories.store.metadata import Metadata
from transfer.findings import Omission
from transfer.readers import bounds, values
from transfer.readers.collector import Collector
from transfer.readers.decoding import tidy
from transfer.readers.values import as_object

TEXT_NAMES = ("text", "memory", "fact", "content")
# The first that has a value dates the fact: one that was reworded is as new as its wording.
DATE_NAMES = ("said_at", "updated_at", "created_at", "created", "date", "timestamp")
END_NAMES = ("expires_at", "expiration_date")
OTHER_NAMES = ("id", "pinned", "kind", "importance", "type", "space", "user_id", *DATE_NAMES, *END_NAMES)
_PREFERENCES = {"response_language": "reply_language", "reply_language": "reply_language", "tone": "tone"}
# Far more than an end user's name may have, so that a cut id never becomes one.
_MAX_ID_CHARS = 1000


def field_name(label: str) -> str:
    """The same for "created_at", "Created At" and "createdAt"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(label[:100]))
    return "_".join(re.findall(r"[^\W_]+", spaced)).casefold()


def format_of(entry: Any) -> str | None:
    """Of an object with a text."""
    keys = as_object(entry)
    if not any(field_name(key) in TEXT_NAMES for key in keys):
        return None
    return "mem0" if "memory" in keys else "openwebui" if "content" in keys else "facts"


def scope_of(given: Any) -> dict[str, Any]:
    """The ids that a whole list was asked for. Each entry reads them again, so an overlong one is cut."""
    ids = {name: value for name, value in as_object(given).items() if name in entities.FIELDS}
    return {
        name: value if len(str(value)) <= _MAX_ID_CHARS else str(value)[:_MAX_ID_CHARS]
        for name, value in ids.items()
    }


def add(entry: Any, place: str, into: Collector, *, scope: Mapping[str, Any]) -> None:
    """Add a string, or an object with a text. It inherits the ids of `scope`, from `scope_of`."""
    if entry is None or isinstance(entry, str):
        entry = {"text": entry}
    if not isinstance(entry, dict):
        raise bounds.BadEntry(_("A fact must be a text, or an object with a text."), place)
    named = {field_name(key): value for key, value in entry.items()}
    if "role" in named and "content" in named:
        raise bounds.BadEntry(_("This is a chat message, not a fact."), place)
    text = next((named[name] for name in TEXT_NAMES if named.get(name) is not None), "")
    if not isinstance(text, str):
        raise bounds.BadEntry(_("A fact must be a text, or an object with a text."), place)
    inherited = {name: value for name, value in scope.items() if named.get(name) is None}
    add_named(tidy(text), named | inherited, place, into)


def add_named(
    text: str, named: Mapping[str, Any], place: str, into: Collector, *, day_first: bool | None = None
) -> None:
    fields = _fields(text, named, place, day_first=day_first)
    ids = {name: _id(named[name]) for name in entities.FIELDS if named.get(name) not in (None, "")}
    labels = {name: value for name, value in metadata.labels(ids).items() if _is_name(name, value)}
    given = _metadata(named.get("metadata"), labels)
    skipped = into.contents.skipped
    into.add_fact(
        place, fields | {"metadata": labels if given is None else given, "end_user": _end_user(ids)}
    )
    if given is None and into.contents.skipped == skipped:
        into.contents.omitted[Omission.METADATA] += 1


def _id(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _is_name(field: str, value: Any) -> bool:
    try:
        entities.checked(field, value)
    except Invalid:
        return False
    return True


def _end_user(ids: dict[str, Any]) -> str:
    """Where mem0's client would look for the fact. Empty if its ids name no end user."""
    if not ids or not all(_is_name(field, value) for field, value in ids.items()):
        return ""
    try:
        return end_users.checked_name(entities.home(ids))
    except Invalid:
        return ""


def _metadata(given: Any, labels: Metadata) -> Metadata | None:
    """None if it cannot be stored. In a table it is JSON in a cell."""
    try:
        given = json.loads(given) if isinstance(given, str) and given else given
        if given in (None, ""):
            return labels
        return metadata.checked(given | labels) if isinstance(given, dict) else None
    except (Invalid, ValueError, RecursionError):
        return None


def _fields(
    text: str, named: Mapping[str, Any], place: str, *, day_first: bool | None = None
) -> dict[str, Any]:
    def first_date(names: tuple[str, ...]) -> Any:
        dates = (values.moment(named.get(name), place, day_first=day_first) for name in names)
        return next(filter(None, dates), None)

    kind, space, owner = str(named.get("kind")).strip().casefold(), named.get("space"), named.get("user_id")
    # Other systems have a number under this name.
    importance = str(named.get("importance")).strip().casefold()
    return {
        "text": text,
        "kind": kind if kind in Kind.values else Kind.FACT,
        "importance": importance if importance in Importance.values else "",
        "pinned": values.flag(named.get("pinned"), place),
        "space": space.strip() if isinstance(space, str) else "",
        "owner": "" if owner is None else " ".join(tidy(str(owner)).split())[:200],
        "said_at": first_date(DATE_NAMES),
        "created_at": first_date(("created_at",)),
        "expires_at": first_date(END_NAMES),
    }


def add_preferences(preferences: Any, into: Collector) -> None:
    if preferences is None:
        return
    if not isinstance(preferences, dict):
        raise bounds.BadEntry(_("This must be an object with response_language and tone."), "preferences")
    for key, value in preferences.items():
        name = field_name(key)
        if value in (None, ""):
            continue
        if name in _PREFERENCES:
            line = " ".join(tidy(value).split()) if isinstance(value, str) else value
            into.add_setting(_PREFERENCES[name], line, f"preferences.{name}")
        elif name == "length" and value in MemorySettings.Length.values:
            into.add_setting(name, value, "preferences.length")
        else:
            into.skip(f"preferences.{name[:30]}", _("Souvenir has no such preference."))
