"""Logs as lines of JSON on standard error."""

import logging
import os
import sys
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread
from typing import Any

import orjson

from ledger.text import json_for_terminal

log = logging.getLogger("ledger.server")
_KEPT_LINES = 20_000
_FLUSH_SECONDS = 0.1
_LAST_FLUSH_SECONDS = 2
_lines: deque[tuple[float, str, str, dict[str, Any]]] = deque(maxlen=_KEPT_LINES)


def log_request(fields: dict[str, Any]) -> None:
    """Not by way of `logging`, whose record would take a twentieth of an append's time."""
    _lines.append((time.time(), "info", "request", fields))


class JsonLog(logging.Handler):
    """A thread writes the lines. If whoever reads them stalls, the oldest are dropped, and the server goes on."""

    def __init__(self) -> None:
        super().__init__()
        self._stopping = Event()
        self._thread = Thread(target=self._write_on, name="log", daemon=True)
        self._thread.start()

    def emit(self, record: logging.LogRecord) -> None:
        fields = getattr(record, "fields", {})
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            fields = fields | {"error": repr(error), "stack": [f"{f.filename}:{f.lineno}" for f in frames]}
        _lines.append((time.time(), record.levelname.lower(), record.getMessage().strip(), fields))

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_LAST_FLUSH_SECONDS)

    def _write_on(self) -> None:
        while not self._stopping.wait(_FLUSH_SECONDS):
            self._write()
        self._write()

    def _write(self) -> None:
        text = bytearray()
        for _ in range(len(_lines)):
            moment, level, message, fields = _lines.popleft()
            line = {"time": datetime.fromtimestamp(moment, UTC), "level": level, "message": message} | fields
            with suppress(orjson.JSONEncodeError):  # text that is not Unicode
                text += json_for_terminal(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        with suppress(OSError):  # the log's disk may be full too
            while text:
                del text[: os.write(sys.stderr.fileno(), text)]


@contextmanager
def json_logs() -> Iterator[None]:
    """Libraries' warnings go the same way, so that every line is JSON."""
    handler = JsonLog()
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("projections").handlers.clear()
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        handler.stop()
