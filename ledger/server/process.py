"""The server as a process: its socket, its logs and its stop."""

import socket
import sys

import uvicorn

from ledger.application import Ledger
from ledger.server.app import create_app


def run(ledger: Ledger, host: str, port: int, *, public: bool) -> None:
    listener = socket.create_server((host, port))
    print(f"Serving at http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(create_app(ledger, public=public), access_log=False)).run([listener])
