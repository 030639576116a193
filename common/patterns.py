"""Regular expressions with Unicode properties, from the `regex` package.

Left to itself, that package lets go of Python's lock around every match, however short. In a busy process,
getting the lock back costs far more than the match did. These patterns keep it, as those of `re` do.
"""

from functools import lru_cache, partial
from typing import Any, TypeAlias, cast

import regex
from regex import DOTALL as DOTALL
from regex import IGNORECASE as IGNORECASE
from regex import MULTILINE as MULTILINE
from regex import REVERSE as REVERSE
from regex import escape as escape

Pattern: TypeAlias = "regex.Pattern[str]"
Match: TypeAlias = "regex.Match[str]"

_MATCHING = ("findall", "finditer", "fullmatch", "match", "search", "split", "splititer", "sub", "subn")


class _KeepingTheLock:
    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        for name in _MATCHING:
            setattr(self, name, partial(getattr(pattern, name), concurrent=False))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pattern, name)


@lru_cache(maxsize=512)
def compile(source: str, flags: int = 0, **lists: Any) -> Pattern:
    r"""Cached, so it may be called where the pattern is used. Tuples in `lists` fill its `\L<name>`."""
    return cast(Pattern, _KeepingTheLock(regex.compile(source, flags, **lists)))
