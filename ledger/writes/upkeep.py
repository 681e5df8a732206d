"""Naming the club and its players, renaming players, and erasing them."""

from dataclasses import dataclass, field, replace

from ledger.admission.text import id_for
from ledger.snapshots import number_with_id
from ledger.store.names import PLACEHOLDER, LabelRow, NameRow, Names, placeholder
from ledger.text import mentions
from ledger.writer import Batch, Receipt, Writer
from projections import events
from projections.errors import NotFound, Problem, Refused, Unavailable
from projections.views.snapshot import Snapshot


@dataclass(slots=True)
class Renamed:
    player: str  # the name from now on
    position: int
    dry_run: bool = False


@dataclass(slots=True)
class Erased(Renamed):
    names: list[str] = field(default_factory=list)  # those that would go; only a dry run tells them
    other_accounts: list[str] = field(default_factory=list)  # ids that are merged with the one named, and go with it
    banned_for: list[str] = field(default_factory=list)  # a ban stays with the placeholder, so the ids can play again


@dataclass(slots=True)
class ErasedSource:
    imports: list[int]  # the positions of those that had the name
    position: int
    dry_run: bool = False


def set_club(
    writer: Writer,
    name: str | None = None,
    *,
    tagline: str | None = None,
    colour: str | None = None,
    by: str | None = None,
) -> Receipt:
    """Gives the pages the club's name, a line of text, or a colour such as "#0b7a4b".

    What is left out stays as it was, and "" removes it.
    """
    return writer.append_built(Batch([{"type": "club", "name": name, "tagline": tagline, "colour": colour}], by))


def set_name(writer: Writer, player: str, name: str, *, by: str | None = None) -> Receipt:
    """Gives a known player the name that is shown beside their id. It need not be unique."""
    writer.database.require()
    if not Names(writer.database.session()).find([id := id_for("player", player)]):
        raise NotFound(f"there is no player {id!r}")
    return writer.append_built(Batch([{"type": "name", "player": player, "name": name}], by))


def rename(writer: Writer, player: str, to: str, *, by: str | None = None, dry_run: bool = False) -> Renamed:
    """Gives a player a new name. The old one stays as an alias, so that retries are still duplicates."""
    name = id_for("to", to)
    writer.database.require()
    with writer.transaction() as transaction:
        snapshot = Snapshot(transaction.state(), transaction.names)
        number = number_with_id(snapshot, player)
        holder = transaction.names.find([name]).get(name)
        if PLACEHOLDER.fullmatch(name) or transaction.names.erased([number]):
            raise Refused(Problem("an erased player keeps their placeholder, and nobody else can have one", "to"))
        if holder and holder.player != number:
            raise Refused(Problem(f"{name!r} is another player; if they are one person, merge them", "to"))
        if snapshot.name(number) != name and not dry_run:
            with transaction.batch(writer.author(by)) as batch:
                batch.add(events.Rename(player=number, name=name))
    return Renamed(name, transaction.head.position, dry_run)


def erase(writer: Writer, player: str, *, by: str | None = None, dry_run: bool = False) -> Erased:
    """Removes a person's names for good: aliases, merged accounts and files named after them too. No rating moves.

    It asks nothing. The answer has the `other_accounts` that go too, and what the player was `banned_for`: an erased id
    is free to play again. A dry run has both, with the `names`, and removes nothing. An erasure succeeds only once the
    names are gone from the database's files.
    """
    writer.database.require()
    with writer.transaction() as transaction:
        snapshot = Snapshot(transaction.state(), transaction.names)
        number = number_with_id(snapshot, player)
        accounts = snapshot.state.verdicts.accounts_of(number)
        rows: list[NameRow | LabelRow] = [*transaction.names.rows(accounts), *transaction.names.labels_of(accounts)]
        sources = [row for row in _sources(transaction.names) if any(mentions(row.name, own.name) for own in rows)]
        named = sorted(set(accounts) - transaction.names.erased(accounts))
        erased = Erased(
            placeholder(number),
            transaction.head.position,
            dry_run,
            other_accounts=[snapshot.name(account) for account in named if account != number],
            banned_for=sorted({ban.reason for ban in snapshot.state.verdicts.bans_of(number)}) if named else [],
        )
        if dry_run:
            return replace(erased, names=list(dict.fromkeys(row.name for row in (*rows, *sources))))
        if named:
            with transaction.batch(writer.author(by)) as batch:
                batch.add(erasure := events.Erase(players=tuple(named), imports=tuple(row.position for row in sources)))
                transaction.names.forget(named)
                transaction.names.forget_labels(erasure.imports)
    _scrub(writer, repr(placeholder(number)))
    return replace(erased, position=transaction.head.position)


def erase_source(writer: Writer, source: str, *, by: str | None = None, dry_run: bool = False) -> ErasedSource:
    """Removes for good the name that imports have recorded for a file. `@POSITION` stands for that import's name."""
    name = id_for("source", source)
    writer.database.require()
    with writer.transaction() as transaction:
        labels = {row.position: row.name for row in _sources(transaction.names)}
        imports = [each.position for each in transaction.state().decisions.all if isinstance(each, events.Import)]
        asked = [position for position in imports if name in (labels.get(position), f"@{position}")]
        if not asked:
            raise NotFound(f"no import has the source {name!r}; `imports` lists them")
        named = [position for position in labels if labels[position] == labels.get(asked[0])]
        if dry_run:
            return ErasedSource(named, transaction.head.position, dry_run)
        if named:
            with transaction.batch(writer.author(by)) as batch:
                batch.add(events.Erase(imports=tuple(named)))
                transaction.names.forget_labels(named)
    _scrub(writer, f"--source @{asked[0]}")
    return ErasedSource(named, transaction.head.position)


def _sources(names: Names) -> list[LabelRow]:
    return [row for row in names.label_rows() if row.player is None]


def _scrub(writer: Writer, what: str) -> None:
    try:
        Names(writer.database.session()).scrub()
    except Unavailable as error:
        again = f"once that is put right, erase {what} to finish"
        raise Unavailable(f"the name is deleted, but may remain in the files ({error}); {again}") from error
