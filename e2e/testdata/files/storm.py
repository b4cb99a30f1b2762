"""Creates files under a storm of signals, and prints how many calls ended in each way.

Usage: storm.py restart|interrupt COUNT
"""

import collections
import ctypes
import errno
import json
import os
import signal
import sys

libc = ctypes.CDLL(None, use_errno=True)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.siginterrupt(signal.SIGALRM, sys.argv[1] == "interrupt")
outcomes: collections.Counter[str] = collections.Counter()


def call(name: str, *args: bytes | int) -> int:
    """Tries again after EINTR, which must mean that nothing was done."""
    while (got := getattr(libc, name)(*args)) < 0:
        outcomes[errno.errorcode[ctypes.get_errno()]] += 1
        if ctypes.get_errno() != errno.EINTR:
            return got
    outcomes["ok"] += 1
    return got


before = len(os.listdir("/proc/self/fd"))
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for _ in range(int(sys.argv[2])):
    libc.close(call("open", b"file", os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o644))
    call("mkdir", b"folder", 0o755)
    call("rename", b"file", b"folder/file")
    call("unlink", b"folder/file")
    call("rmdir", b"folder")
signal.setitimer(signal.ITIMER_REAL, 0)
if leaked := len(os.listdir("/proc/self/fd")) - before:
    outcomes["leaked"] = leaked
print(json.dumps(outcomes))
