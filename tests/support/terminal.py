"""The `preclean` command in a real pseudo-terminal, where Ctrl-C is a keystroke."""

import os
import pty
import select
import sys
from contextlib import contextmanager

from tests.support.programs import running
from tests.support.shop import ROOT

# Only a session's controlling terminal turns the keystroke into a signal.
_START = (
    "import os, signal; os.login_tty(os.dup(0));"
    "signal.signal(signal.SIGINT, signal.default_int_handler);"
    "from gateway.cli import main; main()"
)


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self._process, self._unread = descriptor, process, b""

    def wait_for(self, text):
        while text.encode() not in self._unread:
            assert select.select([self._descriptor], [], [], 60)[0], self._unread.decode()
            self._unread += os.read(self._descriptor, 4096)
        self._unread = self._unread.partition(text.encode())[2]

    def answer(self, text, prompt="> "):
        self.wait_for(prompt)
        os.write(self._descriptor, f"{text}\r".encode())

    def press_ctrl_c(self):
        os.write(self._descriptor, b"\x03")

    def press_ctrl_c_at_prompt(self):
        """Python misses one in the instant between showing a prompt and waiting for a key."""
        self.wait_for("> ")
        for _ in range(5):
            self.press_ctrl_c()
            if select.select([self._descriptor], [], [], 3)[0]:
                return

    def status(self):
        return self._process.wait(20)


@contextmanager
def in_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = os.environ | {"PYTHONPATH": str(ROOT), "LC_ALL": "C.UTF-8", "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    try:
        with running(
            sys.executable, "-c", _START, *arguments, env=environment, **streams
        ) as process:
            yield Terminal(ours, process)
    finally:
        os.close(ours)
        os.close(theirs)
