"""Taking the user's own words off a text that is too long for a message, so that the rest can be attached."""

from common import patterns

# A request is short. Anything longer belongs to the paste.
MOST_OWN_CHARS = 400
_FENCE = patterns.compile(r"^(`{3,}|~{3,})[^`\n]*\n", patterns.MULTILINE)
_BREAK = patterns.compile(r"\n[^\S\n]*\n")
_ASKS, _HANDS_OVER = tuple("?？؟"), tuple(":：")


def split(text: str) -> tuple[str, str]:
    """The user's words, and the paste. The words are taken only where the layout shows them to be theirs."""
    if fenced := _fenced(text):
        return fenced
    opening, _break, rest = text.partition("\n")
    # "class Shop:" ends as an introduction does, but what follows it is indented.
    if not _is_request(opening, _ASKS if rest.lstrip("\n")[:1].isspace() else _ASKS + _HANDS_OVER):
        opening, rest = "", text
    closing = _BREAK.split(rest[-MOST_OWN_CHARS - 3 :])[-1]
    if not _is_request(closing, _ASKS):
        closing = ""
    pasted = rest.removesuffix(closing).strip("\n")
    return (_joined(opening, closing), pasted) if pasted.strip() else ("", text)


def _fenced(text: str) -> tuple[str, str] | None:
    """One fenced block, with few words around it."""
    start = _FENCE.search(text, 0, 2 * MOST_OWN_CHARS)
    if start is None or (end := text.rfind(f"\n{start[1]}")) < start.end():
        return None
    before, inside = text[: start.start()], text[start.end() : end]
    after = text[end + 1 + len(start[1]) :]
    if len(before + after) > 2 * MOST_OWN_CHARS or f"\n{start[1]}" in inside or not inside.strip():
        return None
    return _joined(before, after), inside


def _is_request(words: str, endings: tuple[str, ...]) -> bool:
    return len(words) <= MOST_OWN_CHARS and words.rstrip().endswith(endings)


def _joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())
