"""The users of the fault benchmark, and their ordinary chat. They act through the pages' own requests."""

import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from accounts.models import Plan, User
from accounts.users import create_user
from benchmarks import services
from benchmarks.faults import markers, work
from benchmarks.faults.browser import Browser
from benchmarks.faults.markers import Marker
from benchmarks.tab import Sent
from memories.learning import intake
from memories.store.eviction import ARCHIVE_SIZE

# Those on "roomy" do the forgetting. They have past chats and digests, and no fact of theirs is evicted.
PLANS = ("rationed", "free", "pro", *["roomy"] * 5)
MOST_MESSAGES = ARCHIVE_SIZE
RATIONED_MESSAGES = 15


@dataclass
class Ledger:
    """What Souvenir has told its users that it took."""

    messages: list[str] = field(default_factory=list)
    imported_facts: list[str] = field(default_factory=list)
    # The text of each file, by its id.
    attachments: dict[str, str] = field(default_factory=dict)
    imports: int = 0
    markers: list[Marker] = field(default_factory=list)


class Person:
    def __init__(self, user: User, browser: Browser, ledger: Ledger, rng: random.Random) -> None:
        self.user, self.browser, self.ledger, self.rng = user, browser, ledger, rng
        self.forgets = user.plan.slug == "roomy"
        self._conversation: str | None = None

    def chat(self, *, until: threading.Event) -> None:
        for _ in range(MOST_MESSAGES):
            if until.is_set():
                return
            self.take_turn(until)

    def take_turn(self, until: threading.Event, text: str = "") -> None:
        """After a pause, say something in the present conversation: by default a new fact."""
        until.wait(self.rng.uniform(0.3, 1.7))
        patient, moves_on = self.rng.random() < 0.25, self.rng.random() < 0.2
        if sent := self.send(text or markers.plain_fact(self.rng), conversation=self._conversation):
            ended = self.browser.read(sent.reply, patient=patient)
            self._conversation = sent.conversation if ended and not moves_on else None

    def leave_conversation(self) -> None:
        self._conversation = None

    def send(self, text: str, *, conversation: str | None = None, files: Sequence[str] = ()) -> Sent | None:
        if sent := self.browser.send(text, conversation=conversation, files=files):
            self.ledger.messages.append(text)
        return sent

    def retry_failed_learning(self) -> None:
        """Press the dashboard's Try again, if learning has used up its attempts."""
        for error in work.look(lambda: set(intake.failed(self.user).values_list("error", flat=True))):
            self.browser.seen["failed learning"] += 1
            self._retry(error)

    def _retry(self, error: str) -> None:
        self.browser.insist(lambda tab: tab.post("/memory/learning/retry/", error=error), refusals=(404, 429))


def create_plans() -> None:
    Plan.objects.update(messages_per_hour=10 * MOST_MESSAGES)
    Plan.objects.create(
        slug="rationed", name="Rationed", fact_limit=5, pin_limit=5, messages_per_hour=RATIONED_MESSAGES
    )
    limits = dict.fromkeys(("fact_limit", "pin_limit", "messages_per_hour"), 100 * MOST_MESSAGES)
    Plan.objects.create(slug="roomy", name="Roomy", past_chats=True, digests=True, **limits)


def create(*, urls: Sequence[str], seed: int, ledger: Ledger) -> list[Person]:
    people = []
    for number, plan in enumerate(PLANS):
        user = create_user(email=f"user{number}.seed{seed}@example.com", plan=plan)
        browser = Browser(urls, services.sign_in(user), random.Random(f"{seed}:{number}:browser"))
        people.append(Person(user, browser, ledger, random.Random(f"{seed}:{number}")))
    return people
