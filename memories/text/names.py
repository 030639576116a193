"""Finding the people, places, organisations and tools that a text names.

Capitals are the only sign used. A library would need a model for each language, so in scripts without
capitals a fact's names are those that learning has declared.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from common import patterns
from memories.text import sentences, words

# A name as its folded words, so that "Léa" and "lea" are one.
Name = tuple[str, ...]

# A capital at the start of a sentence proves nothing, unless the word goes on as a subject does.
_AS_SUBJECT = patterns.compile(r"['’]s\b|\s(?:is|was|has|est|était)\s")
_AFTER_COLON = patterns.compile(r"(?<=:[\s\"“«(]{0,3})")
_CALENDAR = """
january february march april may june july august september october november december
monday tuesday wednesday thursday friday saturday sunday
"""
_NOT_NAMES = words.FUNCTION_WORDS | set(_CALENDAR.split())


def key(name: str) -> Name:
    return tuple(words.words(name))


def find(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def spans(text: str) -> list[tuple[int, int]]:
    """Runs of words that are written like names."""
    found: list[tuple[int, int]] = []
    for start, end, opens in _capitalised(text):
        if found and found[-1][1] == start - 1 and text[start - 1] in " -":
            found[-1] = (found[-1][0], end)
        elif not opens or _AS_SUBJECT.match(text, end):
            found.append((start, end))
    return found


def declared(document: dict[str, Any]) -> list[Name]:
    """The names of a fact's entities."""
    return [name for entity in document["entities"] if (name := key(entity["name"]))]


def mentions(texts: Sequence[Sequence[str]], known: Iterable[Name]) -> list[set[Name]]:
    """The known names in each text, given as its folded words."""
    wanted, lengths = set(known), defaultdict(set)
    for name in wanted:
        lengths[name[0]].add(len(name))
    return [
        {
            name
            for at, word in enumerate(text)
            if word in lengths
            for length in lengths[word]
            if (name := tuple(text[at : at + length])) in wanted
        }
        for text in texts
    ]


def _capitalised(text: str) -> Iterator[tuple[int, int, bool]]:
    """Each such word, and whether it has its capital only for opening a sentence."""
    not_names = _NOT_NAMES - words.acronyms(text)
    for start, end in sentences.spans(text):
        for number, word in enumerate(words.WORD.finditer(text, start, end)):
            if len(word[0]) > 1 and word[0][0].isupper() and words.fold(word[0]) not in not_names:
                yield *word.span(), number == 0 or bool(_AFTER_COLON.match(text, word.start()))
