"""All that memory gives a turn: facts, then excerpts. Chat, /v1 and "Try a question" come through here."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from accounts.models import User
from common import alongside
from memories.models import Fact, Revision, Space
from memories.past_chats import digests, excerpts, passages, search, selection
from memories.past_chats.excerpt_format import ExcerptBlock
from memories.past_chats.excerpts import Excerpt
from memories.recall import block_format, budget, memory_block
from memories.recall.memory_block import Recalled
from memories.store import queries
from providers.base import Message
from providers.chat import ChatModel
from providers.tokens import count_tokens

RECENT_MESSAGES = 4


@dataclass(frozen=True)
class TurnMemory:
    # Its texts hold the excerpts too.
    recalled: Recalled
    # Best first.
    excerpts: list[Excerpt] = field(default_factory=list)
    passage_ids: list[str] = field(default_factory=list)


def recall(
    *,
    user: User,
    space: Space,
    query: str,
    model: ChatModel,
    earlier: Sequence[Message] = (),
    conversation_id: UUID | None = None,
    visible_from: int = 0,
    most_tokens: int | None = None,
) -> TurnMemory:
    """`earlier` are the turns before the message, oldest first.

    The model reads the conversation itself from the position `visible_from`, so only older turns can be
    excerpts of it. Excerpts never bring the whole over `most_tokens`.
    """
    recent, among = earlier[-RECENT_MESSAGES:], passages.recallable(user, space)
    has_past = bool(query.strip()) and among.exists()
    asked = memory_block.ask(user=user, query=query, recent_turns=recent) if has_past else []
    recall_facts = partial(
        memory_block.recall,
        user=user,
        space=space,
        query=query,
        recent_turns=recent,
        conversation_id=conversation_id,
        budget=budget.memory_budget(model),
        small=model.small,
        asked=asked,
    )
    if not has_past:
        return TurnMemory(recall_facts())

    find = partial(
        search.find,
        user=user,
        among=among,
        asked=asked,
        conversation_id=conversation_id,
        visible_from=visible_from,
        turns=len(earlier),
    )
    found, recalled = alongside.both(find, recall_facts)
    if conversation_id is None:
        found = found.without(turn["content"] for turn in earlier)
    room = budget.excerpt_room(model, beside=recalled.prompt, most_tokens=most_tokens)
    outdated = _outdated(user, (one.message_id for one in found.passages() if one.from_user))
    block = ExcerptBlock(room=room, small=model.small, zone=user.zone, outdated=outdated)
    digest = _digest(user, space, found.ending[0].conversation_id) if found.ending else ""
    if digest and digest not in recalled.digests and block.offer_digest(digest):
        recalled = dataclasses.replace(recalled, digests=[digest, *recalled.digests])
    for group, share in selection.groups(found):
        block.offer(group, share=share)
    return TurnMemory(
        _with_excerpts(recalled, block.render(), small=model.small),
        excerpts.of(block.passages),
        [str(passage.id) for passage in block.passages],
    )


def _digest(user: User, space: Space, conversation_id: UUID) -> str:
    digest = digests.usable(user, space).filter(conversation_id=conversation_id).first()
    return digest.text if digest else ""


def _outdated(user: User, message_ids: Iterable[UUID]) -> set[UUID]:
    """Which of the user's messages gave a fact that has since been replaced or removed."""
    ids = list({str(message_id) for message_id in message_ids})
    if not ids:
        return set()
    facts = queries.facts_of(user, queries.ALL_SPACES)
    retired = facts.filter(_from_messages("document", ids), archived_as=Fact.Archived.RETIRED)
    changes = Revision.objects.filter(
        _from_messages("before", ids), user=user, action=Revision.Action.CHANGED, undone=False
    )
    changed = changes.values_list("before__message_id", "before__text", "fact__document__text")
    stale = [message_id for message_id, was, now in changed if was != now]
    for fact in retired:
        # A merged repeat holds for as long as the wording that was kept does.
        kept = fact.document.get("merged_into")
        standing = facts.filter(Q(space=fact.space_id) | Q(space=None))
        if not (
            kept and standing.filter(fingerprint=kept).exclude(archived_as=Fact.Archived.RETIRED).exists()
        ):
            stale.append(fact.document["message_id"])
    return set(map(UUID, stale))


def _from_messages(column: str, ids: list[str]) -> RawSQL:
    return RawSQL(f"{column} ->> 'message_id' = ANY(%s)", [ids], BooleanField())


def _with_excerpts(recalled: Recalled, text: str, *, small: bool) -> Recalled:
    if not text:
        return recalled
    nothing = block_format.NOTHING.pick(small)
    system = "\n".join(line for line in recalled.system.split("\n") if line != nothing)
    opening = recalled.opening
    if small:
        # After the facts, which change less, so that the model's prefix cache can still reuse those.
        told = [turn["content"] for turn in opening[:1]]
        opening = [
            Message(role="user", content="\n".join([*told, text])),
            Message(role="assistant", content=block_format.SURE_ACKNOWLEDGEMENT),
        ]
    else:
        system = f"{system}\n{text}"
    prompt = "\n".join([system, *(turn["content"] for turn in opening)])
    tokens = count_tokens(prompt, small=small)
    return dataclasses.replace(recalled, prompt=prompt, tokens=tokens, system=system, opening=opening)
