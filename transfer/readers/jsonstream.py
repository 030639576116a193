"""Walks the outer levels of a JSON file, so that only one entry is in memory at a time.

Each entry goes through the standard parser. The streaming libraries built on yajl fail on the lone
surrogates that chat exports hold, and cannot name the line of an error.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from common.errors import Invalid
from transfer.readers import bounds

# JSON copied from a chat or a README may come in its code fence.
_OPENING = re.compile(r"\s*(?:```\w*\s*)?")
_CLOSING = re.compile("```")
_SPACE = re.compile(r"\s*")
# "[2024-05-01] Likes tea" and "[1] Likes tea" start a list of facts.
_START = re.compile(
    _OPENING.pattern + r'(?:(?://|/\*)[^\n]*\n\s*)*(?:\{|\[\s*(?:[\[{"\']|\]\s*$|\d+\s*,|null|$))'
)
# The longest token that may look complete, or wrong, only because the buffer ends inside it.
_TOKEN_CHARS = 32
_decoder = json.JSONDecoder(strict=False)


def starts_like_json(text: str) -> bool:
    return bool(_START.match(text))


class Cursor:
    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces = pieces
        self._text, self._at = "", 0
        self._lines_behind = self._columns_behind = self._entries = 0
        self._pass_fence(_OPENING)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._pass(_SPACE)
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or self._near_the_end(error.pos)
                offset = error.pos - self._at
                if not (cut and self._extend()):
                    raise self._broken(self._at + offset, cut=error.msg.startswith("Unterminated")) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self._broken(self._at) from None
            else:
                length = end - self._at
                if self._near_the_end(end) and self._extend():
                    continue
                if _is_too_deep(value):
                    raise self._too_deep()
                self._at += length
                return value

    def items(self) -> Iterator[Any]:
        for _item in self._members("[", "]"):
            yield self.value()

    def keys(self) -> Iterator[str]:
        """The keys of an object. After each, the caller takes its value with `value`, `items` or `skip`."""
        for _member in self._members("{", "}"):
            if self.peek() != '"':
                raise self._broken(self._at)
            key = self.value()
            self._expect(":")
            yield key

    def skip(self) -> None:
        if self.peek() == "[":
            for _item in self.items():
                pass
        else:
            self.value()

    def finish(self) -> None:
        self._pass_fence(_CLOSING)
        if self.peek():
            raise self._broken(self._at)

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                self._entries += 1
                if self._entries >= bounds.MAX_ENTRIES:
                    raise bounds.too_many_entries()
                yield
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise self._broken(self._at)
        self._at += 1

    def _pass(self, pattern: re.Pattern[str]) -> None:
        if match := pattern.match(self._text, self._at):
            self._at = match.end()

    def _pass_fence(self, fence: re.Pattern[str]) -> None:
        self.peek()
        while self._near_the_end(self._at) and self._extend():
            pass
        self._pass(fence)

    def _near_the_end(self, position: int) -> bool:
        return position > len(self._text) - _TOKEN_CHARS

    def _extend(self) -> bool:
        """Drop what was read and at least double the rest, which keeps parsing a long entry linear."""
        rest = self._text[self._at :]
        if len(rest) > bounds.MAX_ENTRY_CHARS:
            cause = _("This entry is larger than %(limit)d MB.") % {
                "limit": bounds.MAX_ENTRY_CHARS // bounds.MB
            }
            raise bounds.refusal(cause, self._place(self._at))
        if rest.count("[") + rest.count("{") > bounds.MAX_ENTRY_BRACKETS:
            raise bounds.refusal(_("This entry holds too many lists and objects."), self._place(self._at))
        more, size = [], 0
        for piece in self._pieces:
            more.append(piece)
            size += len(piece)
            if size >= min(len(rest), bounds.MAX_ENTRY_CHARS + 1 - len(rest)):
                break
        self._lines_behind, self._columns_behind = self._behind(self._at)
        self._text, self._at = "".join([rest, *more]), 0
        return bool(more)

    def _behind(self, position: int) -> tuple[int, int]:
        """How many lines, and characters of the last line, come before a position."""
        last_break = self._text.rfind("\n", 0, position)
        columns = position - last_break - 1 if last_break >= 0 else self._columns_behind + position
        return self._lines_behind + self._text.count("\n", 0, position), columns

    def _place(self, position: int) -> str:
        lines, columns = self._behind(position)
        return _("Line %(line)d, column %(column)d") % {"line": lines + 1, "column": columns + 1}

    def _broken(self, position: int, *, cut: bool = False) -> Invalid:
        found = self._text[position : position + 1]
        if cut or not found:
            cause = _("The JSON ends too early. The file may have been cut short: download it again.")
        else:
            cause = _("The JSON is not valid: “%(found)s” is not expected here.") % {
                "found": repr(found)[1:-1]
            }
        return bounds.refusal(cause, self._place(position))

    def _too_deep(self) -> Invalid:
        cause = _("This entry is nested more than %(limit)d levels deep.") % {"limit": bounds.MAX_JSON_DEPTH}
        return bounds.refusal(cause, self._place(self._at))


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _depth in range(bounds.MAX_JSON_DEPTH):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)
