import sys
import threading

import pytest

from common import patterns

TEXT = "Zoë и Лена " * 50
CALLS = {
    "findall": lambda pattern: pattern.findall(TEXT),
    "finditer": lambda pattern: list(pattern.finditer(TEXT)),
    "fullmatch": lambda pattern: pattern.fullmatch("Лена"),
    "match": lambda pattern: pattern.match(TEXT),
    "search": lambda pattern: pattern.search(TEXT, 3),
    "split": lambda pattern: pattern.split(TEXT),
    "sub": lambda pattern: pattern.sub("", TEXT),
}


def lets_another_thread_run(work):
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    other.start()
    interval = sys.getswitchinterval()
    # The other thread can then run only if this one lets go.
    sys.setswitchinterval(60)
    try:
        go.set()
        work()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_match_lets_no_other_thread_run(call):
    pattern = patterns.compile(r"\p{L}+")
    assert call(pattern)
    # Once may be the doing of the garbage collector, which can close an earlier test's socket.
    assert not all(lets_another_thread_run(lambda: [call(pattern) for _ in range(1000)]) for _ in range(5))


def test_flags_and_named_lists_reach_the_pattern():
    pattern = patterns.compile(r"\L<days>", patterns.IGNORECASE, days=("lundi", "montag"))
    assert pattern.findall("LUNDI, mardi, Montag") == ["LUNDI", "Montag"]
    assert pattern.pattern == r"\L<days>"
