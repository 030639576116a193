"""The numbers in a text, each with its sign and symbol. Two texts that differ in them are not one fact."""

from common import patterns
from memories.text import words

_NUMBER = r"\d+(?:[.,:/-]\d+)*"
_QUANTITY = patterns.compile(
    rf"(?P<before>\p{{Sc}} ?)?(?P<sign>(?<![\w)])[-+−])?(?P<before>\p{{Sc}})?(?P<number>{_NUMBER})"
    r"(?: ?(?P<after>[\p{Sc}%]|°[CF]?))?"
)
_THOUSANDS = patterns.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
# Python's own tables may be older than those of `regex`, and then lack some of the digits that it finds.
_DIGIT = patterns.compile("|".join(rf"((?=\d)\p{{Numeric_Value={value}}})" for value in range(10)))
_NEXT_WORD = patterns.compile(r" ?(\p{L}+)")
# Units are short. A longer word after a number is too often the same thing in other words.
_LONGEST_UNIT = 4


def find(text: str) -> list[str]:
    """As "-1.5", "€900" or "3/11", in order."""
    return [_written(match) for match in _QUANTITY.finditer(text)]


def digits(text: str) -> set[str]:
    """Each run of digits, in Western digits and without leading zeros."""
    return {run.lstrip("0") for number in find(text) for run in patterns.compile(r"\d+").findall(number)}


def in_western_digits(text: str) -> str:
    return text if text.isascii() else _DIGIT.sub(lambda digit: str((digit.lastindex or 1) - 1), text)


def differ(known: str, said: str) -> bool:
    """Whether `said` has a number that `known` lacks, has them in another order, or has another unit."""
    rest = iter(find(known))
    if not all(number in rest for number in find(said)):
        return True
    units, other = _units(known), _units(said)
    return any(units[number] != other[number] for number in units.keys() & other.keys())


def _written(match: patterns.Match) -> str:
    number = in_western_digits(match["number"])
    number = number.replace(",", "") if _THOUSANDS.fullmatch(number) else number.replace(",", ".")
    symbol = f"{match['before'] or ''}{match['after'] or ''}".strip()
    return f"{symbol}{(match['sign'] or '').replace('−', '-')}{number}"


def _units(text: str) -> dict[str, str]:
    found = {}
    for match in _QUANTITY.finditer(text):
        if (word := _NEXT_WORD.match(text, match.end())) and len(word[1]) <= _LONGEST_UNIT:
            found[_written(match)] = words.fold(word[1])
    return {number: unit for number, unit in found.items() if unit not in words.FUNCTION_WORDS - {"m", "l"}}
