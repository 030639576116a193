"""How a turn's recall time grows with one user's facts, and with the number of users or end users."""

import argparse
import itertools
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING

from django.conf import settings

from benchmarks import harness
from benchmarks.recall import Turn, describe_budget

if TYPE_CHECKING:
    from accounts.models import User

SIZES = (50, 500, 5000)
FACTS_EACH = 50
ROUNDS = 200
_PEOPLE = ["Lea", "Omar", "Ines", "Tom", "Yuki", "Sara", "Noah", "Mina", "Paul", "Zoe"]
_VERBS = ["bought", "repaired", "borrowed", "painted", "sold", "lost", "found", "ordered"]
_THINGS = ["bicycle", "guitar", "table", "camera", "tent", "laptop", "kayak", "lamp", "piano", "coat"]
_PLACES = ["Lyon", "Oslo", "Porto", "Kyoto", "Quito", "Cairo", "Perth", "Turin"]

# Each fact is copied to every user in turn, so one user's rows lie far apart, as they do after years of use.
_COPY_FACT = """
    INSERT INTO memories_fact
    SELECT copy.* FROM memories_fact AS fact, memories_space AS space, LATERAL jsonb_populate_record(
        fact, jsonb_build_object('id', gen_random_uuid(), 'user_id', space.user_id, 'space_id', space.id)
    ) AS copy
    WHERE fact.id = %s AND space.user_id <> fact.user_id AND space.name = 'Personal'
"""

Timings = dict[str, list[float]]


def user_with(count: int) -> "User":
    return _filled(harness.new_user(f"with-{count}"), count)


def _filled(user: "User", count: int) -> "User":
    """Stored in bulk: writing is not what is measured."""
    from memories.facts import spaces
    from memories.models import Fact
    from memories.store import contents, rows

    texts = [
        f"{person} {verb} a {thing} in {place} last summer"
        for person, verb, thing, place in itertools.product(_PEOPLE, _VERBS, _THINGS, _PLACES)
    ]
    space = spaces.default(user)
    ready = contents.prepare(*(contents.FactContent(text=text) for text in random.sample(texts, count)))
    Fact.objects.bulk_create((rows.fill(Fact(user=user, space=space), content) for content in ready), 500)
    return user


def time_turns(timings: Timings, label: str, user: "User") -> None:
    """Time a turn's recall just after a write, which rebuilds the user's index, and again with it warm."""
    for name, turn in ((f"{label}_rebuilt", Turn(user, after_write=True)), (label, Turn(user))):
        seconds, recalled = turn.timed(_question())
        timings[name].append(seconds)
        if not recalled.matches:
            raise RuntimeError("A turn recalled no fact.")


def time_searches(timings: Timings, label: str, user: "User", *, key: str) -> None:
    """Time a whole REST search for an end user: with no index of theirs in memory, and again with it warm."""
    from django.test import Client

    from memories.recall import index_cache

    client = Client(
        headers={"Authorization": f"Bearer {key}", "X-Souvenir-User": user.external_id, "Host": "localhost"}
    )
    index_cache.clear()
    for name in (f"{label}_rebuilt", label):
        started = time.perf_counter()
        response = client.post("/api/v1/memories/search", {"query": _question()}, "application/json")
        timings[name].append(time.perf_counter() - started)
        if not response.json().get("items"):
            raise RuntimeError(f"A search found no fact, and answered {response.status_code}.")


def _time_minute_jobs() -> float:
    """The jobs that run each minute over all users' rows, when they find nothing to do."""
    from chat import jobs as chat_jobs
    from memories import jobs

    started = time.perf_counter()
    for job in (jobs.expire, jobs.embed, jobs.rate, chat_jobs.tidy):
        job(timestamp=0)
    return time.perf_counter() - started


def _question() -> str:
    return f"Where was it that {random.choice(_PEOPLE)} {random.choice(_VERBS)} a {random.choice(_THINGS)}?"


