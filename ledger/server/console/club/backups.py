"""Downloading a backup or a spreadsheet, and starting a ledger from a backup. All are streamed, so any size will do."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO
from urllib.parse import quote

from starlette.datastructures import FormData, UploadFile
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse

from ledger.application import Ledger
from ledger.server import limits, midnight
from ledger.server.console import cookies
from ledger.server.console.club.waiting import with_progress
from ledger.server.console.pages import check_token, page
from ledger.server.console.visit import LiveVisit
from ledger.server.service import service_of
from projections.errors import Forbidden, LedgerError, Problem, Refused
from projections.progress import Progress
from projections.systems import SYSTEMS

_CSV = "text/csv; charset=utf-8"
_CODE_SECONDS = 15 * 60


async def offer(visit: LiveVisit) -> Response:
    pools = await visit.run(lambda ledger: [each for each in ledger.pools() if not each.unavailable], "read")
    return visit.render("club/backup", pools=pools, systems=SYSTEMS)


async def _download(
    visit: LiveVisit, make: Callable[[Ledger], Iterator[bytes]], name: str, ending: str, media_type: str
) -> Response:
    pieces, today = await visit.run(lambda ledger: (make(ledger), ledger.today()), "costly")
    name = re.sub(r"\W+", "-", name).strip("-")[-60:]
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}-{today}{ending}",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return StreamingResponse(pieces, headers=headers, media_type=media_type)


async def backup(visit: LiveVisit) -> Response:
    return await _download(
        visit, lambda ledger: ledger.export(compress=True), "ledger", ".jsonl.gz", "application/gzip"
    )


async def results(visit: LiveVisit) -> Response:
    pool = visit.need("pool")
    return await _download(visit, lambda ledger: ledger.results_sheet(pool), f"{pool} results", ".csv", _CSV)


async def table(visit: LiveVisit) -> Response:
    pool = visit.need("pool")
    return await _download(visit, lambda ledger: ledger.table_sheet(pool), f"{pool} table", ".csv", _CSV)


async def restore(visit: LiveVisit) -> Response:
    """For an admin, or whoever has the first-run link. The body has no limit, so nobody else's is read."""
    code = visit.get("code") or ""
    if not visit.is_admin and not await visit.with_keys(lambda ledger: ledger.api_keys.is_invited(code)):
        return visit.render("club/spent_link", 403)
    if not cookies.is_same_origin(visit.request):
        raise Forbidden(Problem("the form is from another site"))
    form = await _form_with_file(visit)
    service = service_of(visit.request)

    async def work(progress: Progress) -> Response:
        try:
            check_token(visit, str(form.get("token", "")))
            file = form.get("file")
            if not isinstance(file, UploadFile) or not file.size:
                raise Refused(Problem("no file was chosen, or it is empty"))
            ledger = service.ledger.acting_as(midnight.AUTHOR, progress)
            fresh_code = await service.lanes.run("upload", visit.key, lambda: _restore(ledger, file.file))
        except Forbidden:
            raise
        except Refused as refusal:
            return visit.render("club/not_restored", 422, cause=_in_plain_words(refusal.problems[0]))
        finally:
            await form.close()
        return visit.render("club/restored", code=fresh_code, pools=await visit.with_keys(Ledger.pools))

    return await with_progress(visit, "Restoring the backup", work)


async def _form_with_file(visit: LiveVisit) -> FormData:
    """The file goes to the temporary folder as it arrives."""
    try:
        return await visit.request.form(max_files=1, max_fields=1)
    except ClientDisconnect:
        raise Refused(Problem("the file did not arrive whole")) from None
    except OSError as error:
        raise Refused(Problem(f"the server has no room for the file: {error.strerror}")) from None


def _restore(ledger: Ledger, file: IO[bytes]) -> str | None:
    """Returns a new code for the first admin, if there is none yet: a large file may outlast the link."""
    if not ledger.custody.is_unused():
        raise Refused(Problem("this ledger is in use already, and a backup replaces nothing"))
    ledger.restore(file)
    with suppress(LedgerError):  # a clock that is behind the backup's, which the server reports by itself
        ledger.tick(seal=True)
    return ledger.api_keys.invite(_CODE_SECONDS)


def _in_plain_words(problem: Problem) -> str:
    """Where in the log a file is damaged is of no use to someone who can only try another file."""
    if problem.cause.startswith("the export is damaged"):
        return "the backup is damaged, or was changed after it was made"
    if problem.line == 1 and "line of an export" in problem.cause:
        return "this file is not a backup"
    return "the backup is damaged or cut short" if "export" in problem.cause else problem.cause


ROUTES = [
    page("/manage/backup", offer, "admin"),
    page("/manage/backup/ledger", backup, "admin"),
    page("/manage/backup/results", results, "admin"),
    page("/manage/backup/table", table, "admin"),
    page(limits.RESTORE_PATH, restore, "anyone", "POST"),
]
