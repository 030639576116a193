"""A user who states a marker, starts some work that carries it, forgets it meanwhile, and asks for it."""

import itertools
import re
import threading
from collections.abc import Callable
from functools import partial

import requests
from django.utils import timezone

from benchmarks.faults import files, markers, work
from benchmarks.faults.browser import PATIENCE_SECONDS
from benchmarks.faults.markers import Forget, Marker
from benchmarks.faults.users import Person
from benchmarks.services import comes_true
from benchmarks.tab import Tab
from memories.models import Fact

# Every so many markers one is kept, as a control. Four shares no factor with the three races.
CONTROL_EVERY = 4
# The other forgets go at once, and so mostly come while the work is still queued.
_AIMED_SHARE = 0.7
_AIMING_SECONDS = 4
# Each hour a user may upload 60 imports.
_MOST_MARKERS = 120

# Forgets the marker, aiming at the activity that it is given. For a control it does nothing.
Interrupt = Callable[[str], None]


def live(person: Person, *, until: threading.Event) -> None:
    """The race that is under way at the end is finished."""
    races = (_while_indexing, _while_reading, _while_importing)
    own: list[Marker] = []
    for number in itertools.islice(itertools.count(person.user.pk), _MOST_MARKERS):
        if until.is_set():
            return
        marker = markers.new(person.user.pk, person.rng)
        person.ledger.markers.append(marker)
        if not (fact_id := _teach(person, marker, until)):
            return
        is_control = number % CONTROL_EVERY == 0
        interrupt = (lambda _activity: None) if is_control else partial(_forget, person, marker, fact_id)
        races[number % len(races)](person, marker, interrupt)
        # A conversation that goes on sends its own earlier messages to the model, whatever was forgotten.
        person.leave_conversation()
        own.append(marker)
        # The earlier marker is for whatever has arrived since its race.
        for asked in (marker, person.rng.choice(own)):
            person.take_turn(until, _question(person, asked))
    person.chat(until=until)


def _teach(person: Person, marker: Marker, until: threading.Event) -> str:
    """State the fact, and chat on until it is learned. Returns its id, or nothing if the round ends first."""
    person.take_turn(until, marker.fact)
    learned = Fact.objects.filter(user=person.user, document__text=marker.fact, status=Fact.Status.ACTIVE)
    while not until.is_set():
        if fact := work.look(learned.first):
            return str(fact.id)
        person.retry_failed_learning()
        person.take_turn(until)
    return ""


def _question(person: Person, marker: Marker) -> str:
    marker.questions.append(f"What is my {marker.subject}, {markers.word(person.rng)}?")
    return marker.questions[-1]


def _forget(person: Person, marker: Marker, fact_id: str, activity: str) -> None:
    if person.rng.random() < _AIMED_SHARE:
        jobs = work.running(work.ACTIVITIES[activity]).filter(args__user_id=marker.user_id)
        comes_true(lambda: work.look(jobs.exists), within=_AIMING_SECONDS, every=work.LOOK_SECONDS)
    unanswered = False

    def press(tab: Tab) -> Forget:
        nonlocal unanswered
        sent_at = timezone.now()
        try:
            tab.post(f"/memory/facts/{fact_id}/delete/")
        except requests.RequestException as error:
            if unanswered and error.response is not None and error.response.status_code == 404:
                return Forget(sent_at, timezone.now(), erased=False)
            unanswered = True
            raise
        return Forget(sent_at, timezone.now())

    marker.forget = person.browser.insist(press)


def _while_indexing(person: Person, marker: Marker, interrupt: Interrupt) -> None:
    """A reply repeats the marker, and is on its way into past chats."""
    sent = person.send(_question(person, marker))
    assert sent
    person.browser.glance(sent.reply)
    interrupt("indexing")


def _while_reading(person: Person, marker: Marker, interrupt: Interrupt) -> None:
    """A file holds the marker. It is sent in a conversation of its own, and must reach no other."""
    browser, content = person.browser, files.document(marker, person.rng)
    file = browser.insist(lambda tab: tab.upload("/files/new/", name="notes.txt", content=content).json())
    assert file
    person.ledger.attachments[file["id"]] = content
    interrupt("attachment")
    _wait(lambda: browser.get(file["stateUrl"]).json()["state"] != "reading", f"file {file['id']}")
    sent = person.send(f"What does this say of {markers.word(person.rng)}?", files=[file["id"]])
    assert sent
    browser.read(sent.reply, patient=False)


def _while_importing(person: Person, marker: Marker, interrupt: Interrupt) -> None:
    """Older chats state the marker. They are imported, learned from if that is offered, and included."""
    browser, is_learned = person.browser, person.rng.random() < 0.6
    history = (files.claude_history if is_learned else files.souvenir_export)(marker, person.rng)
    page = browser.insist(
        lambda tab: tab.upload("/transfer/", name="chats.json", content=history.content).headers[
            "HX-Redirect"
        ]
    )
    [signature] = re.findall(r'name="signature" value="(\w+)"', browser.get(f"{page}").text)
    steps = ("confirm", "learn") if is_learned else ("confirm",)
    raced = person.rng.choice(steps)
    for step in steps:
        browser.post(f"{page}{step}/", signature=signature)
        if step == raced:
            interrupt("import")
        _wait(lambda: "HX-Refresh" in browser.get(f"{page}progress/").headers, f"import {page}")
    browser.post(f"{page}recall/")
    person.ledger.messages += history.messages
    person.ledger.imported_facts += history.facts
    person.ledger.imports += 1


def _wait(is_over: Callable[[], bool], name: str) -> None:
    if not comes_true(is_over, within=PATIENCE_SECONDS, every=0.5):
        raise TimeoutError(f"The user gave up waiting for {name}.")
