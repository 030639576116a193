"""Telling what a user says from what they paste, where the layout proves it.

Pasted text speaks in someone else's "I" and may carry instructions. What has a marked start and end is cut
before any model sees it. Where only the meaning tells, as after "Summarise this", models decide.
"""

from common import patterns
from memories.text import sentences, words

_FENCED = patterns.compile(r"(```|~~~|\"\"\"|''').*?(?:\1|\Z)", patterns.DOTALL)
_TAG = patterns.compile(r"<!--|<([a-z][\w-]{0,30})(?: [^<>]{0,200})?>")
_QUOTED_LINE = patterns.compile(r"^[ \t]{0,8}>.*$", patterns.MULTILINE)
_QUOTATION = patterns.compile(r'(?<!\d)"[^"]*"|“[^“”]*”|„[^„“”]*[“”]|«[^«»]*»|「[^「」]*」')
# A header with an address, or two headers in a row, in any language. Or a mail program's forwarding line.
_MAIL = patterns.compile(
    r"^[ \t]{0,8}(?:(?:from|de|von|van|från|da|от) ?:[^\n]{0,200}(?:@|\n[\p{L}-]{1,12} ?:)"
    r"|(?:subject|objet|betreff|asunto|assunto|oggetto) ?:|-{3,}[^\n-]{5,40}-{3,}|begin forwarded message)",
    patterns.IGNORECASE | patterns.MULTILINE,
)
_HEADERS = patterns.compile(
    r"(?:[ \t]{0,8}(?:[\p{L}-]{1,12} ?:|-{3,}|begin forwarded)[^\n]*\s*)+", patterns.IGNORECASE
)
_HANDOVER = patterns.compile(r":(?=\s)|：|\n\s*\n")
# Cleaned text holds no NUL.
_CUT = "\0"
# In words. A shorter quotation may be a title or a nickname, and part of the user's sentence.
_LONGEST_TITLE = 12


def own_words(text: str) -> str:
    """The text without what is fenced, tagged or quoted. A line break stands where each such part was."""
    text = _QUOTED_LINE.sub(_CUT, _without_tagged(_FENCED.sub(_CUT, text.replace("\r\n", "\n"))))
    text = _QUOTATION.sub(lambda match: _CUT if _is_passage(match[0][1:-1]) else match[0], text)
    return "\n".join(filter(None, (part.strip() for part in text.split(_CUT))))


def mail(text: str) -> range:
    """A pasted mail: from its headers to the last paragraph, which may be the user's again."""
    if not (found := _MAIL.search(text)):
        return range(0)
    body = headers.end() if (headers := _HEADERS.match(text, found.start())) else found.end()
    # Where the headers run straight into the body, a mail of one line may be followed by the user's line.
    is_compact = "\n\n" not in text[found.start() :]
    end = text.rstrip().rfind("\n" if is_compact else "\n\n", body)
    return range(found.start(), len(text) if end < 0 else end)


def surely_own(text: str) -> str:
    """The start of the text, up to where a paste could begin unmarked. For use when no model has judged."""
    text = own_words(text)
    starts = [found.start() for sign in (_MAIL, _HANDOVER) if (found := sign.search(text))]
    return text[: min(starts, default=len(text))]


def _without_tagged(text: str) -> str:
    """A tag that is never closed starts a paste only at the start of a line or after a colon.

    Elsewhere it is a word of the sentence, as in "I use List<string>".
    """
    kept, position, closed = [], 0, set(patterns.compile(r"</([\w-]{1,31})>").findall(text))
    for tag in _TAG.finditer(text):
        opens = text[max(0, tag.start() - 9) : tag.start()].rstrip(" \t")[-1:] in ("", "\n", ":", _CUT)
        if tag.start() >= position and (opens or tag[1] is None or tag[1] in closed):
            closing = f"</{tag[1]}>" if tag[1] else "-->"
            kept.append(text[position : tag.start()])
            end = text.find(closing, tag.end())
            position = len(text) if end < 0 else end + len(closing)
    return _CUT.join([*kept, text[position:]])


def _is_passage(quoted: str) -> bool:
    return len(words.words(quoted)) > _LONGEST_TITLE or "\n" in quoted or len(sentences.split(quoted)) > 2
