"""Keeping the test database as migrations left it."""

from django.db import connection, transaction
from django.test import TransactionTestCase

from accounts.models import Plan

UNCHANGED = {"django_migrations", "django_content_type", "auth_permission"}


def restore_after_each_flush():
    """After a test that commits, Django truncates its tables and then refills some.

    That takes a quarter of a second, loses the plans, and misses the job queue.
    """
    plans = list(Plan.objects.values())
    tables = sorted(set(connection.introspection.table_names()) - UNCHANGED)

    @transaction.atomic
    def restore(_test):
        with connection.cursor() as cursor:
            # No trigger fires and no foreign key is checked, so any order will do.
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.execute("; ".join(f'DELETE FROM "{table}"' for table in tables))
        Plan.objects.bulk_create([Plan(**row) for row in plans])

    TransactionTestCase._fixture_teardown = restore
