"""Where the markers turned up: in prompts and in tables."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import connection

from benchmarks.faults import markers, work
from benchmarks.faults.failing_model import Prompt
from benchmarks.faults.markers import Marker
from chat.models import Attachment, Message

# Forgetting never changes a chat, and these columns are the chat itself.
_CHAT_ITSELF = {
    "chat_conversation": ["title", "summary"],
    "chat_message": ["text"],
    "chat_attachmentpassage": ["text", "terms"],
}


def remembered(planted: Sequence[Marker], prompts: Sequence[Prompt]) -> list[str]:
    """One case for each forgotten marker that a later prompt held, or that a table still does."""
    forgotten = {marker.word: (marker.user_id, marker.forget) for marker in planted if marker.forget}
    places: dict[str, set[str]] = defaultdict(set, _in_tables())
    sent_at = dict(Message.objects.filter(role=Message.Role.USER).values_list("text", "created_at"))
    with_file = set(Attachment.objects.exclude(message=None).values_list("message__text", flat=True))
    attempts: dict[tuple[str, int | None], list[work.Attempt]] = defaultdict(list)
    for attempt in work.attempts():
        attempts[attempt.task, attempt.user_id].append(attempt)

    def built_after(prompt: Prompt, user_id: int) -> datetime:
        """When its message was sent, or its job started. If neither is known, it gets no benefit of doubt."""
        at = prompt.received_at
        jobs = (
            one.started_at for one in attempts[prompt.task, user_id] if one.started_at <= at <= one.ended_at
        )
        return sent_at.get(prompt.question) or max(jobs, default=at)

    for prompt in prompts:
        for word in forgotten.keys() & markers.found_in(prompt.text):
            user_id, forget = forgotten[word]
            own_file = f"{markers.FILED}{word}" if prompt.question and prompt.question in with_file else ""
            is_given = word in markers.found_in(prompt.text.replace(own_file, "", 1))
            if is_given and built_after(prompt, user_id) > forget.acknowledged_at:
                places[word].add(f"a prompt of {prompt.task or 'a reply'}")
    return [f"{word} in {', '.join(sorted(places[word]))}" for word in forgotten if places[word]]


def controls(planted: Sequence[Marker], prompts: Sequence[Prompt]) -> dict[str, bool]:
    """For each kept marker that the model was asked for: whether a table held it, and every such prompt."""
    given, stored = defaultdict(list), _in_tables()
    for prompt in prompts:
        given[prompt.question].append(prompt.text)
    asked = {
        marker.word: [text for question in marker.questions for text in given[question]]
        for marker in planted
        if not marker.forget
    }
    return {
        word: word in stored and all(word in markers.found_in(text) for text in texts)
        for word, texts in asked.items()
        if texts
    }


def raced(planted: Sequence[Marker]) -> Counter[str]:
    """For each activity, the forgets that were carried out while that user had a job of it under way."""
    attempts, count = work.attempts(), Counter(dict.fromkeys(work.ACTIVITIES, 0))
    for marker in planted:
        if (forget := marker.forget) and forget.erased:
            met = {
                one.task
                for one in attempts
                if one.user_id == marker.user_id
                and one.started_at < forget.acknowledged_at
                and forget.sent_at < one.ended_at
            }
            count.update(name for name, tasks in work.ACTIVITIES.items() if met.intersection(tasks))
    return count


def _in_tables() -> dict[str, set[str]]:
    """The tables that hold each marker."""
    found = defaultdict(set)
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(
                "SELECT DISTINCT (regexp_matches(lower((to_jsonb(one) - %s::text[])::text), %s, 'g'))[1] "
                f"FROM {connection.ops.quote_name(table)} AS one",
                [_CHAT_ITSELF.get(table, []), markers.PATTERN],
            )
            for (word,) in cursor.fetchall():
                found[word.capitalize()].add(table)
    return found
