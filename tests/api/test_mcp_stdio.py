"""`souvenir mcp`, as a desktop client starts it."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from common import async_db
from memories.facts import spaces
from tests.api.helpers import installation, texts
from tests.support.memory import remember
from tests.support.processes import ROOT, Souvenir

COMMAND = [str(ROOT / "manage.py"), "mcp"]


def session(souvenir, arguments, work, **options):
    started = StdioServerParameters(
        command=sys.executable, args=COMMAND + arguments, env=souvenir.environment
    )

    async def run():
        async with Client(stdio_client(started, errlog=sys.__stderr__), **options) as client:
            await work(client)

    asyncio.run(run())


def test_it_starts_the_database_when_no_server_runs(migrated_folder, tmp_path, model):
    souvenir = Souvenir(shutil.copytree(migrated_folder, tmp_path / "data"), model_url=model.url)
    souvenir.python("from accounts import users; users.create_user(email='ada@example.com')")

    async def work(client):
        await client.call_tool("remember", {"text": "I live in Oslo"})
        found = await client.call_tool("recall", {"query": "Where do I live?"})
        assert texts(found.structured_content) == ["I live in Oslo"]

    session(souvenir, ["ada@example.com"], work)


def test_beside_a_server_it_keeps_to_its_space_and_to_reading(site, user, tmp_path, model):
    remember(user, "I live in Oslo")
    remember(user, "I use Rust", space="Work")
    space = spaces.get(user=user, reference="Work")

    async def work(client):
        offered = [tool.name for tool in (await client.list_tools()).tools]
        assert offered == ["recall", "search_conversations", "list"]
        assert texts((await client.call_tool("list", {})).structured_content) == ["I use Rust"]
        assert (await client.call_tool("list", {"space": "Personal"})).is_error
        assert (await client.call_tool("remember", {"text": "I keep bees"})).is_error
        await async_db.run(lambda: spaces.delete(space=space, move_to=None))
        with pytest.raises(MCPError, match="has been deleted"):
            await client.call_tool("list", {})

    session(
        installation(tmp_path, model), [user.email, "--space", "work", "--read-only"], work, mode="legacy"
    )


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ending", ["input", "signal"])
def test_only_the_protocol_is_printed_and_it_ends_when_told(user, tmp_path, model, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = installation(tmp_path, model).environment
    with subprocess.Popen([sys.executable, *COMMAND, user.email], env=environment, **pipes) as process:
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["id"] == 1
        (process.stdin.close if ending == "input" else process.terminate)()
        assert (process.wait(60), process.stdout.read()) == (0, "")
        assert "Traceback" not in process.stderr.read()


def test_a_wrong_user_or_space_is_named(user):
    for arguments, cause in (
        (["nobody@example.com"], "no account for"),
        ([user.email, "--space", "Garden"], "no such space"),
        ([user.email, "--space", ""], "needs the name"),
    ):
        with pytest.raises(CommandError, match=cause):
            call_command("mcp", *arguments)
