"""The shell examples of the manual's pages on the server. A JSON block shows part of the answer to the one before."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from ledger import Ledger
from tests.programs import missing
from tests.serving import Server
from tests.support import pool, ratings, win
from tests.test_docs import blocks

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    pattern = r"^```sh\n(.*?)^```\n(?:\s*^```json\n(.*?)^```\n)?"
    return re.findall(pattern, (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def shell(script):
    """Exported variables last from one script to the next."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", f"touch variables; . ./variables\n{script}\nexport -p > variables"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path, "no_proxy": "*"})
    assert done.returncode == 0, script + done.stderr
    return done.stdout


def part_of(answer, shown):
    """The answer without the fields that the manual leaves out."""
    if isinstance(shown, dict):
        return {name: part_of(answer[name], value) for name, value in shown.items()}
    if isinstance(shown, list):
        return [part_of(item, other) for item, other in zip(answer, shown, strict=True)]
    return pytest.approx(answer, abs=0.005) if isinstance(answer, float) else answer


def follow(page, stack, run=shell):
    """Runs a page's examples against a server, and returns how many answers it compared."""
    if not shutil.which("curl"):
        missing("curl", "sudo apt-get install curl")
    url, answers = "", 0
    for script, shown in examples(page):
        if script == "rating-ledger serve\n":
            url = stack.enter_context(Server("ledger.db")).url
            continue
        output = run(script.replace("localhost:8000", url))
        if shown:
            assert part_of(json.loads(output), json.loads(shown)) == json.loads(shown), script
            answers += 1
    return answers


def test_the_api_page():
    with ExitStack() as stack:
        assert follow("api.md", stack) >= 6


def test_the_ranked_page():
    holder = socket.socket()  # it refuses connections, and keeps the port from other tests until the receiver starts
    holder.bind(("127.0.0.1", 0))
    port = str(holder.getsockname()[1])
    (program,), (printed,) = (blocks(DOCS / "ranked.md", kind) for kind in ("python receiver", "text"))
    Path("receiver.py").write_text(program.replace("9000", port))

    def with_receiver(script):
        if script != "python receiver.py\n":
            return shell(script.replace("9000", port))
        environment = os.environ | {"SECRET": shell("printf %s $SECRET")}
        holder.close()
        receiver = subprocess.Popen([sys.executable, "receiver.py"], env=environment, stdout=subprocess.PIPE, text=True)
        try:
            with Ledger("ledger.db") as ledger:
                ledger.wait_for_webhook("inbox")
        finally:
            receiver.kill()
        assert receiver.communicate()[0] == printed
        return ""

    with holder, ExitStack() as stack:
        assert follow("ranked.md", stack, with_receiver) == 8


def test_the_operations_page(postgres):
    with Ledger("ledger.db") as ledger:
        ledger.append([pool(), win("a", "b")])
    db = postgres.new_database()
    for script, _ in examples("operations.md"):
        shell(script.replace("postgresql://ledger@db.example/ratings", db))
    for copy in ("restored.db", db):
        with Ledger(copy) as ledger:
            assert ratings(ledger) == {"a": 1516, "b": 1484}
