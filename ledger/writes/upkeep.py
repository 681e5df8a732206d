"""The events that the ledger itself adds on request: its first, ticks, seals, renames and erasures."""

from dataclasses import dataclass, field
from datetime import date
from zoneinfo import available_timezones

from ledger.admission.text import When, id_for, moment_to_read
from ledger.snapshots import number_of, timezone_of
from ledger.store.batch_writer import now
from ledger.store.names import PLACEHOLDER, Names, placeholder
from ledger.store.transaction import Transaction
from ledger.writer import Writer
from projections.days import date_of, day_of
from projections.errors import LedgerError, Problem, Refused, Unavailable, suggest
from projections.views.seal import ratings_digest
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class Ticked:
    day: date  # the ledger's day now
    appended: int
    position: int


@dataclass(slots=True)
class Sealed:
    covers: int
    digest: str
    position: int


@dataclass(slots=True)
class Renamed:
    player: str  # the name from now on
    position: int


@dataclass(slots=True)
class Erased(Renamed):
    dry_run: bool = False
    names: list[str] = field(default_factory=list)  # those that would go; only a dry run tells them


def init(writer: Writer, timezone: str = "UTC") -> int:
    """Creates the ledger, whose days follow this time zone for good. Returns the position."""
    if timezone not in (zones := available_timezones() - {"localtime"}):
        raise Refused(Problem(f"unknown time zone {timezone!r}{suggest(timezone, sorted(zones))}", "timezone"))
    with writer.transaction() as transaction:
        if transaction.tip.head.position and (zone := transaction.lagging_state.timezone) != timezone:
            raise LedgerError(f"the ledger {writer.database} exists, and its time zone, {zone}, cannot change")
        with transaction.batch(writer.author(None), timezone):
            pass
    return transaction.tip.head.position


def tick(writer: Writer, day: When | None = None, *, seal: bool = False, by: str | None = None) -> Ticked:
    """Opens today, or an earlier `day`, unless the ledger is there already. `seal` also seals a day that has
    no seal yet, so that any number of servers can all call this at midnight."""
    zone, author = timezone_of(writer.database), writer.author(by)
    asked = None if day is None else day_of(moment_to_read("date", day, zone), zone)
    if asked is not None and asked > day_of(now(), zone):
        raise Refused(Problem(f"{date_of(asked)} has not begun in {zone.key}", "date"))
    with writer.transaction() as transaction:
        with transaction.batch(author) as scribe:
            before = scribe.position
            scribe.open_day(day_of(scribe.now, zone) if asked is None else asked)
        assert scribe.day is not None
        # The id index makes one seal a day a quick question.
        if seal and not transaction.log.position_of("", f"@seal-{date_of(scribe.day)}"):
            _seal(transaction, author, f"@seal-{date_of(scribe.day)}")
    return Ticked(date_of(scribe.day), scribe.position - before, transaction.tip.head.position)


def seal(writer: Writer) -> Sealed:
    """Appends a digest of all ratings, which every later audit checks against a replay."""
    writer.database.require()
    with writer.transaction() as transaction:
        return _seal(transaction, writer.author(None), None)


def rename(writer: Writer, player: str, to: str, *, by: str | None = None) -> Renamed:
    """Gives a player a new name. The old one stays as an alias, so that retries are still duplicates."""
    name = id_for("to", to)
    writer.database.require()
    with writer.transaction() as transaction:
        snapshot = Snapshot(transaction.state(), transaction.names)
        number, holder = number_of(snapshot, player), transaction.names.find([name]).get(name)
        if PLACEHOLDER.fullmatch(name) or transaction.names.erased([number]):
            raise Refused(Problem("an erased player keeps their placeholder, and nobody else can have one", "to"))
        if holder and holder.player != number:
            raise Refused(Problem(f"{name!r} is another player; if they are one person, merge them", "to"))
        if snapshot.name(number) != name:
            with transaction.batch(writer.author(by)) as scribe:
                scribe.commit_to_name("rename", number, name, bool(snapshot.state.players[number - 1]["guest"]), {})
    return Renamed(name, transaction.tip.head.position)


def erase(writer: Writer, player: str, *, by: str | None = None, dry_run: bool = False) -> Erased:
    """Removes a person's names and salts for good: aliases and merged accounts too. No rating moves.

    It succeeds only once they are gone from the database's files too. A dry run lists the names, and removes nothing.
    """
    writer.database.require()
    with writer.transaction() as transaction:
        snapshot = Snapshot(transaction.state(), transaction.names)
        number = number_of(snapshot, player)
        accounts = snapshot.state.verdicts.docket.accounts_of(number)
        if dry_run:
            names = list(dict.fromkeys(row.name for row in transaction.names.rows(accounts)))
            return Erased(placeholder(number), transaction.tip.head.position, dry_run, names)
        if named := sorted(set(accounts) - transaction.names.erased(accounts)):
            with transaction.batch(writer.author(by)) as scribe:
                scribe.add("erase", {"players": named})
                transaction.names.forget(named)
    try:
        Names(writer.database.session()).scrub()
    except Unavailable as error:
        again = f"once that is put right, erase {placeholder(number)!r} to finish"
        raise Unavailable(f"the name is deleted, but may remain in the files ({error}); {again}") from error
    return Erased(placeholder(number), transaction.tip.head.position)


def _seal(transaction: Transaction, by: str, id: str | None) -> Sealed:
    state = transaction.state()
    digest = ratings_digest(Snapshot(state, transaction.names))
    with transaction.batch(by) as scribe:
        scribe.add("seal", {"covers": state.position, "day": state.day, "digest": digest}, id=id)
    return Sealed(state.position, digest, scribe.position)
