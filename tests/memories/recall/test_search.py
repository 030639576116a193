import random
from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from memories.facts import editing, forgetting, spaces
from memories.models import Fact
from memories.recall import graph, index_cache, memory_block, search
from memories.store import queries
from memories.store.contents import Entity, Relation
from tests.memories.recall.helpers import fill, found, remember

pytestmark = pytest.mark.usefixtures("few_hash_collisions")

LEA = (Entity("Lea", "person"),)
SISTER = (Relation("Lea", "sister of", "user"),)


def typed(user, query, among=None):
    among = queries.facts_of(user, queries.ALL_SPACES) if among is None else among
    return [match.fact.text for match in search.search_among(user=user, facts=among, query=query, limit=50)]


def test_the_best_match_comes_first_and_its_parts_add_up(pro):
    fill(pro)
    remember(pro, "Drives a red Volvo")
    best, second = search.search(user=pro, space=spaces.default(pro), query="my Volvo", limit=2)
    assert best.fact.text == "Drives a red Volvo"
    assert best.score > second.score
    assert set(best.parts) == {"meaning", "keywords", "date", "links", "recency"}
    assert best.score == pytest.approx(sum(best.parts.values()))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Je suis allergique aux arachides", "ARACHIDE"),
        ("Mange des crêpes", "crepe"),
        ("Goes running on Sundays", "where do I run?"),
        ("我住在北京", "北京的天气"),
        ("我女儿叫梅", "给梅买什么"),
        ("Иван — брат", "подарок Ивану"),
    ],
)
def test_keywords_alone_find_a_fact_while_the_embedder_is_down(pro, model, text, query):
    fill(pro)
    model.embeddings_up = False
    remember(pro, text)
    assert found(pro, query) == [text]


def test_users_and_spaces_are_kept_apart(pro, other, work):
    remember(other, "Has a dog called Rex")
    remember(pro, "Has a dog at the office", space=work)
    remember(pro, "Has a dog at home")
    remember(pro, "Loves every dog", space=None)
    assert set(found(pro, "dog")) == {"Has a dog at home", "Loves every dog"}
    assert set(found(pro, "dog", space=work)) == {"Has a dog at the office", "Loves every dog"}
    assert found(other, "dog", space=work) == []
    assert typed(other, "dog", Fact.objects.all()) == ["Has a dog called Rex"]


def test_only_active_facts_are_found(pro):
    editing.retire(fact=remember(pro, "Drinks coffee"), said_at=timezone.now(), actor="learning")
    remember(pro, "Drinks wine this week", expires_at=timezone.now() - timedelta(seconds=1))
    Fact.objects.filter(id=remember(pro, "Drinks cider").id).update(status=Fact.Status.SUGGESTED)
    assert found(pro, "drinks") == []


def test_each_change_shows_in_the_next_search(pro, work):
    fill(pro)
    fact = remember(pro, "Lives in Lyon")
    assert found(pro, "Lyon")[0] == "Lives in Lyon"
    editing.edit(fact=fact, text="Lives in Oslo")
    assert found(pro, "Oslo")[0] == "Lives in Oslo"
    editing.move(fact=fact, space=work)
    assert "Lives in Oslo" not in found(pro, "Oslo")
    assert found(pro, "Oslo", space=work) == ["Lives in Oslo"]
    forgetting.delete(user=pro, facts=[fact])
    assert found(pro, "Oslo", space=work) == []


def test_using_or_confirming_a_fact_does_not_rebuild_the_index(pro, django_assert_num_queries):
    fact, space = remember(pro, "Lives in Lyon"), spaces.default(pro)
    found(pro, "Lyon")
    memory_block.mark_used(user=pro, fact_ids=[fact.id])
    editing.confirm(fact=fact, said_at=timezone.now())
    with django_assert_num_queries(2):
        [match] = search.search(user=pro, space=space, query="Lyon", limit=5)
    assert match.fact.last_used_at is not None


def test_the_cache_is_bounded(pro, monkeypatch):
    monkeypatch.setattr(index_cache, "MOST_CACHED_FACTS", 6)
    for number in range(5):
        remember(pro, f"Owns bicycle {number}")
        found(pro, "bicycle")
    assert sum(index.size for index in index_cache._cache.values()) <= 6


