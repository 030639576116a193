"""Learning one batch: read, ask the model, check, and write in one transaction."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from django.db.models import QuerySet

from accounts import usage
from accounts.model_service import current_models
from accounts.models import User
from common.connections import release_connection
from memories.learning import apply, builtin, cautious, checks, connected, forget_orders, related
from memories.learning.changes import CheckedChange, ProposedChange, Refusal
from memories.learning.opinion import Opinion
from memories.learning.source import Source
from memories.models import Statement
from memories.store import contents, locks, user_settings
from providers.base import Json, Message
from providers.chat import ChatModel

# Refusals that leave nothing of the message unlearned.
_NO_LOSS = ("known", "forgotten")


def learn(*, user: User, statements: QuerySet[Statement]) -> None:
    """Learn those of the statements that still wait, so running it twice changes nothing.

    Raises ModelError, and then leaves waiting whatever it has not learned.
    """
    model = current_models.learning_model()
    waiting = statements.filter(user=user, status=Statement.Status.WAITING).select_related("space", "user")
    while True:
        # Read before the statements, so that no erasure can fall between the two unseen.
        erasures = user_settings.of(user).erasures
        batch = list(waiting.order_by("said_at", "created_at")[: 1 if model.small else None])
        if not batch:
            return
        judge = current_models.ready_judge()
        opinion = Opinion(judge) if judge else None
        sources = [Source(statement, opinion) for statement in batch]
        verdicts = _embedded(_verdicts(user, model, sources, opinion))
        left_out = [_left_out(source) for source in sources]
        forgets = {source.statement for source in sources if source.reads_as_order_to_forget}
        with locks.lock(user) as settings:
            untouched = waiting.filter(id__in=[statement.id for statement in batch]).count() == len(batch)
            if settings.erasures != erasures or not untouched:
                continue
            for statement, reasons in zip(batch, left_out, strict=True):
                own = [verdict for verdict in verdicts if verdict.statement == statement]
                outcome = apply.apply(statement, own, settings=settings, is_judged=judge is not None)
                forget_orders.carry_out(statement, understood=statement in forgets)
                _finish(statement, outcome, left_out=reasons)
        if not model.small:
            return


def _verdicts(
    user: User, model: ChatModel, sources: list[Source], opinion: Opinion | None
) -> list[CheckedChange | Refusal]:
    ask, first = partial(_ask, user, model), sources[0].statement
    nearest = cache(partial(related.to_text, user=user, space=first.space, only=related.reach(first)))
    proposals: list[ProposedChange] = []
    if model.small and opinion:
        proposals = builtin.propose(first, opinion=opinion, nearest=nearest)
    elif model.small:
        proposals = cautious.propose(ask, first, nearest=nearest)
    elif not (opinion and all(opinion.sees_nothing(one.statement) and not one.orders for one in sources)):
        batch = [source.statement for source in sources]
        known = related.to_batch(user=user, space=first.space, statements=batch)
        proposals = connected.propose(ask, statements=batch, shown=known, zone=user.zone)
    return [
        verdict
        for source in sources
        for verdict in checks.check(
            [one for one in proposals if one.statement == source.statement], source=source, nearest=nearest
        )
    ]


def _left_out(source: Source) -> list[str]:
    is_pasted = source.foreign_spans and not source.statement.insisted
    return [*source.statement.left_out, *([Statement.LeftOut.PASTED] if is_pasted else [])]


def _ask(user: User, model: ChatModel, messages: Sequence[Message], schema: Json, max_tokens: int) -> str:
    release_connection()
    completion = model.complete(messages, schema=schema, max_tokens=max_tokens)
    usage.record(user=user, purpose="learning", model=model.name, usage=completion.usage)
    return completion.text


def _embedded(verdicts: list[CheckedChange | Refusal]) -> list[CheckedChange | Refusal]:
    ready = iter(
        contents.prepare(*(verdict.content for verdict in verdicts if isinstance(verdict, CheckedChange)))
    )
    return [replace(one, content=next(ready)) if isinstance(one, CheckedChange) else one for one in verdicts]


def _finish(statement: Statement, outcome: list[apply.Outcome], *, left_out: list[str]) -> None:
    refusals = [
        one["reason"] for one in outcome if one["action"] == "refused" and one["reason"] not in _NO_LOSS
    ]
    left_out += [one if one in Statement.LeftOut.values else Statement.LeftOut.REFUSED for one in refusals]
    Statement.objects.filter(id=statement.id).update(
        status=Statement.Status.DONE,
        outcome=outcome,
        left_out=list(dict.fromkeys(left_out)),
        text="",
        context=[],
        recallable=False,
        error="",
    )
