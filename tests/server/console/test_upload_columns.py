"""Saying in the console what a table's columns are."""

import re

from playwright.sync_api import expect

from tests.server.console.pages import confirm, words
from tests.server.console.test_club import own, send, upload  # noqa: F401
from tests.support import ratings

UNKNOWN = b"Tag,Eins,Zwei,<i>Ort</i>\n2024-03-14,Ivy,Jon,<b>Ulm\n2024-03-15,Jon,Kit,Kiel\n"


def chosen(page):
    selects = re.findall(r'(?s)<select name="column-\d+".*?</select>', page.text)
    return ["".join(re.findall(r'value="(\w+)" selected', select)) for select in selects]


def settings(page):
    return re.findall(r'<input type="(?:checkbox|text|date)" name="(\w+)"', page.text)


def test_an_unknown_table_is_chosen_once(site, own):  # noqa: F811
    asked = upload(site.admin, own, UNKNOWN)
    assert chosen(asked) == ["date", "winner", "loser", ""]
    assert "For example: Ivy beat Jon." in words(asked)
    assert "<b>Ulm" not in asked.text
    halfway = send(site.admin, asked, "/manage/upload", **{"column-2": "winner"})
    assert (chosen(halfway), "give no game yet" in words(halfway)) == (["date", "", "winner", ""], True)
    preview = send(site.admin, halfway, "/manage/upload", confirm="1", **{"column-1": "loser"})
    assert "For example: Jon beat Ivy, 14 March 2024." in words(preview)
    assert ratings(site.ledger, own) == {}
    assert "Added 2 games" in words(send(site.admin, preview, "/manage/upload", confirm="1"))
    later = upload(site.admin, own, b"Tag,Eins,Zwei,<i>Ort</i>\n2024-03-21,Ivy,Kit,Ulm\n", "next.csv")
    assert "Kit beat Ivy, 21 March 2024" in words(later)
    assert settings(later) == ["forget_reading"]


def test_a_table_that_is_read_wrongly_can_be_read_another_way(site, own):  # noqa: F811
    read = upload(site.admin, own, b"Date,Home,Away,Score 1,Score 2\n2024-03-14,Ivy,Jon,3,1\n")
    assert settings(read) == ["low_wins"]
    turned = send(site.admin, read, "/manage/upload", **{"column-3": "score2", "column-4": "score1"})
    assert "Jon beat Ivy 3-1" in words(turned)
    assert "damaged" in words(
        send(
            site.admin,
            read,
            "/manage/upload",
            table='{"labels":[],"fields":["date"]}',
            use_columns="1",
            **{"column-0": "winner"},
        ),
        422,
    )
    chess = upload(
        site.admin, own, b'[White "Ivy"]\n[Black "Jon"]\n[Date "2024.03.14"]\n[Result "1-0"]\n\n1-0\n', "g.pgn"
    )
    assert (chosen(chess), settings(chess)) == ([], [])


def test_the_example_follows_a_drop_down_on_a_phone(site, own, page):  # noqa: F811
    page.set_viewport_size({"width": 320, "height": 640})
    page.context.add_cookies(
        [{"name": name, "value": value, "url": site.server.url} for name, value in site.admin.cookies.items()]
    )
    page.goto(f"{site.server.url}/manage/upload?pool={own}")
    content = b"Date,Home,Away,Score 1,Score 2,Legs,Other\n2024-03-14,Ivy,Jon,3,1,0,5\n"
    page.get_by_label("File").first.set_input_files({"name": "r.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Read the file").click()
    page.get_by_label("Other", exact=True).select_option("score2")
    expect(page.get_by_text("Jon beat Ivy 5-3")).to_be_visible()
    expect(page.get_by_label("Other", exact=True)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_table_with_no_header_and_one_of_ratings(site, own):  # noqa: F811
    asked = upload(site.admin, own, b"2024-03-14,Ivy,Jon,Kit\n2024-03-15,Kit,Ivy,\n")
    assert chosen(asked) == ["date", "finishers", "finishers", "finishers"]
    assert "Add 2 games" in words(send(site.admin, asked, "/manage/upload", use_columns="1"))
    asked = upload(site.admin, own, b"Date,Name,Rating\n2024-01-01,Ivy,1600\n")
    preview = send(site.admin, asked, "/manage/upload", openings="on")
    assert ("Add 1 starting rating" in words(preview), chosen(preview)) == (True, ["date", "player", "rating"])


def test_an_upload_is_taken_back_with_its_edits(site, own):  # noqa: F811
    read = upload(site.admin, own, b"Id,Date,Winner,Loser\ng1,2024-03-14,Ivy,Jon\n")
    send(site.admin, read, "/manage/upload", confirm="1")
    batch = site.ledger.imports(pool=own).rows[0].position
    site.ledger.edit_game("g1", [{"id": "Jon", "score": 1}, {"id": "Ivy", "score": 0}], pool=own)
    refused = site.admin.get("/desk/preview", params={"type": "void", "batch": batch})
    assert 'name="with_edits" checked' in refused.text
    confirm(site.admin, send(site.admin, refused, "/desk/preview", batch=str(batch), with_edits="on"))
    assert ratings(site.ledger, own) == {}
