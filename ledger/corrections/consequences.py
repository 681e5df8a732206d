"""All that a verdict does besides moving ratings, in words. A preview shows it before the moves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ledger.corrections.comparison import Comparison, Surplus
from projections import events
from projections.days import date_of
from projections.recorded.decisions import Decision, PoolRule, Replacement
from projections.recorded.positions import Positions
from projections.records import Array
from projections.state.ledger_state import LedgerState
from projections.views.ratings import MAX_CATEGORIES, key_of
from projections.views.seasons import champions
from projections.views.snapshot import PlayerId, Snapshot
from projections.views.standings import UNRANKED, Standings
from projections.views.wording import (
    counted,
    day_in_words,
    decisions_in_words,
    each_in_words,
    listed,
    reason_in_words,
    results_in_words,
)

ConsequenceKind = Literal[
    "strikes",
    "restores",
    "drops",
    "recounts",
    "refunds",
    "teammates",
    "closes",
    "opens",
    "stays_closed",
    "lifts",
    "supersedes",
    "reinstates",
    "day",
    "empties",
    "champion",
    "leaves",
    "joins",
    "scheduled",
    "unknown",
]
_FEW = 5  # this many of anything are always named, and more results than this are summed up


@dataclass(slots=True)
class Consequence:
    kind: ConsequenceKind
    text: str
    count: int = 1  # of the results, players or verdicts that it is about
    players: list[PlayerId] = field(default_factory=list)  # those whom the text names as its subject
    position: int | None = None  # of the one result or verdict that it is about


def consequences(
    before: Snapshot, after: Snapshot, pools: Sequence[Comparison], limit: int | None
) -> list[Consequence]:
    """Past the `limit`, the things of one kind are counted instead of named."""
    most = None if limit is None else max(limit, _FEW)
    found: list[Consequence] = []
    for pool in pools:
        found += _of_results(pool, most)
    found += _of_teammates(after, pools, most)
    found += _of_accounts(before.state, after, most)
    found += _of_decisions(before.state, after, most)
    found += _of_the_day(before.state, after.state)
    found += _of_seasons_to_come(before.state, after)
    found += _of_unavailable_pools(before.state, after.state)
    for pool in pools:
        found += _of_champions(pool)
        found += [*_of_the_board(pool, "leaves", most), *_of_the_board(pool, "joins", most)]
        if len(pool.lost.struck) and not pool.pool.has_standing_results():
            name = pool.pool.name
            created = pool.pool.created.position
            text = f"The pool {name} is left with no results. If it was a mistake, undo it, at position {created}."
            found.append(Consequence("empties", text, position=created))
    return found


def _of_results(pool: Comparison, most: int | None) -> Iterator[Consequence]:
    lost, regained = pool.lost, pool.regained
    yield from _of_whole_results("strikes", lost)
    yield from _results("drops", "Drops the banned side from", lost, lost.banned[lost.are_partly_banned])
    yield from _results("drops", "Drops a person who would have two seats from", lost, lost.twinned, most)
    yield from _of_whole_results("restores", regained)
    yield from _results("restores", "Restores a side to", regained, regained.banned[regained.are_partly_banned])
    yield from _results("restores", "Restores an account's seat to", regained, regained.twinned, most)
    yield from _results("refunds", "Gives the cheater's opponents back what they lost in", lost, lost.refunded)
    yield from _results("refunds", "No longer refunds the opponents in", regained, regained.refunded)
    yield from _results("recounts", "Counts the votes again in", lost, lost.recounted)


def _of_whole_results(kind: ConsequenceKind, surplus: Surplus) -> Iterator[Consequence]:
    verb = kind.capitalize()
    pool = surplus.own.pool
    yield from _results(kind, verb, surplus, surplus.struck, source=_sources(surplus))
    yield from _results(kind, verb, surplus, surplus.banned[~surplus.are_partly_banned])
    if count := int(surplus.are_struck_only_there(pool.intake.positions()).sum()):
        yield Consequence(kind, f"{verb} {counted(count, *pool.intake.kept)} of {pool.name}.", count)


def _results(
    kind: ConsequenceKind, action: str, surplus: Surplus, results: Array, most: int | None = _FEW, source: str = ""
) -> Iterator[Consequence]:
    pool, snapshot = surplus.own.pool, surplus.own.snapshot
    if most is not None and len(results) > most:
        yield Consequence(kind, f"{action} {results_in_words(pool, results)}{source}.", len(results))
    elif len(results):
        for position, words in zip(results["position"].tolist(), each_in_words(snapshot, pool, results), strict=True):
            yield Consequence(kind, f"{action}: {words}{source}.", position=position)


def _sources(surplus: Surplus) -> str:
    """Names the files of the imports that stand in this version alone."""
    own, other = surplus.own.snapshot, surplus.other.snapshot
    gone = other.state.decisions.taken_back
    imports = [each for each in own.state.decisions.standing if isinstance(each, events.Import)]
    imports = [each for each in imports if each.position in gone and each.pool == surplus.own.pool.key]
    names = list(dict.fromkeys(own.labels.sources([each.position for each in imports]).values())) if imports else []
    return f", imported from {listed(names[:_FEW], len(names))}" if names else ""


def _named(snapshot: Snapshot, players: Sequence[int], most: int | None) -> tuple[list[PlayerId], str]:
    """The first few names, and all of the players in words."""
    known = snapshot.players(players[:most])
    names = [known[player] for player in players[:most]]
    return names, listed([name.shown for name in names], len(players))


def _of_teammates(after: Snapshot, pools: Sequence[Comparison], most: int | None) -> Iterator[Consequence]:
    surpluses = (surplus for pool in pools for surplus in (pool.lost, pool.regained))
    keys = np.concatenate([np.zeros(0, int), *(surplus.keys_by_side(surplus.banned)[1] for surplus in surpluses)])
    teammates = keys[keys >= key_of(1, 0)] // MAX_CATEGORIES  # a guest's seat has no standing
    teammates, games = np.unique(teammates[~np.isin(teammates, after.state.verdicts.closed)], return_counts=True)
    if players := teammates[np.argsort(-games, kind="stable")].tolist():
        names, who = _named(after, players, most)
        counts = "no longer counts" if any(len(pool.lost.banned) for pool in pools) else "counts again"
        text = f"What {who} won or lost as the banned player's teammate {counts}."
        yield Consequence("teammates", text, len(players), names)


def _of_accounts(before: LedgerState, after: Snapshot, most: int | None) -> Iterator[Consequence]:
    old, new = before.verdicts, after.state.verdicts
    groups = defaultdict[tuple[ConsequenceKind, str, str], list[int]](list)
    banned = {*old.bans, *new.bans} if old is not new else set()
    for account in sorted(
        {account for player in banned for each in (old, new) for account in each.accounts_of(player)}
    ):
        was, now = old.bans_of(account), new.bans_of(account)
        why = f", for {listed(sorted({reason_in_words(ban.reason) for ban in now}))}"
        if now and not was:
            why += "" if account in new.bans else ", through the ban of an account that is merged with it"
            groups["closes", "Closes", why].append(account)
        elif was and not now:
            groups["opens", "Opens", " again"].append(account)
        elif {ban.position for ban in was} - {ban.position for ban in now}:
            groups["stays_closed", "Keeps", f" closed{why}"].append(account)
        elif now and now[-1].position > before.position:
            reasons = listed(sorted({reason_in_words(ban.reason) for ban in was}))
            groups["stays_closed", "Keeps", f" closed: there is a ban for {reasons} already"].append(account)
    for (kind, verb, why), players in groups.items():
        names, who = _named(after, players, most)
        text = f"{verb} the {'account' if len(players) == 1 else 'accounts'} of {who}{why}."
        yield Consequence(kind, text, len(players), names)


def _of_decisions(old: LedgerState, after: Snapshot, most: int | None) -> Iterator[Consequence]:
    was, now = _holding(old), _holding(after.state)
    lapsed = [was[position] for position in sorted(was.keys() - now.keys())]
    superseded = {each.position for each in lapsed if (superseding_ban(after.state, each) or 0) > old.position}
    groups: list[tuple[ConsequenceKind, str, list[Decision]]] = [
        ("lifts", "No longer in force", [each for each in lapsed if each.position not in superseded]),
        ("supersedes", "Takes the place of an earlier ban", [each for each in lapsed if each.position in superseded]),
        ("reinstates", "In force again", [now[at] for at in sorted(now.keys() - was.keys()) if at <= old.position]),
    ]
    for kind, label, decisions in groups:
        named = decisions[:most]
        for decision, words in zip(named, decisions_in_words(after, named), strict=True):
            yield Consequence(kind, f"{label}: {words} (position {decision.position}).", position=decision.position)
        if others := len(decisions) - len(named):
            yield Consequence(kind, f"{label}: {counted(others, 'more verdict')}.", others)


def superseding_ban(state: LedgerState, decision: object) -> int | None:
    """If this is a ban for cheating that stands, but ratings follow a later one: the position of that."""
    if not isinstance(decision, events.Ban) or decision.reason != "cheating":
        return None
    bans = [ban.position for ban in state.verdicts.bans_of(decision.player) if ban.reason == "cheating"]
    return bans[-1] if decision.position in bans[:-1] else None


def _holding(state: LedgerState) -> dict[int, Decision]:
    """The verdicts in force, and the pools, rules, seasons and re-ratings that stand."""
    verdicts = in_force(state)
    standing = state.decisions.standing
    return {each.position: each for each in standing if each.position in verdicts or isinstance(each, PoolRule)}


def _of_the_day(old: LedgerState, new: LedgerState) -> Iterator[Consequence]:
    if old.day is not None and new.day is not None and old.day != new.day:
        days = f"from {day_in_words(date_of(old.day))} to {day_in_words(date_of(new.day))}"
        yield Consequence("day", f"The ledger's day goes {'back' if new.day < old.day else 'on'} {days}.")


def _of_seasons_to_come(old: LedgerState, after: Snapshot) -> Iterator[Consequence]:
    for pool in after.state.pools.values():
        for season in pool.rulebook.season_starts:
            if season.position > old.position and season.at > after.moment:
                day = day_in_words(date_of(season.day))
                yield Consequence("scheduled", f"The season {season.name} begins on {day}. Nothing changes until then.")


def _of_unavailable_pools(old: LedgerState, new: LedgerState) -> Iterator[Consequence]:
    still_unavailable = new.unavailable()
    for cause in still_unavailable.values() if new.verdicts is not old.verdicts else ():
        yield Consequence("unknown", f"One pool is left out here, since {cause}.")
    for name in old.unavailable():
        if name in new.pools and name not in still_unavailable:
            text = f"The pool {name} can be used again. Its earlier rules are not installed, so no moves can be shown."
            yield Consequence("unknown", text)


def _of_champions(pool: Comparison) -> Iterator[Consequence]:
    was = champions(pool.was)
    now = champions(pool.now)
    snapshot = pool.now.snapshot
    for (season, category), winners in now.items():
        if winners != (earlier := was.get((season, category), [])):
            names, who = _named(snapshot, winners, _FEW)
            title = " ".join(filter(None, ("The", category, f"champion of the season {season} in {pool.pool.name}")))
            instead = f", instead of {_named(snapshot, earlier, _FEW)[1]}" if earlier else ""
            yield Consequence(
                "champion", f"{title} becomes {who if winners else 'nobody'}{instead}.", len(winners), names
            )


def _of_the_board(pool: Comparison, kind: Literal["leaves", "joins"], most: int | None) -> Iterator[Consequence]:
    """Those at the top of the board are named first."""
    on, off = ("rank_before", "rank_after") if kind == "leaves" else ("rank_after", "rank_before")
    pairs: Array = pool.pairs[(pool.pairs[on] != UNRANKED) & (pool.pairs[off] == UNRANKED)]
    named = pairs[np.argsort(pairs[on], kind="stable")[:most]]
    groups = defaultdict(list)
    for player, category in named[["player", "category"]].tolist():
        groups[category, _why_off(pool.now if kind == "leaves" else pool.was, player, category)].append(player)
    for (category, why), players in groups.items():
        names, who = _named(pool.now.snapshot, players, None)
        verb = kind if len(players) == 1 else kind.removesuffix("s")
        board = " ".join(filter(None, (pool.pool.system.category_name(category), "board")))
        why = why if kind == "leaves" else f"until now: {why}"
        yield Consequence(kind, f"{who} {verb} the {board} of {pool.pool.name} ({why}).", len(players), names)
    if others := len(pairs) - len(named):
        verb = kind if others == 1 else kind.removesuffix("s")
        yield Consequence(kind, f"{counted(others, 'more player')} {verb} the board of {pool.pool.name}.", others)


def _why_off(standings: Standings, player: int, category: int) -> str:
    verdicts = standings.snapshot.state.verdicts
    if player in verdicts.merges:
        return f"merged into {standings.snapshot.player(verdicts.person_of(player)).shown}"
    if verdicts.bans_of(player):
        return "account closed"
    row = int(standings.keys.searchsorted(key := key_of(player, category)))
    if row == len(standings.keys) or standings.keys[row] != key:
        return "no rated result"
    told_to_the_player = standings.why_unlisted(row, standings.take([row])[0]) or "another category"
    why = told_to_the_player.partition(";")[0].removeprefix("your ")
    return f"{why} needed" if why[0].isdigit() else why


def in_force(state: LedgerState) -> set[int]:
    """The positions of the bans, clearings, merges, voids and replacements that hold."""
    verdicts = state.verdicts
    positions = {verdict.position for verdict in (*verdicts.merges.values(), *verdicts.clearings.values())}
    for player, bans in verdicts.bans.items():
        positions |= {ban.position for ban in bans if ban.reason != "cheating" or ban is verdicts.governing(player)}
    lifted = Positions()  # by a later unvoid
    for decision in reversed(state.decisions.standing):
        match decision:
            case events.Unvoid(lifts=None):
                lifted.add(decision.first, decision.last)
            case events.Void() if not lifted.has_all(decision.first, decision.last):
                positions.add(decision.position)
            case Replacement():
                positions.add(decision.position)
    return positions
