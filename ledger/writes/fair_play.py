"""Verdicts and adjustments. Each answers with whom it moves, and a dry run gives the same answer."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from ledger.admission.text import When
from ledger.arguments import check_page
from ledger.corrections.correction import Correction
from ledger.queries.fair_play.between import voids_between
from ledger.queries.fair_play.verdicts import given_together
from ledger.snapshots import Snapshots, number_of
from ledger.store.names import Names
from ledger.writer import Batch, Receipt, Writer
from projections.errors import Problem, Refused, UnknownPlayer
from projections.events import Reason
from projections.views.snapshot import Snapshot


class VerdictOptions(TypedDict, total=False):
    note: str | None
    dry_run: bool
    by: str | None
    limit: int | None  # on the rows of the answer


def ban(
    writer: Writer,
    *players: str,
    reason: Reason,
    since: When | None = None,
    keep_wins: bool = False,
    refund: bool = False,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Closes accounts. For cheating, every rating becomes what it would be had they never played.

    `keep_wins` keeps the games that they lost. `refund` keeps all games of two sides, and gives their opponents back
    what those cost them.
    """
    fields = {"type": "ban", "reason": reason, "since": since, "keep_wins": keep_wins, "refund": refund}
    return _judge(writer, [fields | {"player": player} for player in _ids(writer, *players)], options)


def unban(
    writer: Writer, *players: str, reason: Reason | None = None, all: bool = False, **options: Unpack[VerdictOptions]
) -> Correction:
    """Lifts the bans for one `reason`, which may be left out if there is only one, or `all` of them."""
    fields = {"type": "unban", "reason": reason, "all": all}
    return _judge(writer, [fields | {"player": player} for player in _ids(writer, *players)], options)


def clear(
    writer: Writer, *players: str, note: str | None = None, dry_run: bool = False, by: str | None = None
) -> Receipt:
    """Records that an admin has looked and found nothing. Only games played from now on are evidence against them."""
    if not players:
        raise Refused(Problem("is missing", "player"))
    events = [{"type": "clear", "player": player, "note": note} for player in _ids(writer, *players)]
    return writer.append_built(Batch(events, by), dry_run)


def undo(writer: Writer, *positions: int, batch: int | None = None, **options: Unpack[VerdictOptions]) -> Correction:
    """Takes back a verdict, change of rules, re-rating, season, tick, undo or empty pool, as if it had never come.

    `batch` is the position of any of several verdicts that were given together, and takes back them all.
    """
    together = [] if batch is None else given_together(_reads(writer), batch) or [batch]
    latest_first = sorted({*positions, *together}, reverse=True)
    return _judge(writer, [{"type": "undo", "target": position} for position in latest_first], options)


def void(
    writer: Writer,
    *targets: str,
    pool: str | None = None,
    batch: int | None = None,
    with_edits: bool = False,
    between: Sequence[str] | None = None,
    since: When | None = None,
    **options: Unpack[VerdictOptions],
) -> Correction:
    """Strikes results, tallies, openings or adjustments: by id, or all in the batch that holds position `batch`.

    `with_edits` also strikes the games that have since replaced the batch's.
    `between` names two players, and strikes the games in which they were opponents: in every pool, unless one is given.
    `since` spares the earlier ones. `undo(batch=...)` takes them all back.
    """
    if between is None:
        if since is not None:
            raise Refused(Problem("goes only with `between`", "since"))
        voids = _strikes(writer, "void", targets, pool, batch)
        if with_edits and voids:
            voids[-1]["with_edits"] = True
        return _judge(writer, voids, options)
    if targets or batch is not None or with_edits:
        raise Refused(Problem("cannot go with ids or a batch", "between"))
    if isinstance(between, str) or len(between) != 2:
        raise Refused(Problem("needs two players", "between"))
    return _judge(writer, voids_between(_reads(writer), *between, since=since, pool=pool), options)


def unvoid(
    writer: Writer, *targets: str, pool: str | None = None, batch: int | None = None, **options: Unpack[VerdictOptions]
) -> Correction:
    """Takes back a `void`."""
    return _judge(writer, _strikes(writer, "unvoid", targets, pool, batch), options)


def merge(writer: Writer, player: str, *, into: str, **options: Unpack[VerdictOptions]) -> Correction:
    """Rates `into` as if they had played both accounts' games."""
    (source,), (target,) = _ids(writer, player), _ids(writer, into)
    return _judge(writer, [{"type": "merge", "player": source, "into": target}], options)


def unmerge(writer: Writer, player: str, **options: Unpack[VerdictOptions]) -> Correction:
    """Takes back a `merge`: the account is rated for its own games again."""
    return _judge(writer, [{"type": "unmerge", "player": _ids(writer, player)[0]}], options)


def adjust(
    writer: Writer,
    player: str,
    points: float,
    *,
    pool: str | None = None,
    category: str | None = None,
    at: When | None = None,
    note: str | None = None,
    id: str | None = None,
    dry_run: bool = False,
    by: str | None = None,
) -> Receipt:
    """Adds points to a known player's rating, by default now. A penalty is negative. `void` takes it back.

    The receipt's `changes` has the new rating. It is empty if the player had no rating yet, and nothing moved.
    """
    event = {"type": "adjustment", "id": id, "pool": writer.only_pool(pool), "category": category, "at": at}
    snapshot = Snapshot(writer.current(), Names(writer.database.session()))
    event |= {"player": snapshot.name(number_of(snapshot, player)), "note": note}
    return writer.append_built(Batch([event | {"points": points}], by, changes=True), dry_run)


def _reads(writer: Writer) -> Snapshots:
    writer.database.require()
    return Snapshots(writer.database, writer.follower, writer.progress)


def _ids(writer: Writer, *players: str) -> list[str]:
    """Each once, with a display name turned into its player's id. An unknown name is left for admission to refuse."""
    writer.database.require()
    snapshot = Snapshot(writer.current(), Names(writer.database.session()))
    ids = []
    for player in players:
        try:
            ids.append(snapshot.name(number_of(snapshot, player)))
        except UnknownPlayer:
            ids.append(player)
    return list(dict.fromkeys(ids))


def _strikes(
    writer: Writer, kind: str, targets: Sequence[str], pool: str | None, batch: int | None
) -> list[dict[str, Any]]:
    events = [{"type": kind, "pool": writer.only_pool(pool), "target": target} for target in dict.fromkeys(targets)]
    return [*events, *([] if batch is None else [{"type": kind, "batch": batch}])]


def _judge(writer: Writer, verdicts: list[dict[str, Any]], options: VerdictOptions) -> Correction:
    check_page(options.get("limit"))
    if not verdicts:
        raise Refused(Problem("the verdict names nobody and nothing"))
    writer.database.require()
    events = [verdict | {"note": options.get("note")} for verdict in verdicts]
    batch = Batch(events, options.get("by"), True, options.get("limit"))
    receipt = writer.append_built(batch, options.get("dry_run", False))
    assert receipt.correction
    return receipt.correction
