"""The tick and the seal, at each midnight of the ledger's zone. Any number of servers make one of each."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from apscheduler.schedulers.background import BackgroundScheduler

from ledger.application import Ledger
from ledger.server.logs import log
from ledger.server.metrics import Metrics
from ledger.store.batch_writer import now
from projections.days import day_of, start_of
from projections.errors import LedgerError

AUTHOR = "@server"
_RETRY = timedelta(seconds=2)
_LONGEST_SLEEP = timedelta(minutes=10)  # a timer notices neither a suspended machine nor a clock that was set


def until_next_day(day: int, moment: int, zone: ZoneInfo) -> timedelta:
    """A day's start, where a cron trigger would skip a midnight that a change of clocks leaves out."""
    return timedelta(microseconds=start_of(day + 1, zone) - moment)


class Midnight:
    def __init__(self, ledger: Ledger, metrics: Metrics) -> None:
        self._ledger, self._metrics = ledger, metrics
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._sealed_day: int | None = None

    def start(self) -> None:
        """Makes the tick that is due, if any, before it returns."""
        self._run()
        self._scheduler.start()

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    def _run(self) -> None:
        pause = _RETRY
        try:
            if self._ledger.exists():  # a tick would create it, and so fix its zone as UTC
                pause = min(self._tick(), _LONGEST_SLEEP)
        except LedgerError as error:
            log.error("the tick failed, and will be tried again", extra={"fields": {"error": str(error)}})
        finally:
            self._scheduler.add_job(self._run, "date", run_date=datetime.now(UTC) + pause)

    def _tick(self) -> timedelta:
        zone = self._ledger.timezone
        if (today := day_of(now(), zone)) != self._sealed_day:
            ticked = self._ledger.tick(seal=True, by=AUTHOR)
            self._sealed_day = today
            log.info("the day is open and sealed", extra={"fields": {"day": ticked.day, "position": ticked.position}})
        self._metrics.ticked.set_to_current_time()
        return until_next_day(today, now(), zone)
