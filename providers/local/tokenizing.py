"""Turning a text into the ids that an embedder reads, as its tokenizer.json says."""

import base64
from collections.abc import Callable
from pathlib import Path

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from tokenizers import Tokenizer, Truncation

from providers.base import Json
from providers.local.model_cache import read_json

Tokenize = Callable[[str], list[int]]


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
    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(
        described["normalizer"]["precompiled_charsmap"]
    )
    for piece, score in described["model"]["vocab"]:
        model.pieces.add(piece=piece, score=score)
    for token in described["added_tokens"]:
        model.pieces[token["id"]].type = model.SentencePiece.CONTROL
    model.pieces[described["model"]["unk_id"]].type = model.SentencePiece.UNKNOWN
    pieces = SentencePieceProcessor(model_proto=model.SerializeToString())
    marks = described["post_processor"]
    opening, closing = (
        marks["special_tokens"][marks["single"][at]["SpecialToken"]["id"]]["ids"] for at in (0, 2)
    )
    room = max_tokens - len(opening) - len(closing)
    return lambda text: [*opening, *pieces.encode(text)[:room], *closing]
