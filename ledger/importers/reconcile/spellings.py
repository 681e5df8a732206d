"""Other spellings of a player's name, or of a context such as a surface or a map."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import polars as pl

from ledger.admission.batch_state import BatchState
from ledger.importers.files.names import likeness
from ledger.importers.options import ImportOptions
from ledger.importers.questions import Answer, Question
from ledger.importers.stored import StoredLedger
from ledger.text import folded
from projections import events
from projections.errors import Problem
from projections.state.leftovers import leftovers_among

DOUBLED = re.compile(r"([^\W\d])(?=\1)")


@dataclass
class Spellings:
    known: dict[str, int]
    new: list[str]
    revived: list[str] = field(default_factory=list)  # known, but only from what was taken back or edited away
    joined: dict[str, str] = field(default_factory=dict)  # each with the name that it is merged into
    guests: frozenset[str] = frozenset()  # those that are merged into a guest, and so must be guests themselves


def spelling(name: str) -> str:
    """Without letter case, spacing and Unicode width."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def join_spellings(names: list[str], games: pl.DataFrame, stored: StoredLedger, options: ImportOptions) -> Spellings:
    """`names` are those of the games to add or restore, in order of first appearance. `games` are all the files'."""
    known = stored.numbers(names)
    verdicts = stored.state.verdicts
    found = Spellings(known, [name for name in names if name not in known])
    # A spelling that was taken back with its import is as new as it was before.
    merges = (each for each in stored.state.decisions.all if isinstance(each, events.Merge))
    unjoined = {each.player for each in merges if each.position in verdicts.void} - verdicts.merges.keys()
    as_new = unjoined | leftovers_among(known.values(), stored.state)
    found.revived = [name for name in known if known[name] in as_new]
    fresh = [name for name in names if name not in known or known[name] in as_new] if as_new else found.new
    if options.exact_names or not fresh:
        return found
    spellings = list(map(spelling, fresh))
    wanted = set(spellings)
    alike = {player: name for player, name in stored.names_like(fresh).items() if spelling(name) in wanted}
    as_new |= leftovers_among(alike, stored.state)
    people: dict[str, dict[int, str]] = defaultdict(dict)  # for each of those spellings, the persons who have it
    for player, name in alike.items():
        if player not in as_new:
            people[spelling(name)].setdefault(verdicts.person_of(player), name)
    first: dict[str, str] = {}
    for name, spelt in zip(fresh, spellings, strict=True) if people or len(wanted) < len(fresh) else ():
        persons = people.get(spelt, {})
        into = next(iter(persons.values())) if persons else first.setdefault(spelt, name)
        if into != name and len(persons) <= 1:
            found.joined[name] = into
    found.joined = without_opponents(found.joined, games, stored)
    found.guests = guests_among(found.joined, stored, options)
    return found


def without_opponents(joined: dict[str, str], games: pl.DataFrame, stored: StoredLedger) -> dict[str, str]:
    """Two spellings that meet in a game are two players."""
    if not joined:
        return joined
    seats = games.select("players").with_row_index().explode("players")
    people = stored.people(seats["players"].unique().to_list() + list(joined.values()))
    person = {name: people.get(into, into) for name, into in joined.items()}
    seats = seats.with_columns(person=pl.col("players").replace(people | person))
    seats = seats.filter(pl.col("person").is_in(list(person.values())))
    met = set(seats.filter(pl.len().over("index", "person") > 1)["players"])
    return {name: into for name, into in joined.items() if name not in met}


def guests_among(joined: dict[str, str], stored: StoredLedger, options: ImportOptions) -> frozenset[str]:
    """Asks before it puts games under a closed account or a guest's."""
    numbers = stored.numbers(set(joined.values()))
    facts = BatchState(stored.state)
    guests = set()
    for name, into in joined.items():
        if into not in numbers:
            continue
        if facts.is_guest_anywhere(numbers[into]):
            guests.add(name)
        if (name in guests or facts.verdicts.bans_of(numbers[into])) and not options.join_closed:
            account = "a guest" if name in guests else "a closed account"
            raise Question(
                Problem(f"{name!r} is spelt almost as {into!r}, which is {account}. Are they one player?"),
                Answer("One player", {"join_closed": True}),
                Answer("Two, as are all names that differ at all", {"exact_names": True}),
            )
    return frozenset(guests)


def look_alikes(found: Spellings, stored: StoredLedger) -> list[tuple[str, str]]:
    """Each new name that was not joined, with one that differs only in accents, doubled letters or word order."""
    new = {name: likenesses(name) for name in (*found.new, *found.revived) if name not in found.joined}
    known = [name for name in stored.names_like(new).values() if name not in new] if new else []
    first = dict.fromkeys(chain.from_iterable(new.values()), "")  # the first name with each of those likenesses
    if not known and len(first) == sum(map(len, new.values())):
        return []
    for name in chain(known, new):
        for key in new.get(name) or likenesses(name):
            if first.get(key) == "":
                first[key] = name
    pairs = []
    for name, own in new.items():
        pairs += [(name, first[key]) for key in own if first[key] != name][:1]
    return pairs


def likenesses(name: str) -> tuple[str, ...]:
    if name.isascii() and " " not in name and "," not in name:  # a quicker way to the same, for a plain id
        return (DOUBLED.sub("", name.lower()),)
    words = [DOUBLED.sub("", folded(word)) for word in name.replace(",", " ").split()]
    return ("".join(words), " ".join(sorted(words))) if len(words) > 1 else tuple(words)


def most_frequent(frames: Sequence[pl.DataFrame]) -> list[str]:
    """All the contexts of these games, the most frequent first."""
    contexts = pl.concat(frame.select("context").drop_nulls() for frame in frames if frame.width)
    return contexts.group_by("context").len().sort(-pl.col("len").cast(pl.Int64), "context")["context"].to_list()


def with_one_spelling(frames: list[pl.DataFrame], known: Iterable[str]) -> list[pl.DataFrame]:
    """`Clay` and `clay` are one context. It is spelt as the pool knows it, or else as most rows have it."""
    written = most_frequent(frames)
    known = list(known)
    usual: dict[str, str] = {}
    for context in (*known, *written):
        usual.setdefault(likeness(context), context)
    others = {context: usual[likeness(context)] for context in set(written).difference(known)}
    if all(context == into for context, into in others.items()):
        return frames
    return [frame.with_columns(pl.col("context").replace(others)) for frame in frames]
