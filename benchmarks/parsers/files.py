"""The readers of imported files, each with the shapes that strain its patterns and loops.

A refusal stops the run unless it is the one expected, so no row measures a size limit instead of a reader.
"""

import io
import json
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from unittest import mock

from benchmarks.parsers.growth import Parser, Shape, repeated
from common import decoding
from common.errors import Invalid
from transfer import escaping, readers
from transfer.readers import bounds, jsonstream

_PIECE_CHARS = 64
_LIMITS = ("MAX_TEXT_BYTES", "MAX_ENTRY_BRACKETS", "MAX_ENTRIES", "MAX_FACTS", "MAX_OTHER_ENTRIES")


def without_limits() -> ExitStack:
    """A fast machine needs inputs larger than a file may be."""
    lifted = ExitStack()
    for limit in _LIMITS:
        lifted.enter_context(mock.patch.object(bounds, limit, 10**9))
    return lifted


def _read(content: str | bytes) -> None:
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    readers.read(file, keep=lambda conversation: None)


def _refused(cause: str, parse: Callable[[str], None]) -> Callable[[str], None]:
    def expect(text: str) -> None:
        try:
            parse(text)
        except Invalid as error:
            if cause in error.message:
                return
            raise
        raise AssertionError(f"This input was meant to be refused with “{cause}”.")

    return expect


def _stream(text: str) -> None:
    jsonstream.starts_like_json(text)
    cursor = jsonstream.Cursor(text[at : at + _PIECE_CHARS] for at in range(0, len(text), _PIECE_CHARS))
    cursor.skip()
    cursor.finish()


def _decode(content: bytes) -> None:
    file = io.BytesIO(content)
    with suppress(decoding.Damaged):
        for _piece in decoding.pieces(file, decoding.detect(file)):
            pass


def _encoded(unit: str, encoding: str, after: bytes = b"") -> Shape:
    return lambda size: repeated(unit)(size).encode(encoding) + after


def _line(unit: str, before: str = "", after: str = "") -> Shape:
    """A list with one good fact, since a file without any is refused."""
    return repeated(unit, f"- Likes tea\n\n{before}", after)


def _within(document: Callable[[str], object], unit: str, before: str = "", after: str = "") -> Shape:
    return lambda size: json.dumps(document(repeated(unit, before, after)(size)))


def _nested(opening: str, closing: str) -> Shape:
    return lambda size: f"{opening * (size // 4)}1{closing * (size // 4)}"


def _staircase(size: int) -> str:
    return "- Likes tea\n" + "".join(f"{'  ' * depth}- a\n" for depth in range(int(size**0.5)))


def _fact_with(key: str) -> Callable[[str], object]:
    return lambda value: ["Likes tea", {"text": "Rows", key: value}]


