import bz2
import gzip
import io
import json
import lzma
import zipfile
from functools import partial

import pytest
import zstandard

from ledger.importers.files import sources
from projections.errors import Refused


def game(moves="1. e4 e5", **tags):
    tags = {"Event": "Open", "Date": "2024.03.01", "White": "Ana", "Black": "Bo", "Result": "1-0", **tags}
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items() if value is not None)
    return f"{header}\n{moves} {tags['Result'] or ''}\n\n"


SECOND = game("1. d4", White="Cy", Result="1/2-1/2")
TWO = game() + SECOND
BOTH = [("Ana", 1, "Bo", 0), ("Cy", 0.5, "Bo", 0.5)]


@pytest.fixture
def pgn(read):
    return partial(read, name="g.pgn")


@pytest.mark.parametrize(
    "text",
    [
        TWO.replace("\n", "\r\n"),
        TWO.replace("\n", "\r"),
        TWO.replace("\n", "\n\n"),
        TWO.replace("\n", "  \n"),
        TWO.replace("\n", "\n\t"),
        TWO.replace("\n", "\n "),
        TWO.replace("\n\n", "\n"),
        TWO.replace("\n", " "),
        TWO.replace("[", "[ ").replace("]", " ]"),
        TWO.replace(' "', '"'),
        TWO.replace(' "', '  "'),
        TWO.replace("[White", "[WHITE"),
        TWO.replace('"Ana"', '" Ana "'),
        TWO.replace("e4 e5", "e4\ne5").replace("1. ", "1."),
        "\ufeff" + game() + "\ufeff" + SECOND,
        game().strip() + SECOND.strip(),
        "Club games\n% a note {\n\n" + TWO,
        TWO.replace('[White "Ana"]\n', '[White "Ana"]\n; a remark\n'),
    ],
)
def test_spacing_changes_neither_games_nor_ids(pgn, text):
    found = pgn(text)
    assert (found.games, found.ids, found.problems) == (BOTH, pgn(TWO).ids, [])


@pytest.mark.parametrize("block", [7, 64, 1 << 20])
@pytest.mark.parametrize(
    "note",
    [
        '{ see\n\n[Event "Trap"]\n[White "X"]\n[Black "Y"]\n\n1. a3 0-1 }',
        '{ one\n} { two\n[White "X"] } { three\n\n[White "Y"]\n}',
        "{\n[%clk 0:03:00] }",
        '{ [White "X"] }',
        '{ a ; b\n[White "X"]\n}',
        '{ he said "[" {\n[White "X"]}',
        "; a brace { that opens nothing\n",
        "$1 (1. d4 {or\n[so]} (1. c4)) 1...",
    ],
)
def test_comments_start_no_game_and_change_no_id(pgn, monkeypatch, note, block):
    plain = pgn(TWO).ids
    monkeypatch.setattr(sources, "BLOCK_BYTES", block)
    first = game(f"1. e4 {note} e5")
    found = pgn(first + SECOND)
    assert (found.games, found.ids, found.lines) == (BOTH, plain, [1, first.count("\n") + 1])


def test_a_brace_in_a_tag_opens_no_comment(pgn):
    assert pgn(game(Event="a { b") + SECOND).games == BOTH


@pytest.mark.parametrize("rest", ["", game("1. c4 {fine} e5"), game("1. c4 {fine\nso far} e5")])
def test_a_comment_that_never_ends_is_refused(pgn, rest):
    with pytest.raises(Refused, match=r"line 7: the comment .* never ends"):
        pgn(game("1. e4 { oh") + SECOND + rest)


def test_an_unplayed_game_of_a_broadcast_is_a_forfeit(pgn):
    found = pgn(game("", Termination="Unplayed") + SECOND)
    assert (found.games, found.skipped) == (BOTH[1:], {"forfeit": 1})


def test_game_in_90_is_minutes(pgn):
    assert pgn(game(TimeControl="G/90+30")).events[0]["clock"] == {"base": 5400, "increment": 30}


@pytest.mark.parametrize(
    ("written", "name"), [(r"A \"B\" C\\", 'A "B" C\\'), ('A "B" C', 'A "B" C'), ("A [B]", "A [B]")]
)
def test_quotes_in_names(pgn, written, name):
    assert pgn(game(White=written)).games == [(name, 1, "Bo", 0)]


def test_games_with_no_moves_are_each_a_game(pgn):
    header = game().split("\n\n")[0] + "\n\n"
    assert len(set(pgn(header * 3).ids)) == 3


def test_what_tells_games_apart(pgn):
    assert pgn(game()).ids == pgn(game(WhiteElo="2000", ECO="C20")).ids
    others = [game("1. e3 e6"), game(Round="2"), game(GameStartTime="12:00")]
    assert len({pgn(text).ids[0] for text in [game(), *others]}) == 4


def test_equal_games_each_count_and_take_no_other_games_id(pgn):
    (first,) = pgn(game()).ids
    assert pgn(game() + game() + game(Result="0-1")).ids == [first, f"{first}.3", f"{first}.2"]


