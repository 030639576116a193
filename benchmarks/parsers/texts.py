"""The parsers of messages and replies, each with the shapes that strain its patterns and loops."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from benchmarks.parsers.growth import Parser, repeated
from chat.replies import markdown
from memories.text import dates, names, pastes, pieces, quantities, secrets, sentences
from providers import structured, thinking
from providers.base import ModelError

_TODAY = date(2026, 3, 11)
_ANY_TEXT = {
    "one endless word": repeated("a"),
    "one endless line": repeated("so Ada went "),
    "endless spaces": repeated(" ", "a", "b"),
    "endless line breaks": repeated(" \n", "a", "b"),
    "tiny sentences": repeated("Go on. "),
}
_SENTENCES = {
    **_ANY_TEXT,
    "full stops": repeated("."),
    "initials": repeated("A. "),
    "abbreviations": repeated("Dr. "),
    "stops without spaces": repeated("a.B"),
    "Chinese sentences": repeated("好。"),
    "quoted sentences": repeated('He said "Go." Then left. '),
    "brackets": repeated("(a) b. "),
    "unclosed brackets": repeated("(Go on. "),
    "unclosed quotes": repeated("“Go on. "),
    "apostrophes": repeated("Go 'on. "),
    "mail addresses": repeated("a@b.co Go. "),
    "numbered items": repeated("1. Go "),
    "sentences in one quotation": repeated("Go on. ", '"', '"'),
}


def _pastes(text: str) -> None:
    pastes.surely_own(text)
    pastes.mail(text)


def _dates(text: str) -> None:
    dates.find(text, today=_TODAY, planned=True)
    dates.end_of_stay(text, first=_TODAY)


def _weeks_and_weekdays(size: int) -> str:
    return "".join(f"I ran {count % 999} weeks ago, on Monday. " for count in range(size // 32))


def _days_and_weekdays(size: int) -> str:
    return "".join(f"{_TODAY - timedelta(count)} Monday " for count in range(size // 18))


def _namesakes(size: int) -> list[names.Name]:
    return [("doctor", f"no{count}") for count in range(size // 12)]


def _json(text: str) -> None:
    with suppress(ModelError):
        structured.parse_json(text)


def _in_pieces(start: Callable[[], Callable[[str], object]]) -> Callable[[str], None]:
    def stream(text: str) -> None:
        feed = start()
        for at in range(0, len(text), 20):
            feed(text[at : at + 20])

    return stream


def _long_fence(size: int) -> str:
    return "`" * (size // 2) + "a" * (size // 2) + "`\nSo</think>"


PARSERS = [
    Parser(
        "pastes",
        _pastes,
        {
            **_ANY_TEXT,
            "unclosed fence": repeated("a``", "```"),
            "tiny fences": repeated("```a``` "),
            "unclosed tags": repeated("a <b> "),
            "tags closed too early": repeated("a <b> ", "</b>"),
            "tiny tags": repeated("<b>a</b>"),
            "unclosed quotes": repeated("“a «b „c 「d "),
            "tiny quotations": repeated('"a" '),
            "a quotation of marks": repeated("(!) ", '"', '"'),
            "quoted lines": repeated("> a\n"),
            "headers": repeated("From: a@b\n"),
            "dashes": repeated("-"),
        },
    ),
    Parser(
        "dates",
        _dates,
        {
            **_ANY_TEXT,
            "digits": repeated("1"),
            "written dates": repeated("15 March 2024, "),
            "bare months": repeated("in May "),
            "relative dates": repeated("next week "),
            "unfinished phrases": repeated("in 3 for the next "),
            "endings of a future": repeated("ing", "in 2 days ", "s"),
            "Chinese dates": repeated("3月5日明天"),
        },
    ),
    Parser(
        "dates, past",
        lambda text: dates.past_periods(text, today=_TODAY),
        {
            "weekdays": repeated("Monday "),
            "years": repeated("1999 "),
            "one week and weekdays": repeated("last week Monday "),
            "many weeks and weekdays": _weeks_and_weekdays,
            "days and weekdays": _days_and_weekdays,
        },
    ),
    Parser(
        "maths",
        markdown.render,
        {
            "prices": repeated("$5 and "),
            "dollars": repeated("$"),
            "escaped dollars": repeated("\\$", "$"),
            "unclosed brackets": repeated("\\( \\[ "),
            "tiny formulas": repeated("$x$ "),
            "unclosed blocks": repeated("\\[\n"),
            "tiny blocks": repeated("$$\nx\n$$\n"),
            "unreadable formulas": repeated("$\\no{$ "),
            "formulas in one row": repeated("$a|b$ ", "| a |\n|---|\n| "),
            "deep formulas": repeated("$" + "{" * 200 + "x" + "}" * 200 + "$ "),
            "unclosed blocks in a quotation": repeated("> \\[ a\n"),
            "an endless line in a block": repeated("a ", "$$\n", "\n$$"),
        },
    ),
    Parser(
        "maths, streamed",
        _in_pieces(lambda: markdown.LiveRenderer().feed),
        {"tiny blocks": repeated("$$\nx\n$$\n\n"), "paragraphs": repeated("It is $x$, for $5.\n\n")},
    ),
    Parser(
        "markdown habits",
        markdown.render,
        {
            "stars": repeated("*", "注"),
            "unclosed emphasis": repeated("注**：a "),
            "addresses in one paragraph": repeated("See https://example.org/a，"),
            "tiny emphases": repeated("**注：**不"),
            "breaks in one cell": repeated("a<br>", "| a |\n|---|\n| "),
            "tiny rows": repeated("| `a`<br> |\n", "| a |\n|---|\n"),
        },
    ),
    Parser(
        "secrets",
        secrets.redact,
        {
            **_ANY_TEXT,
            "digits": repeated("1"),
            "groups of digits": repeated("4111 "),
            "labels": repeated("password is key pin "),
            "labels without spaces": repeated("密码"),
            "spaces after a label": repeated(" ", "password"),
            "key prefixes": repeated("eyJ-sk-"),
            "unfinished tokens": repeated("eyJaaaaaaaaa."),
            "unclosed private keys": repeated("-----BEGIN PRIVATE KEY-----"),
            "addresses": repeated("://a:"),
            "account numbers": repeated("FR76 "),
        },
    ),
    Parser("sentences", sentences.split, _SENTENCES),
    Parser(
        "pieces",
        pieces.cut,
        {
            **_ANY_TEXT,
            "tiny paragraphs": repeated("a\n\n"),
            "tiny lines": repeated("a\n"),
            "tiny listings": repeated("```\na\n```\n"),
            "unclosed listing": repeated("``` a\n", "````\n"),
            "backticks": repeated("`"),
            "backticks in a listing": repeated("`", "```\n", "a"),
            "spaces in a listing": repeated(" ", "```\n", "a"),
        },
    ),
    Parser(
        "quantities",
        lambda text: quantities.differ(text, text),
        {
            "digits": repeated("1"),
            "one endless number": repeated("1,000"),
            "thousands": repeated(",000", "1", "0"),
            "tiny quantities": repeated("-5 kg "),
            "symbols": repeated("$ -"),
            "an endless unit": repeated("g", "5 "),
        },
    ),
    Parser(
        "names",
        names.find,
        {
            **_ANY_TEXT,
            "one endless name": repeated("Ada "),
            "openings after a name": repeated(f"Go {'o' * 200}\n", "so Ada\n"),
            "colons": repeated("a: Ada "),
        },
    ),
    Parser("names, known", lambda known: names.mentions(known, known), {"one first word": _namesakes}),
    Parser(
        "thinking",
        lambda text: (thinking.split(text), thinking.strip_thinking(text)),
        {
            "unclosed block": repeated("a <", "<think>"),
            "endless spaces": repeated(" ", "", "a</think>"),
            "opening tags": repeated("<think>"),
            "tiny blocks": repeated("<think>a</think>"),
            "mentions": repeated("a </think>"),
            "backticks": repeated("`` ` ", "", "</think>"),
            "tiny fences": repeated("```\n", "", "a</think>"),
            "a long false fence": _long_fence,
            "quote marks": repeated("> ", "", "\na</think>"),
        },
    ),
    Parser(
        "thinking, streamed",
        _in_pieces(lambda: thinking.Splitter().feed),
        {
            "unfinished tags": repeated("</thin"),
            "mentions": repeated("a </think>"),
            "tiny blocks": repeated("<think>a</think>"),
            "endless spaces": repeated(" "),
        },
    ),
    Parser(
        "structured",
        _json,
        {
            "unclosed fences": repeated("```json\n{\n"),
            "empty fences": repeated("```\n"),
            "spaces in a fence": repeated(" \n", "```\n"),
            "braces": repeated("{ [ a"),
            "unclosed string": repeated("a", '{"'),
            "tiny items": repeated("1,", '{"a":[', "1]}"),
            "deep nesting": repeated('{"a":'),
            "closing tags": repeated("a</think>", "{}"),
        },
    ),
]
