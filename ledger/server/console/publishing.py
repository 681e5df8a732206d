"""The public pages as a static site, in a zip file: a route of the API, and a page of the console."""

import tempfile
from collections.abc import Iterator
from typing import IO

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from ledger.application import Ledger
from ledger.pages.publishing import into_zip
from ledger.server.auth import caller_of, needs, new_router
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit

router = new_router("Boards")
_ZIP = "application/zip"


@router.get("/v1/site", response_class=Response, responses={200: {"content": {_ZIP: {}}}}, **needs("admin"))
async def site(request: Request) -> Response:
    """What `publish` writes, as a zip file: the boards and players' pages, with only what the public may see."""
    return await caller_of(request).read("publish", _zipped_site)


async def offer(visit: LiveVisit) -> Response:
    return visit.render("club/publish")


async def download(visit: LiveVisit) -> Response:
    return await visit.run(_zipped_site, "publish")


def _zipped_site(ledger: Ledger) -> Response:
    archive = tempfile.TemporaryFile()  # noqa: SIM115  (it is closed when it has been sent)
    position = into_zip(ledger, archive).position
    headers = {
        "Content-Disposition": f'attachment; filename="ratings-{position}.zip"',
        "Content-Length": str(archive.tell()),
        "Cache-Control": "no-store",
    }
    return StreamingResponse(_chunks(archive), headers=headers, media_type=_ZIP)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**18):
            yield chunk


ROUTES = [page("/publish", offer, "admin"), page("/publish", download, "admin", "POST")]
