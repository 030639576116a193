"""Sending, editing, deleting, stopping and retrying."""

from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import replace_url, reswap, retarget, trigger_client_event

from accounts.http import AuthedRequest, toast
from chat import conversations, notes, turns
from chat.models import Conversation, Message
from chat.replies import states, streams
from chat.views import pages, params
from common.errors import Conflict, RateLimited, Refused
from memories.facts import spaces


@require_POST
@login_required
def start(request: AuthedRequest) -> HttpResponse:
    """The first message of a new conversation."""
    user = request.user
    key = params.uuid(request.POST.get("key")) or uuid4()
    conversation = conversations.draft(
        user=user,
        space=spaces.get(user=user, reference=request.POST.get("space")),
        incognito="incognito" in request.POST,
        id=turns.keyed_id(user, key, "conversation"),
        model=request.POST.get("model", ""),
    )
    return _send(request, conversation, starts=True)


@require_POST
@login_required
def send(request: AuthedRequest, conversation_id: UUID) -> HttpResponse:
    return _send(request, conversations.get(user=request.user, conversation_id=conversation_id), starts=False)


@require_safe
@login_required
def show(request: AuthedRequest, message_id: UUID) -> HttpResponse:
    return _render(request, conversations.get_message(user=request.user, message_id=message_id))


@require_http_methods(["GET", "POST"])
@login_required
def edit(request: AuthedRequest, message_id: UUID) -> HttpResponse:
    message = conversations.get_message(user=request.user, message_id=message_id)
    if not message.from_user:
        raise Conflict(_("Only your own messages can be edited."))
    form = {"message": message, "text": message.text, "is_latest": turns.is_latest(message)}
    if request.method == "GET":
        return render(request, "chat/_edit.html", form)

    old_reply = turns.reply_to(message)
    try:
        turn = turns.edit(message=message, text=request.POST.get("text", ""))
    except Refused as error:
        form |= {"text": request.POST.get("text", ""), "error": error.message}
        return render(request, "chat/_edit.html", form, status=error.status)
    is_changed = turn.message.edited_at != message.edited_at
    if turn.reply is None or turn.reply == old_reply:
        response = _render(request, turn.message, without_versions=turn.reply if is_changed else None)
    else:
        response = _render(request, turn.message, turn.reply, removed=old_reply)
    return trigger_client_event(_changed(response), "memory-changed", after="settle")


@require_POST
@login_required
def delete(request: AuthedRequest, message_id: UUID) -> HttpResponse:
    message = conversations.get_message(user=request.user, message_id=message_id)
    reply = turns.reply_to(message)
    turns.delete(message=message)
    return toast(_changed(_render(request, removed=reply)), _("Message deleted."))


@require_POST
@login_required
def stop(request: AuthedRequest, message_id: UUID) -> HttpResponse:
    reply = conversations.get_message(user=request.user, message_id=message_id)
    states.stop(reply=reply)
    streams.nudge(reply.id)
    return HttpResponse(status=204)


@require_POST
@login_required
def retry(request: AuthedRequest, message_id: UUID) -> HttpResponse:
    reply = conversations.get_message(user=request.user, message_id=message_id)
    return _render(request, turns.retry(reply=reply))


@require_POST
@login_required
def show_version(request: AuthedRequest, message_id: UUID, number: int) -> HttpResponse:
    reply = conversations.get_message(user=request.user, message_id=message_id)
    return _render(request, turns.show_version(reply=reply, place=number - 1))


def _send(request: AuthedRequest, conversation: Conversation, *, starts: bool) -> HttpResponse:
    key = params.uuid(request.POST.get("key"))
    files = list(filter(None, map(params.uuid, request.POST.getlist("attachment"))))
    try:
        text = request.POST.get("text", "")
        turn = turns.send(conversation=conversation, text=text, key=key, attachment_ids=files)
    except Refused as error:
        if not request.htmx:
            raise
        return _refuse_in_composer(request, error)
    if turn.reply and settings.SERVES_ALONE and (loop := getattr(request, "loop", None)):
        streams.begin(turn.reply.id, loop=loop)
    address = reverse("chat:conversation", args=[conversation.id])
    if not request.htmx:
        return redirect(address)

    # Nothing can have been learned yet, which saves the queries on the way to the first word.
    thread = [notes.Annotated(turn.message, learning=not turn.message.private)]
    thread += [notes.Annotated(turn.reply)] if turn.reply else []
    context = {"conversation": conversation, "thread": thread, "key": uuid4(), "starts": starts}
    if not starts:
        return render(request, "chat/_sent.html", context)
    return replace_url(
        render(request, "chat/_sent.html", pages.page_context(conversation) | context), address
    )


def _refuse_in_composer(request: AuthedRequest, error: Refused) -> HttpResponse:
    limited = isinstance(error, RateLimited)
    response = render(
        request, "chat/_refusal.html", {"error": error, "limited": limited}, status=error.status
    )
    if isinstance(error, RateLimited):
        response["Retry-After"] = str(error.retry_after)
    return reswap(retarget(response, "#composer-error"), "innerHTML")


def _render(
    request: AuthedRequest,
    *messages: Message,
    removed: Message | None = None,
    without_versions: Message | None = None,
) -> HttpResponse:
    thread = notes.annotate(user=request.user, messages=messages)
    return render(
        request,
        "chat/_thread.html",
        {"thread": thread, "removed": removed, "without_versions": without_versions},
    )


def _changed(response: HttpResponse) -> HttpResponse:
    """The title may follow the first message, so the header and the sidebar look again."""
    return trigger_client_event(response, "conversation-changed")
