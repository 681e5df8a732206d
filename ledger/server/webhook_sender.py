"""Sending the webhooks. Every server watches them, and the one that holds the sender's lock sends.

The watch gives a job to each webhook that is behind and has none. The job runs on a thread of its own, and sends until
the webhook has caught up or a message fails. So a webhook's messages stay in order, and it holds up no other. Only the
watch schedules, so however a job ends, another follows for as long as the webhook is behind.
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Lock, Thread

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.background import BackgroundScheduler

from ledger.application import Ledger
from ledger.server.logs import log
from ledger.store.recorder import Recorder
from ledger.store.webhooks import StoredWebhook, WebhookRecorder
from ledger.webhooks.managing import MOST_WEBHOOKS, Webhook, status_of
from ledger.webhooks.outbox import next_due, note_delivered
from ledger.webhooks.posting import NotDelivered, Post
from projections.errors import LedgerError

LOOK_SECONDS = 0.5
FIRST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(minutes=5)


def pause_after(failures: int) -> timedelta:
    """It doubles with each failure in a row."""
    return min(FIRST_PAUSE * (1 << min(failures - 1, 20)), LONGEST_PAUSE) if failures else timedelta()


class WebhookSender:
    def __init__(self, ledger: Ledger) -> None:
        self.webhooks: list[Webhook] = []  # as last seen, for the metrics
        self._ledger = ledger
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(MOST_WEBHOOKS)},
            job_defaults={"misfire_grace_time": None},
        )
        self._sender_lock = ledger.database.driver.sender_lock()
        self._using_sender_lock = Lock()
        self._with_job: set[str] = set()  # the webhooks' ids
        self._failures: Counter[str] = Counter()  # this server's in a row, so one that takes over has short pauses
        self._posts: dict[str, Post] = {}  # those that are under way
        self._stopping = Event()

    def start(self) -> None:
        self._scheduler.start()
        Thread(target=self._watch, name="webhooks", daemon=True).start()

    def stop(self) -> None:
        """A message that is under way is left for the next sender."""
        self._stopping.set()
        self._scheduler.shutdown(wait=False)
        for post in list(self._posts.values()):
            post.give_up()
        with self._using_sender_lock:
            self._sender_lock.release()

    def _is_sender(self) -> bool:
        with self._using_sender_lock:
            return not self._stopping.is_set() and self._sender_lock.hold()

    def _watch(self) -> None:
        """It is no job of the scheduler, which goes by the wall clock and would stand still if that were set back."""
        is_failing = False
        while not self._stopping.wait(LOOK_SECONDS):
            try:
                self._look()
            except BaseException as error:  # a panic in Polars is no Exception
                if not is_failing and not self._stopping.is_set():
                    is_internal = not isinstance(error, LedgerError)
                    log.error("webhooks have to wait", extra={"fields": {"error": str(error)}}, exc_info=is_internal)
                is_failing = True
            else:
                is_failing = False

    def _look(self) -> None:
        database = self._ledger.database
        stored = WebhookRecorder(database.session()).all() if database.exists() else []
        self.webhooks = [
            status_of(each, self._ledger.writer.current(), Recorder(database.session())) for each in stored
        ]
        behind = [each.id for each, status in zip(stored, self.webhooks, strict=True) if status.behind]
        if behind and self._is_sender():
            for id in set(behind) - self._with_job:
                self._with_job.add(id)
                due = datetime.now(UTC) + pause_after(self._failures[id])
                self._scheduler.add_job(self._catch_up, "date", [id], run_date=due)
        for job in self._scheduler.get_jobs():
            if job.next_run_time > datetime.now(UTC) + LONGEST_PAUSE:  # the clock was set back
                with suppress(JobLookupError):
                    job.modify(next_run_time=datetime.now(UTC))

    def _catch_up(self, id: str) -> None:
        webhook = None
        try:
            recorder = WebhookRecorder(self._ledger.database.session())
            while self._is_sender() and (webhook := recorder.get(id)) and self._send_next(recorder, webhook):
                del self._failures[id]
        except BaseException as error:
            self._failures[id] += 1
            if not self._stopping.is_set():
                self._note_failure(webhook, error, pause_after(self._failures[id]))
        else:
            del self._failures[id]
        finally:
            self._with_job.discard(id)

    def _send_next(self, recorder: WebhookRecorder, webhook: StoredWebhook) -> bool:
        """Says whether there may be more to send."""
        due = next_due(self._ledger.snapshots, webhook)
        if due is None:
            return False
        if due.message:
            self._posts[webhook.id] = post = Post(webhook, due.message)
            try:
                if not (self._is_sender() and recorder.get(webhook.id)):  # the rows may have taken a long replay
                    return False
                post.send()
            finally:
                del self._posts[webhook.id]
        note_delivered(recorder, webhook, due.page)
        if webhook.failures:
            log.info("a webhook works again", extra={"fields": {"webhook": webhook.name}})
        return True

    def _note_failure(self, webhook: StoredWebhook | None, error: BaseException, pause: timedelta) -> None:
        is_internal = not isinstance(error, LedgerError)
        cause = "an internal error; the server's log has the cause" if is_internal else str(error)
        fields = {"webhook": webhook and webhook.name, "error": cause, "pause_seconds": pause.total_seconds()}
        report = log.warning if isinstance(error, NotDelivered) else log.error
        report("a webhook failed, and will be tried again", extra={"fields": fields}, exc_info=is_internal)
        if webhook:
            with suppress(LedgerError):  # the database may be what failed
                WebhookRecorder(self._ledger.database.session()).note_failure(webhook.id, cause)
