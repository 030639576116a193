"""A scripted OpenAI-compatible server on loopback, for tests and benchmarks. It needs no Django.

    model = ScriptedServer().start()       # model.url ends in /v1; .reset() and .stop() too

Streamed calls (chat replies) and plain ones (learning, summaries) are scripted apart. A call takes
the next queued reply, else asks the handler, else gets a default: DEFAULT_REPLY when streamed,
{"operations": []} when it wants JSON, and DEFAULT_LINE otherwise.

    model.queue_stream("Hello there", Reply(status=429, retry_after=7))
    model.queue_plain({"operations": [...]}, "some text")     # a dict is sent as JSON
    model.on_plain = lambda call: {...} if "Lea" in call.prompt else None    # None: the default
    model.on_stream = lambda call: call.prompt

Faults are Reply fields:

    Reply(status=500)                       Reply(status=429, retry_after=7)
    Reply(hang=True)                        # silent until the client gives up, or reset()
    Reply("one two three", cut=True)        # all the text, then the connection drops
    Reply("one two", finish_reason="length")
    Reply(tool_calls=[{"name": "weather", "arguments": {"city": "Oslo"}}])
    Reply("one two", first_delay=0.2, delay=0.01)
    gate = Gate(after=1); Reply("one two", gate=gate)    # holds after one word; a plain call,
    gate.wait_reached(); gate.open()                     # before it answers
    model.reject = {"json_schema", "temperature"}        # 400 to requests that use these
    Reply(status=400, body=[{"error": {...}}])           # exactly this JSON, with any status
    Reply("one two", last_event={"error": {...}})        # a stream ends with this, not a finish
    Reply("one two", deltas=[{"reasoning": "Hm"}])       # streamed as they are, before the text

Any other route answers 404, unless it is given a JSON answer, a Reply, or a function of the Call.
These calls are recorded in model.lookups, each with a .path:

    model.routes["/v1/models"] = {"data": [{"id": "scripted", "max_model_len": 32768}]}

Calls are recorded in model.calls, .stream_calls and .plain_calls: each has .body, .headers,
.messages, .prompt (all the messages' text), .schema and .hung_up (an Event, set when the client
left before the end).

/v1/embeddings gives hashed bag-of-words vectors, so texts that share words are close. Change
model.embedding_size, set model.embeddings_up = False for 503, or model.embeddings_hang = True.
Each request's texts are recorded in model.embedding_calls.
"""

import json
import re
import select
import socket
import threading
import time
import unicodedata
import zlib
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEFAULT_REPLY = "This is a scripted reply."
DEFAULT_LINE = "A scripted line."


class Gate:
    """Holds replies after `after` words until it is opened. Any number may wait at one gate."""

    def __init__(self, after=1):
        self.after = after
        self.opened = threading.Event()
        self.arrivals = threading.Semaphore(0)

    def wait_reached(self, count=1, timeout=30):
        for _ in range(count):
            assert self.arrivals.acquire(timeout=timeout), "no reply reached the gate"

    def open(self):
        self.opened.set()


@dataclass
class Reply:
    text: str = ""
    status: int = 200
    retry_after: int | str | None = None
    hang: bool = False
    cut: bool = False
    gate: Gate | None = None
    finish_reason: str | None = "stop"
    tool_calls: list = field(default_factory=list)
    first_delay: float = 0
    delay: float = 0
    body: object = None
    last_event: dict | None = None
    deltas: list = field(default_factory=list)


@dataclass
class Call:
    body: dict
    headers: dict
    path: str = ""
    port: int = 0
    hung_up: threading.Event = field(default_factory=threading.Event)

    @property
    def stream(self):
        return bool(self.body.get("stream"))

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return "\n".join(_text(message.get("content")) for message in self.messages)

    @property
    def schema(self):
        return (self.body.get("response_format") or {}).get("json_schema", {}).get("schema")


class ScriptedServer:
    def __init__(self, port=0):
        self._port = port
        self._abandoned = threading.Event()
        self.reset()

    def start(self):
        self._http = _Server(("127.0.0.1", self._port), _Handler)
        self._http.script = self
        self._port = self._http.server_port
        self.url = f"http://127.0.0.1:{self._port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        self._abandoned.set()
        self._http.shutdown()
        self._http.server_close()

    def reset(self):
        """Forget the script and the record, and drop calls that hang or wait at a gate."""
        self._abandoned.set()
        self._abandoned = threading.Event()
        self._streamed, self._plain = deque(), deque()
        self.on_stream = self.on_plain = None
        self.reject = set()
        self.routes, self.lookups = {}, []
        self.calls, self.embedding_calls = [], []
        self.embedding_size, self.embeddings_up, self.embeddings_hang = 384, True, False

    def queue_stream(self, *replies):
        self._streamed.extend(replies)

    def queue_plain(self, *replies):
        self._plain.extend(replies)

    @property
    def stream_calls(self):
        return [call for call in self.calls if call.stream]

    @property
    def plain_calls(self):
        return [call for call in self.calls if not call.stream]

    def reply_to(self, call):
        self.calls.append(call)
        for option in self.reject:
            if option in call.body or (option == "json_schema" and call.schema is not None):
                return Reply(f"Unsupported parameter: '{option}'", status=400)
        try:
            reply = (self._streamed if call.stream else self._plain).popleft()
        except IndexError:
            handler = self.on_stream if call.stream else self.on_plain
            reply = handler(call) if handler else None
        if reply is None:
            reply = _default_reply(call)
        if isinstance(reply, Reply):
            return reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply))


