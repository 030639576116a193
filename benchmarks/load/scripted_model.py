"""The load benchmark's model. It runs on the event loop, so a thousand open replies cost it little."""

import asyncio
import json
import re
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

LAST_WORD = "Goodbye."
ANSWER = (
    "Here is one way to think about it. Start with what you already have, **list what is missing**, and "
    "take the cheapest step first. If that does not work, tell me what happened and we can look again. "
    f"{LAST_WORD}"
)
_KEEP_ALIVE_SECONDS = 20
_USAGE = {"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950}


class ScriptedModel:
    """Answers at once, unless told to hold. It learns each message that opens with "I"."""

    def __init__(self) -> None:
        self.url = ""
        self.last_prompt = ""
        # While this is clear, replies wait after their first word.
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.waiting = 0
        self.seconds_per_word = 0.0

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            config = uvicorn.Config(self, lifespan="off", log_config=None, timeout_graceful_shutdown=1)
            server = uvicorn.Server(config)
            # Not `serve`, which would take Ctrl-C for itself.
            running = asyncio.create_task(server._serve([listener]))
            try:
                yield
            finally:
                server.should_exit = True
                await running

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = Response(status_code=404)
        if scope["path"].endswith("/chat/completions"):
            body = await Request(scope, receive).json()
            if body.get("stream"):
                self.last_prompt = body["messages"][0]["content"]
                response = StreamingResponse(self._reply(), media_type="text/event-stream")
            else:
                choice = {"message": {"content": _answer(body)}, "finish_reason": "stop"}
                response = JSONResponse({"choices": [choice], "usage": _USAGE})
        await response(scope, receive, send)

    async def _reply(self) -> AsyncIterator[str]:
        first, *rest = re.findall(r"\s*\S+", ANSWER)
        yield _event({"delta": {"content": first}})
        # A real model's second word comes later too. Without this, writing it would delay reading the first.
        await asyncio.sleep(0.005)
        self.waiting += 1
        try:
            while not self.flowing.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.flowing.wait(), _KEEP_ALIVE_SECONDS)
                yield ": thinking\n\n"
        finally:
            self.waiting -= 1
        for word in rest:
            yield _event({"delta": {"content": word}})
            await asyncio.sleep(self.seconds_per_word)
        yield _event({"delta": {}, "finish_reason": "stop"}, usage=_USAGE) + "data: [DONE]\n\n"


def _event(choice: dict[str, Any], **more: Any) -> str:
    return f"data: {json.dumps({'choices': [{'index': 0, **choice}], **more})}\n\n"


def _answer(body: dict[str, Any]) -> str:
    """To a background call of this release or an earlier one, told apart by the fields that it asks for."""
    fields = body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
    if "operations" in fields:
        said = [
            (one["number"], one["text"].rstrip("."))
            for one in json.loads(body["messages"][-1]["content"])["messages"]
        ]
        operations = [
            {"op": "add", "text": text, "quote": text, "message": number, "fact": None}
            for number, text in said
            if text.startswith("I ")
        ]
        return json.dumps({"operations": operations})
    if "topics" in fields:
        return json.dumps({"topics": ["fair price"]})
    return json.dumps({"subject": "A fair price"}) if fields else "The user asked about prices."
