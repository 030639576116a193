"""An import brings older words. What was forgotten after they were said does not come back with them."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from memories.facts import forgetting
from memories.models import Digest
from tests.support.learning import learning_calls, learns_everything, remembered, suggested
from tests.transfer.support import finish, preview, remember, stage
from transfer import imports

CAT = "My cat is called Miso"
LONG_AGO = "2024-03-01T10:00:00Z"


def chat(*turns, said_at=LONG_AGO):
    messages = [{"sender": ("human", "assistant")[n % 2], "text": text} for n, text in enumerate(turns)]
    return [{"uuid": "c1", "created_at": said_at, "chat_messages": messages}]


def export_with_digests(*texts):
    ids = [str(uuid4()) for _ in texts]
    dates = {"created_at": LONG_AGO, "updated_at": LONG_AGO}
    return {
        "format": "souvenir",
        "version": 1,
        "conversations": [{"id": id, "origin": id, "messages": [], **dates} for id in ids],
        "digests": [
            {"conversation_id": id, "space": "Personal", "text": text, "said_at": LONG_AGO}
            for id, text in zip(ids, texts, strict=True)
        ],
    }


def forget(user, space="Personal"):
    forgetting.forget(user=user, facts=[remember(user, CAT, space=space)])


@pytest.fixture
def learn(pro, model, run_jobs):
    def learn(history):
        imports.learn(batch=finish(stage(pro, history)))
        run_jobs()

    learns_everything(model)
    return learn


@pytest.mark.parametrize("forgotten", ["before the import", "before learning", "with its job queued"])
def test_a_forgotten_fact_is_not_learned_again(pro, model, run_jobs, forgotten):
    learns_everything(model)
    if forgotten == "before the import":
        forget(pro)
    batch = finish(stage(pro, chat(f"{CAT}. I play chess.", "Hello to Miso!", "I grow quinces.")))
    if forgotten == "before learning":
        forget(pro)
    imports.learn(batch=batch)
    if forgotten == "with its job queued":
        forget(pro)
    run_jobs()

    assert (remembered(pro), suggested(pro)) == (["I grow quinces", "I play chess"], [])
    assert ["Miso" in call.prompt for call in learning_calls(model)] == [False]


def test_a_message_with_nothing_else_costs_no_call(pro, model, learn):
    forget(pro)
    learn(chat(CAT))

    assert learning_calls(model) == []


def test_what_only_resembles_it_waits_for_review(pro, learn):
    forget(pro)
    learn(chat("I cook miso soup on Sundays."))

    assert (remembered(pro), [one.text for one in suggested(pro)]) == ([], ["I cook miso soup on Sundays"])


def test_what_was_said_after_forgetting_counts(pro, learn):
    forget(pro)
    learn(chat(CAT, said_at=(timezone.now() + timedelta(milliseconds=1)).isoformat()))

    assert remembered(pro) == [CAT]


def test_forgetting_in_another_space_changes_nothing(pro, learn):
    forget(pro, space="Work")
    learn(chat(CAT))

    assert remembered(pro) == [CAT]


def test_a_digest_does_not_bring_back_what_was_forgotten_after_confirming(pro, run_jobs):
    batch = stage(pro, export_with_digests("They chose a toy for Miso.", "They planned a trip."))
    imports.confirm(batch=batch, signature=preview(batch).signature)
    forget(pro)
    run_jobs()

    assert [digest.text for digest in Digest.objects.all()] == ["They planned a trip."]
