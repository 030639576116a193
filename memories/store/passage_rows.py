"""The forms in which a passage is searched, and taking them away."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from django.db import models
from django.db.models import Func, QuerySet
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from accounts.models import User
from common.reused_sql import fixed
from memories.models import Centre, Passage
from memories.text import words

Vector = NDArray[np.float32]
# PostgreSQL refuses a lexeme of over 2,046 bytes, and no one searches for a word this long.
_LONGEST_STEM = 100
_PACKED = fixed(Func("vector", function="vector_send", output_field=models.BinaryField()))


def centre(user: User, embedder: str, size: int) -> Vector:
    """What to subtract from a vector before taking its signs. It is zero while the user has few passages."""
    packed = Centre.objects.filter(user=user, embedder=embedder).values_list(_PACKED, flat=True).first()
    found = np.frombuffer(packed, ">f4", offset=4).astype(np.float32) if packed else None
    return found if found is not None and len(found) == size else np.zeros(size, np.float32)


def signs(centred: Vector) -> str:
    """One bit for each dimension of `vector - centre(…)`."""
    return ((centred > 0).astype(np.uint8) + ord("0")).tobytes().decode()


def nearest(among: QuerySet[Passage], *, embedder: str, centred: Vector) -> QuerySet[Passage]:
    """The passages that have a comparable vector, by how few of their signs differ from a query's."""
    sized = RawSQL("length(signs) = %s", [len(centred)], models.BooleanField())
    differing = RawSQL("bit_count(signs # %s::varbit)", [signs(centred)], models.IntegerField())
    return among.filter(sized, embedder=embedder).order_by(differing)


def lexemes(text: str) -> str:
    """A text's search terms as a `tsvector` literal. Query it with a `tsquery` literal, not `to_tsquery`."""
    places: dict[str, list[str]] = defaultdict(list)
    for place, stem in enumerate(words.search_terms(text), 1):
        if len(stem) <= _LONGEST_STEM:
            places[stem].append(str(place))
    # Stems hold only letters, digits and marks, so none needs escaping.
    return " ".join(f"'{stem}':{','.join(own)}" for stem, own in places.items())


def with_any_stem(among: QuerySet[Passage], stems: Iterable[str]) -> QuerySet[Passage]:
    query = " | ".join(f"'{stem}'" for stem in stems if len(stem) <= _LONGEST_STEM)
    matches = RawSQL("stems @@ %s::tsquery", [query], output_field=models.BooleanField())
    return among.filter(matches) if query else among.none()


def erase(among: QuerySet[Passage]) -> int:
    """Leave only the rows, which keep their messages from being included again."""
    return among.exclude(state=Passage.State.ERASED).update(
        state=Passage.State.ERASED, text="", fact_ids=[], stems=None, vector=None, embedder="", signs=None
    )
