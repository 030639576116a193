"""Telling the JSON formats apart by their shape."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _

from common.errors import Invalid
from transfer import records
from transfer.findings import Omission
from transfer.readers import bounds, chats, claude_memories, entries, exports
from transfer.readers.collector import Collector
from transfer.readers.jsonstream import Cursor
from transfer.readers.values import Json, as_list, as_object, as_text

_LIST_KEYS = ("results", "facts", "memories", "conversations")
_WRAPPER_KEYS = (*_LIST_KEYS, "preferences")
# mem0's command puts its list under "data", and says beside it whose it is.
_VALUE_KEYS = ("format", "version", "status", "scope", "count", "data_files")
_TELLING_KEYS = (*_WRAPPER_KEYS, *chats.KEYS, *claude_memories.KEYS)
# How many entries that are of no known shape may come before the one that tells what a list holds.
_LOOKAHEAD = 10
_ZIP_NAME = re.compile(r"[\w .-]{1,60}\.zip")

Add = Callable[[Any, str, Collector], None]


def read(start: Callable[[], Cursor], into: Collector) -> None:
    """`start` gives a cursor at the top of the file. An object is walked twice: its keys have no order."""
    cursor = start()
    if cursor.peek() != "{":
        _add_all(cursor.items(), into, {})
        return cursor.finish()

    outline = _outline(cursor)
    cursor = start()
    if outline.get("format") == records.FORMAT:
        exports.read(cursor, outline.get("version"), into)
    elif chats.format_of(outline) or claude_memories.holds_them(outline):
        _add_all(iter([cursor.value()]), into, {})
    elif outline.keys() & _WRAPPER_KEYS:
        _read_wrapped(cursor, _LIST_KEYS, outline, into)
    elif "data_files" in outline:
        raise _manifest(outline["data_files"])
    elif outline.get("status") == "error":
        raise bounds.refusal(_("This file holds an error message. Run the command that made it again."))
    elif "data" in outline:
        _read_wrapped(cursor, ("data",), outline, into)
    elif outline.keys() & chats.KEYS and chats.format_of(entry := cursor.value()):
        _add_all(iter([entry]), into, {})
    else:
        cause = _("This JSON is in no format that Souvenir reads: it has no “facts” or “results” list.")
        raise bounds.refusal(cause)
    cursor.finish()


def _outline(cursor: Cursor) -> Json:
    """The keys that tell what a file is, with the values of those that are small."""
    outline: Json = {}
    for key in cursor.keys():  # noqa: SIM118
        if key in _VALUE_KEYS:
            outline[key] = cursor.value()
            if outline.get("format") == records.FORMAT and "version" in outline:
                break
        else:
            if key in _TELLING_KEYS or (key == "data" and cursor.peek() == "["):
                outline[key] = None
            cursor.skip()
    return outline


def _manifest(files: Any) -> Invalid:
    cause = _(
        "This file only lists the parts of a Claude export. Open it, download the ZIP files at its links, "
        "and import those of conversations and memories."
    )
    names = (as_text(as_object(file).get("filename")) for file in as_list(files)[:10])
    if listed := ", ".join(filter(_ZIP_NAME.fullmatch, names)):
        cause += " " + _("It lists: %(names)s.") % {"names": listed}
    return bounds.refusal(cause)


def _read_wrapped(cursor: Cursor, list_keys: tuple[str, ...], outline: Json, into: Collector) -> None:
    into.contents.format = into.contents.format or "facts"
    omitted, listed, scope = into.contents.omitted, 0, entries.scope_of(outline.get("scope"))
    for key in cursor.keys():  # noqa: SIM118
        if key == "preferences":
            with into.skipping_if_bad():
                entries.add_preferences(cursor.value(), into)
        elif key == "relations" and cursor.peek() == "[":
            omitted[Omission.RELATIONS] += sum(1 for _relation in cursor.items())
        elif key not in list_keys:
            cursor.skip()
        elif cursor.peek() == "[":
            listed += _add_all(cursor.items(), into, scope)
        elif cursor.value() is not None:
            into.skip_bad(bounds.BadEntry(_("This must be a list."), key))
    # mem0 gives a page at a time, with the count of all.
    count = outline.get("count")
    if into.contents.format == "mem0" and type(count) is int and listed < count < 10**9:
        omitted[Omission.OTHER_PAGES] += count - listed


def _add_all(items: Iterator[Any], into: Collector, scope: Json) -> int:
    """Returns how many entries the list has."""
    add_fact = partial(entries.add, scope=scope)
    add: Add = add_fact
    first: list[Any] = []
    for item in items:
        if special := _reader_of(item):
            add = special
        elif facts := entries.format_of(item):
            into.contents.format = into.contents.format if into.has_conversations else facts
        elif len(first) < _LOOKAHEAD:
            # An object or a list is skipped whatever follows, so it need not be held.
            first.append(type(item)() if isinstance(item, dict | list) else item)
            continue
        first.append(item)
        break
    if first:
        into.contents.format = into.contents.format or "facts"
    number = 0
    for number, item in enumerate(chain(first, items), 1):
        with into.skipping_if_bad():
            (_reader_of(item) or add)(item, bounds.entry(number), into)
    return number


def _reader_of(item: Any) -> Add | None:
    if chats.format_of(item):
        return chats.add
    return claude_memories.add if claude_memories.holds_them(item) else None
