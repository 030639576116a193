"""The SDK's server, made anew for each request: there are no sessions, so any process can answer any call."""

import inspect
import json
from typing import Any

import mcp.types as types
from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from starlette.types import Message

from memories.api import error_responses
from memories.api.scopes import Access
from memories.facts import spaces
from memories.mcp.tools import TOOLS, Tool

INSTRUCTIONS = (
    "Souvenir is the user's long-term memory. Call recall before answering anything that could depend on "
    "who they are, and say so when something is not known. Call search_conversations when they refer to an "
    "earlier chat. Store only what they say about themselves."
)


async def answer(request: HttpRequest, *, access: Access, body: bytes) -> HttpResponse:
    """Hand one POST to the SDK's ASGI transport, and collect its answer."""
    response = HttpResponse()
    headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {
        "type": "http",
        "method": "POST",
        "path": request.path,
        "query_string": b"",
        "headers": [(name, value) for name, value in headers if name != b"content-length"],
    }

    async def receive() -> Message:
        return {"type": "http.request", "body": body, "more_body": False}

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message["headers"]:
                response[name.decode()] = value.decode("latin-1")
        else:
            response.write(message.get("body", b""))

    manager = StreamableHTTPSessionManager(build(access), json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
    return response


def build(access: Access) -> Server[Any]:
    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        allowed = [name for name, tool in TOOLS.items() if not (tool.writes and access.read_only)]
        note = await sync_to_async(_spaces_note)(access)
        return types.ListToolsResult(tools=[_with_note(_LISTED[name], note) for name in allowed])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. They are: {', '.join(TOOLS)}.")
        return await sync_to_async(_call)(access, TOOLS[params.name], params.arguments or {})

    return Server(
        "souvenir",
        version="1",
        title="Souvenir",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _call(access: Access, tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
    """A refusal is a result rather than a protocol error, so that the model reads its cause."""
    try:
        if tool.writes:
            access.require_write()
        result = tool.run(access, _checked(tool, arguments))
    except Exception as error:
        return types.CallToolResult(
            content=[_text(error_responses.refusal_for(error).message)], is_error=True
        )
    return types.CallToolResult(
        content=[_text(result.model_dump_json())], structured_content=result.model_dump(mode="json")
    )


def _checked(tool: Tool, arguments: dict[str, Any]) -> Any:
    try:
        return tool.takes.model_validate(arguments)
    except ValidationError as error:
        problem = error.errors()[0]
        raise error_responses.invalid(problem["loc"], problem) from None


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


def _spaces_note(access: Access) -> str:
    """A model cannot choose a space without its name. A key that is tied to one learns of no other."""
    seen = [access.tied_to] if access.tied_to else spaces.all_of(access.user)
    names = ", ".join(json.dumps(space.name, ensure_ascii=False) for space in seen)
    return f"The user's spaces, with the default first: {names}."


def _with_note(tool: types.Tool, note: str) -> types.Tool:
    if "space" not in tool.input_schema["properties"]:
        return tool
    return tool.model_copy(update={"description": f"{tool.description}\n\n{note}"})


def _described(name: str, tool: Tool) -> types.Tool:
    return types.Tool(
        name=name,
        description=inspect.getdoc(tool.run),
        input_schema=tool.takes.model_json_schema(),
        output_schema=tool.gives.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes, destructive_hint=tool.destroys, open_world_hint=False
        ),
    )


_LISTED = {name: _described(name, tool) for name, tool in TOOLS.items()}
