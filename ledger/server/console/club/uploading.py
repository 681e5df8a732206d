"""Uploading a file: how it was read, its questions, the confirmation, and the list of imports."""

import asyncio
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from ledger.importers.questions import ColumnsQuestion, Question, view_of_table
from ledger.importers.table_view import TableView
from ledger.server import limits
from ledger.server.console.club import forms, upload_form
from ledger.server.console.club.waiting import with_progress
from ledger.server.console.pages import page
from ledger.server.console.visit import LiveVisit
from projections.errors import Refused
from projections.progress import Progress

ROWS = 20


async def form(visit: LiveVisit) -> Response:
    (pools, pool), imports = await visit.run(
        lambda ledger: (forms.pools_of_games(ledger, visit.get("pool")), ledger.imports().rows[::-1]), "read"
    )
    values = {"imports": imports, "offset": visit.offset(ROWS), "size": ROWS, "most_bytes": limits.UPLOAD_BYTES}
    return visit.render("club/upload", pools=pools, pool=pool, **values)


async def read(visit: LiveVisit) -> Response:
    upload, options = await asyncio.to_thread(upload_form.upload_in, visit), upload_form.options_in(visit)

    async def work(progress: Progress) -> Response:
        values: dict[str, Any] = {"summary": None, "question": None, "unknown": None, "problems": []}
        table: TableView | None = None
        try:
            summary = await visit.write(lambda ledger: ledger.import_files([upload], options), "upload", progress)
        except ColumnsQuestion as question:
            table, values["unknown"] = question.table, question
        except Question as question:
            values["question"] = question
        except Refused as refusal:
            values["problems"] = [str(problem) for problem in refusal.problems]
        else:
            if not summary.dry_run:
                return visit.render("club/uploaded", summary=summary, form=upload_form, options=options)
            values["summary"] = summary
        with suppress(Refused):  # it is no table
            table = table or await visit.write(
                lambda ledger: view_of_table(ledger.import_files, [upload], options), "upload", progress
            )
        values["settings"] = upload_form.settings_for(options, table, values["summary"])
        values |= {"table": table, "name": upload.name, "content": await asyncio.to_thread(upload_form.packed, upload)}
        values["named"] = upload_form.settings_named_in(" ".join([*values["problems"], str(values["unknown"])]))
        return visit.render(
            "club/reading", 422 if values["problems"] else 200, form=upload_form, options=options, **values
        )

    return await with_progress(visit, "Reading the file" if options.dry_run else "Storing the file", work)


ROUTES = [page(limits.UPLOAD_PATH, form, "admin"), page(limits.UPLOAD_PATH, read, "admin", "POST")]
