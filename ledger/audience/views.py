"""The ledger as a reader and the public may ask it, and what is taken out of their answers."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from ledger.audience.generated_ids import names_without_generated_ids
from ledger.audience.public_names import Withheld, for_the_public
from ledger.queries.boards.leaderboard import Leaderboard, leaderboard
from ledger.queries.players.account import Account, account
from ledger.queries.players.bookkeeping import StatementRow
from ledger.queries.players.card import Card, card
from ledger.queries.players.history import History, history
from ledger.queries.players.statement import Statement, statement
from ledger.queries.question import QUESTIONS, Asker
from ledger.reader import Reader
from ledger.snapshots import Lens
from projections.errors import Forbidden, Problem
from projections.views.snapshot import PlayerId, Snapshot

_FOR_ANYONE = ("exists", "systems", "today")  # methods of Reader that tell nothing of its players


class _View:
    """It stands in for a Reader, and has only the questions that are declared open to its asker."""

    asker: ClassVar[Asker]
    _redactions: ClassVar[dict[Callable[..., Any], Callable[..., Any]]]  # methods that answer in a question's place

    def __init__(self, ledger: Reader) -> None:
        self._whole = ledger

    def __getattr__(self, name: str) -> Any:
        if name in _FOR_ANYONE:
            return getattr(self._whole, name)
        question = getattr(getattr(Reader, name, None), "__wrapped__", None)
        self._require(question, name)
        return partial(self.ask, question)

    def ask(self, question: Any, *args: Any, **kwargs: Any) -> Any:
        self._require(question, question.__name__)
        if question in self._redactions:
            return self._redactions[question](self, *args, **kwargs)
        return self._masked().ask(question, *args, **kwargs)

    def _require(self, question: Any, name: str) -> None:
        if question not in QUESTIONS or not QUESTIONS[question].is_open_to(self.asker):
            raise Forbidden(Problem(f"{name} needs {'a key' if self.asker == 'public' else 'an admin’s key'}"))

    def _seen_through(self, lens: Lens) -> Reader:
        return Reader(self._whole.snapshots.seen_through(lens))

    def _masked(self) -> Reader:
        raise NotImplementedError


class KeyView(_View):
    """For a key that is not an admin's: everything about ratings, and of a verdict only its kind and terms."""

    asker = "reader"

    def _masked(self) -> Reader:
        return self._seen_through(_for_a_reader)

    def _statement(self, player: str, **options: Any) -> Statement:
        found = self._masked().ask(statement, player, **options)
        _without_people(found.rows)
        return found

    def _account(self, player: str, **options: Any) -> Account:
        found = self._masked().ask(account, player, **options)
        _without_people(line.row for line in found.lines)
        return found

    _redactions: ClassVar = {statement: _statement, account: _account}


def _for_a_reader(snapshot: Snapshot) -> Snapshot:
    return replace(snapshot, labels=names_without_generated_ids(snapshot), shows_notes=False)


def _without_people(rows: Iterable[StatementRow]) -> None:
    """Takes out who was judged and by whom, and the id, which may name either."""
    for row in rows:
        if row.kind == "correction" and row.verdict:
            row.verdict = replace(row.verdict, player=None, into=None, by=None, id=None)
            row.event = None


class PublicView(_View):
    """For a caller with no key. Of a closed or merged account it tells only that, whatever date is asked for."""

    asker = "public"

    def _masked(self) -> Reader:
        """Made anew for each read, so that a ban hides the account at once."""
        if not self._whole.exists():
            return self._whole
        with self._whole.snapshots.take() as latest:
            today = latest.state.verdicts
        return self._seen_through(lambda snapshot: for_the_public(snapshot, today))

    def _card(self, player: str, *, pool: str | None = None, **when: Any) -> Card:
        try:
            return self._masked().ask(card, player, pool=pool, **when)
        except Withheld as hidden:
            with self._whole.snapshots.take(**when) as snapshot:
                position = snapshot.state.position
                return Card(PlayerId(hidden.player), hidden.status, None, None, snapshot.as_of, position, [])

    def _history(self, player: str, **options: Any) -> History:
        try:
            return self._masked().ask(history, player, **options)
        except Withheld:
            empty = self._card(player, **{name: options.get(name) for name in ("at", "known_at", "position")})
            return History(empty.player, empty.as_of, empty.position, 0, [])

    def _leaderboard(self, pool: str | None = None, **options: Any) -> Leaderboard:
        try:
            return self._masked().ask(leaderboard, pool, **options)
        except Withheld:  # there are no rows around an account that is not on the board
            options.update(around=None, limit=0)
            return self._masked().ask(leaderboard, pool, **options)

    def _account(self, player: str, **options: Any) -> Account:
        found = self._masked().ask(account, player, **options)
        for row in (line.row for line in found.lines if line.row.kind == "correction"):
            if row.verdict:
                row.verdict = None
                row.cause = "after an admin’s decision"
        return found

    _redactions: ClassVar = {card: _card, history: _history, leaderboard: _leaderboard, account: _account}


class FrozenPublicView(PublicView):
    """Every read has the same snapshot, so what one works out, such as the ranks, serves the rest. For one thread."""

    def __init__(self, ledger: Reader) -> None:
        with ledger.snapshots.take() as latest:
            self.frozen = frozen = replace(for_the_public(latest, latest.state.verdicts), is_lasting=True)
        super().__init__(ledger)
        self._view = self._seen_through(lambda asked: frozen if asked.at is None else replace(frozen, at=asked.at))

    def _masked(self) -> Reader:
        return self._view
