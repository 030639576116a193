"""Every route, with every method, signed out and as another user, aimed at one account's real rows."""

import json
import re
from contextlib import contextmanager
from functools import lru_cache

import pytest
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import Group
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.test import Client

from accounts import end_users, upgrades, usage
from accounts.models import Plan
from config.api import api
from memories.api import learning
from memories.api.scopes import Access
from memories.mcp.tools import TOOLS
from providers.base import Usage
from tests.api.helpers import make_key
from tests.support import routes
from tests.support.memory import remember
from tests.support.owned import MARK, furnish

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PRIVATE = (
    "ACCOUNT",
    "DASHBOARD",
    "END_USER_PAGES",
    "CHAT",
    "TRANSFER",
    "SITE",
    "REST",
    "COMPLETIONS",
    "MCP",
    "END_USERS",
    "MEM0",
)
FOR_SERVICE_KEYS = (routes.END_USERS, routes.MEM0)
# Completions reach the database from other threads, so their rows must be committed.
TABLES = [
    pytest.param(
        getattr(routes, name), id=name, marks=pytest.mark.django_db(transaction=name == "COMPLETIONS")
    )
    for name in PRIVATE
]


@pytest.fixture
def owner(make_user):
    """An admin too, so that every route serves them."""
    return make_user(f"{MARK.lower()}@example.com", admin=True)


@pytest.fixture
def ids(owner):
    TOTP.activate(owner, generate_totp_secret())
    RecoveryCodes.activate(owner)
    upgrades.ask(user=owner, slug="pro")
    Plan.objects.update(end_user_limit=5)
    end_user = end_users.get_or_create(owner=owner, name=f"{MARK}-1")
    lesson = learning.Lesson(messages=[{"role": "user", "content": f"I row in {MARK}"}])
    return furnish(owner) | {
        "end_user_job": learning.submit(Access(end_user), lesson).id,
        "end_user": end_user.pk,
        "end_user_name": end_user.external_id,
        "end_user_fact": remember(end_user, f"Was born in {MARK}", metadata={"agent_id": MARK}).id,
    }


@pytest.fixture
def admin_requests(owner, ids):
    """Each route of Django's admin, aimed at a real row of its model."""
    Group.objects.create(name=MARK)
    usage.record(user=owner, purpose="chat", model=MARK, usage=Usage(1, 1))
    LogEntry.objects.log_actions(owner.pk, [owner], CHANGE)
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, status) VALUES ('default', %s, 'failed')",
            [MARK],
        )
    models = {f"{model._meta.app_label}/{model._meta.model_name}": model for model in admin.site._registry}
    user_type = ContentType.objects.get_for_model(owner).pk
    models[f"r/{user_type}"] = type(owner)

    def address(route):
        route = route.replace("<path:content_type_id>", str(user_type))
        route = re.sub(r"\(\?P<app_label>.*", "accounts/", route).replace("(?P<url>.*)$", "unknown")
        if "<" in route:
            row = models["/".join(route.split("/")[1:3])].objects.earliest("pk")
            route = re.sub(r"<.+?>", str(row.pk), route)
        return f"/{route}"

    # The data confirms a deletion, alone or as an action on a list.
    data = {"post": "yes", "action": "delete_selected", "_selected_action": "{user}"}
    return {("POST", address(route)): data for route in routes.all_routes() if route.startswith("admin/")}


def caller(user=None, *, service=False, end_user=None):
    """A function that sends one request with the user's session and key, or with neither."""
    headers = {"Accept": "application/json, text/html"}
    if end_user:
        headers["X-Souvenir-User"] = end_user
    if user:
        user.refresh_from_db()
        browser = Client()
        browser.force_login(user)
        headers["Cookie"] = browser.cookies.output(attrs=(), header="", sep=";")
        headers["Authorization"] = f"Bearer {make_key(user, service=service)}"
    return lambda *request: routes.send(Client(headers=headers), *request)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def row_reader():
    """A function that reads every row of every table as JSON, so that a new table is watched too."""
    query = " UNION ALL ".join(
        f"SELECT to_jsonb(t)::text FROM {table} t" for table in connection.introspection.table_names()
    )

    # A function keeps its plan, which takes longer to make than to run.
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE OR REPLACE FUNCTION every_row() RETURNS SETOF text LANGUAGE plpgsql "
            f"AS 'BEGIN RETURN QUERY {query}; END'"
        )

    @lru_cache(maxsize=1)
    def rows_at(_position):
        with connection.cursor() as cursor:
            cursor.execute("SELECT every_row()")
            return frozenset(row for (row,) in cursor)

    def read():
        # Any write, and any undoing of one, moves the end of the server's log. Most requests make none.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_current_wal_insert_lsn()")
            return rows_at(cursor.fetchone())

    return read


