"""Names beside ids."""

from pathlib import Path

import pytest

from ledger import NotFound, Refused
from ledger.audience import seen_by
from tests.support import pool, win


@pytest.fixture
def named(ledger):
    ledger.append([pool(), win("u1", "u2"), win("u1", "u3")])
    ledger.set_name("u1", "Zoë Quill")
    ledger.set_name("u2", "Zoë Quill")
    return ledger


def test_a_name_stands_beside_the_id_and_need_not_be_unique(named):
    names = {"u1": "Zoë Quill", "u2": "Zoë Quill", "u3": None}
    assert {row.player: row.name for row in named.leaderboard().rows} == names
    assert {row.player: row.name for row in named.changes(0).rows} == names
    assert (named.player("u1").name, named.history("u3").names) == ("Zoë Quill", {"u1": "Zoë Quill"})
    assert named.search("zoe") == ["u1", "u2"]


def test_a_change_of_name_is_news_and_a_repeat_is_not(named):
    before = named.position
    assert named.set_name("u1", "Zoë Quill").duplicates == 1
    named.set_name("u1", "Zed")
    assert [(row.player, row.name, row.removed) for row in named.changes(before).rows] == [("u1", "Zed", False)]
    assert (named.search("quill"), named.changes(named.position).rows) == (["u2"], [])


def test_a_name_is_in_no_event_and_erase_removes_every_one(named):
    named.set_name("u3", "Former Name")
    before = named.set_name("u3", "Present Name").position
    assert "Name" not in str(named.log().rows)
    assert named.erase("u3", dry_run=True).names == ["u3", "Former Name", "Present Name"]
    placeholder = named.erase("u3").player
    assert [(row.player, row.name) for row in named.changes(before).rows] == [(placeholder, None)]
    assert (named.search("name"), named.audit().ok) == ([], True)
    with pytest.raises(Refused, match="erased"):
        named.set_name(placeholder, "Back Again")
    named.close()
    stored = b"".join(path.read_bytes() for path in Path().glob("ledger.db*") if path.is_file())
    assert (b"Quill" in stored, b"Former Name" in stored, b"Present Name" in stored) == (True, False, False)


def test_a_mistyped_id_names_nobody(named):
    with pytest.raises(NotFound, match="there is no player 'u9'"):
        named.set_name("u9", "Nobody")


def test_the_public_sees_no_name_of_a_closed_account(named):
    before = named.position
    named.ban("u2", reason="underage")
    public = seen_by(named, "public")
    assert (public.player("u2").name, public.search("zoe")) == (None, ["u1"])
    assert public.history("u1", position=before).names == {"u1": "Zoë Quill"}
    assert public.display_names(["u1", "u2"]) == {"u1": "Zoë Quill"}


def test_a_board_prints_as_a_short_table_in_which_a_name_stays_text(ledger):
    ledger.append([pool(), *(win(f"w{n:03}", f"l{n:03}") for n in range(200))])
    ledger.set_name("w000", "<b>Ana</b>")
    board = ledger.leaderboard()
    title, header, first, *_, last = repr(board).splitlines()
    assert title.startswith("Leaderboard(as_of=2024-03-01 23:59, position=")
    assert header.split() == ["rank", "player", "rating", "games", "name", "last_played"]
    assert (first.split(), last) == (
        ["1", "w000", "1516.00", "1", "<b>Ana</b>", "2024-03-01"],
        "… and 390 more in .rows",
    )
    assert "<td>&lt;b&gt;Ana&lt;/b&gt;</td>" in board._repr_html_()
    others = [
        ledger.player("w000"),
        ledger.history("w000"),
        ledger.explain("w000"),
        ledger.changes(0),
        ledger.seasons(),
    ]
    others += [ledger.log(), ledger.rerate(params={"k": 20}, dry_run=True)]
    assert max(len(repr(answer)) for answer in [board, *others]) < 2_500
