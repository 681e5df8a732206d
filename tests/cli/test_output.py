import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import pool, win

NOTE = "a\x9b2J\x1b[2J\u202e\x7fb"


def on_a_terminal(*arguments):
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "ledger", *arguments], stdout=terminal) as command:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the command has ended
            while more := os.read(screen, 1 << 16):
                shown += more
    os.close(screen)
    assert command.returncode == 0
    return shown.decode()


@pytest.mark.parametrize("command", ["verdicts --format json", "verdicts --format csv", "export"])
def test_no_control_character_reaches_a_terminal(ledger, command):
    ledger.append([pool(), win("a", "b"), {"type": "ban", "player": "a", "reason": "abuse", "note": NOTE}])
    shown = on_a_terminal(*command.split())
    assert "2J" in shown
    assert not set(shown) & set("\x9b\x1b\u202e\x7f")
    if "json" in command:
        assert json.loads(shown)["rows"][0]["note"] == NOTE
