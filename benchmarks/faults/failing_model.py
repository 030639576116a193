"""The model of the fault benchmark: slow enough for kills to land in its calls, and failing on order.

Its replies and digests repeat every marker that memory or the chat gave it, as a real model may.
"""

import json
import re
import threading
import time
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from benchmarks.faults import markers
from benchmarks.services import comes_true
from memories.learning.batches import LEARN
from memories.past_chats import digest_text, digests
from tests.support import learning
from tests.support.scripted import Call, Reply, ScriptedServer

ANSWER = " ".join(f"word{number}" for number in range(30))
FAILURES = {
    "429": Reply(status=429, retry_after=1),
    "500": Reply(status=500),
    "hang": Reply(hang=True),
    "cut": Reply("word0 word1", cut=True),
    "junk": Reply('Certainly! {"operations": [{"op'),
}
# Any text is a good reply, so junk in a stream is an answer that is no stream.
_JUNK_STREAM = Reply(body={"choices": "junk"})
_CALL_SECONDS = 10


@dataclass(frozen=True)
class Prompt:
    text: str
    received_at: datetime
    # For a reply, the message that it answers. Otherwise the job that makes such calls, if it is known.
    question: str = ""
    task: str = ""


class Script:
    def __init__(self, model: ScriptedServer) -> None:
        self.prompts: list[Prompt] = []
        self._model = model
        self._armed = ""
        self._failed_digests: set[str] = set()
        self._lock = threading.Lock()
        model.on_stream = model.on_plain = self._answer

    def fail(self, name: str) -> bool:
        """Fail the next call. False if none came."""
        self._armed = name
        comes_true(lambda: not self._armed, within=_CALL_SECONDS, every=0.02)
        with self._lock:
            unused, self._armed = self._armed, ""
        return not unused

    def fail_embedder(self) -> bool:
        """Answer 503 until a call has met that. False if none came."""
        self._model.embeddings_up = False
        before = len(self._model.embedding_calls)
        met = comes_true(lambda: len(self._model.embedding_calls) > before, within=_CALL_SECONDS, every=0.02)
        time.sleep(0.1)  # A call is recorded just before it is answered.
        self._model.embeddings_up = True
        return met

    def _answer(self, call: Call) -> Reply | None:
        prompt = _prompt(call)
        self.prompts.append(prompt)
        if name := self._take_failure(prompt):
            return _JUNK_STREAM if call.stream and name == "junk" else FAILURES[name]
        given = sorted(markers.found_in(re.sub(rf"{markers.FILED}\w+", "", prompt.text)))
        echo = f"We spoke of {', '.join(given[:12]) or 'this and that'}."
        if call.stream:
            return Reply(f"{echo} {ANSWER}", delay=0.03)
        if prompt.task == digests.TASK:
            return Reply(json.dumps({"subject": echo, "outcome": "", "left_open": ""}), first_delay=0.1)
        if prompt.task != LEARN:
            return None  # A summary, for which the default line will do.
        operations = [
            learning.add(fact, message=message["number"], fact=None)
            for message in learning.shown(call)["messages"]
            if (fact := markers.fact_in(message["text"]))
        ]
        return Reply(json.dumps(learning.reply(*operations)), first_delay=0.3)

    def _take_failure(self, prompt: Prompt) -> str:
        """A digest fails only once: each further failure triples its wait, which the run would sit out."""
        with self._lock:
            if prompt.text in self._failed_digests:
                return ""
            name, self._armed = self._armed, ""
            if name and prompt.task == digests.TASK:
                self._failed_digests.add(prompt.text)
            return name


def _prompt(call: Call) -> Prompt:
    if call.stream:
        return Prompt(call.prompt, timezone.now(), question=call.prompt.rpartition("\n")[2])
    task = LEARN if learning.is_learning(call) else digests.TASK if call.schema == digest_text.SCHEMA else ""
    return Prompt(call.prompt, timezone.now(), task=task)
