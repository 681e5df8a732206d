"""A receiver of webhooks on the loopback address, which checks each signature with the package `standardwebhooks`."""

import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from types import SimpleNamespace

from standardwebhooks import Webhook


class Receiver:
    """It gives its `answers` in turn, and then 204. One is a status, "hang", "drip", "drop" or "garbage".

    Until it is entered it refuses connections, and holds its port so that no other server can take it.
    """

    def __init__(self, *answers):
        self.answers, self.calls, self.secret = list(answers), [], None
        self._closing = Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with suppress(ConnectionError):
                    receiver._answer(self)

            do_GET = do_POST  # noqa: N815

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.server_bind()
        self.url = f"http://127.0.0.1:{self.server.server_port}/hook?token=hush"

    def __enter__(self):
        self.server.server_activate()
        Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self.server.shutdown()
        self.server.server_close()

    def _answer(self, request):
        body = request.rfile.read(int(request.headers.get("content-length", 0)))
        answer = self.answers.pop(0) if self.answers else 204
        headers = dict(request.headers)
        self.calls.append(
            SimpleNamespace(path=request.path, headers=headers, body=body, answer=answer, time=time.monotonic())
        )
        if answer == "hang":
            self._closing.wait()
        elif answer == "drip":
            while not self._closing.wait(0.02):
                request.wfile.write(b"H")
        elif answer == "garbage":
            request.wfile.write(b"hush\r\n")
        elif answer != "drop":
            request.send_response(answer)
            request.send_header("location", "/elsewhere")
            request.end_headers()

    def messages(self):
        """Those that it accepted."""
        return [Webhook(self.secret).verify(call.body, call.headers) for call in self.calls if call.answer == 204]

    def rows(self):
        return [row for message in self.messages() for row in message["data"]["rows"]]

    def ids(self):
        return [call.headers["webhook-id"] for call in self.calls]
