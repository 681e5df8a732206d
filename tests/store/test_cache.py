import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from ledger import Ledger
from ledger.store import cache, follower, pages, segments
from ledger.store.file_access import FileAccess
from projections.recorded.segments import SEGMENT_ROWS, in_memory
from projections.state.serialise import rows_in
from tests.machine.tiny import make_segments_tiny
from tests.support import match, pool, ratings, win

CACHE = Path("ledger.db-cache")


def write(db, *events):
    with Ledger(db) as ledger:
        ledger.append(events)
        ledger.leaderboard()


def board():
    with Ledger() as ledger:
        return ratings(ledger)


def test_a_warm_read_leaves_the_log_alone(monkeypatch):
    write("ledger.db", pool(), win("a", "b"))
    monkeypatch.delattr(follower, "read_page")
    assert board() == {"a": 1516, "b": 1484}


def test_a_stale_cache_is_brought_up_to_date():
    write("ledger.db", pool(), win("a", "b", id="g"))
    stale = CACHE.read_bytes()
    write("ledger.db", win("c", "d", "2024-01-01"), {"type": "void", "pool": "p", "target": "g"})
    CACHE.write_bytes(stale)
    assert board() == {"c": 1516, "d": 1484}


def test_damage_anywhere_changes_no_answer():
    write("ledger.db", pool(), win("a", "b"))
    good = CACHE.read_bytes()
    flipped = (good[:at] + bytes([good[at] ^ 0x40]) + good[at + 1 :] for at in range(0, len(good), 41))
    for damaged in (b"", good[:10], good[:-1], good + b"x", *flipped):
        CACHE.unlink()
        CACHE.write_bytes(damaged)
        assert board() == {"a": 1516, "b": 1484}


def test_another_ledgers_cache_is_ignored():
    write("ledger.db", pool(), win("a", "b"))
    write("other.db", pool(k=10), win("a", "b"))
    shutil.copy("other.db-cache", CACHE)
    assert board() == {"a": 1516, "b": 1484}


def test_a_cache_that_is_ahead_of_a_restored_backup_is_ignored():
    write("ledger.db", pool(), win("a", "b"))
    shutil.copy("ledger.db", "backup.db")
    write("ledger.db", win("a", "b"))
    shutil.copy("backup.db", "ledger.db")
    assert board() == {"a": 1516, "b": 1484}


def test_a_cache_from_other_code_is_ignored(monkeypatch):
    write("ledger.db", pool(), win("a", "b"))
    assert cache.Cache(CACHE, in_memory, remake=print).load()
    monkeypatch.setattr(cache, "files_digest", lambda *modules: "other")
    assert cache.Cache(CACHE, in_memory, remake=print).load() is None


def test_a_cache_that_cannot_be_written_is_no_error():
    CACHE.mkdir()
    write("ledger.db", pool(), win("a", "b"))
    assert board() == {"a": 1516, "b": 1484}
    assert sorted(path.name for path in Path().iterdir()) == ["ledger.db", "ledger.db-cache"]


@pytest.mark.parametrize("chunk", [7, 1000])
def test_the_bulk_decoder_gives_the_same_columns_as_the_plain_one(ledger, monkeypatch, chunk):
    computer = [{"id": "a", "score": 0}, {"id": "bot", "score": 1, "computer": True}, {"id": "b", "score": 2}]
    ledger.append([pool(), pool("csr", 'Żółć "q"'), *(win("a", "b") for _ in range(200)), win("a", "c", id="g")])
    rare = [
        {"neutral": True},
        {"rated": False},
        {"variant": "960"},
        {"tournament_game": True},
        {"replaces": "g"},
        {"players": computer},
        {"players": [{"id": "a", "place": 2}, {"id": "b", "place": 1}], "weight": 2.5},
        {
            "players": [
                {"id": name, "score": 1, "team": team, "share": 0.5}
                for name, team in zip("abc", ("x", None, "x"), strict=True)
            ]
        },
    ]
    ledger.append(win("b", "c", "1850-01-01T00:00:00.000001", **fields) for fields in rare)
    ledger.append(match({"a": score, "b": 0.1 + 0.2, "c": 1e300}) for score in (0.3, 5e-324, 2**53 + 2.0, -0.0))
    clocks = [
        {"clock": {"days": 0.5}},
        {"clock": {"base": 179.5, "increment": 0.25}},
        {"category": "rapid", "clock": {"days": 2}},
    ]
    ledger.append(win("a", "b", pool='Żółć "q"', **clock) for clock in clocks)

    def columns():
        with ledger.snapshots.take(from_log=True) as snapshot:
            parts = list(rows_in(snapshot.state))
            return [rows.slice().tobytes() for rows in parts], snapshot.state.decisions.rulings

    plain = columns()
    monkeypatch.setattr(pages, "BULK_FROM", 0)
    monkeypatch.setattr(pages, "_CHUNK", chunk)
    assert columns() == plain


SEGMENTS = Path("ledger.db-cache-segments")
HARM = {
    "emptied": lambda file: file.write_bytes(b""),
    "deleted": lambda file: file.unlink(),
    "overwritten in place": lambda file: file.write_bytes(file.read_bytes()[::-1]),
    "copied over": lambda file: file.write_bytes(Path("other.db-cache").read_bytes()),
}


def long_history(winner, loser):
    """Enough for sealed segments. Each pair meets once, so every rating is 1516 or 1484."""
    return [pool(), *(win(f"{winner}{n}", f"{loser}{n}") for n in range(SEGMENT_ROWS + 9))]


