"""A page that shows progress with no script, and no state on the server: it is sent bit by bit as the work goes on."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from starlette.responses import Response, StreamingResponse

from ledger.pages.rendering import templates
from ledger.server.console.pages import error_page
from ledger.server.console.visit import LiveVisit
from projections.progress import Progress

PATIENCE_SECONDS = 1.0  # work that is done by then gets an ordinary page
_EVERY_SECONDS = 0.5


async def with_progress(visit: LiveVisit, title: str, work: Callable[[Progress], Awaitable[Response]]) -> Response:
    """`work` gives a whole page, with the same frame as club/waiting.html."""
    latest: tuple[str, int, int | None] = (title, 0, None)

    def note(task: str, done: int, total: int | None) -> None:
        nonlocal latest
        latest = task, done, total

    async def answer() -> Response:
        try:
            return await work(note)
        except Exception as error:
            return error_page(visit, error)

    job = asyncio.create_task(answer())
    await asyncio.wait([job], timeout=PATIENCE_SECONDS)
    if job.done():
        return job.result()
    frame = visit.render("club/waiting", title=title)

    async def pieces() -> AsyncIterator[bytes]:
        yield _split(frame)[0]
        while not job.done():
            task, done, total = latest
            yield templates.get_template("club/step.html").render(task=task, done=done, total=total).encode()
            await asyncio.wait([job], timeout=_EVERY_SECONDS)
        yield _split(job.result())[1]

    headers = {name: value for name, value in frame.headers.items() if name != "content-length"}
    return StreamingResponse(pieces(), headers=headers | {"X-Accel-Buffering": "no"})  # or nginx would hold it back


def _split(page: Response) -> tuple[bytes, bytes]:
    """Up to where the page's own content begins, and from there on."""
    whole = bytes(page.body)
    content = whole.index(b">", whole.index(b"<main")) + 1
    return whole[:content], whole[content:]
