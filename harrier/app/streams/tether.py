"""Runs a program until this process's standard input closes, so that it cannot outlive a console that was killed.

It passes on what the program says, less the keys of streams.
"""

import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    program = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    threading.Thread(target=_end_with, args=(program,), daemon=True).start()
    sys.stdin.buffer.read()
    program.kill()
    program.wait()


def _end_with(program: subprocess.Popen[bytes]) -> None:
    for line in program.stdout or ():
        with suppress(OSError):  # a full disk
            os.write(sys.stdout.fileno(), re.sub(rb"live([/\\])[a-z0-9]+", rb"live\1KEY", line))
    os._exit(program.wait())


if __name__ == "__main__":
    main()
