"""The benchmark's verdict, on parsers whose work is counted in steps."""

import pytest

from benchmarks.parsers import growth


@pytest.mark.parametrize(
    ("steps", "is_worse"),
    [
        (lambda size: size, False),
        (lambda size: size * size.bit_length(), False),
        (lambda size: 10**6, False),
        (lambda size: size * min(size, 2000), False),
        (lambda size: size**2, True),
        (lambda size: size + size**2 / 20_000, True),
        (lambda size: 10**7 + size**2, True),
    ],
    ids=[
        "linear",
        "n log n",
        "fixed",
        "in windows",
        "quadratic",
        "behind a linear cost",
        "behind a fixed cost",
    ],
)
def test_only_work_that_outgrows_its_input_is_a_fault(steps, is_worse):
    done = []
    found = growth.measure(
        lambda text: done.append(steps(len(text))), growth.repeated("a"), least=2000, meter=lambda: sum(done)
    )
    assert found.is_worse_than_linear == is_worse
