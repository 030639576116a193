"""The local embedder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from providers.embedding import Embedder, Vectors, unit_rows
from providers.local import tokenizing
from providers.local.model_cache import model_folder, read_json
from providers.local.runtime import InProcessModel, open_session

_MAX_CHARS = 4000


class LocalEmbedder(InProcessModel["_Encoder"], Embedder):
    def __init__(self, *, source: str, cache: Path) -> None:
        self.name = source
        folder = model_folder(source=source, cache=cache)
        super().__init__(kind="embedder", source=source, folder=folder, load=_Encoder)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, 0), np.float32)
        encoder = self.loaded()
        # One at a time: padding is wasted work, and it would make a vector depend on its batch.
        return unit_rows(np.stack([encoder.encode(text) for text in texts]))


class _Encoder:
    def __init__(self, folder: Path) -> None:
        settings = read_json(folder / "settings.json")
        self._first_token_only = settings["first_token_only"]
        self._tokenize = tokenizing.load(folder / "tokenizer.json", max_tokens=settings["max_tokens"])
        self._session = open_session(folder / "model.onnx")
        self._input_names = [value.name for value in self._session.get_inputs()]

    def encode(self, text: str) -> Vectors:
        encodable = text[:_MAX_CHARS].encode(errors="replace").decode()
        ids = np.array([self._tokenize(encodable)], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: inputs[name] for name in self._input_names})[0][0]
        return np.asarray(states[0] if self._first_token_only else states.mean(axis=0), np.float32)
