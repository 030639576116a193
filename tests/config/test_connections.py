"""The pool, and the plans that its connections keep."""

import psycopg
import pytest
from django.db import connection
from django.db.models import Q
from procrastinate.contrib.django.models import ProcrastinateJob

from chat.models import Message
from common.queueing import defer_once
from common.reused_sql import fixed
from config.database.address import database_settings
from memories.models import Passage
from tests.chat.helpers import fill, new_chat

pytestmark = pytest.mark.usefixtures("transactional_db")
ODD = "100%s 'sure' \\ %%"
IS_ODD = fixed(Q(text=ODD))


def one(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]


def prepared():
    return one("SELECT coalesce(string_agg(statement, ' '), '') FROM pg_prepared_statements")


def test_plans_are_kept_without_users_values_and_not_for_passages(user):
    for _ in range(3):
        Message.objects.filter(text="My own words", status=Message.Status.STOPPED).exists()
        Passage.objects.filter(user=user, position=77).exists()
    assert "'stopped'" in prepared()
    assert "My own words" not in prepared()
    assert '"memories_passage"."position" =' not in prepared()


def test_nothing_is_prepared_where_a_pooler_may_be(tmp_path):
    hosted = database_settings(url="postgresql://me@db.example.com/db", data_dir=tmp_path, pool_size=2)
    assert hosted["OPTIONS"]["prepare_threshold"] is None


def test_a_constant_written_into_the_sql_stays_text(user):
    chat = fill(new_chat(user), 2)
    chat.messages.filter(position=2).update(text=ODD)
    assert list(Message.objects.filter(IS_ODD, position__gt=0).values_list("position", flat=True)) == [2]


def test_a_job_that_already_waits_is_not_queued_again_and_costs_no_plans():
    for _ in range(4):
        defer_once("memories.embed_passages", key="1", arguments={"user_id": 1})
    assert ProcrastinateJob.objects.count() == 1
    assert "queueing_lock" in prepared()


def test_the_last_connection_is_taken_again_unless_the_server_has_ended_it():
    first = one("SELECT pg_backend_pid()")
    connection.close()
    assert one("SELECT pg_backend_pid()") == first

    connection.close()
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as other:
        other.execute("SELECT pg_terminate_backend(%s, 30000)", [first])
    assert one("SELECT pg_backend_pid()") != first
