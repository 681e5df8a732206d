"""A real server, in a process of its own, on a free port of the loopback address."""

import faulthandler
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

PATIENCE = 120  # seconds


def eventually(condition, what="the condition"):
    """The first true value of a condition that is asked again and again."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            faulthandler.dump_traceback(sys.__stderr__)  # shows a thread that is stuck
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


def patched(*statements):
    """The program, with some statements run first."""
    return "-c", "\n".join([*statements, "import ledger.__main__ as m; m.start()"])


class Server:
    """`with Server(db, "--public") as server`, then `server.url` or `server.client(key)`."""

    def __init__(self, db, *options, port=0, env=None, program=("-m", "ledger")):
        self.db, self.options, self.port, self.program = db, options, port, program
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._env = os.environ | {"XDG_CACHE_HOME": self._folder.name} | (env or {})
        self._clients = []

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()
        log = self.log
        self._folder.cleanup()
        assert "Traceback" not in log, log

    @property
    def log(self):
        """What the process has written since it last started, without a line that it is still writing."""
        written = self._log.read_bytes()
        return written[: written.rfind(b"\n") + 1].decode()

    def start(self):
        """Returns once it serves. A second start takes the port of the first."""
        command = [sys.executable, *self.program, "serve", "--db", str(self.db), "--port", str(self.port)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen([*command, *self.options], stdout=log, stderr=log, env=self._env)
        try:
            port = eventually(self._address, "the server's address")[1]
        except BaseException:
            self.kill()
            raise
        self.port, self.url = int(port), f"http://127.0.0.1:{port}"
        return self

    def _address(self):
        assert self.process.poll() is None, self.log
        return re.search(r"http://(?:127\.0\.0\.1|\[::\]):([0-9]+)", self.log)

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False))
        return self._clients[-1]

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
