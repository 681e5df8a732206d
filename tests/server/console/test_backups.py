"""A backup's way in and out of the console, behind a proxy that speaks HTTPS, on both databases."""

import gzip
import io
import re

import httpx

from ledger import Ledger
from ledger.server import limits
from tests.postgres import execute
from tests.server.console.pages import hidden_fields, words
from tests.server.console.test_club import link_in, send
from tests.serving import PATIENCE, Server
from tests.support import pool, ratings, win


class Proxy(httpx.HTTPTransport):
    """Passes on to the test's server what the client sends by HTTPS, and says so."""

    def handle_request(self, request):
        headers = [*request.headers.items(), ("X-Forwarded-Proto", request.url.scheme)]
        url = request.url.copy_with(scheme="http")
        plain = httpx.Request(
            request.method, url, headers=headers, stream=request.stream, extensions=request.extensions
        )
        return super().handle_request(plain)


def restore(client, link, content):
    fields = {"token": hidden_fields(client.get(link))["token"]}
    return client.post(link.replace("/welcome", "/welcome/backup"), data=fields, files={"file": ("backup", content)})


def test_a_ladder_is_restored_at_the_first_run_link_and_after_an_erasure_backed_up_again(db, ledger):
    ledger.init("Asia/Tokyo")
    ledger.append([pool(), win("Zenobia", "bo", "2024-03-02")])
    ledger.append(win("=cy", "di", "2024-03-01", id=f"g{number}", rated=False) for number in range(1_500))
    backup, head = b"".join(ledger.export(compress=True)), ledger.audit().head
    assert len(backup) > limits.FORM_BYTES
    with (
        Server(db, "--create") as server,
        httpx.Client(base_url=server.url.replace("http", "https"), transport=Proxy(), timeout=PATIENCE) as client,
        Ledger(db) as served,
    ):
        link, before = link_in(server), served.position
        guessed = client.post("/welcome/backup?code=guess", files={"file": ("backup", b"{}")})
        assert "no longer works" in words(guessed, 403)
        unasked = client.post(link.replace("/welcome", "/welcome/backup"), files={"file": ("backup", backup)})
        assert "another site" in words(unasked, 403)
        for content, cause in ((backup[:-1000], "cut short"), (gzip.compress(bytes(30 << 20)), "no backup")):
            assert cause in restore(client, link, content).text
        assert served.position == before

        restored = restore(client, link, backup)
        assert "p : 2 players, 1,501 results" in words(restored)
        assert (served.audit(head).ok, served.timezone.key) == (True, "Asia/Tokyo")
        assert "in use already" in restore(client, link, backup).text
        signed_in = send(client, restored, re.search(r'action="(/welcome[^"]*)"', restored.text)[1])
        assert "Keep your key" in words(signed_in)
        assert {(cookie.name, cookie.secure) for cookie in client.cookies.jar} == {
            (f"__Host-ledger_{name}", True) for name in ("form", "welcome", "session")
        }
        assert client.get(f"{server.url}/manage/backup/ledger").status_code == 303  # no cookie goes out in clear

        erasing = client.get("/desk/erase", params={"player": "Zenobia"})
        assert "The names are erased" in words(send(client, erasing, "/desk/erase"))
        assert ("Zenobia",) not in execute(db, "SELECT name FROM ledger_names")
        download, sheet = client.get("/manage/backup/ledger"), client.get("/manage/backup/results?pool=p")
        assert re.fullmatch(r"attachment; .*ledger-[\d-]+\.jsonl\.gz", download.headers["content-disposition"])
        assert b"Zenobia" not in gzip.decompress(download.content) + sheet.content
        assert (sheet.text.count(",'=cy,"), "1484" in client.get("/manage/backup/table?pool=p").text) == (1_500, True)
        with Ledger("again.db") as again:
            again.restore(io.BytesIO(download.content))
            assert (again.audit(head).ok, ratings(again)) == (True, {"[erased 1]": 1516, "bo": 1484})
        with Ledger("by command.db") as copy, open(served.backup().file, "rb") as file:  # noqa: PTH123
            assert copy.restore(file) == served.position
