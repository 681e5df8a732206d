"""One signed POST, as https://www.standardwebhooks.com describes it."""

import hmac
import socket
import ssl
import time
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import datetime
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Timer
from typing import NamedTuple
from urllib.parse import urlsplit

import orjson

from ledger.store.webhooks import StoredWebhook
from projections.errors import LedgerError

ANSWER_SECONDS = 15.0
_CONNECT_SECONDS = 5.0


class NotDelivered(LedgerError):
    """Its text has nothing of the URL, the secret or the receiver's own words, so it may be logged."""


class Message(NamedTuple):
    id: str  # the same on every try
    timestamp: datetime
    data: Mapping[str, object]


class Post:
    """It takes the standard library's plainest client, which follows no redirect and asks no proxy."""

    def __init__(self, webhook: StoredWebhook, message: Message) -> None:
        url = urlsplit(webhook.url)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        self._connection = kind(url.netloc, timeout=_CONNECT_SECONDS)
        self._target = (url.path or "/") + (f"?{url.query}" if url.query else "")
        self._secret = webhook.secret
        self._message = message
        self._is_given_up = False

    def send(self) -> int:
        """Returns the status, which is from 200 to 299, or raises NotDelivered. The answer's body is never read."""
        deadline = Timer(ANSWER_SECONDS, self.give_up)  # a socket's own timeout would begin again with each byte
        deadline.daemon = True
        deadline.start()
        try:
            status = self._status()
        except (OSError, HTTPException) as error:
            raise NotDelivered(self._cause_of(error)) from None
        finally:
            deadline.cancel()
        if not 200 <= status < 300:
            remark = ", and no redirect is followed" if 300 <= status < 400 else ""
            raise NotDelivered(f"the receiver answered {status}{remark}")
        return status

    def give_up(self) -> None:
        """Ends the wait, from any thread."""
        self._is_given_up = True
        if connected := self._connection.sock:
            with suppress(OSError):
                socket.socket.shutdown(connected, socket.SHUT_RDWR)  # under TLS, whose own would race with the reader

    def _status(self) -> int:
        message = self._message
        body = orjson.dumps({"type": "correction", "timestamp": message.timestamp, "data": message.data})
        with closing(self._connection) as connection:
            connection.connect()
            connection.sock.settimeout(ANSWER_SECONDS)
            if self._is_given_up:
                raise TimeoutError
            connection.request("POST", self._target, body, _headers(self._secret, message.id, body))
            with connection.getresponse() as response:
                return response.status

    def _cause_of(self, error: Exception) -> str:
        if self._is_given_up or isinstance(error, TimeoutError):
            return "the receiver did not answer in time"
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"the receiver's certificate is not trusted: {error.verify_message}"
        if isinstance(error, OSError):
            return f"the connection failed: {error.strerror or 'it was closed with no answer'}"
        return "the receiver's answer is not HTTP"


def _headers(secret: str, id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    key = b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": "rating-ledger",
        "webhook-id": id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }
