"""Finding bare web and mail addresses in a reply."""

import re

from linkify_it import LinkifyIt
from linkify_it.main import Match

# No space follows these, so the words after one would be taken for more of the address.
_CJK_MARKS = "\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
_CJK_PUNCTUATION = re.compile(f"[{_CJK_MARKS}]")
_FIRST_RUN = re.compile(f"[^\\s{_CJK_MARKS}]*")
_AFTER_WWW = re.compile(r"^[\w-]+(\.[\w-]+)+(/[\w/%?=&#.~-]*[\w/])?", re.ASCII)


class AddressFinder(LinkifyIt):  # type: ignore[misc]
    """A name with no scheme is as often a file, such as main.py, unless it starts with "www."."""

    def __init__(self) -> None:
        www = {"validate": _AFTER_WWW, "normalize": _add_scheme}
        super().__init__({"ftp:": None, "//": None, "www.": www}, {"fuzzy_link": False})

    def match(self, text: str) -> list[Match] | None:
        found: list[Match] | None = super().match(_CJK_PUNCTUATION.sub(" ", text))
        return found

    def match_at_start(self, text: str) -> Match | None:
        # It is given the rest of the paragraph for each address, so it must not read all of that.
        run = _FIRST_RUN.match(text)
        return super().match_at_start(run[0]) if run else None


def _add_scheme(finder: LinkifyIt, match: Match) -> None:
    match.url = f"https://{match.url}"
