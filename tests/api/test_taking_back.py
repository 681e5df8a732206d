"""Whatever is taken back leaves the ledger that never had it."""

from datetime import date
from pathlib import Path

import pytest

from ledger import Ledger, Refused
from ledger.importers.options import ImportOptions
from ledger.queries.fair_play.log_lines import log_lines
from tests.support import match, opening, pool, ratings, seen, teams, win

MARCH = [
    win("a", "b", "2024-03-01", id="g1"),
    win("b", "c", "2024-03-02", id="g2"),
    win("c", "d", "2024-03-03", id="g3"),
]
LATER = [win("a", "c", "2024-03-10"), win("d", "b", "2024-03-11")]


def never(*events):
    """What is seen of a ledger that had only these events."""
    with Ledger(f"never{len(list(Path().glob('never*.db')))}.db") as clean:
        clean.append(events)
        return seen(clean)


def ban(player, reason="cheating", **terms):
    return {"type": "ban", "player": player, "reason": reason, **terms}


def season(name, at, **terms):
    return {"type": "season", "pool": "p", "name": name, "at": at, **terms}


def merge(player, into):
    return {"type": "merge", "player": player, "into": into}


def imported(ledger, text, name="games.csv", **options):
    Path(name).write_text(f"id,date,winner,loser\n{text}")
    return ledger.import_files([name], ImportOptions(pool="p", **options))


@pytest.mark.parametrize(
    ("earlier", "mistake"),
    [
        ([], ban("b")),
        ([], ban("b", "underage")),
        ([ban("b", since="2024-03-02")], ban("b")),
        ([ban("b")], {"type": "unban", "player": "b"}),
        ([], {"type": "void", "pool": "p", "target": "g2"}),
        ([{"type": "void", "pool": "p", "target": "g2"}], {"type": "unvoid", "pool": "p", "target": "g2"}),
        ([], merge("a", "d")),
        ([merge("a", "d")], {"type": "unmerge", "player": "a"}),
        ([], {"type": "rules", "pool": "p", "params": {"k": 10, "min_games": 3}, "at": "2024-03-05"}),
        ([], {"type": "rerate", "pool": "p", "system": "glicko2"}),
        ([], season("spring", "2024-03-05", keep=0.5)),
        ([], season("winter", "2024-12-01")),
    ],
    ids=lambda value: value["type"] if isinstance(value, dict) else "",
)
def test_undo_leaves_the_ledger_that_never_had_the_event_and_is_itself_undone(ledger, earlier, mistake):
    start = [pool(), *MARCH, *earlier]
    ledger.append(start)
    (position,) = ledger.append(mistake).undoable
    end = ledger.append(LATER).position
    with_it, board = seen(ledger), ledger.leaderboard(all=True)
    undone = ledger.undo(position)
    assert seen(ledger) == never(*start, *LATER) != with_it
    assert ledger.leaderboard(all=True, position=end) == board
    with pytest.raises(Refused, match="has already been taken back"):
        ledger.undo(position)
    ledger.undo(undone.position)
    assert seen(ledger) == with_it
    assert ledger.audit().ok


def test_a_tick_is_undone_and_its_day_can_be_opened_again(ledger):
    start = [pool("decay-elo"), opening("a", 500)]
    ledger.append(start)
    ledger.tick("2024-03-31")
    wrong = ledger.tick("2024-12-01")
    correction = ledger.undo(wrong.position)
    assert ratings(ledger) == {"a": 440}
    assert [each.text for each in correction.consequences] == [
        "The ledger's day goes back from 1 December 2024 to 31 March 2024."
    ]
    (back,) = correction.rows
    (forth,) = ledger.undo(correction.position, dry_run=True).rows
    assert (back.after, forth.before, forth.after) == (440, 440, back.before)
    assert ledger.tick("2024-12-01").appended == 1


