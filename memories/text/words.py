"""Splitting and comparing text, blind to case, accents and word endings."""

import hashlib
import unicodedata
from functools import lru_cache

import Stemmer

from common import patterns
from memories.text import inflections

# Marks belong to their word: in Indic scripts they are its vowels.
WORD = patterns.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c\u200d]*")
# The letters of scripts that are written without spaces.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = patterns.compile(f"([{UNSPACED}]+)")
_HAN = patterns.compile(r"\p{Han}")
_LETTER = patterns.compile(r"\X")
_ACCENT = patterns.compile("[\u0300-\u036f]")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae", "\u2019": "'", "\u2018": "'"})

_ENGLISH = """
a about after again all also am an and any are as at be because been before being both but by can could d
did do does doing don for from had has have having he her here hers him his how i if im in into is it its
just ll m me more most my myself no not now of on or our ours out re really s she should so some such t than
that the their them then there these they this those to too up us user ve very was we were what when where
which while who whom why will with would you your yours
"""
_FRENCH = """
ai as au aussi aux avec avez avoir avons c ce ces cet cette comme comment dans de des du elle elles en es
est et ete etes etre eu il ils j je l la le les leur leurs lui ma mais me mes moi mon n ne nos notre nous
ont ou par pas plus pour qu quand que quel quelle quelles quels qui quoi sa se ses si sommes sont suis sur
ta te tes toi ton tres tu un une utilisateur utilisatrice vos votre vous y
"""
FUNCTION_WORDS = frozenset((_ENGLISH + _FRENCH).split())


def fold(text: str) -> str:
    """Lower case without accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_LIGATURES)


def fold_in_place(text: str) -> str:
    """Folded letter by letter, so that a position in it is the same position in the text."""
    return "".join(map(_folded_letter, text))


def words(text: str) -> list[str]:
    """The folded words of a text. Scripts without spaces give overlapping pairs of characters."""
    found: list[str] = []
    for index, run in enumerate(_UNSPACED_RUN.split(fold(text))):
        if index % 2:
            letters = _LETTER.findall(run)
            found += ["".join(letters[at : at + 2]) for at in range(max(1, len(letters) - 1))]
        else:
            found += WORD.findall(run)
    return found


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """One stem for a folded word, English or French.

    A fact is too short to detect its language, so both stemmers apply. French goes again last because the
    English one restores endings that it removes ("living" and "lives" must meet).
    """
    # A Stemmer must not be shared between threads, and is cheap to make.
    french, english = Stemmer.Stemmer("french", 0), Stemmer.Stemmer("english", 0)
    return str(french.stemWord(english.stemWord(french.stemWord(word))))


def stems(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    meant = acronyms(text)
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS or word in meant]


def search_terms(text: str) -> list[str]:
    """Like `stems`, but looser in other scripts. It suits ranking, and proves nothing about two texts.

    Words lose their case endings and particles, and each Chinese character also counts by itself, since it
    can be a whole name.
    """
    meant, terms = acronyms(text), _HAN.findall(fold(text))
    for word in words(text):
        if word.isascii():
            terms += [stem(word)] if word not in FUNCTION_WORDS or word in meant else []
        elif not _HAN.fullmatch(word):
            forms = (word, *inflections.without_prefixes(word))
            terms += dict.fromkeys(inflections.root(stem(form)) for form in forms)
    return terms


def acronyms(text: str) -> set[str]:
    """Folded, the words that capitals set apart from function words: IT, US. Not in a shouted text."""
    if text.isupper() and len(text.split()) > 1:
        return set()
    return {fold(word) for word in WORD.findall(text) if len(word) > 1 and word.isupper()}


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing, apostrophes or a final full stop."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_LIGATURES).split())
    return hashlib.sha256(plain.rstrip(".! ").encode()).hexdigest()[:32]


@lru_cache(maxsize=4096)
def _folded_letter(letter: str) -> str:
    return fold(letter)[:1] or letter
