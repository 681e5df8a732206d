"""The tick and the seal, at each midnight of the ledger's zone. Any number of servers make one of each."""

import asyncio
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
# How soon it notices a clock that was set or repaired, another time zone, or a database that is back.
_LONGEST_SLEEP = timedelta(seconds=2)


def until_next_day(day: int, moment: int, zone: ZoneInfo) -> timedelta:
    """A day's start, where a cron trigger would skip a midnight that a change of clocks leaves out."""
    return timedelta(microseconds=start_of(day + 1, zone) - moment)


class Midnight:
    def __init__(self, ledger: Ledger, metrics: Metrics) -> None:
        self._ledger, self._metrics = ledger, metrics
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._is_stopped = False
        self._sealed: tuple[int, ZoneInfo] | None = None
        self._is_failing = self._has_clock_fault = False

    def start(self) -> None:
        """Makes the tick that is due, if any, before it returns."""
        self._run()
        self._scheduler.add_job(self._ledger.snapshots.tidy, "interval", seconds=_LONGEST_SLEEP.total_seconds())
        self._scheduler.start()

    def stop(self) -> None:
        self._is_stopped = True
        self._scheduler.shutdown(wait=False)

    async def follow_clock(self) -> None:
        """The scheduler goes by the wall clock, so if that is set back by ten years, its jobs would wait that long."""
        while True:
            await asyncio.sleep(_LONGEST_SLEEP.total_seconds())
            for job in self._scheduler.get_jobs():
                if job.next_run_time > datetime.now(UTC) + 2 * _LONGEST_SLEEP:
                    job.modify(next_run_time=datetime.now(UTC))

    def _run(self) -> None:
        pause = self._look()
        self._scheduler.add_job(self._run, "date", run_date=datetime.now(UTC) + pause)

    def _look(self) -> timedelta:
        """Returns how long to sleep."""
        pause = _LONGEST_SLEEP
        try:
            if self._ledger.exists() and self._is_clock_sound():  # a tick would create the ledger
                pause = min(self._tick(), pause)
        except BaseException as error:  # a panic in Polars is no Exception, and must not end the ticks for good
            if not self._is_failing and not self._is_stopped:
                fields = {"error": str(error)}
                is_internal = not isinstance(error, LedgerError)
                log.error("the tick failed, and will be tried again", extra={"fields": fields}, exc_info=is_internal)
            self._is_failing = True
        else:
            self._is_failing = False
        return pause

    def _is_clock_sound(self) -> bool:
        fault = self._ledger.clock_fault()
        if fault and not self._has_clock_fault:
            log.error("ticks and seals have stopped", extra={"fields": {"error": fault}})
        elif self._has_clock_fault and not fault:
            log.info("the clock and the log agree again")
        self._has_clock_fault = fault is not None
        self._metrics.clock_fault.set(self._has_clock_fault)
        return not fault

    def _tick(self) -> timedelta:
        zone = self._ledger.timezone
        if ((today := day_of(now(), zone)), zone) != self._sealed:
            ticked = self._ledger.tick(seal=True, by=AUTHOR)
            self._sealed = today, zone
            log.info("the day is open", extra={"fields": {"day": ticked.day, "position": ticked.position}})
        self._metrics.ticked.set_to_current_time()
        return until_next_day(today, now(), zone)
