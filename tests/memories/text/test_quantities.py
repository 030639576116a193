import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text import quantities
from tests.support.generated import KAWI_THREE


@pytest.mark.parametrize(
    ("known", "said"),
    [
        ("I take 0.5 mg", "I take 5.0 mg"),
        ("I take 5 mg", "I take 5 g"),
        ("It costs $900", "It costs €900"),
        ("My lenses are +1.5", "My lenses are -1.5"),
        ("I was born on 3/11", "I was born on 11/3"),
        ("Ana is 5 and Bo is 7", "Ana is 7 and Bo is 5"),
        ("I have a son", "I have 2 sons"),
        ("मैं ३० साल का हूँ", "मैं ३१ साल का हूँ"),
    ],
)
def test_other_numbers_signs_or_units_differ(known, said):
    assert quantities.differ(known, said)


@pytest.mark.parametrize(
    ("known", "said"),
    [
        ("I earn €1,200 a month", "I get 1200 € monthly"),
        ("I take 0,5 mg", "It is 0.5mg for me"),
        ("I am 30 years old", "I'm 30"),
        ("मैं ३० साल का हूँ", "I'm 30"),
        ("Ana is 5 and Bo is 7", "Bo is 7"),
    ],
)
def test_the_same_numbers_in_another_spelling_do_not(known, said):
    assert not quantities.differ(known, said)


@settings(derandomize=True, max_examples=200)
@given(st.text("019 .,:/-+$€%mg٣"))
def test_no_text_differs_from_itself(text):
    assert not quantities.differ(text, text)


def test_digits_of_any_script_become_western():
    assert quantities.find(f"٤٠ or ９ or 1{KAWI_THREE} or 三 or ²") == ["40", "9", "13"]
    assert quantities.in_western_digits("٠١٢٣٤٥٦٧٨٩ 三 ²") == "0123456789 三 ²"
