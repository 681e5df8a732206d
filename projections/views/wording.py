"""Numbers, results and decisions in words, such as "Dee beat Ana, 8 March 2026"."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time

import numpy as np

from projections import events
from projections.days import date_of
from projections.recorded.decisions import Decision, Replacement
from projections.recorded.timeline import ADJUSTMENT, KINDS, NO_TEAM, OPENING, TOURNAMENT
from projections.records import Array, Record
from projections.state.pool import Pool
from projections.views.protection import HasProtection
from projections.views.snapshot import Snapshot

_MOST_NAMED = 6  # of the sides of a game, or the members of a side
_SPARED_FOR = {
    "protected": "",
    "leaver": ", as a teammate left",
    "refund": ", as an opponent was banned",
    "cheaters_party": ", as a party mate was banned",
    "decision": " after an admin’s decision",
}
NOUNS = {"clear": "clearing", "rules": "change of rules", "rerate": "re-rating"}


def whole(rating: float | None) -> str:
    """A rating as shown: halves go away from zero."""
    return "" if rating is None else str(int(math.copysign(math.floor(abs(rating) + 0.5), rating)))


def decimal(value: float | None, places: int = 1) -> str:
    """A whole-number system's ratings are integers, and stay so."""
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.{places}f}"


def plain(value: float) -> str:
    """A score or a parameter, in full and with no exponent."""
    return f"{value:.12f}".rstrip("0").rstrip(".")


def scoreline(scores: Sequence[float] | None) -> str:
    """Such as "11-7". It is empty where the scores say no more than who won."""
    if not scores or sorted(scores) in ([0, 1], [0.5, 0.5]):
        return ""
    return ("-" if min(scores) >= 0 else " to ").join(map(plain, scores))


def signed(change: float | None, places: int = 1) -> str:
    if change is None:
        return ""
    return f"{change:+d}" if isinstance(change, int) else f"{change:+.{places}f}"


def short_time(when: datetime | None) -> str:
    """The date alone for the very start or end of a day, which is how bare dates come in."""
    return (
        "" if when is None else f"{when:%Y-%m-%d}" if when.time() in (time.min, time.max) else f"{when:%Y-%m-%d %H:%M}"
    )


def as_of(when: datetime | None) -> str:
    return f"as of {short_time(when) or 'the start'}"


def percent(chance: float) -> str:
    return f"{chance:.1%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def an_event(topic: str) -> str:
    return f"{'an' if topic[0] in 'aeiou' else 'a'} {topic} event"


def listed(words: Sequence[str], total: int = 0) -> str:
    """Such as "Ana, Bo and Cy", or "Ana, Bo and 7 more" where these are the first of a greater `total`."""
    words = [*words, f"{total - len(words):,} more"] if total > len(words) else words
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def span_in_words(first: date, last: date) -> str:
    if first.year != last.year:
        return f"{first:%B} {first.year} to {last:%B} {last.year}"
    if first.month != last.month:
        return f"{first:%B} to {last:%B} {last.year}"
    return day_in_words(last) if first == last else f"{first.day} to {day_in_words(last)}"


def reason_in_words(reason: str) -> str:
    return "being underage" if reason == "underage" else reason


def protection_in_words(row: HasProtection) -> str:
    """Such as "left", or "protected, as a teammate left: 12.5 points spared". For most results it is empty."""
    if row.left or not row.spared_for:
        return "left" if row.left else ""
    points = f"{decimal(abs(row.spared))} {'point' if abs(row.spared) == 1 else 'points'}"
    cause = _SPARED_FOR[row.spared_for]
    return f"protected{cause}: {points} spared" if row.protected else f"{points} withheld{cause}"


def results_in_words(pool: Pool, results: Array) -> str:
    """Many results at once, such as "30,000 games of chess, January to June 2026"."""
    sizes = {noun: int((results["kind"] == kind).sum()) for kind, noun in enumerate(KINDS)}
    what = listed([counted(size, noun) for noun, size in sizes.items() if size])
    return f"{what} of {pool.name}, {span_in_words(date_of(results['day'].min()), date_of(results['day'].max()))}"


def each_in_words(snapshot: Snapshot, pool: Pool, results: Array) -> list[str]:
    """Each result with its day and its pool."""
    seated = [pool.timeline.seats_at(result) for result in results]
    names = snapshot.shown({player for seats in seated for player in seats["player"].tolist()})
    return [
        f"{_result_in_words(result, seats, names)}, {day_in_words(date_of(result['day']))}, in {pool.name}"
        for result, seats in zip(results, seated, strict=True)
    ]


def _result_in_words(result: Record, seats: Array, names: Mapping[int, str]) -> str:
    if result["kind"] == OPENING:
        return f"the opening of {names[seats[0]['player']]} at {seats[0]['score']:g}"
    if result["kind"] == ADJUSTMENT:
        return f"the adjustment of {names[seats[0]['player']]} by {seats[0]['score']:+g}"
    if result["kind"] == TOURNAMENT:
        return f"a tournament of {counted(len(seats), 'player')}"
    sides: dict[tuple[str, int], tuple[float, list[str]]] = {}
    for player, team, score in seats[["player", "team", "score"]].tolist():
        side = ("alone", player) if team == NO_TEAM else ("team", team)
        sides.setdefault(side, (score, []))[1].append(names[player])
    return game_in_words(list(sides.values()), has_scores=not seats["place"].any())


