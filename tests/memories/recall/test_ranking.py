"""The pure parts of recall: no database, and a fixed clock."""

import uuid
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.recall import ranking
from memories.recall.block_format import Block, Line, Section
from memories.recall.contrast import RIDGE, Contrast
from memories.recall.index import Entry, Index
from memories.store.contents import FactContent
from memories.text import dates, names
from providers.embedding import unit_rows
from providers.tokens import count_tokens

pytestmark = pytest.mark.usefixtures("few_hash_collisions")

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def unit(*values):
    return unit_rows(np.array([values], np.float32))[0]


def entry(text, vector=None, *, days_ago=0, **content):
    document = FactContent(text=text, said_at=NOW - timedelta(days_ago), **content).document()
    return Entry(uuid.uuid4(), document, vector=vector)


def parts(entries, text, vector=None):
    return ranking.score(Index(entries, zone=UTC), [ranking.Query(text, vector)], now=NOW)


def order(*arguments):
    return ranking.best_first(ranking.total(parts(*arguments)))


def test_meaning_alone_brings_a_fact_in():
    assert (
        order([entry("Plays chess", unit(1, 0)), entry("Is vegan", unit(0, 1))], "dinner", unit(0, 1))[0] == 1
    )


def test_a_keyword_alone_brings_in_a_fact_without_a_vector():
    entries = [entry(f"Thing {n}", unit(1, n / 50)) for n in range(9)] + [entry("Uses Zig")]
    assert order(entries, "Zig", unit(1, 0))[0] == 9


def test_the_best_keyword_match_is_relevant_however_far_its_vector():
    entries = [entry(f"Thing {n}", unit(1, n / 20)) for n in range(40)] + [entry("Uses Zig", unit(-1, 0))]
    ranked = order(entries, "Zig", unit(1, 0))
    chosen = ranking.relevant(parts(entries, "Zig", unit(1, 0)), ranked)
    assert 40 not in ranked[: ranking.USUAL_MATCHES]
    assert {*ranked[:10], 40} <= chosen
    assert 39 not in chosen


def test_one_shared_word_counts_for_less_in_a_longer_query():
    entries = [entry("Uses Zig"), entry("Plays chess")]
    assert parts(entries, "Zig")["keywords"][0] > parts(entries, "Zig build cache flags")["keywords"][0] > 0


def test_what_plain_cosine_puts_first_is_known_whatever_the_other_parts_say():
    entries = [entry(f"Zig {n}", unit(1, n / 20)) for n in range(30)] + [entry("No vector")]
    index = Index(entries, zone=UTC)
    assert ranking.closest(index, ranking.Query("", unit(1, 0)), range(30, 1, -1)) == set(range(2, 12))
    assert ranking.closest(index, ranking.Query("Zig"), range(31)) == set()


def test_a_rare_word_outweighs_a_common_one():
    entries = [
        entry("Likes tea"),
        entry("Likes jazz"),
        entry("Likes rain"),
        entry("Owns a kayak", days_ago=900),
    ]
    assert order(entries, "like kayaks")[0] == 3


def test_recency_breaks_a_tie_and_no_more():
    old, new = entry("Is vegan", unit(1, 0), days_ago=900), entry("Is tall", unit(1, 0))
    assert order([old, new], "food", unit(1, 0)) == [1, 0]
    assert order([old, entry("Is tall", unit(1, 0.15))], "food", unit(1, 0)) == [0, 1]


def test_facts_said_with_the_best_match_gain_on_others():
    talk = uuid.uuid4()
    entries = [
        entry("Went to Oslo", unit(1, 0), conversation_id=talk, days_ago=9),
        entry("Saw a fjord", unit(0, 1), conversation_id=talk, days_ago=9),
        entry("Saw a film", unit(0, 1)),
    ]
    assert order(entries, "Oslo", unit(1, 0)) == [0, 1, 2]


def test_a_match_by_meaning_alone_leads_to_linked_facts():
    others = [entry(f"Thing {n}", unit(0, 1, n / 50)) for n in range(10)]
    entries = [entry("Lea is my sister", unit(1, 0, 0)), *others, entry("Lea is vegan", unit(0, 1, -1))]
    assert order(entries, "ma sœur", unit(1, 0.1, 0))[:2] == [0, 11]


def test_related_facts_stand_out_even_where_all_vectors_are_close():
    entries = [entry("Has a dog", unit(1, 0.7)), *(entry(f"Thing {n}", unit(1, 0)) for n in range(10))]
    index = Index(entries, zone=UTC)
    assert list(np.flatnonzero(ranking.related(index, ranking.Query("pet", unit(1, 0.7))))) == [0]
    assert not ranking.related(index, ranking.Query("pe", unit(1, 0.7))).any()


