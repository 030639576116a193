"""How much of a question's evidence in past chats reaches the prompt, beside BM25 and plain cosine."""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks import harness

if TYPE_CHECKING:
    from accounts.models import User
    from chat.prompt.assembly import Prompt

CHARACTERS = 4000
# No chat model is called. Naming a service only gives prompts the layout that a capable model gets.
ENVIRONMENT = {
    "OPENAI_BASE_URL": "http://model.invalid/v1",
    "SOUVENIR_SMALL_MODEL": "false",
    "SOUVENIR_PROMPT_TOKENS": "6000",
}
Row = dict[str, Any]


def user_with(name: str, conversations: Iterable[Row]) -> "User":
    """A new user whose chats have been saved, and then included as when a user asks for that."""
    from accounts.models import Plan
    from chat import past_chats
    from chat.models import Conversation, Message
    from memories.facts import spaces
    from memories.past_chats import embedding

    user = harness.new_user(name)
    Plan.objects.filter(pk=user.plan_id).update(past_chats=True)
    space = spaces.default(user)
    for row in conversations:
        started = datetime.fromisoformat(row["started_at"])
        started = started.replace(tzinfo=started.tzinfo or UTC)
        chat = Conversation.objects.create(user=user, space=space, created_at=started, updated_at=started)
        Message.objects.bulk_create(
            Message(
                conversation=chat,
                position=position,
                role=message["role"],
                text=message["text"],
                created_at=started + timedelta(seconds=position),
            )
            for position, message in enumerate(row["messages"], 1)
        )
    past_chats.include(user=user)
    while past_chats.include_next(user.pk):
        pass
    embedding.embed_waiting(user)
    return user


def timed_prompt(user: "User", question: str) -> tuple[float, "Prompt"]:
    """The prompt of a new chat. Its question is not handed to memory, so that it helps no later one."""
    from accounts.model_service import current_models
    from chat.models import Conversation, Message
    from chat.prompt import assembly
    from memories.facts import spaces
    from memories.recall import recent_vectors

    chat = Conversation.objects.create(user=user, space=spaces.default(user))
    Message.objects.create(conversation=chat, position=1, role=Message.Role.USER, text=question)
    reply, model = Message(conversation=chat, position=2), current_models.chat_model()
    recent_vectors.clear()
    started = time.perf_counter()
    prompt = assembly.build(reply=reply, model=model)
    return time.perf_counter() - started, prompt


def within(texts: Iterable[str], characters: int = CHARACTERS) -> list[str]:
    """Texts in order, passing over those that no longer fit."""
    taken = []
    for text in texts:
        if len(text) <= characters:
            characters -= len(text)
            taken.append(text)
    return taken


def share(needed: Sequence[str], given: Iterable[str]) -> float:
    """Blind to spacing, since a long message is quoted in parts."""
    whole = "".join("".join(given).split())
    return statistics.mean("".join(text.split()) in whole for text in needed)


def measure(row: Row, figures: dict[str, list[float]]) -> None:
    from accounts.model_service import current_models
    from memories.past_chats import excerpts
    from memories.recall.keywords import Keywords
    from memories.recall.ranking import best_first
    from memories.text import words

    by_id = {one["id"]: one["text"] for chat in row["conversations"] for one in chat["messages"]}
    texts, embedder = list(by_id.values()), current_models.embedder()
    user = user_with(row["user"], row["conversations"])
    keywords, vectors = Keywords([words.stems(text) for text in texts]), _vectors(user, texts)
    for query in row["queries"]:
        seconds, prompt = timed_prompt(user, query["text"])
        system = prompt.messages[0]["content"]
        figures["seconds"].append(seconds)
        if not (needed := [by_id[label] for label in query["needs"]]):
            figures["left_alone"].append(not prompt.excerpts)
            continue
        quoted = [one.text for one in excerpts.given(user=user, passage_ids=prompt.excerpts)]
        counted = within(quoted)
        figures["souvenir"].append(
            statistics.mean(min(share([t], counted), share([t], [system])) for t in needed)
        )
        figures["quoted"].append(sum(map(len, quoted)))
        figures["system"].append(len(system))
        for name, scores in (
            ("bm25", keywords.score(words.stems(query["text"]))),
            ("cosine", vectors @ embedder.embed([query["text"]])[0]),
        ):
            figures[name].append(share(needed, within(texts[at] for at in best_first(scores))))


def _vectors(user: "User", texts: Sequence[str]) -> Any:
    """Of whole messages. One that is a single passage has been embedded already."""
    from accounts.model_service import current_models
    from memories.models import Passage

    known = dict(Passage.objects.filter(user=user, vector__isnull=False).values_list("text", "vector"))
    missing = [text for text in texts if text not in known]
    known.update(zip(missing, current_models.embedder().embed(missing), strict=True))
    return np.array([known[text] for text in texts], np.float32)


def summary(figures: dict[str, list[float]]) -> dict[str, float]:
    shares = ("souvenir", "bm25", "cosine", "left_alone")
    return {
        "questions": len(figures["seconds"]),
        **{name: round(statistics.mean(figures[name]), 4) for name in shares if figures[name]},
        "mean_quoted_characters": round(statistics.mean(figures["quoted"] or [0])),
        "most_system_characters": max(figures["system"], default=0),
        "p50_ms": harness.percentile_ms(figures["seconds"] or [0], 50),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.history", description=__doc__)
    parser.add_argument("file", type=Path, help="a history set, as described in docs/excerpts.md")
    parser.add_argument("--users", nargs="+", metavar="NAME", help="only these users of the set")
    options = parser.parse_args()
    rows = [
        row for row in harness.read_lines(options.file) if not options.users or row["user"] in options.users
    ]
    if not rows:
        parser.error("the set has none of those users")
    overall = defaultdict(list)
    with harness.souvenir("fsync=off", **ENVIRONMENT):
        from accounts.model_service import current_models

        current_models.embedder().wait_ready()
        for row in rows:
            measure(row, own := defaultdict(list))
            print(row["user"], summary(own), flush=True)
            for name, values in own.items():
                overall[name] += values
    harness.finish(**summary(overall))


if __name__ == "__main__":
    main()
