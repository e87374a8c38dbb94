"""The program as a shell starts it, even if the tests run under nohup or in the background."""

import sys

from tests.support import PROGRAM

_RESET = """import os, signal, sys
for number in (signal.SIGHUP, signal.SIGINT):
    signal.signal(number, signal.SIG_DFL)
os.execv(sys.argv[1], sys.argv[1:])
"""
STOPPABLE = (sys.executable, "-S", "-c", _RESET, *PROGRAM)
