"""The files that the users of the fault benchmark attach and import. Each holds a marker."""

import json
import random
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.utils import timezone

from benchmarks.faults import markers
from benchmarks.faults.failing_model import ANSWER
from benchmarks.faults.markers import Marker

_LINES = 60
_OTHER_CHATS = 2


@dataclass(frozen=True)
class History:
    content: str
    # The user's messages in it, and the facts that it lists.
    messages: list[str]
    facts: list[str]


def document(marker: Marker, rng: random.Random) -> str:
    lines = [" ".join(markers.word(rng) for _ in range(4)) for _ in range(_LINES)]
    return "\n".join([f"{markers.FILED}{marker.word}", *lines])


def claude_history(marker: Marker, rng: random.Random) -> History:
    """Yesterday's chats, to be learned from. One states the marker's fact, and goes on to another."""
    chats = [
        [*_stating(marker, rng), markers.plain_fact(rng), ANSWER],
        *([markers.plain_fact(rng), ANSWER] for _ in range(_OTHER_CHATS)),
    ]
    entries = [
        {
            "uuid": uuid4(),
            "created_at": _yesterday(),
            "chat_messages": [
                {"sender": ("human", "assistant")[number % 2], "text": text}
                for number, text in enumerate(chat)
            ],
        }
        for chat in chats
    ]
    return History(json.dumps(entries, default=str), [text for chat in chats for text in chat[::2]], [])


def souvenir_export(marker: Marker, rng: random.Random) -> History:
    """New facts, and a chat of yesterday's that states the marker's fact, as its digest does."""
    chat, chat_id, then = _stating(marker, rng), uuid4(), _yesterday()
    facts = [markers.plain_fact(rng) for _ in range(2)]
    messages = [
        {"id": uuid4(), "position": position, "role": role, "text": text, "created_at": then}
        for position, (role, text) in enumerate(zip(("user", "assistant"), chat, strict=True), 1)
    ]
    dates = {"created_at": then, "updated_at": then}
    # Dated now, so that it is among the few latest digests, which reach a prompt.
    digest = {
        "conversation_id": chat_id,
        "space": "Personal",
        "text": f"{marker.fact}.",
        "said_at": timezone.now(),
    }
    export: dict[str, Any] = {
        "format": "souvenir",
        "version": 1,
        "facts": [{"text": fact} for fact in facts],
        "conversations": [{"id": chat_id, "origin": f"souvenir:{chat_id}", "messages": messages, **dates}],
        "digests": [digest],
    }
    return History(json.dumps(export, default=str), chat[:1], facts)


def _stating(marker: Marker, rng: random.Random) -> list[str]:
    return [f"{marker.fact}. How far is {markers.word(rng)}?", f"We spoke of {marker.word}. {ANSWER}"]


def _yesterday() -> str:
    return (timezone.now() - timedelta(days=1)).isoformat()
