"""Finding a model's quote in what the user wrote, blind to case, accents and punctuation."""

from common import patterns
from memories.text import sentences, words

Span = tuple[int, int]

# Scripts without spaces are compared character by character.
_UNIT = patterns.compile(rf"[{words.UNSPACED}]|(?:(?![{words.UNSPACED}])[\p{{L}}\p{{N}}\p{{M}}])+")
_ENDING = patterns.compile(r"[\s\p{Terminal_Punctuation}]+$", patterns.REVERSE)
# A sentence that runs on for longer is no quote. The model's is kept, with the few words before it.
_RUN_ON, _LEAD_IN = 300, 20


def units(text: str) -> list[str]:
    return [words.fold(unit).replace(" ", "") for unit in _UNIT.findall(text)]


def locate(quote: str, message: str) -> Span | None:
    """A sign or currency at either end of the quote stays with it."""
    wanted, found = units(quote), list(_UNIT.finditer(message))
    haystack = f" {' '.join(units(message))} "
    at = haystack.find(f" {' '.join(wanted)} ") if wanted else -1
    if at < 0:
        return None
    if (exact := message.find(bare := without_ending(quote.strip()))) >= 0 and _is_whole(
        message, exact, bare
    ):
        return exact, exact + len(bare)
    first = haystack.count(" ", 0, at)
    return found[first].start(), found[first + len(wanted) - 1].end()


def sentence_around(span: Span, message: str) -> Span:
    """The whole sentences that a span touches, which hold any "not" or "if" that it leaves out."""
    start, end = span
    touched = [(first, last) for first, last in sentences.spans(message) if first < end and start < last]
    first, last = touched[0][0], touched[-1][1]
    if last - first > _RUN_ON:
        return max(first, message.rfind(" ", 0, max(0, start - _LEAD_IN)) + 1), end
    return first, first + len(without_ending(message[first:last]))


def without_ending(text: str) -> str:
    return _ENDING.sub("", text, count=1)


def as_fact(text: str) -> str:
    """The user's own words, on one line and with a capital."""
    text = " ".join(text.split())
    return text[:1].upper() + text[1:] if text.split(" ", 1)[0].islower() else text


def _is_whole(message: str, start: int, quote: str) -> bool:
    """Whether the quote starts and ends between words: "rain" is not in "trains"."""
    around = message[max(0, start - 1) : start + len(quote) + 1]
    return f" {' '.join(units(quote))} " in f" {' '.join(units(around))} "
