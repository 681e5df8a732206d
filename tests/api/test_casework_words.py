"""What an admin is told of verdicts that refer to other events, and of a cheater's partners."""

from pathlib import Path

import pytest

from ledger.admission.batch import Batch, Overtaken
from ledger.audience import seen_by
from ledger.importers.options import ImportOptions
from tests.support import opening, pool, teams, win


def imported(ledger, name, *rows):
    Path(name).write_text("\n".join(["id,date,winner,loser", *rows]))
    return ledger.import_files([name], ImportOptions(pool="p")).position


def test_an_undo_says_whose_ban_and_the_void_of_an_import_which_file(ledger):
    last = imported(ledger, "MalsGames.csv", "g1,2024-03-01,Mal,Ana", "g2,2024-03-02,Ana,Bo")
    ban = ledger.ban("Mal", reason="cheating")
    done = [ledger.undo(ban.position), ledger.void(batch=last)]
    done.append(ledger.undo(done[-1].position))
    subjects = [
        "the undo of the ban of Mal for cheating",
        "the void of the import of MalsGames.csv",
        "the undo of the void of the import of MalsGames.csv",
    ]
    assert [each.subject for each in done] == subjects
    assert [f"the {row.subject}" for row in ledger.verdicts().rows[1:]] == subjects
    assert [row["subject"] for row in ledger.log(after=ban.position).rows] == subjects

    for reader in (ledger, seen_by(ledger, "reader")):
        assert [row.cause for row in reader.explain("Ana").rows if row.kind == "correction"] == [
            "ban of an account",
            "undo of the ban of an account",
            "void of several results",
            "undo of the void of several results",
        ]
    assert "Mal" not in str([row.verdict for row in seen_by(ledger, "reader").explain("Ana").rows])
    ledger.erase_source("MalsGames.csv")
    assert ledger.verdicts().rows[2].subject == "void of the import of 2 games of p, 1 to 2 March 2024"


def test_a_batch_with_no_file_and_a_long_row_of_undos(ledger):
    ledger.append(pool())
    position = ledger.void(batch=ledger.append([win("a", "b"), win("b", "a")]).position).position
    for _ in range(4):
        position = ledger.undo(position).position
    void = "the void of the batch of 2 games of p, 1 March 2024"
    assert [row.subject for row in ledger.verdicts().rows[2:]] == [
        f"undo of the undo of {void}",
        f"last of 3 undos in a row, which takes back {void}",
        f"last of 4 undos in a row, which brings back {void}",
    ]


def test_a_players_events_have_all_that_befell_their_accounts_and_games(ledger):
    ledger.append([pool(), win("a", "x", id="own"), win("A", "y", id="merged"), win("x", "y", id="other")])
    ledger.merge("A", into="a")
    for id in ("own", "other"):
        ledger.undo(ledger.void(id).position)
    ledger.append(win("x", "y", id="mended", replaces="merged"))
    for player in ("a", "x"):
        ledger.undo(ledger.ban(player, reason="abuse").position)
    rows = ledger.log(player="a").rows
    types = ["player", "game", "player", "game", "merge", "void", "undo", "game", "ban", "undo"]
    assert [row["type"] for row in rows] == types
    assert [row["id"] for row in ledger.log(player="a", types=["game"]).rows] == ["own", "merged", "mended"]
    assert ledger.log(player="a", latest=True, limit=4, before=rows[-1]["position"]).rows == rows[-5:-1]
    assert [row["type"] for row in ledger.log(player="a", pool="p").rows] == ["game", "game", "void", "undo", "game"]


def test_a_pools_events_have_the_void_of_its_import(ledger):
    ledger.append(pool(name="q"))
    ledger.undo(ledger.void(batch=imported(ledger, "a.csv", "g1,2024-03-01,a,b")).position)
    assert [row["type"] for row in ledger.log(pool="p").rows][-3:] == ["game", "void", "undo"]
    assert [row["type"] for row in ledger.log(player="a").rows][-3:] == ["game", "void", "undo"]
    assert [row["type"] for row in ledger.log(pool="q").rows] == ["pool"]


def test_banning_a_banned_player_again_does_not_read_like_an_unban(ledger):
    ledger.append([pool(), win("Mal", "a")])
    first = ledger.ban("Mal", reason="cheating").position
    stays = "Keeps the account of Mal closed: there is a ban for cheating already."
    assert [each.text for each in ledger.ban("Mal", reason="cheating", note="again").consequences] == [
        stays,
        f"Takes the place of an earlier ban: the ban of Mal for cheating (position {first}).",
    ]
    assert [each.text for each in ledger.ban("Mal", reason="abuse").consequences] == [stays]


def test_the_main_partner_comes_first_although_they_hardly_move(ledger):
    ledger.append([pool(), teams("Mt", "vw"), teams("Mp", "ab"), teams("cd", "Mp"), teams("Mv", "tw")])
    ban = ledger.ban("M", reason="cheating")
    assert next(each.players for each in ban.consequences if each.kind == "teammates") == ["p", "t", "v"]

    def rows(**among):
        return [(row.player, row.games_with, row.games_against) for row in ledger.verdict(ban.position, **among).rows]

    assert rows(relation="teammate", limit=1) == rows(name="P") == [("p", 2, 0)]
    assert sorted(rows(relation="teammate", offset=1)) == [("t", 1, 1), ("v", 1, 1)]
    assert rows(relation="opponent", limit=1) == [("w", 0, 2)]


def test_a_ban_counts_those_whom_it_costs_a_point(ledger):
    """Beating an equal is worth 16 points, and beating someone 800 below 32 / 101."""
    ledger.append([pool(), opening("big", 2300), win("a", "Mal"), win("Mal", "b"), win("big", "Mal")])
    exact = ledger.ban("Mal", reason="cheating", dry_run=True)
    assert (exact.lost, exact.lost_a_point) == (2, 1)
    assert ledger.ban("Mal", reason="cheating", refund=True, dry_run=True).lost_a_point == 0


def test_a_batch_that_was_previewed_is_refused_after_a_verdict_but_not_after_a_game(ledger):
    position = ledger.append([pool(), win("a", "b")]).position
    ledger.append(win("a", "c"))
    bans = [Batch([{"type": "ban", "player": id, "reason": "abuse"}], previewed_at=position) for id in "ab"]
    ledger.writer.append_built(bans[0])
    with pytest.raises(Overtaken):
        ledger.writer.append_built(bans[1])
