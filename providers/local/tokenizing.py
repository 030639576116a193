"""Turning a text into the ids that an embedder reads, as its tokenizer.json says."""

import base64
import struct
from collections.abc import Callable
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer, Truncation

from providers.base import Json
from providers.local.model_cache import read_json

Tokenize = Callable[[str], list[int]]
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3


def load(path: Path, *, max_tokens: int) -> Tokenize:
    """The ids include the marks that open and close a text."""
    if _came_from_sentencepiece(described := read_json(path)):
        return _sentencepiece(described, max_tokens)
    tokenizer = Tokenizer.from_file(path)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_tokens)
    compiled = tokenizer.compile()
    return lambda text: list(compiled.encode(text).ids)


def _came_from_sentencepiece(described: Json) -> bool:
    """In the one layout that is known to convert back: that of XLM-RoBERTa's vocabulary."""
    steps = (described.get("pre_tokenizer") or {}).get("pretokenizers", [])
    template = (described.get("post_processor") or {}).get("single", [])
    return (
        described["model"].get("type") == "Unigram"
        and not described["model"].get("byte_fallback")
        and (described.get("normalizer") or {}).get("type") == "Precompiled"
        and [step["type"] for step in steps] == ["WhitespaceSplit", "Metaspace"]
        and steps[1].get("add_prefix_space", steps[1].get("prepend_scheme") == "always")
        and [kind for part in template for kind in part] == ["SpecialToken", "Sequence", "SpecialToken"]
        and all(token["special"] for token in described["added_tokens"])
    )


def _sentencepiece(described: Json, max_tokens: int) -> Tokenize:
    """For the default embedder's 250,000 pieces, `tokenizers` takes 360 MB and SentencePiece 40."""
    pieces = SentencePieceProcessor(model_proto=_model_file(described))
    marks = described["post_processor"]
    opening, closing = (
        marks["special_tokens"][marks["single"][at]["SpecialToken"]["id"]]["ids"] for at in (0, 2)
    )
    room = max_tokens - len(opening) - len(closing)
    return lambda text: [*opening, *pieces.encode(text)[:room], *closing]


def _model_file(described: Json) -> bytes:
    """SentencePiece's protocol buffer. Its own Python classes for that need one exact release of protobuf."""
    kinds = {token["id"]: _CONTROL for token in described["added_tokens"]}
    kinds[described["model"]["unk_id"]] = _UNKNOWN
    model = bytearray()
    for number, (piece, score) in enumerate(described["model"]["vocab"]):
        # A piece's text, then its score and its kind, which are fields 2 and 3.
        rest = struct.pack("<BfBB", 2 << 3 | 5, score, 3 << 3, kinds.get(number, _NORMAL))
        model += _field(1, _field(1, piece.encode()) + rest)
    normaliser = _field(2, base64.b64decode(described["normalizer"]["precompiled_charsmap"]))
    return bytes(model + _field(3, normaliser))


def _field(number: int, content: bytes) -> bytes:
    head, size = [number << 3 | 2], len(content)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + content
