"""Chat's background work."""

from uuid import UUID

from procrastinate import BaseRetryStrategy, RetryDecision
from procrastinate.contrib.django import app
from procrastinate.jobs import Job

from chat import incognito, past_chats
from chat.attachments import reading, uploads, vectors
from chat.prompt import summaries
from chat.replies import states
from common.connections import CONNECTION_ERRORS
from providers.base import ModelError

SUMMARY_RETRIES = 3


class _BackOff(BaseRetryStrategy):
    """Few tries are needed: each later turn asks for the summary again."""

    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision | None:
        if (
            not isinstance(exception, ModelError)
            or not exception.retryable
            or job.attempts >= SUMMARY_RETRIES
        ):
            return None
        return RetryDecision(retry_in={"seconds": int(max(exception.retry_after or 0, 15 * 4**job.attempts))})


@app.task(name=summaries.TASK, retry=_BackOff())
def summarise(user_id: int, conversation_id: str) -> None:
    summaries.advance(UUID(conversation_id))


@app.task(name=past_chats.KEEP_TURN)
def keep_turn(user_id: int, message_id: str) -> None:
    past_chats.keep_turn(UUID(message_id))


@app.task(name=past_chats.INCLUDE)
def include_past(user_id: int) -> None:
    past_chats.include_some(user_id)


@app.task(name=reading.TASK)
def read_attachment(user_id: int, attachment_id: str) -> None:
    try:
        reading.read(UUID(attachment_id))
    except CONNECTION_ERRORS:
        raise  # The worker runs the job again once the database is back.
    except Exception:
        reading.fail(UUID(attachment_id), "crashed")
        raise


@app.task(name=f"{reading.TASK}.give_up")
def give_up_reading(user_id: int, attachment_id: str) -> None:
    reading.fail(UUID(attachment_id), "crashed")


@app.task(name=vectors.TASK)
def embed_attachment(user_id: int, attachment_id: str) -> None:
    vectors.catch_up(UUID(attachment_id))


@app.periodic(cron="* * * * *")
@app.task(name="chat.tidy", queueing_lock="chat.tidy")
def tidy(timestamp: int) -> None:
    states.fail_all_stalled()
    incognito.erase_due()
    uploads.expire(incognito_after=incognito.SILENCE)
    past_chats.resume_all()
