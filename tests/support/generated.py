"""Seeded inputs for the property tests of parsers."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

# The same examples in every run, and no verdict that depends on the machine's speed.
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.too_slow],
)

# Unicode 15 added it, so the `regex` package knows it as a digit and Python 3.11 does not.
KAWI_THREE = "\U00011f53"
# Characters that change length with their case, are digits or line breaks only to some, or are invisible.
ODD = [*"İßﬁ½²٣３\u0301\u200b\u00a0\u2028\x85\x1c\r\t\ufeff😀潮", KAWI_THREE]


def mixes(*pieces, most=20):
    """Texts made mostly of a parser's own signs, in any order."""
    own = st.sampled_from(pieces)
    piece = st.one_of(own, own.map(" {}".format), own.map("{} ".format), st.sampled_from(ODD))
    return st.lists(piece, max_size=most).map("".join)


@st.composite
def mutations(draw, whole, noise):
    """A text or bytes with a few parts dropped, doubled or overwritten, and perhaps cut short."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(whole)))
        end = start + draw(st.sampled_from([0, 1, 2, 10, len(whole)]))
        whole = whole[:start] + draw(noise | st.sampled_from([whole[:0], whole[start:end] * 2])) + whole[end:]
    return whole


def in_pieces(text, size):
    return (text[at : at + size] for at in range(0, len(text), size))


def are_apart_within(spans, text):
    """Whether the spans are in order, inside the text, not empty, and never overlap."""
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return edges == sorted(edges) and all(start < end for start, end in spans)


def is_left_of(part, whole):
    """Whether dropping characters from `whole` can give `part`."""
    rest = iter(whole)
    return all(character in rest for character in part)
