"""The server as a process: its socket, its logs and its stop."""

import ctypes
import gc
import signal
import socket

import uvicorn

from ledger.application import Ledger
from ledger.server.app import create_app
from ledger.server.connection import Connection
from ledger.server.logs import json_logs, log
from ledger.snapshots import release_memory
from projections.errors import LedgerError, Unavailable

_M_ARENA_MAX = -8  # from malloc.h
_LINK_MINUTES = 15
_STOP_SECONDS = 20  # for the requests under way
_KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60, so that the proxy is the one to close


class _Server(uvicorn.Server):
    def __init__(self, ledger: Ledger, *, public: bool, prefix: str, code: str | None) -> None:
        self._code = code
        app = create_app(ledger, public=public, prefix=prefix)
        self._service = app.state.service
        config = uvicorn.Config(
            app,
            http=Connection,
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_STOP_SECONDS,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.collect()  # compiling leaves cycles, whose frames hold the first state
        gc.freeze()  # what is loaded by now stays, and the collector need never look at it again
        release_memory()  # of those cycles, and of the first seal
        for listener in sockets or ():
            host, port = listener.getsockname()[:2]
            url = f"http://{f'[{host}]' if ':' in host else host}:{port}{self._service.prefix}"
            if self._code:
                _print_link(url, self._code)
            log.info("serving", extra={"fields": {"url": url, "public": self._service.public}})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.log_watch.stop()  # or a feed that waits would hold up the stop
        await super().shutdown(sockets)
        log.info("stopped")


def run(ledger: Ledger, host: str, port: int, *, public: bool, prefix: str, create: bool) -> None:
    """Serves until SIGTERM, Ctrl-C or the close of its terminal, and then finishes the requests under way."""
    _use_one_heap()
    with _listener(host, port) as listener, json_logs():
        keys = []
        code = ledger.api_keys.invite(_LINK_MINUTES * 60) if create else None
        if ledger.exists():
            ledger.snapshots.warm()
            keys = ledger.keys()
        if not code and all(key.revoked for key in keys):
            log.warning(f"{ledger.database} has no key yet; `rating-ledger key create NAME --role admin` makes one")
        server = _Server(ledger, public=public, prefix=prefix, code=code)
        # uvicorn raises the signal again when it has stopped, which by default would kill the process.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, server.handle_exit)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(signal.SIGHUP, server.handle_exit)
        server.run([listener])
        ledger.progress = _abandon


def _use_one_heap() -> None:
    """The GNU C library would give each thread a heap of its own, and keep tens of megabytes in each after a replay."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def _print_link(url: str, code: str) -> None:
    """On standard output, since the log may be kept, and read by others."""
    for every_address in ("//0.0.0.0:", "//[::]:"):  # which a browser does not open
        url = url.replace(every_address, "//localhost:")
    print(f"To set up your ladder, open this link. It works once, within {_LINK_MINUTES} minutes.")
    print(f"\n  {url}/welcome?code={code}\n", flush=True)


def _abandon(*_: object) -> None:
    """Ends a long read that nobody waits for any more, such as an audit, whose thread would hold up the exit."""
    raise Unavailable("the server has stopped")


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = family == socket.AF_INET6 and socket.has_dualstack_ipv6()  # so that `::` takes IPv4 too
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=both)
    except OSError as error:
        raise LedgerError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
