"""A reusing queryset must answer as Django's own does, whoever used the same shape before."""

import copy
import pickle
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.db.models import Count, F, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.sql.compiler import SQLCompiler
from django.utils import timezone

from chat.models import Conversation, Message
from common.reused_sql import fixed, subquery
from tests.chat.helpers import fill, new_chat

TEXTS = ["", "a", "it's", "100%s", '{"a",b}', "NULL", "é\\"]
DONE = fixed(Count("id", filter=Q(status="done")))
TITLE = fixed(F("conversation__title"))
NOW = timezone.now()


@pytest.fixture
def chats(user, other):
    rng, made = random.Random(0), [fill(new_chat(owner), 4) for owner in (user, user, other)]
    for message in Message.objects.order_by("position"):
        message.text, message.status = rng.choice(TEXTS), rng.choice(Message.Status.values)
        message.private, message.edited_at = rng.random() < 0.5, rng.choice([None, moment(rng)])
        message.save()
    return made


def moment(rng):
    return NOW + timedelta(days=rng.randrange(3))


def lookup(shape, rng, chats):
    chat, some = rng.choice(chats), lambda among: rng.sample(among, rng.randrange(3))
    return shape.choice(
        [
            {"conversation": chat},
            {"conversation_id": str(chat.id)},
            {"conversation__in": some(chats)},
            {"conversation__user": chat.user},
            {"conversation__user_id__in": {one.user_id for one in some(chats)}},
            {"conversation__messages__text": rng.choice(TEXTS)},
            {"text": rng.choice(TEXTS)},
            {"text__in": some(TEXTS)},
            {"text__contains": rng.choice(TEXTS)},
            {"status__in": some([*Message.Status, "done"])},
            {"position__gte": rng.choice([-1, 0, 3, 8, 2**40, 2**70]), "private": rng.random() < 0.5},
            {"position__in": some([1, 2, 3, None])},
            {"edited_at__lt": moment(rng)},
            {"edited_at": rng.choice([None, moment(rng)])},
            {"edited_at__in": some([NOW, moment(rng), None])},
            {"fact_ids": rng.choice([[], ["x"]])},
            {"position__gt": F("version")},
        ]
    )


def narrowed(rows, shape, rng, chats):
    def condition():
        return Q(**lookup(shape, rng, chats))

    for _ in range(shape.randrange(4)):
        method = getattr(rows, shape.choice(["filter", "exclude"]))
        kind = shape.randrange(3)
        rows = method(**lookup(shape, rng, chats)) if kind else method(condition() | ~condition())
    return rows.order_by(shape.choice(["position", "-text"]), "id")


def one(rows):
    try:
        return rows.get()
    except (Message.DoesNotExist, Message.MultipleObjectsReturned) as error:
        return type(error)


def updated(rows):
    with transaction.atomic():
        count = rows.update(text="it's 5%", fact_ids=["a"], edited_at=None)
        after = list(QuerySet(Message).order_by("id").values())
        transaction.set_rollback(True)
    return count, after


ENDINGS = [
    lambda rows: [(row.id, row.conversation.title) for row in rows.select_related("conversation")],
    lambda rows: list(rows.values("text", "fact_ids", "edited_at")[1:5]),
    lambda rows: list(rows.annotate(title=TITLE).values_list("title", "position")),
    lambda rows: [row.get_deferred_fields() for row in rows.defer("text")],
    lambda rows: (rows.first(), rows.last(), rows.order_by().first(), rows[2:].first()),
    lambda rows: (rows.exists(), rows.count(), rows[3:6].count(), rows[9:].exists()),
    lambda rows: (rows.aggregate(done=DONE), rows.values("text").count(), rows.distinct().count()),
    lambda rows: set(Conversation.objects.filter(id__in=subquery(rows.values("conversation")))),
    lambda rows: set(Conversation.objects.filter(id__in=rows.values("conversation"))),
    one,
    updated,
]


def test_any_chain_of_calls_gives_what_django_gives(chats):
    answers = set()
    for seed in range(150):
        # The same shape twice, with other values the second time.
        for values in (2 * seed, 2 * seed + 1):
            ours, theirs = (
                ENDINGS[seed % len(ENDINGS)](
                    narrowed(rows, random.Random(seed), random.Random(values), chats)
                )
                for rows in (Message.objects.all(), QuerySet(Message))
            )
            assert ours == theirs, seed
            answers.add(repr(ours))
    assert len(answers) > 80


def test_a_shape_is_compiled_once_and_serves_each_user_their_own_rows(chats, user, other, monkeypatch):
    def read(owner):
        long = RawSQL("position > %s", [7], Message._meta.get_field("private"))
        return {row.conversation_id for row in Message.objects.filter(long, conversation__user=owner)}

    assert read(user) == {chats[0].id, chats[1].id}
    monkeypatch.setattr(SQLCompiler, "as_sql", lambda *_: pytest.fail("It was compiled again."))
    assert read(other) == {chats[2].id}


def test_threads_that_share_a_shape_keep_their_own_values(transactional_db, chats):
    def read(chat):
        try:
            return {Message.objects.filter(conversation=chat).first().conversation_id for _ in range(50)}
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(read, chats)) == [{chat.id} for chat in chats]


def test_values_are_read_when_they_are_given(chats):
    positions = [1]
    rows = chats[0].messages.filter(position__in=positions)
    positions.append(2)
    assert (rows.count(), rows.distinct().count()) == (1, 1)


def test_a_query_that_was_changed_in_place_is_obeyed(chats):
    parent = chats[0].messages.filter(position__gt=0)
    child = parent.all()
    child.query.set_limits(high=3)
    assert (len(child), len(parent)) == (3, 8)


def test_it_can_be_copied_and_pickled(chats):
    rows = chats[0].messages.order_by("position")
    assert list(copy.deepcopy(rows)) == list(pickle.loads(pickle.dumps(rows))) == list(rows)


def test_mistakes_are_refused_as_django_refuses_them(transactional_db, user):
    with pytest.raises(ValidationError):
        Message.objects.filter(id="not an id")
    with pytest.raises(ValueError, match="Conversation"):
        Message.objects.filter(conversation=user)
    locking = Message.objects.select_for_update().filter(id=uuid.uuid4())
    with transaction.atomic():
        assert locking.first() is None
    with pytest.raises(transaction.TransactionManagementError):
        locking.first()