def bag_of_words(text, size):
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    vector = [0.0] * size
    for word in re.findall(r"\w+", plain.casefold()) or [""]:
        vector[zlib.crc32(word.encode()) % size] += 1
    return vector


def _default_reply(call):
    if call.stream:
        return DEFAULT_REPLY
    wants_json = "response_format" in call.body or "one JSON object" in call.prompt
    return {"operations": []} if wants_json else DEFAULT_LINE


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return content or ""


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)


def _tool_calls(reply):
    return [
        {
            "index": index,
            "id": f"call_{index}",
            "type": "function",
            "function": {"name": tool["name"], "arguments": json.dumps(tool["arguments"])},
        }
        for index, tool in enumerate(reply.tool_calls)
    ]


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        self.call = None
        try:
            super().handle()
        except ConnectionError:
            if self.call:
                self.call.hung_up.set()

    def do_GET(self):
        self.abandoned = self.server.script._abandoned
        self._route({})

    def _route(self, body):
        script = self.server.script
        script.lookups.append(call := self._as_call(body))
        answer = script.routes.get(self.path.partition("?")[0], Reply("No such route", status=404))
        answer = answer(call) if callable(answer) else answer
        if not isinstance(answer, Reply):
            return self._send_json(200, answer)
        if answer.hang:
            self._hold(threading.Event())
        return self._fail(answer)

    def _as_call(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        return Call(body, headers, self.path, self.client_address[1])

    def do_POST(self):
        script = self.server.script
        self.call, self.abandoned = None, script._abandoned
        raw = self.rfile.read(length := int(self.headers["Content-Length"]))
        if self.abandoned.is_set() or len(raw) < length:
            raise ConnectionAbortedError
        body = json.loads(raw)
        if self.path == "/v1/embeddings":
            self._embed(script, body)
        elif self.path == "/v1/chat/completions":
            self.call = self._as_call(body)
            self._chat(script.reply_to(self.call))
        else:
            self._route(body)

    def _embed(self, script, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        script.embedding_calls.append(texts)
        if script.embeddings_hang:
            self._hold(threading.Event())
        if not script.embeddings_up:
            return self._fail(Reply(status=503))
        rows = [
            {"index": index, "embedding": bag_of_words(text, script.embedding_size)}
            for index, text in enumerate(texts)
        ]
        return self._send_json(200, {"object": "list", "model": body["model"], "data": rows})

    def _chat(self, reply):
        time.sleep(reply.first_delay)
        if reply.hang:
            self._hold(threading.Event())
        if reply.status != 200 or reply.body is not None:
            return self._fail(reply)
        read, written = len(self.call.prompt.split()), len(_words(reply.text))
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        }
        finish = "tool_calls" if reply.tool_calls else reply.finish_reason
        if self.call.stream:
            return self._stream(reply, finish, usage)
        self._pass(reply.gate)
        if reply.cut:
            raise ConnectionAbortedError
        message = {"role": "assistant", "content": reply.text}
        if reply.tool_calls:
            message.update(content=reply.text or None, tool_calls=_tool_calls(reply))
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return self._send_json(200, self._envelope("chat.completion", [choice], usage=usage))

    def _stream(self, reply, finish, usage):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self._send_delta({"role": "assistant", "content": ""})
        for delta in reply.deltas:
            self._send_delta(delta)
        words = _words(reply.text)
        held_at = reply.gate.after if reply.gate else len(words)
        self._send_words(words[:held_at], reply.delay)
        self._pass(reply.gate)
        self._send_words(words[held_at:], reply.delay)
        if reply.cut:
            raise ConnectionAbortedError
        if reply.tool_calls:
            self._send_delta({"tool_calls": _tool_calls(reply)})
        if reply.last_event:
            self._send_event(json.dumps(reply.last_event))
        else:
            self._send_delta({}, finish)
        if (self.call.body.get("stream_options") or {}).get("include_usage"):
            self._send_event(json.dumps(self._envelope("chat.completion.chunk", [], usage=usage)))
        self._send_event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _pass(self, gate):
        if gate:
            gate.arrivals.release()
            self._hold(gate.opened)

    def _hold(self, until):
        while not until.wait(0.05):
            watch = select.poll()
            watch.register(self.connection, select.POLLIN)
            client_left = watch.poll(0) and not self.connection.recv(1, socket.MSG_PEEK)
            if client_left or self.abandoned.is_set():
                raise ConnectionAbortedError

    def _envelope(self, kind, choices, **extra):
        head = {"id": "chatcmpl-scripted", "object": kind, "created": int(time.time())}
        return {**head, "model": self.call.body.get("model"), "choices": choices, **extra}

    def _send_words(self, words, delay):
        for word in words:
            self._send_delta({"content": word})
            time.sleep(delay)

    def _send_delta(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        self._send_event(json.dumps(self._envelope("chat.completion.chunk", [choice])))

    def _send_event(self, data):
        event = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))

    def _fail(self, reply):
        error = {"message": reply.text or f"Scripted {reply.status}", "type": "scripted"}
        self._send_json(
            reply.status, {"error": error} if reply.body is None else reply.body, reply.retry_after
        )

    def _send_json(self, status, value, retry_after=None):
        payload = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(payload)
