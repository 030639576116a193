"""Case endings and attached particles in scripts other than Latin, so that "Ивану" meets "Иван".

Snowball's stemmers read the end of a name as that of a verb, and differently for each case. These only
strip, and strip every form of a word to the same root. They take folded words.
"""

from common import patterns

# A script, its endings, and the fewest letters to leave. Endings come off until none is left.
_ENDINGS = (
    ("Cyrillic", "[аеиоуыэюяіїєь]", 2),
    ("Cyrillic", "[аеиоуыяі][мх]|[ое][вг]", 3),
    ("Greek", "[αεηιουω][σν]?", 3),
    ("Arabic", "ات|ون|ين|ها|نا|[ةهيا]", 3),
    ("Hebrew", "ים|ות|[הי]", 3),
)
_PATTERNS = [
    patterns.compile(rf"(?<=\p{{{script}}}{{{least}}})(?:{end})$") for script, end, least in _ENDINGS
]
# A Korean word takes one or two particles, and many names are a single syllable.
_PARTICLES = patterns.compile(
    r"(?<=\p{Hangul})이?(?:에게서?|한테서?|에서|으로|께서?|부터|까지|하고|이랑|랑|[에로와과의])?[은는이가을를도]?$"
)
# Conjunctions, prepositions and the article are written as the start of the next word.
_PREFIXES = patterns.compile(r"(?:(?=\p{Arabic})[وف]?(?:[بك]?ال|لل|[بكل])?|ו?[בכלמש]?ה?)(?=\p{L}{2})")
_POINTS = patterns.compile("[\u0591-\u05c7\u064b-\u065f\u0640]")


def root(word: str) -> str:
    word = _PARTICLES.sub("", _POINTS.sub("", word)) or word
    while shorter := next((word[: end.start()] for one in _PATTERNS if (end := one.search(word))), ""):
        word = shorter
    return word


def without_prefixes(word: str) -> list[str]:
    """What an Arabic or Hebrew word may be once its first letters are read as prefixes."""
    word = _POINTS.sub("", word)
    prefixes = _PREFIXES.match(word)
    return [word[length + 1 :] for length in range(prefixes.end() if prefixes else 0)]
