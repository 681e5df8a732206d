"""The OpenAPI document, and generated calls against it."""

import subprocess
import sys

from ledger import Ledger
from tests.server.calls import ok, post
from tests.serving import Server
from tests.support import win

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"
# No call waits, and most name things that exist.
SETTINGS = """
[parameters]
"query.wait" = 0
"path.pool" = "chess"

[[operations]]
include-operation-id = "tournament"
parameters = { "path.pool" = "turbo", "path.id" = "t1" }
"""


def test_the_examples_work_and_schemathesis_finds_no_500_and_no_answer_off_the_schema(tmp_path):
    with Ledger(db := tmp_path / "ledger.db") as ledger:
        key = ledger.create_key("k", "admin")
        ledger.create_pool("turbo", "tsr")
        entrants = [{"id": name, "votes": 10, "agreement": 10 * len(name)} for name in ("ana", "bo", "cleo")]
        ledger.append({"type": "tournament", "id": "t1", "pool": "turbo", "format": "5min", "players": entrants})
    with Server(db) as server:
        client = server.client(key)
        body = ok(client.get("/openapi.json"))["paths"]["/v1/events"]["post"]["requestBody"]
        for example in body["content"]["application/json"]["examples"].values():
            assert ok(post(client, example["value"]))["changes"]
        ok(post(client, [{"type": "unban", "player": "ana"}, win("bo", "cleo", pool="chess", category="rapid")]))
        (tmp_path / "schemathesis.toml").write_text(SETTINGS)
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", f"--checks={CHECKS}"]
        command += [f"--header=Authorization: Bearer {key}", "--max-examples=25", "--seed=1"]
        command += ["--phases=examples,fuzzing", "--suppress-health-check=all"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        operations = sum(map(len, ok(client.get("/openapi.json"))["paths"].values()))
        assert f"Tested: {operations}" in done.stdout
        assert ok(client.get("/v1/audit"))["ok"]
