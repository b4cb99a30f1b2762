"""Runs a command under a seccomp listener that is never asked anything.

A process can have only one, so this is what toerail meets under WSL2's mirrored networking.
"""

import ctypes
import platform
import struct
import subprocess
import sys

PR_SET_NO_NEW_PRIVS, SET_MODE_FILTER, NEW_LISTENER = 38, 1, 8
RETURN, ALLOW = 0x06, 0x7FFF0000
SYS_SECCOMP = {"x86_64": 317, "aarch64": 277}[platform.machine()]

libc = ctypes.CDLL(None, use_errno=True)
program = ctypes.create_string_buffer(struct.pack("HBBI", RETURN, 0, 0, ALLOW))
libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
if libc.syscall(SYS_SECCOMP, SET_MODE_FILTER, NEW_LISTENER, struct.pack("HP", 1, ctypes.addressof(program))) < 0:
    raise OSError(ctypes.get_errno(), "no listener")
sys.exit(subprocess.call(sys.argv[1:]))