@pytest.mark.parametrize("harm", HARM)
def test_nothing_done_to_the_cache_under_an_open_ledger_changes_an_answer(harm):
    write("ledger.db", *long_history("a", "b"))
    write("other.db", *long_history("b", "a"))
    with Ledger() as ledger:
        assert ledger.player("a1").rows[0].rating == 1516
        segments.forget_recent_reads()
        for file in (CACHE, *SEGMENTS.iterdir()):
            HARM[harm](file)
        assert [(row.opponents, row.after) for row in ledger.history("a1").rows] == [(["b1"], 1516)]
        assert [(row.player, row.after) for row in ledger.ban("a2", reason="cheating").rows] == [("b2", 1500)]
    segments.forget_recent_reads()
    with Ledger() as ledger:
        assert Counter(ratings(ledger).values()) == {1516: SEGMENT_ROWS + 8, 1484: SEGMENT_ROWS + 8}
        assert ledger.audit().ok


def test_a_read_that_another_process_has_overtaken_does_not_go_back_to_the_start_of_the_log(monkeypatch):
    write("ledger.db", *long_history("a", "b"))
    with Ledger() as ledger, ledger.snapshots.take() as snapshot:
        write("ledger.db", {"type": "ban", "player": "a1", "reason": "cheating"})
        segments.forget_recent_reads()
        monkeypatch.setattr(follower, "read_page", None)
        assert snapshot.state.pool("p").journal.postings.slice(2, 4)["rating"].tolist() == [1516, 1484]


@pytest.mark.parametrize(("damaged", "is_remade"), [(None, False), (4_000, False), (1_030, True)])
def test_a_few_rows_are_read_and_checked_without_the_rest_of_their_segment(tmp_path, damaged, is_remade):
    rows, remade = np.random.default_rng(1).integers(2**63, size=SEGMENT_ROWS), []  # which do not compress
    segments.write_segment(tmp_path, segment := segments.KeptSegment(in_memory(rows)), FileAccess.private_in(tmp_path))
    file = tmp_path / segment.name
    if damaged:
        assert rows[damaged].tobytes() in file.read_bytes()
        file.write_bytes(file.read_bytes().replace(rows[damaged].tobytes(), bytes(8)))
    segments.forget_recent_reads()
    saved = segments.saved_segment(tmp_path, segment.name, rows.dtype, lambda name: remade.append(name) or rows)
    assert saved(np.array([1_030, 0, 8_191])).tolist() == [rows[1_030], rows[0], rows[8_191]]
    assert bool(remade) == is_remade


def test_a_save_removes_what_a_killed_process_left_and_what_is_no_longer_used():
    write("ledger.db", *long_history("a", "b"))
    before = set(SEGMENTS.iterdir())
    litter = [Path("ledger.db-cache.staging-x"), SEGMENTS / "0123.staging-y"]
    for file in litter:
        file.touch()
    write("ledger.db", {"type": "ban", "player": "a1", "reason": "cheating"})
    assert not any(file.exists() for file in litter)
    assert len(after := set(SEGMENTS.iterdir())) == len(before)
    assert len(after - before) == 1  # the ban blanks two postings, which are in one segment


def test_the_cache_belongs_to_whoever_the_ledger_does(monkeypatch):
    """As root, this is `sudo rating-ledger leaderboard` on a service's ledger."""
    make_segments_tiny(monkeypatch)
    with Ledger(use_cache=False) as ledger:
        ledger.append([pool(), *(win("a", "b") for _ in range(9))])
    owner = (os.geteuid() or 65534, os.getegid() or 65534)
    os.chown("ledger.db", *owner)
    Path("ledger.db").chmod(0o660)
    board()
    folder = cache.segments_folder(CACHE)
    found = {path: path.stat() for path in (CACHE, folder, *folder.iterdir())}
    assert len(found) > 2
    for path, status in found.items():
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o770 if path == folder else 0o660)


def test_a_cache_that_cannot_be_saved_says_so_once(monkeypatch, caplog):
    make_segments_tiny(monkeypatch)
    cache.segments_folder(CACHE).touch()
    with Ledger() as ledger:
        ledger.append([pool(), *(win("a", "b") for _ in range(9))])
        ledger.snapshots.warm()
    assert caplog.text.count("The cache cannot be saved") == 1


def test_verdicts_on_recent_games_read_no_old_results(ledger, monkeypatch):
    make_segments_tiny(monkeypatch)
    ledger.append([pool(), *(win("a", "b", "2024-03-01") for _ in range(40))], changes=True)
    ledger.append(
        [*(win("a", "b", "2024-03-02") for _ in range(20)), win("new", "b", "2024-03-02", id="last")], changes=True
    )
    with ledger.snapshots.take() as snapshot:
        timeline = snapshot.state.pool("p").timeline
    fetched = set()
    fetch = segments.KeptSegment.__call__
    monkeypatch.setattr(segments.KeptSegment, "__call__", lambda own, *rows: fetched.add(own) or fetch(own, *rows))

    assert {move.player for move in ledger.void("last").rows} == {"new", "b"}
    assert ledger.leaderboard().last_result.day == 2
    assert {move.player for move in ledger.unvoid("last").rows} == {"new", "b"}
    assert [move.player for move in ledger.ban("new", reason="cheating").rows] == ["b"]
    assert fetched
    assert fetched.isdisjoint([*timeline.results.sealed[1:10], *timeline.seats.sealed[1:20]])
