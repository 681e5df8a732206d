"""Reading a request's body, within the limits of size and time."""

import asyncio
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from ledger.admission.parsing import parse_json
from ledger.server import limits


def declared_size(request: Request) -> int:
    _check_size(size := int(request.headers.get("content-length", 0)))
    return size


async def body_of(request: Request) -> bytes:
    declared_size(request)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"the body did not arrive within {limits.BODY_SECONDS} seconds") from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise HTTPException(413, f"a body may have at most {limits.BODY_BYTES >> 20} MiB")


def json_in(body: bytes) -> Any:
    return parse_json(body.removeprefix(b"\xef\xbb\xbf"))