def _long_scope(size: int) -> str:
    return json.dumps({"scope": {"user_id": "é " * (size // 4)}, "data": [{"memory": "a"}] * (size // 200)})


def _export(**lists: object) -> str:
    return json.dumps({"format": "souvenir", "version": 1, **lists})


def _long_history(size: int) -> str:
    revision = {"action": "added", "actor": "user", "after": {"text": "a"}, "created_at": "2024-01-01T00:00Z"}
    return _export(facts=[{"text": "a", "history": [revision] * (size // 100)}])


def _chatgpt(*texts: str) -> list[object]:
    messages = ({"author": {"role": "user"}, "content": {"parts": [text]}} for text in texts)
    return [
        {"mapping": {str(at): {"parent": str(at - 1), "message": one} for at, one in enumerate(messages)}}
    ]


def _leaves(size: int) -> str:
    message = {"author": {"role": "user"}, "content": {"parts": ["a"]}, "create_time": 1.7e9}
    return json.dumps([{"mapping": {str(at): {"message": message} for at in range(size // 100)}}])


def _claude(size: int) -> str:
    messages = [
        {"uuid": str(at), "parent_message_uuid": str(at - 1), "sender": "human", "text": "a"}
        for at in range(size // 80)
    ]
    return json.dumps([{"chat_messages": messages}])


def _open_webui(text: str) -> list[object]:
    return [
        {"chat": {"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": text}]}}
    ]


def _beside_a_chat(document: Callable[[str], list[object]]) -> Callable[[str], object]:
    """An overlong message is parsed and then skipped, which must not leave the file empty."""
    return lambda text: [*_chatgpt("a"), *document(text)]


def _memories(text: str) -> object:
    return [{"conversations_memory": text, "project_memories": ["Likes tea"]}]


def _zipped(names: Callable[[int], list[str]]) -> Shape:
    def make(size: int) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name in ["conversations.json", *names(size)]:
                archive.writestr(name, '["a"]')
        return file.getvalue()

    return make


_CHATGPT, _OPEN_WEBUI = _beside_a_chat(_chatgpt), _beside_a_chat(_open_webui)
_TABLE = "text,date\nLikes tea,\n"
_OWN_MARKDOWN = f"{escaping.MARKDOWN_MARK}\n- Likes tea\n"

PARSERS = [
    Parser(
        "decoding",
        _decode,
        {
            "UTF-8": _encoded("thé\n", "utf-8"),
            "UTF-16": _encoded("thé\n", "utf-16-le"),
            "Windows-1252": _encoded("ééé ", "cp1252"),
            "damaged at the end": _encoded("thé\n", "utf-8", b"\xff"),
        },
        # It is so quick that a smaller input would measure the processor's cache.
        smallest=4 * decoding.CHUNK,
    ),
    Parser(
        "JSON stream",
        _stream,
        {
            "tiny items": repeated("1,", "[", "1]"),
            "one endless string": repeated("a\\n", '["', '"]'),
            "one endless number": repeated("1", "[0.", "]"),
            "one wide entry": repeated("[],", "[[", "1]]"),
            "endless spaces": repeated(" ", "[", "1]"),
            "spaces in an entry": repeated("\n", "[[", "1]]"),
            "spaces before it": repeated(" ", "", "[]"),
            "deep entries": repeated("[" * 90 + "]" * 90 + ",", "[", "1]"),
        },
    ),
    Parser(
        "JSON stream, cut",
        _refused("ends too early", _stream),
        {"unclosed string": repeated("a", '["'), "unclosed entry": repeated('"a":1,', "[{")},
    ),
    Parser(
        "JSON stream, deep",
        _refused("levels deep", _stream),
        {"lists": _nested("[", "]"), "objects": _nested('{"a":', "}")},
    ),
    Parser(
        "lists",
        _read,
        {
            "tiny items": _line("- a\n"),
            "one endless line": _line("a "),
            "endless spaces": _line(" ", "-", "a"),
            "blank lines": _line("\n"),
            "one wrapped item": _line("   a\n", "- a\n"),
            "headings": _line("# a\nb:\n"),
            "ever deeper items": _staircase,
            "unclosed stars": _line(" **a"),
            "unclosed underscores": _line(" _a"),
            "underscores in a word": _line("a_", "_"),
            "unclosed comments": _line("<!--a"),
            "unclosed colour codes": _line("\x1b[1;"),
            "combining marks": _line("\u0301\u0316\u200b", "a"),
            "comments": repeated("// a\n"),
            "own Markdown, tiny items": repeated("- a\n", _OWN_MARKDOWN),
            "own Markdown, escapes": repeated("\\*&#1", _OWN_MARKDOWN),
        },
    ),
    Parser(
        "tables",
        _read,
        {
            "tiny rows": repeated("a,1/13/24\n", _TABLE),
            "endless cells": repeated(",", _TABLE),
            "a cell of lines": repeated("a\n", _TABLE + '"', '",'),
            "spaces after a quote": repeated(" ", _TABLE + '"a"', ","),
            "padded quotes": repeated('a" ', _TABLE),
            "formula guards": repeated(";'''", _TABLE),
            "an endless date": repeated("1 ", _TABLE + "a,"),
            "one column, doubled quotes": repeated('a""', 'text\nLikes tea\n"', '"'),
            "one column, cells of lines": repeated('"a' + "\n" * 400 + '"\n', "text\nLikes tea\n"),
        },
    ),
    Parser(
        "JSON facts",
        _read,
        {
            "tiny facts": repeated('"a",', "[", '"a"]'),
            "bad entries": repeated("1,", '["a",', "1]"),
            "many keys": lambda size: json.dumps([{"text": "a"} | {f"k{at}": 1 for at in range(size // 9)}]),
            "many lists": repeated('"facts":["a"],', "{", '"a":1}'),
            "an endless owner": _within(_fact_with("user_id"), "a "),
            "endless metadata": _within(_fact_with("metadata"), "1,", '{"a":[', "1]}"),
            "a long scope over many facts": _long_scope,
            "export, tiny facts": lambda size: _export(facts=[{"text": "a"}] * (size // 15)),
            "export, long history": _long_history,
        },
    ),
    Parser(
        "chats",
        _read,
        {
            "ChatGPT, one long thread": lambda size: json.dumps(_chatgpt(*"a" * (size // 100))),
            "ChatGPT, many leaves": _leaves,
            "ChatGPT, unclosed widgets": _within(_CHATGPT, "\ue200a【1†"),
            "ChatGPT, an endless entity": _within(_CHATGPT, "entity", "\ue200", "\ue201"),
            "ChatGPT, spaces in an entity": _within(_CHATGPT, " ", '\ue200entity\ue202["a","b"', "c\ue201"),
            "Claude, one long thread": _claude,
            "Open WebUI, unclosed details": _within(_OPEN_WEBUI, '<details type="reasoning"'),
            "tiny conversations": lambda size: json.dumps(
                [
                    {"uuid": str(at), "chat_messages": [{"sender": "human", "text": "a"}]}
                    for at in range(size // 70)
                ]
            ),
        },
    ),
    Parser(
        "Claude's memories",
        _read,
        {
            "tiny sentences": _within(_memories, "Go on. "),
            "quoted sentences": _within(_memories, 'He said "Go." Then left. '),
            "unclosed front matter": _within(_memories, "a: b\n--- a\n", "---\n"),
            "unclosed links": _within(_memories, "[[a"),
            "headings": _within(_memories, "**a**\n_b_\n"),
            "spaces after a heading": _within(_memories, " ", "**a**", "b"),
        },
    ),
    Parser(
        "ZIP",
        _read,
        {
            "many other files": _zipped(lambda size: [f"{at}.png" for at in range(size // 100)]),
            "many parts": _zipped(lambda size: [f"conversations-{at}.json" for at in range(size // 100)]),
            "deep folders": _zipped(lambda size: [f"{'memories/' * 50}{at}" for at in range(size // 1000)]),
        },
    ),
]
