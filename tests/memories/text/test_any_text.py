"""What holds for the parsers of messages, whatever the text."""

from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from memories.text import dates, names, pastes, pieces, quantities, secrets, sentences
from tests.support.generated import KAWI_THREE, ODD, are_apart_within, is_left_of, mixes, seeded

PASTES = mixes(
    *["```", "~~~", '"""', "<b>", "</b>", "<!--", "-->", "\n> ", '"', "“", "”", "«", "»", "「", "」", ":"],
    *["\n", "\n\n", "\r\n", "\nFrom: a@b.org", "\nSubject:", "\n--- Forwarded ---", "Go on.", "I row"],
)
NUMBERS = st.sampled_from(["0", "00", "1", "13", "29", "31", "99", "999", "٣", "²", KAWI_THREE])
DATE_FORMS = [
    *["in {} years", "{} years ago", "{} weeks ago", "for {} months", "il y a {} ans", "vor {} Tagen"],
    *["{} February", "May {}", "May 20{}{}", "20{}{}", "2024-{}-{}", "{}月{}日", "next week", "last month"],
    *["Monday", "this weekend", "tomorrow", "yesterday", "in December", "next year", "昨天", "I will", *ODD],
]
DATED = st.lists(st.builds(str.format, st.sampled_from(DATE_FORMS), NUMBERS, NUMBERS), max_size=5).map(
    " ".join
)
# An imported message can be of any day.
DAYS = st.dates(date(2020, 1, 1), date(2040, 1, 1)) | st.sampled_from([date.min, date(900, 1, 1), date.max])
PROSE = mixes(
    *["Ada", "Lovelace", "so", "is", "Dr.", "A.", "ASP.NET", "a@b.co", "1.", "'s", "..."],
    *"-:.?。()“”\"'\n\ud800",
)
SECRETS = mixes(
    *[
        "password",
        "is",
        "PIN",
        "token",
        "credit card",
        "密码",
        "hunter2!",
        "4111 1111",
        "1234",
        "FR76",
        "sk-",
    ],
    *[
        "https://a:",
        "@",
        ":",
        ".",
        '"',
        "\n",
        secrets.REDACTED,
        "aB3xY9kL2mN8",
        "-----BEGIN PRIVATE KEY-----",
    ],
)


@seeded
@given(PASTES)
def test_cutting_pastes_adds_no_word_and_leaves_no_fence(text):
    own = pastes.own_words(text)
    assert is_left_of("".join(own.split()), text)
    assert "```" not in own
    assert own.startswith(pastes.surely_own(text))
    assert 0 <= pastes.mail(text).start <= pastes.mail(text).stop <= len(text)


@seeded
@given(PASTES)
def test_nothing_inside_a_fence_gets_out(text):
    assert pastes.own_words(f"I row.\n```\n{text.replace('`', '')}\n```\nI swim.") == "I row.\nI swim."


@seeded
@given(DATED, DAYS, st.booleans())
def test_dates_lie_apart_in_the_text_and_run_forwards(text, today, planned):
    mentions = dates.find(text, today=today, planned=planned)
    assert are_apart_within([(one.start, one.end) for one in mentions], text)
    assert all(one.period.first <= one.period.last for one in mentions)
    assert all(one.first <= one.last <= today for one in dates.past_periods(text, today=today))
    asked = dates.period(text, today=today)
    assert asked is None or asked.first <= asked.last
    assert (dates.end_of_stay(text, first=today) or today) >= today


@seeded
@given(
    st.dates(date(1900, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%B %d, %Y", "%Y年%m月%d日"]),
    DAYS,
)
def test_a_date_in_full_is_that_day_whenever_it_is_read(day, form, today):
    (mention,) = dates.find(f"It is on {day.strftime(form)}.", today=today)
    assert mention.period == dates.Period(day, day)


@seeded
@given(PROSE)
def test_sentences_lie_apart_and_hold_all_but_the_spaces(text):
    assert are_apart_within(list(sentences.spans(text)), text)
    assert "".join("".join(sentences.split(text)).split()) == "".join(text.split())


@seeded
@given(PROSE)
def test_names_lie_apart_and_start_with_a_capital(text):
    assert are_apart_within(names.spans(text), text)
    assert all(name[0].isupper() for name in names.find(text))


@seeded
@given(st.text("abc", max_size=12), st.lists(st.text("abc", min_size=1, max_size=3), max_size=6))
def test_a_name_is_mentioned_where_its_words_stand_in_a_row(text, known):
    assert names.mentions([list(text)], map(tuple, known)) == [{tuple(one) for one in known if one in text}]


@seeded
@given(mixes("```", "~~~", "`", "\n", "\n\n", "Go on.", '"', "a" * 300, "so it is " * 40))
def test_pieces_hold_all_but_the_spaces(text):
    found = pieces.cut(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(piece in text and 0 < len(piece) <= pieces.CODE_CHARS for piece in found)


@seeded
@given(mixes("000", "°C", "kg", *"01,./:-−+$€%m"))
def test_a_text_has_the_same_quantities_as_itself(text):
    assert not quantities.differ(text, text)
    assert quantities.differ(text, f"{text} and 7")
    assert quantities.digits(f"{text} and 007") == quantities.digits(text) | {"7"}


@seeded
@given(SECRETS)
def test_blanking_changes_only_a_text_with_a_secret_and_adds_only_its_mark(text):
    blanked = secrets.redact(text)
    assert is_left_of(blanked.replace(secrets.REDACTED, ""), text)
    assert (blanked != text) == secrets.contains_secret(text)
