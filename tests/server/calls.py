"""Calls to the API in few words."""

import re
import socket


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def problem(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json"), (
        response.text
    )
    assert response.json()["status"] == status
    return response.json()


def post(client, events, **query):
    return client.post("/v1/events", json=events, params=query)


def metric(client, name):
    found = re.search(rf"^{re.escape(name)} (\S+)$", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) if found else 0


def begin(server, key, line, body=b"", length=None):
    """Sends a request on a socket of its own, and does not wait for the answer."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    headers = f"Host: x\r\nConnection: close\r\nContent-Length: {length or len(body)}"
    if key:
        headers += f"\r\nAuthorization: Bearer {key}"
    connection.sendall(f"{line} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
    return connection


def finish(connection):
    """The status, and the whole answer as text."""
    with connection, connection.makefile("rb") as file:
        text = file.read().decode()
    return int(text.split()[1]), text
