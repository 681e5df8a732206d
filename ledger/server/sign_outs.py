"""Ending the console's sessions, even while another process holds the database's lock."""

import asyncio
from contextlib import suppress
from functools import partial

from ledger.application import Ledger
from ledger.server.lanes import Lanes
from projections.errors import LedgerError

_WAIT_SECONDS = 1


class SignOuts:
    """A session ends on this server at once, and on the others as soon as the database can be told."""

    def __init__(self, ledger: Ledger, lanes: Lanes) -> None:
        self._ledger, self._lanes = ledger, lanes
        self._unstored: set[str] = set()
        self._storing: asyncio.Task[None] | None = None

    def __contains__(self, session: str) -> bool:
        return session in self._unstored

    async def end(self, session: str) -> None:
        self._unstored.add(session)
        if self._storing is None or self._storing.done():
            self._storing = asyncio.create_task(self._store())
        await asyncio.wait([self._storing], timeout=_WAIT_SECONDS)

    async def _store(self) -> None:
        while self._unstored:
            with suppress(LedgerError):
                for session in list(self._unstored):
                    await self._lanes.run("quick", None, partial(self._ledger.api_keys.sign_out, session))
                    self._unstored.remove(session)
            if self._unstored:
                await asyncio.sleep(_WAIT_SECONDS)