def test_the_tag_and_the_moves_must_give_one_result(pgn):
    found = pgn(game().replace("e5 1-0", "e5 {adjudicated} 1/2-1/2") + game().replace("e5 1-0", "e5 *"))
    assert found.problems == ["g.pgn: line 1: Result: the tag says 1-0, but the moves end in 1/2-1/2"]


@pytest.mark.parametrize(
    ("tag", "shown", "base", "increment"),
    [("90+30", "1:30:50", 5400, 30), ("90+30", "0:02:00", 90, 30), ("An hour and a half", "1:30:54", 5400, 0)],
)
def test_the_first_clock_in_the_moves_explains_the_tag(pgn, tag, shown, base, increment):
    (event,) = pgn(game(f"1. e4 {{ [%clk {shown}] }}", TimeControl=tag)).events
    assert event["clock"] == {"base": base, "increment": increment}


def test_a_tag_that_looks_like_minutes_is_a_question_for_a_pool_that_uses_clocks(pgn):
    text = game(TimeControl="15+10")
    with pytest.raises(Refused, match="--clock-unit minutes"):
        pgn(text)
    assert pgn(text, clock_unit="minutes").events[0]["clock"] == {"base": 900, "increment": 10}
    assert pgn(text + game(TimeControl="ages"), uses_clocks=False).problems == []


def test_a_variant_can_be_rated_in_a_pool_of_its_own(pgn):
    found = pgn(game(Variant="fischerandom") + SECOND + game(Variant="Atomic"), variant="Chess960")
    assert (found.games, found.skipped) == (BOTH[:1], {"of another variant": 2})
    assert not found.events[0].keys() & {"variant", "rated"}


def test_a_text_file_may_hold_pgn(read):
    assert read(TWO, "club.txt").games == BOTH


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"Site": "https://lichess.org/Ab3dEf9h"}, "Ab3dEf9h"),
        ({"Site": "https://lichess.org/Ab3dEf9hXy12"}, "Ab3dEf9h"),
        ({"Site": "http://lichess.org/Ab3dEf9h/black#12"}, "Ab3dEf9h"),
        ({"Site": "Chess.com", "Link": "https://www.chess.com/game/daily/12?move=0"}, "chess.com/daily/12"),
        ({"Link": "https://www.chess.com/live/game/12"}, "chess.com/live/12"),
        ({"Site": "https://lichess.org/analysis"}, "2024-03-01-"),
        ({"Site": "https://lichess.org/study/Ab3dEf9h/Ab3dEf9i"}, "2024-03-01-"),
        ({"Site": "https://tcec-chess.com"}, "2024-03-01-"),
    ],
)
def test_only_a_games_own_url_is_its_id(pgn, tags, expected):
    (found,) = pgn(game(**tags)).ids
    assert found == expected or (expected.endswith("-") and found.startswith(expected))


@pytest.mark.parametrize(
    ("tags", "fields"),
    [
        ({"TimeControl": "300+2"}, {"clock": {"base": 300, "increment": 2}}),
        ({"TimeControl": "40/7200:3600"}, {"clock": {"base": 7200, "increment": 0}}),
        ({"TimeControl": "40/5400+30:1800+30"}, {"clock": {"base": 5400, "increment": 30}}),
        ({"TimeControl": "10+0.1"}, {"clock": {"base": 10, "increment": 0.1}}),
        ({"TimeControl": "-"}, {"category": "correspondence"}),
        ({"TimeControl": "1/86400"}, {"category": "correspondence"}),
        ({"TimeControl": "3 days per move"}, {"category": "correspondence"}),
        ({"TimeControl": "?"}, {}),
        ({"Variant": "Standard", "Termination": "Abandoned", "WhiteTitle": "BOT"}, {}),
        ({"Variant": "Chess960"}, {"variant": "chess960", "rated": False}),
        ({"FEN": "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR w KQkq - 0 1"}, {"rated": False}),
        ({"FEN": "rnbqkbnr/ppppp1pp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"}, {"rated": False}),
        ({"FEN": "rnbqkbnr/pppp1ppp/8/8/4Pp2/8/PPPP2PP/RNBQKBNR w KQkq - 0 3"}, {}),  # the King's Gambit
        ({"Event": "Casual Blitz game"}, {"rated": False}),
        ({"Event": "Play vs Bot"}, {"rated": False}),
        ({"Black": "lichess AI level 3"}, {"rated": False}),
    ],
)
def test_details(pgn, tags, fields):
    (event,) = pgn(game(**tags)).events
    assert {key: event[key] for key in event.keys() - {"type", "id", "pool", "at", "players"}} == fields


def test_skipped_games_are_counted_by_reason(pgn):
    games = [game(Result=result) for result in ("*", "+/-", "-/+", "0-0")]
    games += [game(Black="BYE"), game(Black="?", White="?", Date=None), game(White="NN"), game(Black="Anonymous")]
    found = pgn("".join(games))
    assert (found.skipped, found.problems) == ({"unfinished": 1, "forfeit": 3, "bye": 1, "unknown player": 3}, [])