def game_in_words(sides: Sequence[tuple[float, Sequence[str]]], *, has_scores: bool) -> str:
    """From each side's score, of which the higher is the better, and its members."""
    ranked = sorted(sides, key=lambda side: -side[0])
    scores, names = [score for score, _ in ranked], [_side_in_words(members) for _, members in ranked]
    if len(ranked) > 2:
        named = [f"{name} ({plain(score)})" for name, score in zip(names, scores, strict=True)] if has_scores else names
        if scores[0] == scores[1]:
            return f"{listed(named[:_MOST_NAMED], len(named))}, with a tie for first place"
        return f"{named[0]} won, ahead of {listed(named[1:_MOST_NAMED], len(named) - 1)}"
    words = f"{names[0]} {'drew with' if scores[0] == scores[1] else 'beat'} {names[1]}"
    return f"{words} {scoreline(scores)}" if has_scores and scoreline(scores) else words


def _side_in_words(members: Sequence[str]) -> str:
    others = len(members) - _MOST_NAMED
    return " & ".join([*members[:_MOST_NAMED], f"{others:,} more"] if others > 0 else members)


def decisions_in_words(snapshot: Snapshot, decisions: Sequence[Decision]) -> list[str]:
    """Such as "the ban of Mal for cheating". They name players and files, and so are for admins alone."""
    chains = undo_chains(snapshot, decisions)
    players, targets = set[int](), set[int]()
    for _, decision in chains:
        if isinstance(decision, Replacement | events.Undo):
            targets.add(decision.target)
        elif isinstance(decision, events.Strike) and decision.pool:
            targets.add(decision.first)
        else:
            players.update(events.players_in(decision))
    names = snapshot.shown(players)
    described = _targets_in_words(snapshot, targets)
    return [undone(_decision_in_words(snapshot, first, names, described), undos) for undos, first in chains]


def undo_chains(snapshot: Snapshot, decisions: Sequence[Decision]) -> list[tuple[int, Decision]]:
    """For each, how many undos lead from it to a decision that undoes no other, and that decision.

    A tick is no decision, so the undo of one ends a chain.
    """
    chains: dict[int, tuple[int, Decision]] = {}
    for each in snapshot.state.decisions.all if any(isinstance(each, events.Undo) for each in decisions) else ():
        if isinstance(each, events.Undo) and each.target in chains:
            undos, first = chains[each.target]
            chains[each.position] = undos + 1, first
        else:
            chains[each.position] = 0, each
    return [chains.get(each.position, (0, each)) for each in decisions]


def undone(words: str, undos: int) -> str:
    if undos > 2:
        return f"the last of {undos:,} undos in a row, which {'takes back' if undos % 2 else 'brings back'} {words}"
    return "the undo of " * undos + words


def _batch_in_words(snapshot: Snapshot, batch: events.Strike) -> str:
    """By its files, or else by its results."""
    earlier = snapshot.state.decisions.known_at(batch.last).all
    imports = [each.position for each in earlier if isinstance(each, events.Import) and each.position >= batch.first]
    if files := list(dict.fromkeys(snapshot.labels.sources(imports).values() if imports else ())):
        return f"the import of {listed(files[:_MOST_NAMED], len(files))}"
    positions = np.arange(batch.first, batch.last + 1)
    found = ((pool, pool.timeline.at_positions(positions)) for pool in snapshot.state.every_pool())
    parts = [results_in_words(pool, results) for pool, results in found if len(results)]
    what = listed(parts[:_MOST_NAMED], len(parts)) or f"positions {batch.first} to {batch.last}"
    return f"the {'import' if imports else 'batch'} of {what}"


def _targets_in_words(snapshot: Snapshot, positions: set[int]) -> dict[int, str]:
    words = dict.fromkeys(positions, "event")  # a dry run has no stamps for its own events
    words |= {at: NOUNS.get(stamp.type, stamp.type) for at, stamp in snapshot.labels.stamps(positions).items()}
    wanted = [position for position, noun in words.items() if noun in ("event", *KINDS)]
    words = {position: f"the {noun} at position {position}" for position, noun in words.items()}
    for pool in snapshot.state.every_pool() if wanted else ():
        found = pool.timeline.at_positions(np.array(wanted))
        for position, result in zip(found["position"].tolist(), each_in_words(snapshot, pool, found), strict=True):
            words[position] = f"“{result}”"
    return words


def _decision_in_words(
    snapshot: Snapshot, decision: Decision, names: Mapping[int, str], targets: Mapping[int, str]
) -> str:
    match decision:
        case events.Ban() | events.Unban():
            reason = f" for {reason_in_words(decision.reason)}" if decision.reason else ""
            return f"the {decision.topic} of {names[decision.player]}{reason}"
        case events.Clear():
            return f"the clearing of {names[decision.player]}"
        case events.Merge():
            return f"the merge of {names[decision.player]} into {names[decision.into]}"
        case events.Unmerge():
            return f"the unmerge of {names[decision.player]}"
        case events.Strike() if decision.pool:
            return f"the {decision.topic} of {targets[decision.first]}"
        case events.Strike():
            return f"the {decision.topic} of {_batch_in_words(snapshot, decision)}"
        case Replacement():
            return f"the replacement of {targets[decision.target]}"
        case events.Undo():
            return f"the undo of {targets[decision.target]}"
    return _rule_in_words(decision)


def _rule_in_words(rule: events.Event) -> str:
    pool = events.pool_name(rule.pool)
    match rule:
        case events.Season():
            return f"the season {rule.name} of {pool}, from {day_in_words(date_of(rule.day))}"
        case events.FirstSeason():
            return f"the name {rule.name} for the first season of {pool}"
        case events.RulesChange():
            changed = [f"{name}={value:g}" for name, value in rule.params.items()]
            changed += [] if rule.tiers is None else ["tiers"]
            return f"the change of rules in {pool} ({', '.join(changed)}), from {day_in_words(date_of(rule.day))}"
        case events.Rerate():
            return f"the re-rating of {pool}, by {rule.system}"
        case events.NewPool():
            return f"the pool {pool}"
    return f"the {rule.topic} in {pool}"