def by_facts() -> Iterator[tuple[str, "User"]]:
    users = {f"facts_{size}": user_with(size) for size in SIZES}
    _execute("VACUUM ANALYZE")
    for _round in range(ROUNDS // 4):
        yield from users.items()


def by_users(count: int) -> Iterator[tuple[str, "User"]]:
    from accounts.models import User
    from memories.models import MemorySettings, Space

    first = user_with(FACTS_EACH)
    _set_aside("memories_fact")
    others = User.objects.bulk_create(
        User(email=f"{n}@example.com", plan=first.plan) for n in range(count - 1)
    )
    Space.objects.bulk_create(Space(user=user, name="Personal") for user in others)
    MemorySettings.objects.bulk_create(MemorySettings(user=user) for user in others)
    return _in_turns("users", first, others)


def by_end_users(count: int) -> Timings:
    from accounts import end_users, keys
    from accounts.models import Plan
    from memories.store import user_settings

    owner = harness.new_user("owner")
    Plan.objects.filter(pk=owner.plan_id).update(end_user_limit=count)
    owner.refresh_from_db()
    _row, key = keys.create(user=owner, name="Benchmark", service=True)
    first = _filled(end_users.get_or_create(owner=owner, name="first"), FACTS_EACH)
    _set_aside("memories_fact", "memories_space", "memories_memorysettings", "accounts_user")
    others = [end_users.get_or_create(owner=owner, name=f"user-{n}") for n in range(count - 1)]
    for user in others:
        user_settings.of(user)
    timings: Timings = defaultdict(list)
    for label, user in _in_turns("end_users", first, others):
        time_searches(timings, label, user, key=key)
    return timings


def _set_aside(*tables: str) -> None:
    """Second tables, with the first user alone, let the two sides take turns."""
    _execute("CREATE SCHEMA alone")
    for table in tables:
        _execute(f"CREATE TABLE alone.{table} (LIKE public.{table} INCLUDING ALL)")
        _execute(f"INSERT INTO alone.{table} SELECT * FROM public.{table}")


def _in_turns(label: str, first: "User", others: list["User"]) -> Iterator[tuple[str, "User"]]:
    from memories.models import Fact

    # Checking the copies' foreign keys would take most of the run.
    _execute("SET session_replication_role = replica")
    for fact_id in list(Fact.objects.values_list("id", flat=True)):
        _execute(_COPY_FACT, fact_id)
    _execute("VACUUM ANALYZE")
    for _round in range(ROUNDS):
        _execute("SET search_path = alone, public")
        yield f"{label}_1", first
        _execute("SET search_path = public")
        yield f"{label}_{len(others) + 1}", random.choice(others)


def _execute(sql: str, *parameters: object) -> None:
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(sql, [str(parameter) for parameter in parameters] or None)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall_scale", description=__doc__)
    parser.add_argument("growing", choices=["facts", "users", "end-users"])
    parser.add_argument("--count", type=int, help="of users (default: 10000) or end users (default: 1000)")
    options = parser.parse_args()
    if options.count is None:
        options.count = 1000 if options.growing == "end-users" else 10_000
    if options.count < 2:
        parser.error("--count must be at least 2")
    random.seed(0)
    timings: Timings = defaultdict(list)
    with harness.souvenir("fsync=off"):
        from accounts.model_service import current_models

        # `_in_turns` switches tables on its connection, which recall gives up before calling a service.
        if options.growing != "facts" and settings.EMBEDDING_BASE_URL:
            parser.error("this run needs the local embedder: unset SOUVENIR_EMBEDDING_BASE_URL")
        current_models.embedder().wait_ready()
        if options.growing == "end-users":
            timings = by_end_users(options.count)
        else:
            for label, user in by_facts() if options.growing == "facts" else by_users(options.count):
                time_turns(timings, label, user)
            print(describe_budget())
            timings["minute_jobs"] = [_time_minute_jobs() for _ in range(3)]
    figures = {f"{name}_p50_ms": harness.percentile_ms(timings[name], 50) for name in sorted(timings)}
    if options.growing == "end-users":
        for state in ("", "_rebuilt"):
            many, one = (median(timings[f"end_users_{count}{state}"]) for count in (options.count, 1))
            figures[f"ratio{state}"] = round(many / one, 3)
    harness.finish(**figures)


if __name__ == "__main__":
    main()