def test_the_day_a_fact_was_said_is_read_in_the_users_time_zone(pro):
    pro.time_zone = "Asia/Tokyo"
    remember(pro, "Adopted a cat", said_at=datetime(2024, 2, 29, 20, tzinfo=UTC))
    remember(pro, "Adopted a dog", said_at=datetime(2024, 4, 20, tzinfo=UTC))
    assert found(pro, "What did I adopt on 1 March 2024?")[0] == "Adopted a cat"
    assert found(pro, "What did I adopt?")[0] == "Adopted a dog"


@pytest.mark.parametrize("modelled", [True, False], ids=["entities from a model", "added by hand"])
def test_a_link_reaches_a_fact_that_shares_nothing_with_the_query(pro, modelled):
    remember(pro, "Lea is vegan", entities=LEA if modelled else ())
    link = remember(
        pro, "Lea is the user's sister", **({"entities": LEA, "relations": SISTER} if modelled else {})
    )
    fill(pro)
    assert found(pro, "What can I cook for my sister?")[:2] == [link.text, "Lea is vegan"]
    forgetting.delete(user=pro, facts=[link])
    matches = search.search(user=pro, space=spaces.default(pro), query="Cook for my sister?", limit=50)
    assert not any(match.parts["links"] for match in matches)


def test_a_link_does_not_cross_spaces(pro, work, model):
    model.embeddings_up = False
    remember(pro, "Lea is vegan", entities=LEA, space=work)
    remember(pro, "Lea is the user's sister", entities=LEA, relations=SISTER)
    assert found(pro, "my sister") == ["Lea is the user's sister"]
    assert found(pro, "my sister", space=work) == []


def test_search_as_you_type_takes_prefixes_and_drops_the_rest(pro):
    fill(pro)
    remember(pro, "Goes to the théâtre")
    remember(pro, "Deploys on Supabase")
    assert typed(pro, "supa") == ["Deploys on Supabase"]
    assert typed(pro, "THEA") == ["Goes to the théâtre"]
    assert typed(pro, "zebra") == typed(pro, "  ") == []


@pytest.mark.parametrize("query", ["\x00", "\ud800", "%_\\'", "?" * 40_000, "31 February 2024", "2024-99-99"])
def test_odd_queries_raise_nothing(pro, query):
    remember(pro, "Lives in Lyon")
    assert found(pro, query) == ["Lives in Lyon"]


def test_the_graph_holds_entities_relations_and_their_facts(pro, other):
    sister = remember(pro, "Lea is my sister", entities=LEA, relations=SISTER)
    by_hand = remember(pro, "Gave léa a book about New York")
    remember(other, "Lea is a cat", entities=LEA)
    drawn = graph.of(user=pro, facts=Fact.objects.all())
    assert drawn.nodes == [
        graph.Node("lea", "Lea", "person", [sister.id, by_hand.id]),
        graph.Node("new york", "New York", "other", [by_hand.id]),
    ]
    assert drawn.edges == [graph.Edge("lea", "sister of", "user", [sister.id])]


@pytest.mark.parametrize("query", ["food I can't eat", "dietary restrictions"])
def test_the_real_embedder_finds_an_allergy_by_meaning(pro, judge, query):
    for text in ("I am allergic to peanuts", "I drive a red Volvo", "I play the cello"):
        remember(pro, text)
    assert typed(pro, query) == ["I am allergic to peanuts"]


def test_an_index_that_is_updated_equals_one_read_afresh(pro):
    def scores():
        found = search.search(user=pro, space=queries.ALL_SPACES, query="bees in Ghent", limit=50)
        return {match.fact.id: match.parts["meaning"] + match.parts["keywords"] for match in found}

    rng, facts = random.Random(0), [remember(pro, "I keep bees")]
    for number in range(20):
        text, fact = f"I {rng.choice(['keep bees', 'sell maps'])} in Ghent {number}", rng.choice(facts)
        if number % 4 == 3:
            facts.remove(fact)
            forgetting.delete(user=pro, facts=[fact])
        elif number % 4 == 2:
            editing.edit(fact=fact, text=text)
        else:
            facts.append(remember(pro, text))
        updated = scores()
        index_cache.clear()
        assert updated == pytest.approx(scores(), abs=1e-5)
        assert len(updated) == len(facts)


def test_outdated_indexes_do_not_pile_up(pro):
    index_cache.clear()
    for number in range(index_cache.MOST_PER_USER + 3):
        remember(pro, f"Owns bicycle {number}")
        found(pro, "bicycle")
    assert len(index_cache._cache) == index_cache.MOST_PER_USER
