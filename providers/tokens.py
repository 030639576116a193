"""Token estimates for budgets, without loading a tokenizer."""

import math
from collections.abc import Sequence
from string import ascii_letters, ascii_lowercase, ascii_uppercase

from providers.base import AnyMessage

# Services charge from under a hundred tokens to a few thousand, by the model and the image's size.
IMAGE_TOKENS = 1500


def _classes(**marks: str) -> bytes:
    """A table that turns the given characters into their mark, and every other byte into a dot."""
    table = {ord(character): ord(mark) for mark, own in marks.items() for character in own}
    return bytes(table.get(byte, ord(".")) for byte in range(256))


_LETTERS = _classes(a=ascii_letters)
_SPACES = _classes(a=ascii_letters, _=" ")
_CASES = _classes(a=ascii_lowercase, A=ascii_uppercase)
# Digits, punctuation, and letters that are rare in English: words that have them tend to be split finely.
_SINGLES = bytes(byte for byte in range(128) if chr(byte) not in f"{ascii_letters} ") + b"jkqxz"


def count_tokens(text: str, *, small: bool = False) -> int:
    """Estimate the tokens in `text`, erring high.

    `small` is for the built-in model, whose vocabulary is English: it spells other languages out
    in short pieces, and other scripts byte by byte.
    """
    # A turn counts hundreds of texts, and counting bytes is ten times as fast as matching patterns.
    raw = text.encode(errors="surrogatepass")
    letters, piece = raw.translate(_LETTERS) + b".", b"aaa" if small else b"aaaa"
    word_pieces = letters.count(piece) + letters.replace(piece, b"").count(b"a.")
    spaces, cases = raw.translate(_SPACES), b"." + raw.translate(_CASES)
    lone_spaces = spaces.count(b"_") - spaces.count(b"_a")
    inner_capitals = cases.count(b"A") - cases.count(b".A")
    singles = len(raw) - len(raw.translate(None, _SINGLES))
    wide_bytes = len(raw) - len(text.encode("ascii", "ignore"))
    return (
        word_pieces + lone_spaces + inner_capitals + singles + math.ceil(wide_bytes * (1 if small else 0.7))
    )


def count_prompt(messages: Sequence[AnyMessage]) -> int:
    """An image counts as `IMAGE_TOKENS`, however long its data is."""
    total = 0
    for content in (message["content"] for message in messages):
        parts = [{"text": content}] if isinstance(content, str) else content
        total += sum(count_tokens(part["text"]) if "text" in part else IMAGE_TOKENS for part in parts)
    return total
