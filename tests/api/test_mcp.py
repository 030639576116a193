"""MCP, through the official SDK's client."""

import asyncio
import json
from itertools import cycle

import httpx2
import pytest
from django.test import Client as DjangoClient
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memories import preferences
from memories.facts import revisions, suggestions
from memories.models import Fact, Revision
from memories.store import queries
from tests.api.helpers import installation, make_key, texts
from tests.support.learning import suggested
from tests.support.memory import active_texts, everything_stored, remember


class Assistant:
    def __init__(self, site, key, mode="auto"):
        self.url, self.key, self.mode = f"{site.url}/mcp", key, mode

    def session(self, work, **options):
        headers = {"Authorization": f"Bearer {self.key}"}

        async def run():
            async with (
                httpx2.AsyncClient(headers=headers, timeout=60, **options) as http,
                Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await work(client)

        return asyncio.run(run())

    def tools(self):
        return [tool.name for tool in self.session(lambda client: client.list_tools()).tools]

    def call(self, tool, **arguments):
        result = self.session(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.session(lambda client: client.call_tool(tool, arguments))
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def assistant(site, user):
    return Assistant(site, make_key(user))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_fact_is_remembered_recalled_updated_and_forgotten(site, user, mode):
    assistant = Assistant(site, make_key(user), mode)
    assert assistant.tools() == ["recall", "search_conversations", "list", "remember", "update", "forget"]
    added = assistant.call("remember", text="I live in Oslo")
    assert (added["result"], assistant.call("remember", text="I live in Oslo")["result"]) == (
        "added",
        "known",
    )
    assert texts(assistant.call("recall", query="Where do I live?")) == ["I live in Oslo"]
    assert assistant.call("update", id=added["id"], text="I live in Bergen")["result"] == "updated"
    assert texts(assistant.call("list")) == ["I live in Bergen"]

    assert assistant.call("forget", id=added["id"])["result"] == "removed"
    assert (
        assistant.call("recall", query="Where do I live?")["items"] == assistant.call("list")["items"] == []
    )
    assert "not active" in assistant.refusal("update", id=added["id"], text="I live in Rome")
    revisions.undo(revision=Revision.objects.get(action="retired"))
    assert active_texts(user) == ["I live in Bergen"]


def test_recall_always_brings_constraints_and_stays_in_its_space(assistant, user):
    remember(user, "No peanuts", kind="constraint")
    remember(user, "My database is PostgreSQL")
    remember(user, "I play the cello")
    remember(user, "Our database is Oracle", space="Work")
    found = assistant.call("recall", query="Which database?", limit=1)
    assert texts(found) == ["My database is PostgreSQL", "No peanuts"]
    assert texts(assistant.call("list", space="Work")) == ["Our database is Oracle"]


def test_in_review_mode_every_change_waits(assistant, user):
    home, bees = remember(user, "I live in Oslo"), remember(user, "I keep bees")
    preferences.update(user=user, mode="review")
    outcomes = [
        assistant.call("remember", text="I play chess"),
        assistant.call("update", id=str(home.id), text="I live in Bergen"),
        assistant.call("forget", id=str(bees.id)),
    ]
    assert [outcome["result"] for outcome in outcomes] == ["suggested"] * 3
    assert sorted(texts(assistant.call("recall", query="chess"))) == ["I keep bees", "I live in Oslo"]
    suggestions.reject(suggestion=suggested(user)[0])
    assert assistant.call("remember", text="I play chess")["result"] == "rejected"
    suggestions.accept_all(user=user, shown=[one.id for one in suggestions.inbox(user)])
    assert active_texts(user) == ["I live in Bergen"]


@pytest.mark.parametrize(
    ("how", "doubt"), [({"pinned": True}, "pinned"), ({"space": "everywhere"}, "everywhere")]
)
def test_a_change_to_a_pinned_or_everywhere_fact_waits(assistant, user, how, doubt):
    fact = remember(user, "I live in Oslo", **how)
    assistant.call("update", id=str(fact.id), text="I live in Bergen")
    assistant.call("forget", id=str(fact.id))
    assert [(one.proposal, one.doubt) for one in suggested(user)] == [("update", doubt), ("remove", doubt)]
    assert active_texts(user) == ["I live in Oslo"]


def test_the_plans_limit_is_reported(assistant, user):
    for n in range(9):
        remember(user, f"Pin number {n}", pinned=True)
    remember(user, "I keep bees")
    assert assistant.call("remember", text="I play chess")["archived"] == ["I keep bees"]
    remember(user, "I play chess", pinned=True)
    assert assistant.call("remember", text="I ski")["result"] == "no_room"


def test_refusals_name_their_cause(assistant, user, other):
    theirs = remember(other, "I live in Rome")
    assert "does not exist" in assistant.refusal("forget", id=str(theirs.id))
    assert "does not exist" in assistant.refusal("update", id=str(theirs.id), text="I live in Oslo")
    assert "never stores" in assistant.refusal("remember", text="My password is hunter2-Xq9")
    assert assistant.refusal("forget", id="7").startswith("id: ")
    assert assistant.refusal("remember").startswith("text: ")
    assert (active_texts(user), active_texts(other)) == ([], ["I live in Rome"])


def test_with_memory_off_nothing_is_recalled_or_added(assistant, user):
    remember(user, "I live in Oslo")
    preferences.update(user=user, enabled=False)
    assert assistant.call("recall", query="Oslo") == {"items": [], "just_said": [], "memory_is_on": False}
    assert assistant.call("list") == {"items": [], "count": 0, "memory_is_on": False}
    assert "switched off" in assistant.refusal("remember", text="I keep bees")


def test_a_read_only_key_changes_nothing(site, user):
    fact = remember(user, "I live in Oslo")
    reader, before = Assistant(site, make_key(user, read_only=True)), everything_stored()
    assert reader.tools() == ["recall", "search_conversations", "list"]
    assert texts(reader.call("recall", query="Oslo")) == ["I live in Oslo"]
    assert "read-only" in reader.refusal("forget", id=str(fact.id))
    assert everything_stored() == before


def test_a_tied_key_stays_in_its_space(site, user):
    private, shared = remember(user, "I live in Oslo"), remember(user, "My name is Ada", space="everywhere")
    tied = Assistant(site, make_key(user, space="Work"))
    added = tied.call("remember", text="I use Oracle")
    assert queries.get_fact(user=user, fact_id=added["id"]).space.name == "Work"
    assert texts(tied.call("list")) == ["I use Oracle", "My name is Ada"]
    assert "tied" in tied.refusal("recall", query="Oslo", space="Personal")
    assert "tied" in tied.refusal("forget", id=str(shared.id))
    assert "does not exist" in tied.refusal("forget", id=str(private.id))


def post(user, body, path="/mcp", **headers):
    headers = {"Authorization": f"Bearer {make_key(user)}", "Accept": "application/json", **headers}
    return DjangoClient().post(path, body, content_type="application/json", headers=headers)


def tool_call(name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_a_call_needs_no_session_and_so_no_particular_process(user, path):
    response = post(user, tool_call("remember", text="I keep\x00 bees \ud83d"), path)
    assert response.json()["result"]["structuredContent"]["result"] == "added"
    assert "Mcp-Session-Id" not in response
    assert Fact.objects.get().text == "I keep bees \ufffd"


def test_the_public_address_is_served_and_other_websites_are_not(user, settings):
    settings.PUBLIC_URL, settings.ALLOWED_HOSTS = "https://memory.example", ["memory.example", "localhost"]
    call = tool_call("list")
    for host in ("memory.example", "localhost:8000"):
        assert post(user, call, Host=host, Origin="https://memory.example").status_code == 200
        assert post(user, call, Host=host, Origin="https://elsewhere.example").status_code == 403
    assert post(user, call, Host="elsewhere.example").status_code == 400
    settings.ALLOWED_ORIGINS = ["https://elsewhere.example"]
    assert post(user, call, Host="localhost", Origin="https://elsewhere.example").status_code == 200
    assert post(user, call, Host="localhost", Origin="https://third.example").status_code == 403


def test_protocol_errors(user):
    assert post(user, "{").json()["error"]["code"] == -32700
    assert post(user, tool_call("dream")).json()["error"]["code"] == -32602
    assert post(user, {"hello": 1}).status_code == 400
    stream = DjangoClient().get("/mcp", headers={"Authorization": f"Bearer {make_key(user)}"})
    assert (stream.status_code, stream["Allow"]) == (405, "POST")


def test_a_client_that_shakes_hands_survives_a_load_balancer(site, user, model, tmp_path):
    second = installation(tmp_path, model)
    try:
        ports = cycle(httpx2.URL(url).port for url in (site.url, second.serve("--no-worker").url))

        async def take_turns(request):
            request.url = request.url.copy_with(port=next(ports))

        async def work(client):
            await client.call_tool("remember", {"text": "I keep bees"})
            return [(await client.call_tool("list", {})).structured_content for _process in range(2)]

        listings = Assistant(site, make_key(user), "legacy").session(
            work, event_hooks={"request": [take_turns]}
        )
    finally:
        second.stop()
    assert list(map(texts, listings)) == [["I keep bees"]] * 2


def test_clients_are_told_that_forget_destroys_and_reading_does_not(assistant):
    hints = {tool.name: tool.annotations for tool in assistant.session(lambda c: c.list_tools()).tools}
    assert hints["forget"].destructive_hint
    assert not (hints["remember"].destructive_hint or hints["recall"].destructive_hint)
