"""Stores the benchmark's users and old chats. It runs inside the release under test, so it uses only what
every release has.
"""

import json
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from django.db import transaction
from django.test import Client
from django.utils import timezone

from accounts import keys
from accounts.models import Plan
from accounts.users import create_user
from chat.models import Conversation, Message
from memories.models import Space


@transaction.atomic
def seed(path: str) -> None:
    """The file lists each user's chats, as lists of texts. Prints each user's session, key and chats' ids."""
    Plan.objects.filter(slug="pro").update(messages_per_hour=1_000_000)
    made = []
    for chats in json.loads(Path(path).read_text()):
        user, browser = create_user(email=f"{uuid4()}@example.com", plan="pro"), Client()
        browser.force_login(user)
        # The first page gives the user their spaces.
        browser.get("/memory/", headers={"Host": "localhost"})
        space, ids = Space.objects.get(user=user, name="Personal"), []
        for age, texts in enumerate(chats, 1):
            at = timezone.now() - timedelta(days=age)
            chat = Conversation.objects.create(user=user, space=space, created_at=at, updated_at=at)
            Message.objects.bulk_create(
                Message(
                    conversation=chat, position=n, role=("assistant", "user")[n % 2], text=text, created_at=at
                )
                for n, text in enumerate(texts, 1)
            )
            ids.append(str(chat.id))
        key = keys.create(user=user, name="Benchmark")[1]
        made.append({"session": browser.cookies["sessionid"].value, "key": key, "chats": ids})
    print(json.dumps(made))
