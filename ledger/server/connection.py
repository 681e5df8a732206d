"""One connection: what uvicorn's HTTP/1.1 lacks for this server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httptools
from starlette.exceptions import HTTPException
from starlette.requests import Request
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from ledger.server import limits


class Connection(HttpToolsProtocol):
    _unfinished = 0  # bytes since the last complete headers or piece of a body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._closed: asyncio.Future[None] = self.loop.create_future()
        self.app_state = self.app_state | {"closed": self._closed}
        if self.client:  # an IPv4 caller of `--host ::` arrives as ::ffff:127.0.0.1, which no list of proxies has
            self.client = self.client[0].removeprefix("::ffff:"), self.client[1]

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._closed.set_result(None)

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._unfinished += len(data)
        try:
            self._parse(memoryview(data))
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self.send_400_response("Invalid HTTP request received.")
        # The parser would keep headers without end, and that before any key is checked.
        if self._unfinished > limits.HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The URL and headers may have at most {limits.HEADER_BYTES >> 10} KiB.")

    def _parse(self, data: memoryview) -> None:
        """Java and `curl --http2` offer `Upgrade: h2c`, which a server may ignore (RFC 9110, section 7.8).

        The parser would take such a request to have no body, so it reads the request again without that header.
        """
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data = data[upgrade.args[0] :]
                head = self._head_without_upgrade()
            self.parser = httptools.HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's own has
            self.parser.feed_data(head)

    def _head_without_upgrade(self) -> bytes:
        start = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%b: %b" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])

    def on_headers_complete(self) -> None:
        self._unfinished = 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unfinished = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if not self.parser.should_upgrade():
            super().on_message_complete()


@asynccontextmanager
async def while_connected(request: Request) -> AsyncIterator[None]:
    """Gives up the block as soon as the caller hangs up."""
    closed: asyncio.Future[None] = request.state.closed
    if closed.done():
        raise _gone()
    waiting = True

    def expire(_: object) -> None:
        if waiting and not timeout.expired():
            timeout.reschedule(0)

    try:
        async with asyncio.timeout(None) as timeout:
            closed.add_done_callback(expire)
            yield
    except TimeoutError:
        if timeout.expired():
            raise _gone() from None
        raise
    finally:
        waiting = False
        closed.remove_done_callback(expire)


def _gone() -> HTTPException:
    return HTTPException(408, "the caller hung up")