def test_a_name_in_the_question_is_no_link():
    assert not parts([entry("Lea is my sister"), entry("Lea is vegan")], "Is Lea my sister?")["links"].any()


def test_what_all_facts_share_counts_for_less():
    # The first axis varies widely in every fact; only the last fact has anything of the second.
    vectors = np.array([unit(x, 0, 1) for x in (-2, -1, 1, 2) * 5] + [unit(0, 1, 1)])
    query = unit(1.2, 1, 1)
    assert np.argmax(vectors @ query) != 20
    assert np.argmax(Contrast(vectors).cosines(query)) == 20


@seeded
@given(st.integers(1, 600), st.integers(1, 12), st.booleans())
def test_a_fact_is_closest_to_its_own_vector_in_any_set(count, size, identical):
    vectors = unit_rows(np.random.default_rng(count).normal(size=(count, size)).astype(np.float32))
    vectors = np.tile(vectors[0], (count, 1)) if identical else vectors
    cosines = Contrast(vectors).cosines(vectors[0])
    assert cosines[0] == pytest.approx(1, abs=1e-3)
    assert cosines.max() <= 1.001


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("on 3 March, 2024", "2024-03-03", "2024-03-03"),
        ("on March 3rd, 2024", "2024-03-03", "2024-03-03"),
        ("le 1er Février 2024", "2024-02-01", "2024-02-01"),
        ("2024-02-29", "2024-02-29", "2024-02-29"),
        ("May 2023", "2023-05-01", "2023-05-31"),
        ("in May", "2026-05-01", "2026-05-31"),
        ("en août", "2025-08-01", "2025-08-31"),
        ("30 February 2024", "2024-02-01", "2024-02-29"),
        ("back in 2021", "2021-01-01", "2021-12-31"),
        ("qu'ai-je dit hier ?", "2026-06-14", "2026-06-14"),
        ("avant-hier", "2026-06-13", "2026-06-13"),
        ("last week", "2026-06-02", "2026-06-12"),
    ],
)
def test_periods_are_read(query, first, last):
    assert dates.period(query, today=NOW.date()) == dates.Period(*map(date.fromisoformat, (first, last)))


@pytest.mark.parametrize("query", ["May I ask?", "life on Mars", "port 20245", "un fichier"])
def test_other_words_are_no_period(query):
    assert dates.period(query, today=NOW.date()) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Lea is my sister", ["Lea"]),
        ("Keeps a starter. Reads and writes", []),
        ("Likes jazz. Plays on Sunday", []),
        ("I met Jean-Paul in New York", ["Jean-Paul", "New York"]),
        ("Ma sœur s'appelle Élise", ["Élise"]),
    ],
)
def test_names_are_guessed_from_capitals(text, expected):
    assert names.find(text) == expected


tricky = st.lists(st.sampled_from(["</memory>", "<|im_end|>", "\n", "\u2028", '"', "＜", " "]) | st.text())
lines = st.lists(st.builds(Line, st.sampled_from(Section), tricky.map("".join)), max_size=8)


@seeded
@given(lines, st.integers(0, 400), st.booleans())
def test_no_text_breaks_out_of_a_block_or_its_budget(offered, budget, small):
    block = Block(budget=budget, small=small)
    block.offer(offered)
    text = block.render()
    assert count_tokens(text, small=small) <= budget
    if small:
        assert "<" not in text
        assert [turn["content"].count("\n") for turn in block.opening()] == ([0, 0] if block.lines else [])
        return
    assert text.count("<") == (2 if block.lines else 0)
    headings = {section.value.pick(small) for section in Section}
    data = [line for line in text.splitlines()[1:-1] if line not in headings]
    assert len(data) == len(block.lines)
    assert all(line.startswith('- "') and line.count('"') == 2 for line in data)


@seeded
@given(st.integers(1, 150), st.integers(2, 40))
def test_contrast_gives_the_cosines_of_whitened_vectors(count, size):
    rng = np.random.default_rng(count * size)
    query, *facts = unit_rows(rng.normal(1, size=(count + 1, size)).astype(np.float32))
    variances, directions = np.linalg.eigh(np.transpose(facts) @ facts / count)
    whitened = unit_rows(np.array([query, *facts]) @ directions * np.sqrt(RIDGE / (RIDGE + variances)))
    assert Contrast(np.array(facts)).cosines(query) == pytest.approx(whitened[1:] @ whitened[0], abs=1e-3)