@pytest.fixture
def as_outsiders(ids, make_user, model):
    """Sends each request with each method, checks that it did no harm, and yields the answers."""

    def run(table):
        read = row_reader()
        owned = read()
        other = make_user("other@example.com")
        # The last has a service key, and names the same end user as the owner does.
        name = None if table is routes.MEM0 else ids["end_user_name"]
        outsiders = caller(), caller(other), caller(other, service=True, end_user=name)
        traces = [MARK.lower(), *(row["id"] for row in map(json.loads, owned) if is_uuid(row.get("id")))]
        for (usual_method, address), data in table.items():
            # A method that has its own request is sent with that one's data.
            for method in (one for one in METHODS if one == usual_method or (one, address) not in table):
                answers = []
                for call in outsiders:
                    with undone():
                        response = call(method, address, data, ids)
                        shown = f"{response.headers} {response.getvalue().decode()}"
                        rows = read()
                    written = "".join(rows - owned).lower().replace(ids["end_user_name"].lower(), "")
                    request = f"{method} {address}: {response.status_code}"
                    assert response.status_code < 500, request
                    assert response.status_code != 405 or method != usual_method, request
                    assert MARK.lower() not in shown.lower(), request
                    assert owned <= rows, request
                    assert not [trace for trace in traces if trace in written], request
                    assert not re.search(rf'"user_id": ({ids["user"]}|{ids["end_user"]})\b', written), request
                    answers.append(response)
                yield method, address, *answers
        assert not any(MARK in call.prompt for call in model.calls)

    return run


def is_uuid(value):
    return isinstance(value, str) and len(value) == 36


def asks_to_sign_in(response):
    return response.status_code == 401 or bool(
        re.match(r"/(accounts|admin)/login/", response.get("Location", ""))
    )


def test_the_reader_sees_a_write_and_its_undoing(user):
    read = row_reader()
    before = read()
    with undone():
        Group.objects.create(name=MARK)
        [written] = read() - before
    assert MARK in written
    assert read() == before


def test_every_route_has_a_request(ids, admin_requests):
    tables = (routes.PUBLIC, admin_requests, *(getattr(routes, name) for name in PRIVATE))
    covered = {routes.route_of(address.format(**ids)) for table in tables for _, address in table}
    assert set(routes.all_routes()) - covered == set()


def test_every_rest_operation_and_mcp_tool_has_a_request():
    paths = api.get_openapi_schema()["paths"]
    listed = {
        (method, re.sub(r"\{\w+\}", "{id}", path.partition("?")[0]))
        for method, path in routes.REST | routes.END_USERS
    }
    assert listed == {(method.upper(), path) for path in paths for method in paths[path]}
    assert set(routes.MCP_CALLS) == set(TOOLS)


@pytest.mark.parametrize("table", TABLES)
def test_the_requests_work_for_the_owner(table, owner, ids):
    """Otherwise a refusal to an outsider could be owed to a mistake in the request."""
    call = caller(owner, service=table in FOR_SERVICE_KEYS)
    for (method, address), data in table.items():
        with undone():
            response = call(method, address, data, ids)
        # A conflict comes only after the row has been found and the caller let in.
        assert response.status_code < 400 or response.status_code == 409, (address, response.status_code)
        assert not asks_to_sign_in(response), address
        assert table is not routes.MCP or not response.json()["result"]["isError"], address


@pytest.mark.parametrize("table", TABLES)
def test_outsiders_reach_nothing(table, as_outsiders):
    for method, address, signed_out, as_other, as_service in as_outsiders(table):
        request = method, address
        assert asks_to_sign_in(signed_out) or signed_out.status_code == 405, request
        if table in FOR_SERVICE_KEYS:
            assert as_other.status_code in (403, 405), request
            assert "{" not in address or as_service.status_code in (404, 405), request
        elif table is routes.SITE:
            assert as_other.status_code in (403, 405), request
        elif "{" in address and (request in table or table is not routes.REST):
            assert {as_other.status_code, as_service.status_code} <= {404, 405}, request


@pytest.mark.parametrize("table", [one for one in TABLES if one.id in ("REST", "COMPLETIONS", "MCP")])
@pytest.mark.parametrize("name", ["neighbour", "newcomer"])
def test_a_service_key_reaches_neither_its_owner_nor_another_end_user(table, name, owner, ids, model):
    remember(end_users.get_or_create(owner=owner, name="neighbour"), "I keep hens")
    call, read = caller(owner, service=True, end_user=name), row_reader()
    private = {row for row in read() if MARK.lower() in row.lower()}
    for aim in (ids, ids | {"fact": ids["end_user_fact"]}):
        for (method, address), data in table.items():
            with undone():
                response = call(method, address, data, aim)
                assert MARK.lower() not in response.getvalue().decode().lower(), address
                assert private <= read(), address
            assert response.status_code < 500, address
            assert "{" not in address or response.status_code == 404, address
    assert not any(MARK in one.prompt for one in model.calls)


def test_the_admin_is_closed_to_outsiders(admin_requests, as_outsiders):
    for method, address, signed_out, as_other, _as_service in as_outsiders(admin_requests):
        # Signing out leads to the admin's first page, which asks.
        if address != "/admin/logout/":
            assert asks_to_sign_in(signed_out), (method, address)
            assert asks_to_sign_in(as_other) or as_other.status_code == 403, (method, address)


def test_public_routes_give_nothing_away(as_outsiders):
    assert len(list(as_outsiders(routes.PUBLIC))) == len(routes.PUBLIC) * len(METHODS)