@pytest.mark.parametrize("how", ["unban", "undo"])
@pytest.mark.parametrize(("lifted", "kept"), [("cheating", "underage"), ("underage", "cheating")])
def test_of_two_bans_only_the_one_meant_is_lifted(ledger, how, lifted, kept):
    ledger.append([pool(), *MARCH])
    positions = {reason: ledger.ban("b", reason=reason).position for reason in ("cheating", "underage")}
    with pytest.raises(Refused, match="banned for cheating and underage; say which to lift with --reason"):
        ledger.unban("b")
    correction = ledger.unban("b", reason=lifted) if how == "unban" else ledger.undo(positions[lifted])
    assert seen(ledger) == never(pool(), *MARCH, ban("b", kept))
    assert [each.players for each in correction.consequences if each.kind == "stays_closed"] == [["b"]]
    ledger.unban("b")
    assert seen(ledger) == never(pool(), *MARCH)


@pytest.mark.parametrize(("terms", "field"), [({"since": "2024-03-02"}, "since"), ({"keep_wins": True}, "keep_wins")])
def test_a_milder_second_ban_is_refused_until_the_first_is_undone(ledger, terms, field):
    ledger.append([pool(), *MARCH])
    first = ledger.ban("b", reason="cheating").position
    with pytest.raises(Refused, match=rf"^{field}: would spare a result of 2024-03-01 .* ban at {first} strikes; undo"):
        ledger.ban("b", reason="cheating", **terms)
    ledger.undo(first)
    ledger.ban("b", reason="cheating", **terms)
    assert seen(ledger) == never(pool(), *MARCH, ban("b", **terms))


def test_an_identical_ban_or_merge_is_a_duplicate(ledger):
    ledger.append([pool(), *MARCH])
    banned, merged = ledger.ban("b", reason="cheating"), ledger.merge("a", into="d")
    again = ledger.ban("b", reason="cheating"), ledger.merge("a", into="d")
    assert [(each.duplicate, each.position) for each in again] == [(True, banned.position), (True, merged.position)]
    assert ledger.position == merged.position


@pytest.mark.parametrize("how", ["unvoid", "undo"])
@pytest.mark.parametrize("single_first", [True, False])
def test_a_game_that_was_voided_singly_stays_void_when_its_batch_comes_back(ledger, how, single_first):
    ledger.append(pool())
    batch = ledger.append(MARCH).position
    if single_first:
        ledger.void("g2")
    void = ledger.void(batch=batch).position
    if not single_first:
        with pytest.raises(Refused, match="already void"):
            ledger.void("g2")
    ledger.unvoid(batch=batch) if how == "unvoid" else ledger.undo(void)
    assert seen(ledger) == never(pool(), *(MARCH[::2] if single_first else MARCH))


def test_the_void_of_an_amending_import_gives_the_first_imports_board(ledger):
    ledger.append(pool())
    first = imported(ledger, "g1,2024-03-01,a,b\ng2,2024-03-02,b,c\n").position
    before = seen(ledger)
    second = imported(ledger, "g1,2024-03-01,b,a\ng2,2024-03-02,b,c\ng3,2024-03-03,c,a\n", amend=True).position
    amended = seen(ledger)
    with pytest.raises(Refused, match=r"later events stand in the way.*a game that replaces one of that batch"):
        ledger.void(batch=first)
    correction = ledger.void(batch=second)
    assert seen(ledger) == before != amended
    assert [each.text[:32] for each in correction.consequences if each.kind == "restores"] == [
        "Restores: a beat b, 1 March 2024"
    ]
    ledger.unvoid(batch=second)
    assert seen(ledger) == amended


def test_the_void_of_a_batch_takes_back_its_voids_and_merges(ledger):
    ledger.append([pool(), *MARCH])
    batch = ledger.append([{"type": "void", "pool": "p", "target": "g1"}, merge("a", "d"), *LATER]).position
    ledger.void(batch=batch)
    assert seen(ledger) == never(pool(), *MARCH)


@pytest.mark.parametrize("how", ["batch", "void", "replaces"])
def test_a_game_with_a_wrong_date_does_not_keep_the_day(ledger, how):
    start = [pool("decay-elo"), pool("linear", "q", min_games=1), *MARCH, win("a", "b", "2024-03-03", pool="q")]
    ledger.append(start)
    batch = imported(ledger, "typo,2024-12-03,a,d\n").position
    assert (ratings(ledger), ledger.leaderboard("q").rows) == ({"a": 16, "b": 0, "c": 0, "d": 0}, [])
    right = [win("a", "d", "2024-03-12", id="right")] if how == "replaces" else []
    if how == "replaces":
        ledger.append(right[0] | {"replaces": "typo"})
    else:
        ledger.void(batch=batch) if how == "batch" else ledger.void("typo", pool="p")
    assert seen(ledger) == never(*start, *right)
    assert len(ledger.leaderboard("q").rows) == 2


