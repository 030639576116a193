"""What the fault benchmark looks for in the database. Each check describes the cases it finds."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from procrastinate.contrib.django.models import ProcrastinateJob

from accounts.models import User
from benchmarks.faults import markers
from benchmarks.faults.failing_model import ANSWER
from chat.models import Attachment, AttachmentPassage, Conversation, Message
from memories.models import Fact, Passage, Statement
from memories.models.passages import IN_USE
from transfer.models import Import


def lost(
    accepted: Iterable[str], *, facts: Iterable[str] = (), forgotten: Set[str] = frozenset()
) -> list[str]:
    """Accepted messages that are gone, saved ones with no fact, reply or passage, and cut replies.

    `facts` are those that were imported, and `forgotten` the markers whose facts are meant to be gone.
    """
    saved, learned = _saved(), _learned()
    stated = {fact for fact in map(markers.fact_in, saved) if fact and not markers.found_in(fact) & forgotten}
    replies = Message.objects.filter(role=Message.Role.ASSISTANT)
    answered = set(replies.values_list("conversation", F("position") - 1))
    messages = Message.objects.filter(role=Message.Role.USER)
    cut = replies.filter(status=Message.Status.DONE).exclude(text__endswith=ANSWER)
    return [
        *(f"not saved: {text}" for text in accepted if text not in saved),
        *(f"not learned: {fact}" for fact in sorted(stated) if fact not in learned),
        *(f"not imported: {fact}" for fact in facts if fact not in learned),
        *(f"no reply: {one.text}" for one in messages if (one.conversation_id, one.position) not in answered),
        *(f"incomplete: {reply}" for reply in cut),
        *(f"not indexed: {message}, {message.text[:60]}" for message in _unindexed()),
    ]


def lost_files(accepted: Mapping[str, str]) -> list[str]:
    """Uploads, given as text by id, that are not ready or lack some of their words."""
    return [
        f"not read: file {attachment_id}"
        for attachment_id, text in accepted.items()
        if not set(text.split()) <= _words_read(attachment_id)
    ]


def duplicated() -> list[str]:
    handed_over = Counter(Statement.objects.values_list("message_id", flat=True))
    # A repeated fact is not stored twice, so a second learning shows only as "already known".
    known = Q(outcome__contains=[{"action": "confirmed"}]) | Q(outcome__contains=[{"reason": "outdated"}])
    # An imported chat states its marker a second time on purpose.
    repeats = Message.objects.filter(conversation__imported_at__isnull=False, text__iregex=markers.PATTERN)
    again = Statement.objects.filter(known).exclude(message_id__in=repeats.values("id"))
    files = Attachment.objects.annotate(held=Count("passages")).filter(held__gt=F("passage_count"))
    return [
        *(f"saved {count} times: {text}" for text, count in _saved().items() if count > 1),
        *(f"handed over {count} times: {message}" for message, count in handed_over.items() if count > 1),
        *(f"stored {count} times: {text}" for text, count in _learned().items() if count > 1),
        *(f"learned again: {statement}" for statement in again),
        *(f"read again: {attachment}" for attachment in files),
    ]


def stuck() -> list[str]:
    unfinished = ProcrastinateJob.objects.exclude(status="succeeded")
    imports = Import.objects.exclude(status=Import.Status.DONE)
    return [
        *(f"{reply.status}: {reply}" for reply in Message.objects.filter(status__in=Message.OPEN)),
        *(f"{one.status}: {one}" for one in Statement.objects.filter(status__in=Statement.OPEN)),
        *(f"{job.status}: job {job.id}, {job.task_name}" for job in unfinished),
        *(f"reading: {one}" for one in Attachment.objects.filter(status=Attachment.Status.READING)),
        *(f"{one.status}: {one}" for one in imports),
        *(f"to include: {one}" for one in Conversation.objects.filter(to_include=True)),
        *(f"no vector: {one}" for one in Passage.objects.filter(IN_USE, embedder="").only("id")),
    ]


def crashed(output: str) -> list[str]:
    """Tasks and threads that an error ended, by the processes' log. An exit is counted elsewhere."""
    lines = re.findall(r".* ERROR (?:asyncio: |config\.logs: A thread ended).*", output)
    return [f"crashed: {line}" for line in lines]


def over_limit() -> list[str]:
    """Nobody pins, and a user's round fits in one hour's window."""
    users = User.objects.values_list("email", flat=True)
    facts = users.annotate(held=Count("facts", filter=Q(facts__status=Fact.Status.ACTIVE)))
    sent = Count("conversations__messages", filter=Q(conversations__messages__role=Message.Role.USER))
    messages = users.annotate(sent=sent)
    return [
        *(f"facts of {email}" for email in facts.filter(held__gt=F("plan__fact_limit"))),
        *(f"messages of {email}" for email in messages.filter(sent__gt=F("plan__messages_per_hour"))),
    ]


def reply_endings() -> Counter[str]:
    replies = Message.objects.filter(role=Message.Role.ASSISTANT, conversation__imported_at=None)
    return Counter(error or status for status, error in replies.values_list("status", "error"))


def _saved() -> Counter[str]:
    return Counter(Message.objects.filter(role=Message.Role.USER).values_list("text", flat=True))


def _learned() -> Counter[str]:
    """A fact may since have been evicted."""
    facts = Fact.objects.exclude(status=Fact.Status.SUGGESTED)
    return Counter(facts.values_list("document__text", flat=True))


def _unindexed() -> QuerySet[Message]:
    """Even a message that was forgotten has a row among the passages."""
    wanted = Message.objects.filter(conversation__user__plan__past_chats=True).exclude(
        status__in=Message.OPEN
    )
    return wanted.filter(~Exists(Passage.objects.filter(message_id=OuterRef("id"))))


def _words_read(attachment_id: str) -> set[str]:
    own = AttachmentPassage.objects.filter(
        attachment=attachment_id, attachment__status=Attachment.Status.READY
    )
    return set(" ".join(own.values_list("text", flat=True)).split())
