from datetime import date
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text import dates
from tests.support.generated import KAWI_THREE

WEDNESDAY = date(2031, 1, 29)


def found(text, **options):
    mentions = dates.find(text, today=WEDNESDAY, **options)
    return [(text[one.start : one.end], f"{one.period.first}/{one.period.last}") for one in mentions]


@pytest.mark.parametrize(
    ("text", "words", "period"),
    [
        ("Я уезжаю 15 марта", "15 марта", "2031-03-15/2031-03-15"),
        ("Jag åker i morgon", "i morgon", "2031-01-30/2031-01-30"),
        ("我下周去上海", "下周", "2031-02-03/2031-02-09"),
        ("試験は3月2日です", "3月2日", "2031-03-02/2031-03-02"),
        ("मेरी परीक्षा 4 मार्च को है", "4 मार्च", "2031-03-04/2031-03-04"),
        ("It is due on 2 Jan", "2 Jan", "2032-01-02/2032-01-02"),
        ("Ich fahre im März", "März", "2031-03-01/2031-03-31"),
    ],
)
def test_a_plan_is_dated_in_many_languages(text, words, period):
    assert found(text, planned=True) == [(words, period)]


@pytest.mark.parametrize("text", ["I sat with Marco and Julio", "I own 1 set", "मैं कल गया", "On 2031-13-45"])
def test_what_is_no_date_or_could_be_two_is_left(text):
    assert found(text, planned=True) == []


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("What did I eat on Tuesday?", ["01-28/01-28"]),
        ("Monday's run, and Friday's", ["01-27/01-27", "01-24/01-24"]),
        ("on Wednesday", ["01-22/01-22"]),
        ("on Tuesday last week", ["01-21/01-21"]),
        ("on Tuesday 14 January", ["01-14/01-14"]),
        ("last weekend", ["01-25/01-26"]),
        ("over the weekend", ["01-25/01-26"]),
        ("last week", ["01-20/01-26"]),
        ("this week", ["01-27/01-29"]),
        ("in March", ["03-01/03-31"]),
        ("back in 2029", ["01-01/12-31"]),
        ("Qu'ai-je mangé mardi ?", ["01-28/01-28"]),
        ("Was war am Wochenende?", ["01-25/01-26"]),
        ("Что я ел во вторник?", ["01-28/01-28"]),
        ("我星期二吃了什么", ["01-28/01-28"]),
        ("next Tuesday", []),
        ("tomorrow", []),
        ("I sat in the sun", []),
    ],
)
def test_the_past_days_that_a_text_names(text, periods):
    named = dates.past_periods(text, today=WEDNESDAY)
    assert [f"{one.first:%m-%d}/{one.last:%m-%d}" for one in named] == periods


pieces = [
    "Tuesday",
    "weekend",
    "last",
    "may",
    "today",
    "in",
    "next",
    "week",
    "15",
    "March",
    "0",
    "9999",
    "月",
    "日",
    "ß",
    "İ",
    "\n",
    "ago",
    "999",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(pieces), max_size=12).map(" ".join), st.booleans())
def test_mentions_are_in_order_and_never_overlap(text, planned):
    mentions = dates.find(text, today=WEDNESDAY, planned=planned)
    edges = [edge for one in mentions for edge in (one.start, one.end)]
    assert edges == sorted(edges)
    assert all(one.period.first <= one.period.last and one.end <= len(text) for one in mentions)
    past = dates.past_periods(text, today=WEDNESDAY)
    assert all(one.first <= one.last <= WEDNESDAY for one in past)


def test_a_digit_of_any_script_counts():
    (mention,) = dates.find(f"I left {KAWI_THREE} days ago", today=WEDNESDAY)
    assert mention.period.first == date(2031, 1, 26)
    assert dates.period(f"What happened in 202{KAWI_THREE}?", today=WEDNESDAY).last == date(2023, 12, 31)
    assert dates.find(f"{KAWI_THREE}月5日", today=WEDNESDAY, planned=True)[0].period.last == date(2031, 3, 5)


@pytest.mark.parametrize(
    ("text", "today", "year"),
    [("I will go in 999 years", date(9000, 1, 1), 9999), ("It was 999 years ago", date(900, 1, 1), 1)],
)
def test_a_date_stops_at_the_ends_of_the_calendar(text, today, year):
    (mention,) = dates.find(text, today=today)
    assert mention.period == dates.Period(date(year, 1, 1), date(year, 12, 31))


def test_a_weekday_is_placed_in_a_week_once_however_often_both_are_named():
    with mock.patch.object(dates, "_in_week", wraps=dates._in_week) as placed:
        periods = dates.past_periods("I ran last week, it was a Tuesday. " * 50, today=WEDNESDAY)
    assert periods == [dates.Period(date(2031, 1, 21), date(2031, 1, 21))]
    assert placed.call_count == 1