def test_an_emptied_pool_is_undone_and_its_name_and_ids_are_free_again(ledger):
    ledger.append([pool(name="c"), win("x", "y", pool="c")])
    (created,) = ledger.create_pool("p", "glicko2").undoable
    batch = ledger.append(MARCH).position
    with pytest.raises(Refused, match="'p' has results that stand; void them first"):
        ledger.undo(created)
    emptied = ledger.void(batch=batch)
    assert (emptied.consequences[-1].kind, emptied.consequences[-1].position) == ("empties", created)
    void, undone = emptied.position, ledger.undo(created).position
    assert ledger.leaderboard().pool == "c"
    with pytest.raises(Refused, match=f"position {undone}, the undo of a pool that would have results"):
        ledger.undo(void)
    again = [pool(), *(game | {"players": game["players"][::-1], "at": "2024-02-01"} for game in MARCH)]
    receipt = ledger.append(again)
    assert (receipt.appended, ledger.append(again).duplicates) == (4, 4)
    ledger.void("g2", pool="p")
    assert seen(ledger) == never(pool(name="c"), win("x", "y", pool="c"), again[0], again[1], again[3])
    with pytest.raises(Refused, match=f"position {receipt.undoable[0]}, a new pool of the same name"):
        ledger.undo(undone)
    assert ledger.audit().ok
    with Ledger("ledger.db", use_cache=False) as afresh:
        assert seen(afresh) == seen(ledger)


