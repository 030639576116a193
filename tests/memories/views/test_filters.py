from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memories.facts import editing, spaces
from memories.models import Fact
from memories.recall import index_cache
from memories.store.contents import Entity
from tests.memories.views.helpers import HTMX, digest, fail, fill, remember, retire, suggest

NUTS, CELLO, DESK, BRIEF = "Allergic to peanuts", "Plays the cello with Léa", "Uses a tall desk", "Be brief"


@pytest.fixture
def stock(user):
    remember(user, NUTS, kind="constraint", pinned=True)
    remember(user, CELLO, entities=(Entity("Léa", "person"),))
    remember(user, DESK, space="Work")
    remember(user, BRIEF, kind="preference", space="everywhere")
    retire(remember(user, "Drinks coffee"))
    suggest(user, "Owns a kayak")


def listed(client, path="/memory/", **query):
    return [fact.text for fact in client.get(path, query).context["page"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [BRIEF, DESK, CELLO, NUTS]),
        ({"sort": "oldest"}, [NUTS, CELLO, DESK, BRIEF]),
        ({"sort": "text"}, [NUTS, BRIEF, CELLO, DESK]),
        ({"sort": "leaving"}, [CELLO, DESK, BRIEF, NUTS]),
        ({"kind": "constraint"}, [NUTS]),
        ({"pinned": "yes"}, [NUTS]),
        ({"pinned": "no", "kind": "fact"}, [DESK, CELLO]),
        ({"space": "everywhere"}, [BRIEF]),
        ({"status": "archived"}, ["Drinks coffee"]),
        ({"status": "suggested"}, ["Owns a kayak"]),
        ({"status": "any", "q": "coffee"}, ["Drinks coffee"]),
        ({"q": "PEAN"}, [NUTS]),
        ({"q": "coffee"}, []),
        ({"entity": "lea"}, [CELLO]),
        ({"entity": "le"}, []),
        ({"kind": "nonsense", "space": "deleted", "fact": "1", "page": "99"}, [BRIEF, DESK, CELLO, NUTS]),
    ],
)
def test_filters(stock, signed_in, query, expected):
    assert listed(signed_in, **query) == expected


def test_filter_by_space(stock, user, signed_in):
    assert listed(signed_in, space=spaces.get(user=user, reference="Work").id) == [DESK]


def test_sort_by_last_use(stock, signed_in):
    for hours, text in enumerate((CELLO, NUTS)):
        Fact.objects.filter(document__text=text).update(last_used_at=timezone.now() - timedelta(hours=hours))
    assert listed(signed_in, sort="used") == [CELLO, NUTS, BRIEF, DESK]


def test_search_finds_a_close_meaning_with_no_shared_word(user, signed_in, model):
    remember(user, NUTS)
    # Gives the fact the vector of the words that will be searched.
    french = remember(user, "arachides")
    Fact.objects.filter(document__text=NUTS).update(vector=french.vector)
    french.delete()
    remember(user, DESK)
    assert listed(signed_in, q="arachides") == [NUTS]


def test_search_uses_words_while_the_embedder_is_down(stock, signed_in, model):
    model.embeddings_up = False
    assert listed(signed_in, q="cel") == [CELLO]


def test_the_address_keeps_only_the_filters_in_use(stock, signed_in):
    response = signed_in.get("/memory/", {"q": "cello", "kind": "", "page": "7"}, headers=HTMX)
    assert response["HX-Replace-Url"] == "/memory/?q=cello"
    assert "<html" not in response.text


def test_pages_hold_each_fact_once(pro, client):
    client.force_login(pro)
    texts = [fact.text for fact in fill(pro, 30)]
    assert listed(client, sort="oldest") + listed(client, sort="oldest", page=2) == texts


def test_the_archive_lists_only_archived_facts_and_says_that_they_stay(stock, signed_in):
    assert listed(signed_in, "/memory/archive/", status="any") == ["Drinks coffee"]
    assert "stay until you erase them" in signed_in.get("/memory/archive/").text


def test_a_link_to_a_fact_shows_it_whatever_its_status(user, signed_in):
    fill(user, 2)
    fact = retire(remember(user, DESK))
    assert list(signed_in.get(f"/memory/facts/{fact.id}/", follow=True).context["page"]) == [fact]


def test_queries_do_not_grow_with_memory(pro, client):
    client.force_login(pro)
    tabs = (
        "",
        "?q=number",
        "archive/",
        "review/",
        "map/",
        "try/?q=number",
        "activity/",
        "preferences/",
        "panel/",
    )

    def grow(numbers):
        for number in numbers:
            fact = remember(
                pro, f"Knows Person{number}", space=("Work", "Personal")[number % 2], kind="preference"
            )
            editing.edit(fact=fact, text=f"Knows Person{number} by number")
            retire(remember(pro, f"Old number {number}"))
            suggest(pro, f"New number {number}", target=fact)
            fail(pro, f"Message {number}")
            digest(pro, f"Topic {number}")

    def counts():
        found = {}
        for tab in tabs:
            index_cache.clear()
            with CaptureQueriesContext(connection) as queries:
                assert client.get(f"/memory/{tab}").status_code == 200
            found[tab] = len(queries)
        return found

    grow(range(2))
    few = counts()
    grow(range(2, 14))
    assert counts() == few
