"""The log as an `eventsourcing` application, for read models of your own."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any, NoReturn

from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, Mapper
from eventsourcing.utils import Environment, EnvType

from ledger.store.database import Database
from ledger.store.mapper import MAPPER
from ledger.store.names import Names
from ledger.store.recorder import PAGE, Recorder
from projections.errors import LedgerError

_DB = "RATING_LEDGER_DB"


class EventLog(Application[str]):
    """`EventLog(env={"RATING_LEDGER_DB": path_or_url})`. It has the recorder and the mapper that a Ledger writes with.

    It yields typed events, such as `ledger.Game`. The log is one stream, "ledger", so an event's position is its
    version, its notification id and its tracking position alike.
    """

    log_section_size = PAGE
    recorder: Recorder

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        # The other variables are for the read model's own storage. They must not redirect or encrypt a ledger.
        return Environment(name, {_DB: os.fspath((env or {}).get(_DB) or os.environ.get(_DB, ""))})

    def construct_mapper(self) -> Mapper[str]:
        return MAPPER

    def construct_recorder(self) -> ApplicationRecorder:
        self.database = Database(self.env[_DB])
        return Recorder(self.database.session())

    def names(self, players: Iterable[int]) -> dict[int, str]:
        """The present id of each of these players. Events have numbers, so that a name can be erased."""
        query = partial(Names(self.recorder.session).names, list(players))
        subscription = self.recorder.subscription
        return subscription.patiently(query) if subscription else query()

    def save(self, *objs: Any, **kwargs: Any) -> NoReturn:
        raise LedgerError("an event must be checked and chained before it is stored; use Ledger.append")

    def take_snapshot(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise LedgerError("the log holds no snapshots; Ledger.leaderboard and Ledger.rebuild give any past state")

    def close(self) -> None:
        self.database.close()

    def __exit__(self, *error: object) -> None:
        self.close()
