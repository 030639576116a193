"""The vectors of each user's latest messages, so that a turn embeds its message once, and early.

Recall, learning and indexing all need that vector. Only a digest of the text is kept.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from providers.base import ModelError
from providers.embedding import Embedder, RemoteEmbedder, Vectors

_MOST = 512
_Key = tuple[int, str, bytes]

_recent: OrderedDict[_Key, Future[Vectors]] = OrderedDict()
_lock = threading.Lock()
# The embedder runs outside Python's lock, so this thread has a core while the message is being saved.
_ahead = ThreadPoolExecutor(1, thread_name_prefix="embed-ahead")


def start(embedder: Embedder, user_id: int, texts: Sequence[str]) -> None:
    """Begin to embed texts that will be asked for in a moment. A service is not called ahead of need."""
    if not isinstance(embedder, RemoteEmbedder):
        for text in texts:
            if (key := _key(embedder, user_id, text)) not in _recent:
                _keep(key, _ahead.submit(_embed_one, embedder, text))


def embed(embedder: Embedder, user_id: int, texts: Sequence[str]) -> Vectors:
    """Like `embedder.embed`, without repeating what `start` has done."""
    keys = [_key(embedder, user_id, text) for text in texts]
    found = [_started(key) for key in keys]
    missing = [text for text, vector in zip(texts, found, strict=True) if vector is None]
    if len(missing) == len(texts):
        return embedder.embed(texts)
    fresh = iter(embedder.embed(missing))
    return np.array([next(fresh) if vector is None else vector for vector in found])


def clear() -> None:
    with _lock:
        _recent.clear()


def _started(key: _Key) -> Vectors | None:
    with _lock:
        future = _recent.get(key)
    # One that still waits behind others is quicker done by the caller.
    if future is not None and not future.cancel():
        with suppress(ModelError):
            return future.result()
    return None


def _embed_one(embedder: Embedder, text: str) -> Vectors:
    return np.asarray(embedder.embed([text])[0])


def _keep(key: _Key, future: Future[Vectors]) -> None:
    with _lock:
        _recent[key] = future
        _recent.move_to_end(key)
        if len(_recent) > _MOST:
            _recent.popitem(last=False)[1].cancel()


def _key(embedder: Embedder, user_id: int, text: str) -> _Key:
    return user_id, embedder.name, hashlib.sha256(text.encode(errors="surrogatepass")).digest()