@pytest.mark.parametrize(
    ("earlier", "target", "later", "what"),
    [
        (
            [pool("nsa", "n")],
            {"type": "rerate", "pool": "n", "system": "elo"},
            teams("ab", "cd", pool="n"),
            "a game with teams, which nsa cannot rate",
        ),
        ([merge("a", "b")], {"type": "unmerge", "player": "a"}, merge("b", "a"), "a merge that would close a circle"),
        ([], merge("a", "b"), {"type": "unmerge", "player": "a"}, "an unmerge of an account that would not be merged"),
        ([], ban("a"), {"type": "unban", "player": "a"}, "an unban that would have no ban to lift"),
        ([ban("b")], {"type": "unban", "player": "b"}, ban("b", since="2024-03-02"), "a ban that would spare"),
        (
            [],
            {"type": "void", "pool": "p", "target": "g2"},
            {"type": "unvoid", "pool": "p", "target": "g2"},
            "an unvoid of a result that would not be void",
        ),
        (
            [{"type": "void", "pool": "p", "target": "g2"}],
            {"type": "unvoid", "pool": "p", "target": "g2"},
            win("c", "b", replaces="g2"),
            "a replacement of a game that would be struck",
        ),
        (
            [],
            {"type": "void", "pool": "p", "target": "g3"},
            {"type": "rules", "pool": "p", "params": {"k": 10}, "at": "2024-03-02T12:00"},
            "a rules event that is dated before results which would stand again",
        ),
        (
            [],
            {"type": "rerate", "pool": "p", "system": "glicko2"},
            {"type": "rules", "pool": "p", "params": {"tau": 0.4}, "at": "2024-04-01"},
            "a change of rules that elo does not have",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_taking_back_is_refused_while_a_later_event_depends_on_it(ledger, earlier, target, later, what):
    start = [pool(), *MARCH, *earlier]
    ledger.append(start)
    position, obstacle = ledger.append(target).position, ledger.append(later).position
    before = seen(ledger)
    with pytest.raises(Refused, match=f"later events stand in the way.*: position {obstacle}, {what}"):
        ledger.undo(position)
    assert (ledger.position, seen(ledger)) == (obstacle, before)
    ledger.void(batch=obstacle) if later["type"] == "game" else ledger.undo(obstacle)
    ledger.undo(position)
    assert seen(ledger) == never(*start)


def test_an_undone_seasons_name_is_free_and_then_stands_in_its_way(ledger):
    ledger.append([pool(), *MARCH])
    undone = ledger.undo(ledger.append(season("spring", "2024-03-02")).position).position
    second = ledger.append(season("spring", "2024-03-03")).position
    with pytest.raises(Refused, match=f"position {second}, a season of the same name"):
        ledger.undo(undone)


def test_a_result_cannot_come_back_across_a_change_of_time_zone(ledger):
    ledger.append([pool(), MARCH[0]])
    void = ledger.void("g1").position
    zone = ledger.init("Asia/Tokyo")
    for bring_back in (lambda: ledger.undo(void), lambda: ledger.unvoid("g1")):
        with pytest.raises(Refused, match=f"position {zone}, a change of time zone"):
            bring_back()


def test_several_events_are_undone_at_once_or_not_at_all(ledger):
    ledger.append([pool(), *MARCH])
    ring = ledger.ban("a", "b", reason="cheating")
    with pytest.raises(Refused, match="the log ends at position"):
        ledger.undo(*ring.positions, 999)
    ledger.undo(*ring.positions, ledger.unban("a").position)
    assert seen(ledger) == never(pool(), *MARCH)


def test_what_cannot_be_undone_says_what_to_do_instead(ledger):
    game = ledger.append([pool(), match({"a": 1, "b": 0}, id="g")]).position
    with pytest.raises(Refused, match=f"is a game event; `void` strikes it by its id, 'g', and `void --batch {game}`"):
        ledger.undo(game)
    with pytest.raises(Refused, match="is a ledger event; only a verdict"):
        ledger.undo(1)
    with pytest.raises(Refused, match="is an adjustment event"):
        ledger.undo(ledger.adjust("a", 5).position)


def test_a_result_that_is_over_a_year_from_all_others_is_pointed_out(ledger):
    def pointed_out(*events):
        return [(each.event, each.day.year) for each in ledger.append(events).outliers]

    assert pointed_out(pool(), pool(name="q"), win("a", "b", "2014-03-01", pool="q")) == []
    assert pointed_out(opening("a", 1600, at="2019-01-01"), *MARCH, win("a", "b", "2004-03-04", id="old")) == [
        ("old", 2004)
    ]
    assert pointed_out(win("a", "b", "2025-03-03")) == []
    assert pointed_out(win("a", "b", "2010-01-01", id="lone")) == [("lone", 2010)]
    ledger.void("lone", pool="p")
    assert pointed_out(win("a", "b", "2010-01-02", id="again")) == [("again", 2010)]
    assert pointed_out(win("a", "b", "2000-01-01", id="x"), win("a", "b", "2000-06-01", id="y")) == [
        ("x", 2000),
        ("y", 2000),
    ]
    (outlier,) = imported(ledger, "ok,2024-04-01,a,b\ntypo,2016-04-02,a,b\n", dry_run=True).outliers
    assert (outlier.event, outlier.pool, outlier.day) == ("typo", "p", date(2016, 4, 2))


def test_the_void_of_an_import_brings_back_the_rows_that_it_edited_or_dropped(ledger):
    def club(rows, **options):
        Path("club.csv").write_text("\n".join(["date,winner,loser", *rows]))
        return ledger.import_files(["club.csv"], ImportOptions(pool="p", **options))

    rows = [f"2024-03-0{day},{one},{other}" for day, (one, other) in enumerate(["ab", "bc", "cd", "da", "ac"], 1)]
    club(rows)
    before = seen(ledger)
    second = club(["2024-03-01,b,a", *rows[1:3], rows[4]], amend=True)
    assert (second.replaced, second.voided) == (1, 1)
    preview = ledger.void(batch=second.position)
    assert seen(ledger) == before
    assert [each.text for each in preview.consequences if each.kind in ("strikes", "restores")] == [
        "Strikes: b beat a, 1 March 2024, in p, imported from club.csv.",
        "Restores: a beat b, 1 March 2024, in p.",
        "Restores: d beat a, 4 March 2024, in p.",
    ]
    (line,) = ledger.ask(log_lines, [ledger.imports().rows[0].position])
    assert (line.words, line.status) == ("the import of club.csv, 1 to 5 March 2024", None)
