"""Telling a model's reasoning from its answer, when both come as one text."""

import re
from collections.abc import Iterable

from providers.base import Reasoning

_OPEN, CLOSE = "<think>", "</think>"
# Some chat templates write the opening tag themselves, so only the closing one comes back.
_LEADING_BLOCK = re.compile(r"\A(?:\s*<think>.*?(?:</think>|\Z)|.*?^</think>)", re.S | re.M)
_FENCE = re.compile(r"[\s>]*(?:[-*+] +|\d+[.)] +)?(`{3,}+(?!.*`)|~{3,})(.*)")
_SPACE = re.compile(r"\s*")
_BACKTICKS = re.compile("`+")
# A tag that is written about stands as a word: after a space, or an opening quote or bracket.
_BEFORE_A_WORD = re.compile(r"""(?:\s|(?:\A|\s)["'*_]+|[“‘«(\[])\Z""")
_LOOK_BACK = 8
# A text that mentions the tag this often is about it.
_MOST_MENTIONS = 20


def strip_thinking(text: str) -> str:
    """For an answer that may be JSON. Drop the leading block only: later tags may quote the user."""
    return _LEADING_BLOCK.sub("", text).strip()


def split(text: str) -> tuple[str, str]:
    """The reasoning and the answer of a whole reply."""
    if _OPEN not in text and CLOSE not in text:
        return "", text
    splitter, reply = Splitter(), Gathered()
    reply.extend([*splitter.feed(text), *splitter.flush()])
    return (reply.reasoning, reply.answer) if splitter.has_reasoned else ("", text)


def open_fence(text: str) -> str:
    """The Markdown fence that a text leaves open, if any."""
    fence = ""
    for found in filter(None, map(_FENCE.fullmatch, text.splitlines())):
        if not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return fence


class Gathered:
    """What the pieces of a reply add up to."""

    def __init__(self) -> None:
        self._reasoning: list[str] = []
        self._answer: list[str] = []

    def extend(self, pieces: Iterable[str | Reasoning]) -> None:
        for piece in pieces:
            if isinstance(piece, str):
                self._answer.append(piece)
                continue
            self._reasoning.append(piece.text)
            if piece.restarts_answer:
                self._answer.clear()

    @property
    def reasoning(self) -> str:
        return "".join(self._reasoning)

    @property
    def answer(self) -> str:
        return "".join(self._answer)


class Splitter:
    """Splits text that arrives in pieces, with tags cut anywhere."""

    def __init__(self, *, can_restart: bool = True) -> None:
        """With `can_restart`, a lone closing tag turns all that came before it into reasoning."""
        # Set it when reasoning arrives by another way: a later tag is then part of the answer.
        self.has_reasoned = False
        self._mentions_left = _MOST_MENTIONS if can_restart else 0
        self._held = ""
        self._thinking = False
        self._answer: list[str] = []

    def feed(self, piece: str) -> list[str | Reasoning]:
        text, at = self._held + piece, 0
        found: list[str | Reasoning] = []
        while at < len(text):
            if not self._thinking and not self._answer:
                at = space.end() if (space := _SPACE.match(text, at)) else at
                if text.startswith(_OPEN, at):
                    at += len(_OPEN)
                    self._thinking = self.has_reasoned = True
                elif _OPEN.startswith(text[at : at + len(_OPEN)]):
                    break
            is_answer = not self._thinking and (self.has_reasoned or not self._mentions_left)
            start, at = at, len(text) if is_answer else _next_close(text, at)
            found += self._give(text[start:at])
            if not text.startswith(CLOSE, at):
                break
            at += len(CLOSE)
            found += self._close()
        self._held = text[at:]
        return found

    def flush(self) -> list[str | Reasoning]:
        """What was held back in case it began a tag."""
        held, self._held = self._held, ""
        return self._give(held)

    def _give(self, text: str) -> list[str | Reasoning]:
        if not text:
            return []
        if self._thinking:
            return [Reasoning(text)]
        self._answer.append(text)
        return [text]

    def _close(self) -> list[str | Reasoning]:
        said = "".join(self._answer)
        if not self._thinking and _is_mention(said):
            self._mentions_left -= 1
            return self._give(CLOSE)
        self._thinking, self.has_reasoned, self._answer = False, True, []
        return [Reasoning(said, restarts_answer=True)] if said else []


class ThinkingFilter:
    """The answer alone, for a reader from whom nothing can be taken back."""

    def __init__(self) -> None:
        self._splitter = Splitter(can_restart=False)

    def feed(self, piece: str) -> str:
        return "".join(one for one in self._splitter.feed(piece) if isinstance(one, str))

    def flush(self) -> str:
        return "".join(one for one in self._splitter.flush() if isinstance(one, str))


def _next_close(text: str, start: int) -> int:
    """Where the next closing tag starts, or else what may begin one, or else the end."""
    if (whole := text.find(CLOSE, start)) >= 0:
        return whole
    begun = text.rfind("<", start)
    return begun if begun >= 0 and CLOSE.startswith(text[begun:]) else len(text)


def _is_mention(before: str) -> bool:
    """Whether a closing tag after this text is in code, in a sentence, or one of a pair."""
    line, span = before.rpartition("\n")[2], ""
    for run in _BACKTICKS.findall(line):
        span = "" if run == span else span or run
    is_a_word = _BEFORE_A_WORD.search(line[-_LOOK_BACK:])
    return bool(span or is_a_word or open_fence(before) or before.count(_OPEN) > before.count(CLOSE))
