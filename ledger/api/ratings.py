"""Reading ratings."""

from typing import Unpack

from ledger.admission.text import id_for
from ledger.api.core import AsOf, Core, directory_of
from ledger.store.directory import Directory
from projections.errors import Problem, Refused
from projections.systems.turbo import table as tournament
from projections.views import card, catalogue, docket, feed, history, leaderboard, statement
from projections.views.snapshot import Snapshot


def check_page(limit: int | None, offset: int = 0) -> None:
    for field, value in (("limit", limit), ("offset", offset)):
        if value is not None and value < 0:
            raise Refused(Problem("cannot be negative", field))


def pool_name(pool: str | None) -> str | None:
    return None if pool is None else id_for("pool", pool)


class Ratings(Core):
    def leaderboard(
        self,
        pool: str | None = None,
        *,
        category: str | None = None,
        all: bool = False,
        limit: int | None = None,
        offset: int = 0,
        around: str | None = None,
        **when: Unpack[AsOf],
    ) -> leaderboard.Leaderboard:
        """The ranking. `all` adds the unlisted. `limit` and `offset` count within each category, and `around`
        centres the page on a player."""
        check_page(limit, offset)
        with self.snapshot(**when) as snapshot:
            centre = None if around is None else self._person(snapshot, around)
            return leaderboard.leaderboard(
                snapshot, pool_name(pool), category, everyone=all, limit=limit, offset=offset, around=centre
            )

    def player(self, player: str, *, pool: str | None = None, **when: Unpack[AsOf]) -> card.Card:
        """The card: the player's standing in every pool and category."""
        with self.snapshot(**when) as snapshot:
            return card.card(snapshot, self.number_of(snapshot, player), pool_name(pool))

    def history(
        self,
        player: str,
        *,
        pool: str | None = None,
        category: str | None = None,
        limit: int | None = None,
        offset: int = 0,
        **when: Unpack[AsOf],
    ) -> history.History:
        """Each rated result, oldest first. `limit` and `offset` count back from the latest."""
        check_page(limit, offset)
        with self.snapshot(**when) as snapshot:
            number = self.number_of(snapshot, player)
            return history.history(snapshot, number, pool_name(pool), category, limit=limit, offset=offset)

    def explain(
        self,
        player: str,
        *,
        pool: str | None = None,
        complete: bool = False,
        limit: int | None = None,
        **when: Unpack[AsOf],
    ) -> statement.Statement:
        """Results, decay and corrections in the order in which they became known. They sum to the rating."""
        check_page(limit)
        with self.snapshot(**when) as snapshot:
            number = self.number_of(snapshot, player)
            return statement.statement(snapshot, number, pool_name(pool), complete=complete, limit=limit)

    def tournament(
        self, id: str, *, pool: str | None = None, limit: int | None = None, offset: int = 0, **when: Unpack[AsOf]
    ) -> tournament.TournamentTable:
        """A Turbo tournament's table."""
        check_page(limit, offset)
        with self.snapshot(**when) as snapshot:
            voting = [name for name, each in snapshot.state.pools.items() if each.system.rates_votes]
            found = snapshot.state.pool(voting[0] if pool is None and len(voting) == 1 else pool_name(pool))
            name = id_for("tournament", id)
            position = directory_of(snapshot).position_of(found.name, name)
            return tournament.tournament(snapshot, found, name, position, limit=limit, offset=offset)

    def pools(self, **when: Unpack[AsOf]) -> list[catalogue.PoolInfo]:
        with self.snapshot(**when) as snapshot:
            return catalogue.pools(snapshot)

    def rules(self, pool: str | None = None, **when: Unpack[AsOf]) -> catalogue.PoolRules:
        """The parameters in force, and the dated list of changes."""
        with self.snapshot(**when) as snapshot:
            return catalogue.rules(snapshot, snapshot.state.pool(pool_name(pool)))

    @staticmethod
    def systems() -> list[catalogue.SystemInfo]:
        return catalogue.systems()

    def verdicts(self, **when: Unpack[AsOf]) -> docket.VerdictList:
        """Every verdict, oldest first, and whether it is in force."""
        with self.snapshot(**when) as snapshot:
            return docket.verdicts(snapshot)

    def changes(
        self, after: int, *, position: int | None = None, limit: int | None = None, offset: int = 0
    ) -> feed.Feed:
        """The standings that differ from those at position `after`. To page, pass the first page's `position`."""
        check_page(limit, offset)
        with self.snapshot(position=position) as new:
            if not 0 <= after <= new.state.position:
                raise Refused(Problem(f"must be from 0 to {new.state.position}", "after"))
            old = Snapshot(new.state.known_at(after), new.labels)
            renamed = directory_of(new).renamed(after, new.state.position) if after else {}
            return feed.feed(old, new, renamed, limit=limit, offset=offset)

    def search(self, text: str, *, limit: int = 20) -> list[str]:
        """Players whose present name holds this text in any letter case, the closest first."""
        check_page(limit)
        wanted = id_for("text", text).casefold()
        with self.snapshot() as snapshot:
            found = [name for name in directory_of(snapshot).current_names().values() if wanted in name.casefold()]
        return sorted(found, key=lambda name: (name.casefold().index(wanted), len(name), name))[:limit]

    def player_names(self) -> list[str]:
        """Everyone's present name, in order of first appearance. Erased players have none."""
        with self.database.session() as session:
            return list(Directory(session).current_names().values())
