"""What real HTTP clients send."""

import json
import shutil
import socket
import subprocess

import httpx
import pytest

from ledger import Ledger
from tests.programs import missing
from tests.server.calls import finish
from tests.serving import Server, eventually
from tests.support import pool, win

# As Java 17's default client sends them.
UPGRADE = (
    "Connection: Upgrade, HTTP2-Settings\r\nHTTP2-Settings: AAEAAEAAAAIAAAABAAMAAABkAAQBAAAAAAUAAEAA\r\nUpgrade: h2c"
)


@pytest.mark.parametrize("piece", [1, 1 << 16], ids=["byte by byte", "at once"])
def test_an_offer_of_http2_is_ignored(closed_site, own_pool, piece):
    first, second = (json.dumps(win("ana", "bo", pool=own_pool)) for _ in range(2))
    head = f"POST /v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {closed_site.keys['service']}\r\n{UPGRADE}"
    sent = (
        f"{head}\r\nContent-Length: {len(first)}\r\n\r\n{first}"
        f"{head}\r\nTransfer-Encoding: chunked\r\n\r\n{len(second):x}\r\n{second}\r\n0\r\n\r\n"
        f"GET /healthz HTTP/1.1\r\nHost: x\r\n{UPGRADE}\r\nConnection: close\r\n\r\n"
    ).encode()
    connection = socket.create_connection(("127.0.0.1", closed_site.server.port), timeout=60)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for start in range(0, len(sent), piece):
        connection.sendall(sent[start : start + piece])
    text = finish(connection)[1]
    assert (text.count("HTTP/1.1 200"), text.count('"appended":1')) == (3, 2)


def test_a_request_for_a_tunnel_is_refused(closed_site):
    connection = socket.create_connection(("127.0.0.1", closed_site.server.port), timeout=60)
    connection.sendall(f"CONNECT 127.0.0.1:{closed_site.server.port} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
    assert finish(connection)[0] == 400


def test_curl_with_http2(closed_site, own_pool):
    curl = shutil.which("curl") or missing("curl", "apt install curl")
    command = [curl, "-s", "--noproxy", "*", "--http2", f"{closed_site.server.url}/v1/events"]
    command += ["-H", f"Authorization: Bearer {closed_site.keys['service']}"]
    done = subprocess.run([*command, "-d", json.dumps(win("ana", "bo", pool=own_pool))], capture_output=True)
    assert json.loads(done.stdout)["appended"] == 1


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
def test_the_address_of_all_of_ipv6_takes_ipv4_too_and_still_trusts_a_local_proxy(tmp_path):
    with Ledger(tmp_path / "ledger.db") as ledger:
        ledger.append(pool())
    with Server(tmp_path / "ledger.db", "--host", "::") as server:
        form = server.client().get("/sign-in", headers={"X-Forwarded-Proto": "https"})
        assert "Secure" in form.headers["set-cookie"]
        eventually(lambda: '"client":"127.0.0.1"' in server.log)
        assert httpx.get(f"http://[::1]:{server.port}/healthz", trust_env=False).status_code == 200
