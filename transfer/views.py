"""The import and export page, and the page of one import: its preview, progress and report."""

from collections import Counter
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from accounts import rates
from accounts.http import AuthedRequest
from chat.views import past_chats
from common.errors import Refused
from memories.facts import spaces
from memories.models import MemorySettings
from memories.store import eviction, user_settings
from transfer import downloads, imports, previews, reports
from transfer.forms import SourceForm
from transfer.models import Import
from transfer.reports import Report

UPLOADS_PER_HOUR = 60
RECENT_SHOWN = 5


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def home(request: AuthedRequest) -> HttpResponse:
    user, posted = request.user, request.method == "POST"
    form = SourceForm(*((request.POST, request.FILES) if posted else ()), plan=user.plan)
    if form.is_valid():
        field, file = form.source()
        try:
            rates.spend(key=rates.user_key(user, "imports"), limit=UPLOADS_PER_HOUR, seconds=rates.HOUR)
            batch = imports.stage(user=user, file=file)
        except Refused as error:
            form.add_error(field, error.message)
        else:
            return _go(request, redirect("transfer:show", batch.id))
    template = "transfer/_source.html" if posted and request.htmx else "transfer/home.html"
    context = {"form": form, "recent": imports.recent(user)[:RECENT_SHOWN]}
    return render(request, template, context, status=422 if posted else 200)


@login_required
@require_safe
def export(request: AuthedRequest) -> HttpResponseBase:
    return downloads.response(request, user=request.user, format=request.GET.get("format", "json"))


@login_required
@require_safe
@never_cache
def show(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    return _render(request, imports.get(user=request.user, import_id=import_id))


@login_required
@require_safe
@never_cache
def progress(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    """Polled. It swaps only the bar until the import has ended, so that Stop keeps the focus."""
    batch = imports.get(user=request.user, import_id=import_id)
    if batch.is_running:
        return render(request, "transfer/_bar.html", {"batch": batch})
    # The sidebar's conversations and counters have changed too.
    return HttpResponseClientRefresh()


@login_required
@require_POST
def choose(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    batch, given = imports.get(user=request.user, import_id=import_id), request.POST
    if "ticking" in given:
        imports.tick(batch=batch, ticked=given.getlist("line"))
    else:
        imports.choose(
            batch=batch,
            space=given.get("space"),
            owner=given.get("owner"),
            keep_current="keep_current" in given,
            to_end_users=given.get("into") == "end_users",
        )
    return _render(request, batch)


@login_required
@require_POST
def confirm(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    batch = imports.get(user=request.user, import_id=import_id)
    imports.confirm(batch=batch, signature=request.POST.get("signature", ""))
    return _render(request, batch)


@login_required
@require_POST
def learn(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    batch = imports.get(user=request.user, import_id=import_id)
    imports.learn(batch=batch)
    return _render(request, batch)


@login_required
@require_http_methods(["GET", "POST"])
def recall(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    batch = imports.get(user=request.user, import_id=import_id)
    return past_chats.coverage(request, among=batch.conversation_ids)


@login_required
@require_POST
def discard(request: AuthedRequest, import_id: UUID) -> HttpResponse:
    imports.discard(batch=imports.get(user=request.user, import_id=import_id))
    return _go(request, redirect("transfer:home"))


def _go(request: AuthedRequest, response: HttpResponse) -> HttpResponse:
    return HttpResponseClientRedirect(response["Location"]) if request.htmx else response


def _render(request: AuthedRequest, batch: Import) -> HttpResponse:
    if request.method == "POST" and not request.htmx:
        return redirect("transfer:show", batch.id)
    memory = user_settings.of(request.user)
    context: dict[str, Any] = {
        "batch": batch,
        "memory_is_on": memory.enabled,
        "reviews": memory.mode == MemorySettings.Mode.REVIEW,
    }
    if batch.status == Import.Status.PREVIEW:
        context |= _preview_context(batch)
    elif batch.report:
        context["lines"] = reports.report_lines(user=request.user, report=Report.model_validate(batch.report))
    return render(request, "transfer/_import.html" if request.htmx else "transfer/import.html", context)


def _preview_context(batch: Import) -> dict[str, Any]:
    contents = previews.contents_of(batch)
    unplaced = any(not fact.space for fact in contents.facts) or batch.staged.filter(space_name="").exists()
    owners = sorted(Counter(fact.owner for fact in contents.facts).items())
    plan, named = eviction.allowance(batch.user).plan, len(contents.end_users)
    # mem0's command lists one user at a time. Elsewhere a lone user_id is the user's own.
    is_an_apps = named > 1 or (batch.format == Import.Format.MEM0 and plan.end_user_limit)
    context = {
        "end_user_count": named if is_an_apps or batch.to_end_users else 0,
        "owners": owners if len(owners) > 1 and not batch.to_end_users else [],
        "spaces": spaces.all_of(batch.user) if unplaced and not batch.to_end_users else [],
        "tickable": previews.tickable(batch, contents),
        "max_tickable": previews.MAX_TICKABLE,
        "plan": plan,
    }
    try:
        preview = previews.of(batch, contents)
    except Refused as obstacle:
        return context | {"obstacle": obstacle}
    return context | {"preview": preview, "lines": reports.preview_lines(preview)}
