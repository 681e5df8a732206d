"""The parts of a running server, and the order in which they start and stop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request

from ledger.application import Ledger
from ledger.audience import seen_by
from ledger.server.lanes import Lanes
from ledger.server.log_watch import LogWatch
from ledger.server.metrics import Metrics
from ledger.server.midnight import Midnight
from ledger.server.sign_outs import SignOuts
from ledger.server.webhook_sender import WebhookSender
from ledger.server.write_queues import WaitingRoom, WriteQueues
from ledger.store.keys import Key


class Service:
    def __init__(self, ledger: Ledger, *, public: bool, prefix: str) -> None:
        self.ledger, self.public, self.prefix = ledger, public, prefix
        self.metrics = Metrics()
        self.lanes = Lanes()
        self.log_watch = LogWatch(ledger)
        self.writer = WriteQueues(ledger, self.log_watch, self.metrics)
        self.waiting_room = WaitingRoom()
        self.sign_outs = SignOuts(ledger, self.lanes)
        self.webhook_sender = WebhookSender(ledger)
        self.known_keys: dict[str, Key] = {}  # by secret, as last looked up; some may since have been revoked

    def ledger_for(self, key: Key | None) -> Ledger:
        """What every route and page reads."""
        return seen_by(self.ledger, key.role, key.pools) if key else seen_by(self.ledger, "public")

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        midnight = Midnight(self.ledger, self.metrics)
        midnight.start()
        self.webhook_sender.start()
        watches = [asyncio.create_task(self.log_watch.watch()), asyncio.create_task(midnight.follow_clock())]
        try:
            yield
        finally:
            midnight.stop()
            self.webhook_sender.stop()
            for watch in watches:
                watch.cancel()
            await self.writer.close()
            self.lanes.close()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service
