"""Searching for a message that makes sense only after the turns before it."""

import logging
import re
from collections.abc import Sequence

from django.conf import settings

from accounts import usage
from accounts.model_service import current_models
from accounts.models import User
from common.connections import release_connection
from memories.text import words
from memories.text.shortening import shortened
from providers.base import Message, ModelError

logger = logging.getLogger(__name__)

# The question itself must still win when it changes the subject.
CONTEXT_WEIGHT = 0.5
REWRITE_SECONDS = 3.0
_ROLES = ("user", "assistant")
_CONTEXT_TURNS = 4
_TURN_CHARS = 200
_FEW_STEMS = 3
_LEANS_BACK = re.compile(
    r"^\W*(?:and|but|or|so|also|then|what about|how about|et|mais|ou|alors|donc)\b"
    r"|\b(?:it|that|those|them|they|he|she|him|her|his|their|ca|cela|lui|elles?|eux|ils)\b"
)
_REWRITE = (
    "Rewrite the user's last message as one search query that can be understood without the conversation. "
    "Keep its language and its names. Reply with the query alone."
)


def queries(*, user: User, query: str, recent_turns: Sequence[Message]) -> list[tuple[str, float]]:
    """The texts to search for, each with its weight."""
    turns = _latest(recent_turns)
    if turns and settings.QUERY_REWRITE and (rewritten := _rewritten(user, query, turns)):
        return [(query, 1.0), (rewritten, 1.0)]
    return as_written(query, turns)


def as_written(query: str, recent_turns: Sequence[Message]) -> list[tuple[str, float]]:
    """The same, with no call to a model."""
    if (turns := _latest(recent_turns)) and is_follow_up(query):
        # Newest first, and the user's before the assistant's, because embedders cut the end.
        ordered = [turn for role in _ROLES for turn in reversed(turns) if turn["role"] == role][:3]
        context = "\n".join(shortened(turn["content"], _TURN_CHARS) for turn in ordered)
        return [(query, 1.0), (context, CONTEXT_WEIGHT)]
    return [(query, 1.0)]


def is_follow_up(query: str) -> bool:
    """Whether a message says too little to stand alone, or points back. A long one brings its own subject."""
    if len(query) > _TURN_CHARS:
        return False
    return len(words.stems(query)) <= _FEW_STEMS or bool(_LEANS_BACK.search(words.fold(query)))


def _latest(turns: Sequence[Message]) -> list[Message]:
    return [turn for turn in turns if turn["role"] in _ROLES][-_CONTEXT_TURNS:]


def _rewritten(user: User, query: str, turns: Sequence[Message]) -> str:
    lines = [f"{turn['role']}: {shortened(turn['content'], _TURN_CHARS)}" for turn in turns]
    lines.append(f"Last message: {shortened(query, 2 * _TURN_CHARS)}")
    messages = [Message(role="system", content=_REWRITE), Message(role="user", content="\n".join(lines))]
    model = current_models.learning_model()
    release_connection()
    timeout = min(REWRITE_SECONDS, settings.MODEL_TIMEOUT)
    try:
        answer = model.complete(messages, max_tokens=60, timeout=timeout, background=False)
    except ModelError as error:
        logger.info("The query was not rewritten: %s", error)
        return ""
    usage.record(user=user, purpose="chat", model=model.name, usage=answer.usage)
    return answer.text
