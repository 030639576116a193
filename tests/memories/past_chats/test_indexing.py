import tracemalloc

import pytest
from django.db import connection

from accounts.model_service import current_models
from chat import past_chats
from config.worker.runner import Worker
from memories import jobs
from memories.facts import forgetting
from memories.models import Centre, Passage
from memories.past_chats import embedding, passages
from providers.base import ModelError
from providers.embedding import RemoteEmbedder
from tests.api.helpers import installation
from tests.memories.past_chats.helpers import include_all, kept, old_chat, talk
from tests.support.live import wait_until

NOTES = [f"Note w{number} on x{number}" for number in range(70)]


def nearest(user, text):
    embedder = current_models.embedder()
    [vector] = embedder.embed([text])
    centred = vector - passages.centre(user, embedder.name, len(vector))
    return passages.nearest(passages.recallable(user, None), embedder=embedder.name, centred=centred)


def test_a_turn_does_no_indexing_until_its_jobs_run(pro, model, run_jobs):
    talk(pro, "How do tides work?", "The Moon pulls the sea.", jobs=False)
    assert (kept(pro), model.embedding_calls) == ([], [])
    run_jobs()
    assert kept(pro) == ["How do tides work?", "The Moon pulls the sea."]
    assert nearest(pro, "The Moon pulls the sea")[0].role == "assistant"


def test_handing_a_turn_over_twice_changes_nothing(pro):
    turn = talk(pro, "How do tides work?")
    before = list(Passage.objects.order_by("id").values())
    past_chats.keep_turn(turn.reply.id)
    assert list(Passage.objects.order_by("id").values()) == before


def test_signs_are_taken_again_around_the_centre(pro):
    old_chat(pro, *NOTES)
    include_all(pro)
    centre = passages.centre(pro, "scripted-embedder", 384)
    assert centre.any()
    assert all(one.signs == passages.signs(one.vector - centre) for one in Passage.objects.all())
    assert nearest(pro, NOTES[7])[0].text == NOTES[7]


def test_taking_the_centre_holds_no_python_float_for_each_dimension(pro):
    old_chat(pro, *NOTES)
    include_all(pro)
    Centre.objects.all().delete()

    tracemalloc.start()
    try:
        embedding._recentre(pro, "scripted-embedder", 384)
        _now, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert Centre.objects.get().count == len(NOTES)
    # A float in a list takes 32 bytes.
    assert peak < 32 * 384 * len(NOTES)


def test_stems_serve_while_the_embedder_is_down_and_vectors_follow(pro, model, run_jobs):
    model.embeddings_up = False
    talk(pro, "Where are the lighthouses?")
    assert Passage.objects.get(role="user").stems == passages.lexemes("lighthouse")
    assert embedding.waiting(pro).count() == 2
    model.embeddings_up = True
    jobs.embed(timestamp=0)
    run_jobs()
    assert not embedding.waiting(pro).exists()


def test_a_run_that_is_cut_short_is_resumed_where_it_stopped(pro, model, run_jobs):
    old_chat(pro, *NOTES)
    past_chats.include(user=pro)
    past_chats.include_next(pro.pk)
    assert not embedding.embed_waiting(pro, seconds=0)
    assert 0 < past_chats.coverage(pro).percent < 100
    run_jobs()
    assert sorted(text for call in model.embedding_calls for text in call) == sorted(NOTES)


@pytest.mark.django_db(transaction=True)
def test_a_second_worker_finishes_what_a_killed_one_began(pro, model, tmp_path):
    old_chat(pro, *NOTES)
    past_chats.include(user=pro)
    past_chats.include_next(pro.pk)
    embedding.embed_waiting(pro, seconds=0)
    [done] = model.embedding_calls
    model.embeddings_hang = True
    souvenir = installation(tmp_path, model)
    try:
        worker = souvenir.start("worker")
        wait_until(lambda: set(NOTES) & set(model.embedding_calls[-1]) - set(done), timeout=120)
        worker.kill()
    finally:
        souvenir.stop()
    assert embedding.waiting(pro).count() == len(NOTES) - len(done)

    model.embeddings_hang = False
    with connection.cursor() as cursor:
        cursor.execute("UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'")
    with Worker(threads=1, poll=0.05, periodic=False):
        wait_until(lambda: not past_chats.coverage(pro).is_busy)
    assert nearest(pro, NOTES[7]).count() == len(NOTES)
    assert sum(done[0] in call for call in model.embedding_calls) == 1


def test_vectors_follow_a_change_of_embedder(pro, model, settings, run_jobs):
    old_chat(pro, *NOTES)
    include_all(pro)
    settings.EMBEDDING_MODEL, model.embedding_size = "another", 96
    assert not nearest(pro, NOTES[7]).exists()
    jobs.embed(timestamp=0)
    run_jobs()
    assert nearest(pro, NOTES[7]).count() == len(NOTES)
    assert len(Centre.objects.get(embedder="another").vector) == 96


def test_vectors_follow_a_change_of_size_under_the_same_name(pro, model):
    talk(pro, "How do tides work?")
    model.embedding_size = 96
    assert not nearest(pro, "tides").exists()
    talk(pro, "And volcanoes?")
    assert nearest(pro, "tides").count() == 4


def test_a_text_that_the_service_refuses_holds_up_no_other(pro, monkeypatch):
    embed = RemoteEmbedder.embed

    def refuse(self, texts):
        if any("poison" in text for text in texts):
            raise ModelError("filtered")
        return embed(self, texts)

    monkeypatch.setattr(RemoteEmbedder, "embed", refuse)
    old_chat(pro, "Which poison ivy?", "The one with three leaves.")
    include_all(pro)
    assert not past_chats.coverage(pro).is_busy
    assert (len(kept(pro)), nearest(pro, "leaves").count()) == (2, 1)


@pytest.mark.parametrize(
    "erase",
    [
        lambda user: forgetting.clear_all(user=user),
        lambda user: Passage.objects.update(state="erased", text=""),
    ],
)
def test_what_is_erased_while_it_is_embedded_gets_no_vector(pro, monkeypatch, erase):
    embed = RemoteEmbedder.embed
    monkeypatch.setattr(RemoteEmbedder, "embed", lambda self, texts: (erase(pro), embed(self, texts))[1])
    old_chat(pro, "How do tides work?")
    include_all(pro)
    assert not Passage.objects.filter(vector__isnull=False).exists()
