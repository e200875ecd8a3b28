import os
import re
import select
import subprocess
import sys
import time

import pytest

from tests.cli.running import COMMAND

pty = pytest.importorskip("pty", reason="Windows has no pseudo-terminals of this kind.")
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Makes the terminal the process's own, which turns Ctrl-C into a signal, and then runs the command.
LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, catalog, history, *options):
        self.screen, device = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "TBLPROPS_HISTORY": str(history), "PROMPT_TOOLKIT_NO_CPR": "1"}
        environment.pop("NO_COLOR", None)
        self.process = subprocess.Popen(
            [sys.executable, "-c", LOGIN, COMMAND, "sql", catalog, *options], stdin=device, env=environment
        )
        os.close(device)
        self.everything = self.unread = ""

    def expect(self, text):
        deadline = time.monotonic() + 60
        while text not in (plain := ESCAPES.sub("", self.unread)):
            assert select.select([self.screen], [], [], max(deadline - time.monotonic(), 0))[0], plain
            received = os.read(self.screen, 65536).decode(errors="replace")
            self.everything += received
            self.unread += received
        self.unread = plain.partition(text)[2]

    def type(self, keys, *expected):
        os.write(self.screen, keys.encode())
        for text in expected:
            self.expect(text)


@pytest.fixture
def start(connection, catalog_path, tmp_path):
    connection.execute("CREATE TABLE shipments (weight INT) TBLPROPERTIES (team = 'docks')")
    terminals = []

    def started(*options):
        terminals.append(Terminal(catalog_path, tmp_path / "history", *options))
        terminals[-1].expect("tblprops>")
        return terminals[-1]

    yield started
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.screen)


def test_editing_and_history(start, tmp_path):
    terminal = start()
    terminal.type(
        "ALTER TABLE shipments\rSET TBLPROPERTIES (password = 'hunter2;\r', numRows = 1);\r",
        "...",
        "warning:",
        "Done in",
        "tblprops>",
    )
    terminal.type("SHOW TABLE;\r", "PARSE_SYNTAX_ERROR", "tblprops>")
    terminal.type("SHOW COLUMNS IN shipments; SHOW TBLPROPERTIES default.sh\t", "default.shipments")
    terminal.type(";\r", "| weight ", "1 row in", "| team     | docks", "2 rows in", "tblprops>")
    assert re.search(r"\x1b\[0;34;1mSHOW", terminal.everything)
    terminal.type("\x04")
    assert terminal.process.wait(30) == 0
    assert "hunter2" not in (tmp_path / "history").read_text()
    assert (tmp_path / "history").stat().st_mode & 0o077 == 0

    terminal = start()
    terminal.type("\x1b[A", "default.shipments;")
    terminal.type("\r", "2 rows in", "tblprops>")
    terminal.type("quit\r")
    assert terminal.process.wait(30) == 0


def test_ctrl_c_drops_the_line_or_the_query_and_keeps_the_session(start):
    terminal = start()
    terminal.type("DROP TABLE shipments\r\x03", "Cancelled.", "tblprops>")
    terminal.type("SELECT 1; SELECT max(id % 7) FROM range(1000000000000);\r", "1 row in")
    time.sleep(0.5)
    terminal.type("\x03", "ancelled.", "tblprops>")
    terminal.type("SELECT count(*) + 41 AS n FROM shipments;\r", "| 41 |")


def test_the_history_obeys_the_users_own_pattern(start, tmp_path):
    terminal = start("--conf", "spark.redaction.regex=account[.]key")
    terminal.type("SET fs.account.key=hunter2;\r", "1 row in", "tblprops>")
    terminal.type("SHOW TABLES;\r", "1 row in", "tblprops>")
    history = (tmp_path / "history").read_text()
    assert "SHOW TABLES" in history and "hunter2" not in history
