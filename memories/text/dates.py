"""Finding the dates in a text, written out ("15 March") or relative ("next week"), in linear time.

The words come partly from dateparser. Its search is not used: it finds dates in "May I ask?" and "I sat",
and gives a moment where a text names a whole week.
"""

from calendar import monthrange
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date, datetime, tzinfo
from functools import cache

from common import patterns
from memories.text import calendar_words, quantities, words
from memories.text.calendar_words import CALENDARS, Calendar, Unit

_STEPS = {"next": 1, "last": -1, "this": 0, "ahead": 1, "ago": -1}
_EDGE = rf"(?:\b|(?<=[{words.UNSPACED}])|(?=[{words.UNSPACED}]))"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_NUMERIC = patterns.compile(
    r"\b(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)-(?P<day>\d\d)\b"
    r"|(?<!\d)(?:(?P<year>(?:19|20)\d\d)[年년] ?)?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?\b"
_DAY_BEFORE = patterns.compile(rf"(?<=\b{_DAY}\.? (?:of |de )?)")
_DAY_AND_YEAR = patterns.compile(rf"(?: {_DAY})?(?:,? ?(?:of |de )?{_YEAR})?")
_LONE_YEAR = patterns.compile(rf"\b{_YEAR}")
_IN_A_NAME = patterns.compile(r"(?<=\w )\p{Lu}")
# In a question these are meant loosely. Each has its first and last day, counted back from today.
_LOOSELY: dict[tuple[Unit, int], tuple[int, int]] = {
    ("week", 0): (6, 0),
    ("week", -1): (13, 3),
    ("month", -1): (60, 14),
}


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def overlaps(self, other: "Period") -> bool:
        return self.first <= other.last and other.first <= self.last


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    unit: Unit
    period: Period
    is_relative: bool = False
    # Of a relative date in one of the languages that can be written out.
    calendar: Calendar | None = None


def find(text: str, *, today: date, planned: bool = False) -> list[Mention]:
    """The dates in order. In a `planned` text, a bare weekday or month is the next one, not the latest."""
    folded, own = words.fold_in_place(text), calendar_words.calendar_of(text)
    found = [*_numeric(folded, today, planned), *_with_month_name(folded, today, planned)]
    for calendar in [own] if own else CALENDARS:
        # In "USA Today" it is part of a name.
        found += [
            mention
            for mention in _relative(folded, calendar, today, planned)
            if calendar.language != "en" or not _IN_A_NAME.match(text, mention.start)
        ]
    # A word of one letter proves little: "i" is Swedish too.
    is_known = own and any(len(word) > 1 and word in own.common.split() for word in words.words(text))
    found += [] if is_known else _relative_elsewhere(text, today)
    apart: list[Mention] = []
    for mention in sorted(found, key=lambda mention: (mention.start, -mention.end)):
        if not apart or mention.start >= apart[-1].end:
            apart.append(mention)
    return apart


def period(query: str, *, today: date) -> Period | None:
    """The days that a question asks about."""
    query = " ".join(query.split())
    mention = min(find(query, today=today), key=lambda one: one.is_relative, default=None)
    if mention is None:
        year = _LONE_YEAR.search(query)
        return _around(date(_number(year[0]), 1, 1), "year") if year else None
    for (unit, count), (first, last) in _LOOSELY.items():
        if mention.is_relative and mention.period == _away(today, unit, count):
            return Period(_shift(today, "day", -first), _shift(today, "day", -last))
    return mention.period


def past_periods(text: str, *, today: date) -> list[Period]:
    """The days up to today that a text names, if it speaks of the past: "on Tuesday" is the latest one."""
    text = " ".join(text.split())
    mentions, folded = find(text, today=today), words.fold_in_place(text)
    # "Yesterday" beside a written date counts from that date, or tells of something else.
    periods = [one.period for one in mentions if not one.is_relative] or [one.period for one in mentions]
    taken = {at for one in mentions for at in range(one.start, one.end)}
    # Each name and each week once, since every pair of them is tried.
    bare = dict.fromkeys(one[0] for one in _weekday_pattern().finditer(folded) if one.start() not in taken)
    weeks = dict.fromkeys(one.period.first for one in mentions if one.unit == "week")
    if bare and weeks:
        periods = [_in_week(name, monday) for name in bare for monday in weeks]
    elif bare and not periods:
        monday, before = _around(today, "week").first, _away(today, "week", -1).first
        periods = [
            own if (own := _in_week(name, monday)).first < today else _in_week(name, before) for name in bare
        ]
    elif not periods:
        periods = [_around(date(_number(year), 1, 1), "year") for year in _LONE_YEAR.findall(text)]
    begun = (Period(one.first, min(one.last, today)) for one in periods if one.first <= today)
    return list(dict.fromkeys(begun))


def end_of_stay(text: str, *, first: date) -> date | None:
    """Where a text gives a length, as in "for 3 days", the day on which that has passed."""
    folded = words.fold(text)
    for calendar in CALENDARS:
        match = _pattern(calendar.lasting, calendar.language).search(folded)
        if match and (unit := _unit(match[0], calendar)):
            return _shift(first, unit, _count(match[0], calendar))
    return None


def local_day(moment: datetime, zone: tzinfo) -> date:
    try:
        return moment.astimezone(zone).date()
    except OverflowError:  # An imported date at the very edge of the calendar.
        return moment.date()


def _numeric(folded: str, today: date, planned: bool) -> Iterator[Mention]:
    for match in _NUMERIC.finditer(folded):
        with suppress(ValueError):
            yield _written(match.span(), _number(match["month"]), match["day"], match["year"], today, planned)


def _with_month_name(folded: str, today: date, planned: bool) -> Iterator[Mention]:
    months = calendar_words.all_months()
    for word in words.WORD.finditer(folded):
        if word[0] in months and (after := _DAY_AND_YEAR.match(folded, word.end())):
            before = _DAY_BEFORE.match(folded, word.start())
            day = before["day"] if before else after["day"]
            if day or after["year"] or _is_introduced(folded, word):
                span = (before.start("day") if before else word.start(), after.end())
                with suppress(ValueError):
                    yield _written(span, months[word[0]], day, after["year"], today, planned)


def _is_introduced(folded: str, month: patterns.Match) -> bool:
    return any(
        month[0] in calendar_words.months(calendar.language)
        and patterns.compile(rf"(?<=\b(?:{calendar.before_month})[ '-])").match(folded, month.start())
        for calendar in CALENDARS
    )


def _written(
    span: tuple[int, int], month: int, day: str | None, year: str | None, today: date, planned: bool
) -> Mention:
    """A day that the month doesn't have leaves the month."""
    has_passed = (month, _number(day) if day else 31) < (today.month, today.day)
    nearest = today.year + has_passed if planned else today.year - (month > today.month)
    first = date(_number(year) if year else nearest, month, 1)
    if day and 1 <= _number(day) <= monthrange(first.year, month)[1]:
        return Mention(*span, "day", _around(first.replace(day=_number(day)), "day"))
    return Mention(*span, "month", _around(first, "month"))


def _relative(folded: str, calendar: Calendar, today: date, planned: bool) -> Iterator[Mention]:
    for pattern, days in calendar.days.items():
        for match in _pattern(pattern, calendar.language).finditer(folded):
            yield Mention(*match.span(), "day", _away(today, "day", days), True, calendar)
    # Outside a plan, "on Friday" may be past or a habit.
    forms = [*_STEPS, "on"] if planned else [*_STEPS]
    if calendar.future and not (planned or _pattern(calendar.future, calendar.language).search(folded)):
        forms.remove("ahead")
    for form in forms:
        for match in _pattern(getattr(calendar, form), calendar.language).finditer(folded):
            if found := _distance(match[0], form, calendar, today):
                start = match.end() - len(match[0].lstrip())
                yield Mention(start, match.end(), found[0], _away(today, *found), True, calendar)


def _relative_elsewhere(text: str, today: date) -> Iterator[Mention]:
    phrases = calendar_words.plain_phrases()
    for match in _plain_pattern().finditer(text):
        if meant := phrases.get(match[0].lower()):
            yield Mention(*match.span(), meant[0], _away(today, *meant), is_relative=True)


@cache
def _plain_pattern() -> patterns.Pattern:
    return patterns.compile(
        rf"{_EDGE}\L<phrases>{_EDGE}", patterns.IGNORECASE, phrases=tuple(calendar_words.plain_phrases())
    )


@cache
def _weekday_pattern() -> patterns.Pattern:
    weekend = _any_of(calendar.units["weekend"] for calendar in CALENDARS)
    names = tuple(calendar_words.all_weekdays())
    return patterns.compile(rf"{_EDGE}(?:\L<names>|{weekend}){_EDGE}", names=names)


def _in_week(name: str, monday: date) -> Period:
    """The weekday with that name, or else the weekend."""
    weekday = calendar_words.all_weekdays().get(name)
    return _around(monday, "weekend") if weekday is None else _away(monday, "day", weekday)


@cache
def _pattern(template: str, language: str) -> patterns.Pattern:
    calendar = next(calendar for calendar in CALENDARS if calendar.language == language)
    unit = _any_of([*calendar.units.values(), *calendar.weekdays.split()])
    count = _any_of([r"\d{1,3}", *calendar.numbers.split()])
    return patterns.compile(rf"\b(?:{template.format(unit=unit, count=count)})\b(?!')")


def _any_of(choices: Iterable[str]) -> str:
    return f"(?:{'|'.join(choices)})"


def _distance(phrase: str, form: str, calendar: Calendar, today: date) -> tuple[Unit, int] | None:
    for weekday, name in enumerate(calendar.weekdays.split()):
        if name in phrase and form not in ("ahead", "ago"):
            ahead = (weekday - today.weekday()) % 7
            return "day", {"next": ahead or 7, "last": ahead - 7}.get(form, ahead)
    unit = _unit(phrase, calendar)
    if unit is None or form == "on" or (unit == "day" and form not in ("ahead", "ago")):
        return None
    return unit, _STEPS[form] * _count(phrase, calendar)


def _unit(phrase: str, calendar: Calendar) -> Unit | None:
    named = (unit for unit, name in calendar.units.items() if patterns.compile(rf"\b{name}\b").search(phrase))
    return next(named, None)


def _count(phrase: str, calendar: Calendar) -> int:
    if digits := patterns.compile(r"\d+").search(phrase):
        return _number(digits[0])
    spelled = enumerate(calendar.numbers.split(), start=1)
    return max(
        (value for value, name in spelled if patterns.compile(rf"\b(?:{name})\b").search(phrase)), default=1
    )


def _number(digits: str) -> int:
    return int(quantities.in_western_digits(digits))


def _away(today: date, unit: Unit, count: int) -> Period:
    return _around(_shift(today, unit, count), unit)


def _shift(day: date, unit: Unit, count: int) -> date:
    """It stops at the ends of the calendar, which an imported message may be dated close to."""
    if unit not in ("month", "year"):
        number = day.toordinal() + count * (1 if unit == "day" else 7)
        return date.fromordinal(min(max(1, number), date.max.toordinal()))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    if not MINYEAR <= year <= MAXYEAR:
        return date.min if count < 0 else date.max
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _around(day: date, unit: Unit) -> Period:
    """The day, weekend, week, month or year that a day is in."""
    if unit == "year":
        return Period(date(day.year, 1, 1), date(day.year, 12, 31))
    if unit == "month":
        return Period(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))
    weekday = day.weekday()
    first, last = {"day": (weekday, weekday), "weekend": (5, 6), "week": (0, 6)}[unit]
    return Period(_shift(day, "day", first - weekday), _shift(day, "day", last - weekday))
