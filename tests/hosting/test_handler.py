"""The handler behind the real server."""

from django.db import connection
from django.test import override_settings

from benchmarks.services import sign_in
from benchmarks.tab import Tab
from chat.models import Message
from tests.support.live import wait_until
from tests.support.scripted import Gate, Reply


def test_more_streams_than_connections_leave_the_dashboard_answering(site, pro, model):
    count, gate = connection.pool.max_size + 2, Gate(after=1)
    model.on_stream = lambda call: Reply("Hello there", gate=gate)
    tab = Tab(site.url, sign_in(pro))

    streams = [tab.follow(tab.send("What time is it?").reply) for _ in range(count)]
    assert all("Hello" in next(stream) for stream in streams)
    assert "Nothing remembered yet" in tab.get("/memory/").text

    gate.open()
    assert all("there" in "".join(stream) for stream in streams)


def test_a_lone_process_writes_a_reply_before_its_reader_comes(site, pro, model):
    model.queue_stream("Hello there")
    tab = Tab(site.url, sign_in(pro))

    reply = tab.send("What time is it?").reply
    wait_until(Message.objects.filter(id=reply, status="done").exists)

    assert "Hello there" in "".join(tab.follow(reply))
    assert len(model.stream_calls) == 1


def test_one_of_several_processes_leaves_the_reply_to_the_one_that_is_read_from(site, pro, model):
    tab = Tab(site.url, sign_in(pro))
    with override_settings(SERVES_ALONE=False):
        reply = tab.send("What time is it?").reply
    tab.get("/memory/")
    assert Message.objects.get(id=reply).status == "pending"
