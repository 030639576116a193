"""Django's ASGI handler, made to answer a synchronous view in one visit to a thread."""

import asyncio

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.base import BaseHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, ResolverMatch, resolve

from common import foreground
from config.web.lanes import Lane

# Streams have their own, since a reply that nobody comes to write in time counts as interrupted.
_SENDING = Lane(2)
_LANES = {"chat:start": _SENDING, "chat:send": _SENDING, "chat:retry": _SENDING, "chat:stream": Lane(2)}


class Handler(ASGIHandler):
    """Django's own passes between the event loop and a thread for each step of each middleware.

    Those twenty trips cost several milliseconds. On a busy loop they cost far more, and the request holds
    a database connection all the while.
    """

    def __init__(self) -> None:
        super().__init__()
        self._threaded = BaseHandler()
        self._threaded.load_middleware()

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        route = _route(request)
        if route is None or iscoroutinefunction(route.func):
            return await super().get_response_async(request)
        # For a view that has work to hand back to it.
        vars(request)["loop"] = asyncio.get_running_loop()
        if (lane := _LANES.get(route.view_name)) is None:
            return await sync_to_async(self._answer)(request)
        async with lane.turn():
            with foreground.urgent():
                return await sync_to_async(self._answer)(request)

    def _answer(self, request: HttpRequest) -> HttpResponseBase:
        try:
            return self._threaded.get_response(request)
        finally:
            # Django would keep the connection until a stream has ended, or a slow client has read it all.
            connections.close_all()


def _route(request: HttpRequest) -> ResolverMatch | None:
    try:
        return resolve(request.path_info)
    except Resolver404:
        return None