def test_times(pgn):
    games = game(UTCDate="2024.02.29", UTCTime="23:10:05") + game(Date="1858.??.??") + game(Date="1858.07.??")
    assert pgn(games).times == ["2024-02-29 23:10:05", "1858-01-01", "1858-07-01"]


def test_no_date_needs_the_option_which_is_no_part_of_the_id(pgn):
    undated = game(Date="????.??.??")
    assert pgn(undated).problems == ["g.pgn: line 1: Date: no date; give one to such rows with --date"]
    assert pgn(undated + game(), date="2020-05-06").times == ["2020-05-06", "2024-03-01"]
    assert pgn(undated, date="2020-05-06").ids == pgn(undated, date="2021-01-01").ids


def test_the_result_may_stand_only_after_the_moves(pgn):
    assert pgn(game("1. e4 0-1", Result=None)).games == [("Ana", 0, "Bo", 1)]


def zipped(data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("twic/games.PGN", data)
        archive.writestr("readme.txt", "hello")
        archive.writestr("__MACOSX/._games.pgn", "\0")
    return buffer.getvalue()


PACKERS = {
    "g.pgn.gz": gzip.compress,
    "g.pgn.bz2": bz2.compress,
    "g.pgn.xz": lzma.compress,
    "g.PGN.ZST": lambda data: zstandard.compress(data[:50]) + zstandard.compress(data[50:]),
    "g.zip": zipped,
}


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_files_are_read_and_cut_off_ones_refused(read, name):
    data = PACKERS[name](TWO.encode())
    assert read(data, name).games == BOTH
    for broken in (data[:-9], b"not compressed at all"):
        with pytest.raises(Refused, match="cannot be read"):
            read(broken, name)


def test_another_encoding_must_be_named(pgn):
    data = (game() + game(White="Zoë")).encode("cp1252")
    with pytest.raises(Refused, match=r"line 11: not UTF-8 text; name its --encoding"):
        pgn(data)
    assert pgn(data, encoding="cp1252").games[1][0] == "Zoë"
    with pytest.raises(Refused, match="unknown encoding"):
        pgn(data, encoding="hex")


@pytest.mark.parametrize("text", ["", "\n", "1. e4 e5 1-0", "<html>"])
def test_a_file_with_no_game_is_refused(pgn, text):
    with pytest.raises(Refused, match="holds no PGN game"):
        pgn(text)


def test_an_endless_line_is_refused(pgn):
    with pytest.raises(Refused, match="at most 16 MiB"):
        pgn(b"e4 " * (12 << 20))


def lichess(**changes):
    players = {"white": {"user": {"name": "Ana", "id": "ana"}}, "black": {"user": {"name": "Bo", "id": "bo"}}}
    fields = {"id": "Ab3dEf9h", "rated": True, "variant": "standard", "createdAt": 1709251199999, "status": "mate"}
    fields |= {"players": players, "winner": "white", "clock": {"initial": 180, "increment": 2}, **changes}
    return json.dumps({key: value for key, value in fields.items() if value is not None}) + "\n"


@pytest.mark.parametrize(
    ("fields", "tags"),
    [
        ({}, {}),
        ({"status": "timeout", "winner": None}, {"Result": "1/2-1/2"}),
        ({"rated": False}, {"Event": "casual blitz game"}),
        ({"variant": "kingOfTheHill"}, {"Variant": "King of the Hill"}),
        ({"clock": None, "daysPerTurn": 3}, {"TimeControl": "-"}),
        ({"players": {"white": {"user": {"name": "Ana"}}, "black": {"aiLevel": 2}}}, {"Black": "lichess AI level 2"}),
    ],
)
def test_ndjson_reads_as_its_pgn_does(read, fields, tags):
    usual = {
        "Site": "https://lichess.org/Ab3dEf9h",
        "UTCDate": "2024.02.29",
        "UTCTime": "23:59:59",
        "TimeControl": "180+2",
    }
    assert read(lichess(**fields), "g.ndjson").events == read(game(**usual | tags), "g.pgn").events != []


def test_ndjson_skips_and_faults(read):
    anonymous = {"white": {}, "black": {"user": {"name": "Bo"}}}
    text = (
        lichess(status="started", winner=None) + lichess(players=anonymous) + "\n{oops\n" + lichess(createdAt="x") + "7"
    )
    found = read(text, "g.ndjson")
    assert found.skipped == {"unfinished": 1, "unknown player": 1}
    assert [problem.split(": ")[1:3] for problem in found.problems] == [
        ["line 4", "not JSON"],
        ["line 5", "not a Lichess game"],
        ["line 6", "not a Lichess game"],
    ]


def test_events_are_sent_to_append(read):
    with pytest.raises(Refused, match="`append` takes events"):
        read('{"type": "game", "players": []}', "g.jsonl")
