"""Ctrl-C in the seconds for which the `fflib` command imports torch, before `main` can catch it."""

import os
import signal
import sys
from pathlib import Path


def leave(*_: object) -> None:
    os._exit(130)  # Nothing has been written yet, and torch may abort if it is unwound.


def hand_back() -> None:
    if signal.getsignal(signal.SIGINT) is leave:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def is_the_command() -> bool:
    """Whether Python was started as `fflib` or `python -m fflib`, and not by another program."""
    program = sys.orig_argv[-len(sys.argv) :][:1]
    return [Path(each).name for each in program] in (["fflib"], ["fflib.exe"])


if is_the_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, leave)
