"""Turning "next week" into dates that stay true, and working out when a temporary fact ends."""

from datetime import date, datetime, time, timedelta

from django.utils import formats, translation

from common import patterns
from memories.text import dates, words
from memories.text.calendar_words import Calendar
from memories.text.dates import Mention

_FORMATS = {"month": "YEAR_MONTH_FORMAT", "year": "Y"}
_PLAIN_FORMATS = {"month": "%Y-%m", "year": "%Y"}
_EXPLAINED = patterns.compile(r" \(\d{4}")


def resolve(text: str, *, now: datetime, temporary: bool = False) -> str:
    """The text with each relative date written out in its language. `now` is in the user's time zone."""
    pieces, position, folded = [], 0, words.fold_in_place(text)
    for mention in dates.find(text, today=now.date(), planned=temporary):
        if mention.calendar:
            pieces += [text[position : mention.start], _phrase(mention, mention.calendar, folded)]
        elif mention.is_relative and not _EXPLAINED.match(text, mention.end):
            # In a language whose grammar is not known, the date follows the words.
            pieces += [text[position : mention.end], f" ({_plain(mention)})"]
        else:
            continue
        position = mention.end
    return "".join([*pieces, text[position:]])


def end_of(text: str, *, now: datetime, until: date | None = None) -> datetime | None:
    """When a temporary fact stops being true. A model's `until` counts where code can't work that out."""
    today = now.date()
    mentions = [one for one in dates.find(text, today=today, planned=True) if one.period.last >= today]
    first = max(today, mentions[0].period.first) if mentions else today
    if until is None or (len(mentions) == 1 and mentions[0].is_relative):
        last = max((mention.period.last for mention in mentions), default=None)
        until = dates.end_of_stay(text, first=first) or last
    if until is None or not today <= until < date.max:
        return None
    return datetime.combine(until + timedelta(days=1), time.min, now.tzinfo)


def _phrase(mention: Mention, calendar: Calendar, folded: str) -> str:
    preposition, template = calendar.phrases[mention.unit]
    if patterns.compile(rf"(?<=\b(?:{calendar.prepositions}) )").match(folded, mention.start):
        preposition = ""
    with translation.override(calendar.language):
        # Django abbreviates English months, which a search for the month would miss.
        day_format = "j F Y" if calendar.language == "en" else "DATE_FORMAT"
        written = formats.date_format(mention.period.first, _FORMATS.get(mention.unit, day_format))
    phrase = preposition + template.format(written)
    return phrase if mention.start else phrase[0].upper() + phrase[1:]


def _plain(mention: Mention) -> str:
    ends = (mention.period.first, mention.period.last)
    return " – ".join(
        dict.fromkeys(day.strftime(_PLAIN_FORMATS.get(mention.unit, "%Y-%m-%d")) for day in ends)
    )
