"""Django's database sessions, read with reused SQL because every request reads one."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from common.reused_sql import ReusingQuerySet


# The class's name is part of what signs a session, so it must stay Django's.
class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        live = ReusingQuerySet(Session).filter(session_key=self.session_key, expire_date__gt=timezone.now())
        found: Session | None = live.first()
        if found is None:
            self._session_key = None
        return found
