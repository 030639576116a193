import threading

import pytest
from django.db import transaction

from accounts.models import User
from common import alongside

pytestmark = pytest.mark.usefixtures("transactional_db")


def meet():
    """Both must be under way at once."""
    barrier = threading.Barrier(2, timeout=30)
    return alongside.both(barrier.wait, barrier.wait)


def test_both_run_at_once_and_an_error_in_the_second_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        alongside.both(User.objects.count, lambda: 1 / 0)
    assert sorted(meet()) == [0, 1]


def test_in_a_transaction_both_see_what_it_wrote(make_user):
    with transaction.atomic():
        make_user("new@example.com")
        assert alongside.both(User.objects.count, User.objects.count) == (1, 1)


def test_nobody_waits_for_the_helper():
    inner = alongside.both(lambda: None, lambda: alongside.both(threading.get_ident, threading.get_ident))[1]
    assert inner[0] == inner[1] != threading.get_ident()
