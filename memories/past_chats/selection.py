"""Which passages go together: a question with its answer, and a fix with what the user said of it."""

from collections.abc import Iterator, Sequence

from memories.past_chats.candidates import Candidate
from memories.past_chats.search import Found

# For each of the best matches: how many later messages it brings, and its share of the room. The best
# follows the conversation further, since the first fix that was offered is often not the one that worked.
_EXCHANGES = ((4, 0.6), (2, 0.3), (2, 0.2))
_ENDING_SHARE = 0.7
_ASIDES_SHARE = 0.5


def groups(found: Found) -> Iterator[tuple[list[Candidate], float]]:
    """Passages in the order in which they deserve room, each group with the share of it that it may take."""
    yield found.ending, _ENDING_SHARE if found.matches else 1
    yield found.openings, _ENDING_SHARE
    ranked = [hit.passage for hit in found.hits]
    for match, (following, share) in zip(_apart(found), _EXCHANGES, strict=False):
        yield _exchange(match, ranked, following), share
    yield [*ranked, *found.ending, *found.openings], 1
    yield found.asides, _ASIDES_SHARE


def _apart(found: Found) -> Iterator[Candidate]:
    """The matches, best first, less those next to a better one."""
    seen: list[Candidate] = []
    for match in (hit.passage for hit in found.matches):
        if not any(_distance(one, match) in (-1, 0, 1) for one in seen):
            seen.append(match)
            yield match


def _exchange(match: Candidate, ranked: Sequence[Candidate], following: int) -> list[Candidate]:
    """The match, then the best passage of each message around it, then the rest of those messages."""
    # An answer comes with its question, and ends on the user's turn as a question's exchange does.
    steps = [0, *range(1, following + 1)] if match.from_user else [0, -1, *range(1, following)]
    distances = [(one, _distance(match, one)) for one in ranked]
    messages = [[one for one, distance in distances if distance == step] for step in steps]
    rest = [part for parts in messages for part in sorted(parts, key=lambda part: part.index)]
    return [match, *(parts[0] for parts in messages if parts), *rest]


def _distance(start: Candidate, end: Candidate) -> int | None:
    return end.position - start.position if start.conversation_id == end.conversation_id else None
