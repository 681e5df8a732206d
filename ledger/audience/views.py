"""The reads that a reader and the public have, and what is taken out of their answers."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ledger.application import Ledger
from ledger.audience.generated_ids import names_without_generated_ids
from ledger.audience.public_names import Withheld, for_the_public
from ledger.queries.question import QUESTIONS, Asker
from projections.errors import Forbidden, Problem
from projections.views.account import Account
from projections.views.card import Card
from projections.views.history import History
from projections.views.leaderboard import Leaderboard
from projections.views.snapshot import Snapshot
from projections.views.statement import Statement, StatementRow

# Reads that need nothing more than the names which a snapshot gives. The others are methods below.
PUBLIC_READS = {
    "display_names",
    "exists",
    "lost_standings",
    "overview",
    "pools",
    "profile",
    "rules",
    "search",
    "season_names",
    "seasons",
    "systems",
    "today",
    "tournament",
    "tournaments",
}
READER_READS = PUBLIC_READS | {"changes", "game_changes", "history", "leaderboard", "player"}


def _is_open(method: str, asker: Asker) -> bool:
    function = getattr(getattr(Ledger, method, None), "__wrapped__", None)
    return function in QUESTIONS and QUESTIONS[function].is_open_to(asker)


class ReaderView:
    """For the key of a reader or a service: everything about ratings, and of a verdict only its kind and terms."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger.seen_through(_for_a_reader)

    def __getattr__(self, name: str) -> Any:
        if name not in READER_READS and not _is_open(name, "reader"):
            raise Forbidden(Problem(f"{name} needs an admin's key"))
        return getattr(self._ledger, name)

    def ask(self, question: Any, *args: Any, **kwargs: Any) -> Any:
        if question not in QUESTIONS or not QUESTIONS[question].is_open_to("reader"):
            raise Forbidden(Problem(f"{question.__name__} needs an admin's key"))
        return self._ledger.ask(question, *args, **kwargs)

    def explain(self, player: str, **options: Any) -> Statement:
        statement = self._ledger.explain(player, **options)
        _without_people(statement.rows)
        return statement

    def account(self, player: str, **options: Any) -> Account:
        account = self._ledger.account(player, **options)
        _without_people(line.row for line in account.lines)
        return account


def _for_a_reader(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, labels=names_without_generated_ids(snapshot), shows_notes=False)


def _without_people(rows: Iterable[StatementRow]) -> None:
    """Takes out who was judged and by whom, and the id, which may name either."""
    for row in rows:
        if row.kind == "correction" and row.verdict:
            row.verdict = replace(row.verdict, player=None, into=None, by=None, id=None)
            row.event = None


class PublicView:
    """For a caller with no key. Of a closed or merged account it tells only that, whatever date is asked for."""

    def __init__(self, ledger: Ledger) -> None:
        self._whole = ledger

    def __getattr__(self, name: str) -> Any:
        if name not in PUBLIC_READS and not _is_open(name, "public"):
            raise Forbidden(Problem(f"{name} needs a key"))
        return getattr(self._masked(), name)

    def ask(self, question: Any, *args: Any, **kwargs: Any) -> Any:
        if question not in QUESTIONS or not QUESTIONS[question].is_open_to("public"):
            raise Forbidden(Problem(f"{question.__name__} needs a key"))
        return self._masked().ask(question, *args, **kwargs)

    def _masked(self) -> Ledger:
        """Made anew for each read, so that a ban hides the account at once."""
        if not self._whole.exists():
            return self._whole
        with self._whole.snapshot() as latest:
            today = latest.state.verdicts
        return self._whole.seen_through(lambda snapshot: for_the_public(snapshot, today))

    def player(self, player: str, *, pool: str | None = None, **when: Any) -> Card:
        try:
            return self._masked().player(player, pool=pool, **when)
        except Withheld as account:
            with self._whole.snapshot(**when) as snapshot:
                return Card(account.player, account.status, None, None, snapshot.as_of, snapshot.state.position, [])

    def history(self, player: str, **options: Any) -> History:
        try:
            return self._masked().history(player, **options)
        except Withheld:
            card = self.player(player, **{name: options.get(name) for name in ("at", "known_at", "position")})
            return History(card.player, card.as_of, card.position, 0, [])

    def leaderboard(self, pool: str | None = None, **options: Any) -> Leaderboard:
        try:
            return self._masked().leaderboard(pool, **options)
        except Withheld:  # there are no rows around an account that is not on the board
            options.update(around=None, limit=0)
            return self._masked().leaderboard(pool, **options)

    def account(self, player: str, **options: Any) -> Account:
        account = self._masked().account(player, **options)
        for row in (line.row for line in account.lines if line.row.kind == "correction"):
            if row.verdict:
                row.verdict, row.cause = None, "after an admin’s decision"
        return account


class FrozenPublicView(PublicView):
    """Every read has the same snapshot, so what one works out, such as the ranks, serves the rest. For one thread."""

    def __init__(self, ledger: Ledger) -> None:
        with ledger.snapshot() as latest:
            self.frozen = frozen = replace(for_the_public(latest, latest.state.verdicts), is_lasting=True)
        super().__init__(ledger)
        self._view = ledger.seen_through(lambda asked: frozen if asked.at is None else replace(frozen, at=asked.at))

    def _masked(self) -> Ledger:
        return self._view
