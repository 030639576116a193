import asyncio
import time
import traceback
from contextlib import aclosing
from email.utils import formatdate

import pytest

from providers.base import Usage
from providers.chat import ChatModel
from providers.endpoint import Endpoint
from providers.failures import retry_after_seconds
from tests.providers.calls import HELLO, collect, failure
from tests.support.scripted import Gate, Reply, ScriptedServer

KEY = "sk-test-123456"
SCHEMA = {"type": "object", "properties": {"a": {}}, "required": ["a"], "additionalProperties": False}


def connect(url, *, api_key=KEY, timeout=30):
    return ChatModel(endpoint=Endpoint(base_url=url, api_key=api_key, timeout=timeout), name="m")


@pytest.fixture
def chat(model):
    return connect(model.url)


def test_streams_pieces_then_usage(chat, model):
    model.queue_stream("Good morning")
    assert collect(chat.stream(HELLO, 50)) == ["Good", " morning", Usage(2, 2)]
    [call] = model.calls
    assert (call.body["model"], call.body["max_tokens"]) == ("m", 50)
    assert call.headers["authorization"] == f"Bearer {KEY}"


def test_a_server_without_a_key_is_not_sent_the_environments(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    connect(model.url, api_key="").complete(HELLO, max_tokens=5)
    assert KEY not in str(model.calls[0].headers)


@pytest.mark.parametrize("fault", [{"cut": True}, {"finish_reason": None}, {"finish_reason": "length"}])
def test_an_early_end_is_an_error_after_the_partial_text(chat, model, fault):
    model.queue_stream(Reply("one two", **fault))
    pieces = []
    assert failure(collect, chat.stream(HELLO), pieces).code == "cut"
    assert pieces == ["one", " two"]


@pytest.mark.parametrize(
    ("reply", "code", "retryable"),
    [
        (Reply(status=401), "bad_key", False),
        (Reply("API key not valid", status=400), "bad_key", False),
        (Reply(status=429), "rate_limit", True),
        (Reply(status=500), "server", True),
        (Reply(status=504), "timeout", True),
        (Reply(status=404), "rejected", False),
        (Reply("The maximum context length is 8 tokens", status=400), "too_long", False),
        (Reply(""), "empty", True),
        (Reply("<think>Hmm</think> "), "empty", True),
        (Reply("a", finish_reason="length"), "cut", True),
        (Reply("a", finish_reason="content_filter"), "filtered", False),
        (Reply("a", finish_reason="content_filter: PROHIBITED_CONTENT"), "filtered", False),
        (Reply("The response was filtered", status=400), "filtered", False),
        (Reply("Output blocked by content filtering policy", status=400), "filtered", False),
        (Reply("This model requires moderation and your input was flagged", status=403), "filtered", False),
    ],
)
def test_each_failure_has_its_code_and_costs_one_call(chat, model, reply, code, retryable):
    model.queue_stream(reply)
    model.queue_plain(reply)
    for error in failure(collect, chat.stream(HELLO)), failure(chat.complete, HELLO, max_tokens=5):
        assert (error.code, error.retryable) == (code, retryable)
    assert len(model.calls) == 2


def test_silence_is_a_timeout(model):
    model.on_stream = model.on_plain = lambda call: Reply(hang=True)
    assert failure(collect, connect(model.url, timeout=0.1).stream(HELLO)).code == "timeout"
    assert failure(connect(model.url).complete, HELLO, max_tokens=5, timeout=0.1).code == "timeout"


def test_a_stopped_server_is_unreachable():
    server = ScriptedServer().start()
    server.stop()
    assert failure(collect, connect(server.url).stream(HELLO)).code == "unreachable"


def test_a_key_that_cannot_be_a_header_is_a_bad_key(model):
    assert failure(connect(model.url, api_key="clé\n").complete, HELLO, max_tokens=5).code == "bad_key"
    assert model.calls == []


def test_retry_after_reaches_the_caller(chat, model):
    model.queue_plain(Reply(status=429, retry_after=7))
    assert failure(chat.complete, HELLO, max_tokens=5).retry_after == 7


@pytest.mark.parametrize(("value", "seconds"), [("-3", 0), ("1e99", 3600), ("nan", None), ("soon", None)])
def test_odd_retry_after_values(value, seconds):
    assert retry_after_seconds({"retry-after": value}) == seconds


def test_retry_after_as_a_date():
    date = formatdate(time.time() + 600, usegmt=True)
    assert retry_after_seconds({"retry-after": date}) == pytest.approx(600, abs=60)


def test_a_logged_error_holds_neither_the_key_nor_the_prompt(chat, model):
    model.on_plain = lambda call: Reply(f"{KEY} may not send {call.prompt}", status=403)
    error = failure(chat.complete, HELLO, max_tokens=5)
    logged = "".join(traceback.format_exception(error))
    assert KEY not in logged and "Hello there" not in logged
    assert error.server_message == "[key] may not send Hello there"


def test_complete_is_greedy_and_enforces_a_closed_schema(chat, model):
    model.queue_plain('<think>Let me see</think>\n{"a": 1}')
    assert chat.complete(HELLO, schema=SCHEMA, max_tokens=5).text == '{"a": 1}'
    chat.complete(HELLO, schema={"type": "object"}, max_tokens=5)
    assert model.calls[0].body["temperature"] == 0
    assert [call.body["response_format"]["json_schema"]["strict"] for call in model.calls] == [True, False]


@pytest.mark.parametrize("rejected", [{"json_schema"}, {"temperature"}, {"json_schema", "temperature"}])
def test_a_refused_option_is_dropped_and_not_sent_again(chat, model, rejected):
    model.reject = rejected
    for _ in range(2):
        assert chat.complete(HELLO, schema=SCHEMA, max_tokens=5).text == '{"operations": []}'
    assert len(model.calls) == len(rejected) + 2
    assert ('"required": ["a"]' in model.calls[-1].prompt) == ("json_schema" in rejected)


def test_an_unexplained_refusal_is_tried_once_without_options(chat, model):
    model.on_plain = lambda call: Reply("No", status=400)
    assert failure(chat.complete, HELLO, schema=SCHEMA, max_tokens=5).code == "rejected"
    assert [call.schema for call in model.calls] == [SCHEMA, None]
    model.on_plain = None
    chat.complete(HELLO, schema=SCHEMA, max_tokens=5)
    assert model.calls[-1].schema == SCHEMA


def test_reasoning_models_get_their_own_limit(chat, model):
    model.queue_stream(Reply("Use 'max_completion_tokens' instead", status=400))
    collect(chat.stream(HELLO, 50))
    assert "max_tokens" not in model.calls[1].body
    assert model.calls[1].body["max_completion_tokens"] > 50


def test_a_model_that_ran_out_while_thinking_gets_more_room(chat, model):
    model.queue_plain(Reply("<think>Well", finish_reason="length"), "<think>Well</think>Yes")
    assert chat.complete(HELLO, max_tokens=5).text == "Yes"
    assert model.calls[1].body["max_tokens"] > 1000


def test_usage_is_estimated_when_the_server_will_not_stream_it(chat, model):
    model.reject = {"stream_options"}
    usage = collect(chat.stream(HELLO))[-1]
    assert usage.prompt_tokens >= 2 and usage.completion_tokens >= 5


def test_closing_a_stream_hangs_up(chat, model):
    model.queue_stream(Reply("one two", gate=Gate()))

    async def stop_early():
        async with aclosing(chat.stream(HELLO)) as pieces:
            assert await anext(pieces) == "one"
        return await asyncio.to_thread(model.calls[0].hung_up.wait, 30)

    assert asyncio.run(stop_early())


def test_200_streams_are_open_at_once(chat, model):
    gate = Gate()
    model.on_stream = lambda call: Reply("one two", gate=gate)

    async def read():
        return [piece async for piece in chat.stream(HELLO)]

    async def run():
        replies = asyncio.gather(*(read() for _ in range(200)))
        await asyncio.to_thread(gate.wait_reached, 200)
        gate.open()
        return await replies

    assert asyncio.run(run()) == [["one", " two", Usage(2, 2)]] * 200


def test_relay_passes_tools_and_unknown_options_both_ways(chat, model):
    body = {"model": "theirs", "messages": HELLO, "tools": [{"type": "function"}], "top_k": 3}
    model.on_plain = model.on_stream = lambda call: Reply(tool_calls=[{"name": "f", "arguments": {}}])
    answer = asyncio.run(chat.relay(body))
    chunks = collect(chat.relay_stream(body))
    assert [call.body for call in model.calls] == [
        {**body, "model": "m"},
        {**body, "model": "m", "stream": True},
    ]
    assert answer["choices"][0]["message"]["tool_calls"][0]["function"]["name"] == "f"
    assert chunks[-1]["choices"][0]["finish_reason"] == "tool_calls"


def test_relay_leaves_the_length_limit_to_the_caller_but_reports_a_cut(chat, model):
    model.queue_stream(Reply("a", finish_reason="length"), Reply("a", cut=True))
    assert collect(chat.relay_stream({"messages": HELLO}))[-1]["choices"][0]["finish_reason"] == "length"
    assert failure(collect, chat.relay_stream({"messages": HELLO})).code == "cut"


def test_the_variables_of_openais_own_client_become_headers(model, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b\nno header\nauthorization: Basic abc")
    collect(connect(model.url).stream(HELLO))
    expected = {"openai-organization": "org-1", "openai-project": "proj-1", "x-team": "a:b"}
    assert model.calls[0].headers.items() >= {**expected, "authorization": "Basic abc"}.items()


def test_replies_share_a_connection(chat, model):
    async def twice():
        return [[piece async for piece in chat.stream(HELLO)] for _ in range(2)]

    asyncio.run(twice())
    assert len({call.port for call in model.calls}) == 1
