"""Run a command in a forked process, and make something go wrong at a chosen moment.

A moment is a change to the file system: a file opened for writing, a new folder, a rename or a removal. Counting those,
and not seconds, makes every failure repeatable.
"""

import errno
import multiprocessing
import os
import re
import resource
import signal
import sys
import threading
from typing import NamedTuple

import torch

FORK = multiprocessing.get_context("fork")
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
HANG_SECONDS = 120
PROGRESS = re.compile(r"%\||^Validation: ")


def kill(event, room):
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk(event, room):
    """From now on no file can grow beyond `room` bytes, whichever library or thread writes it."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))


def kill_in_mid_write(event, room):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    fill_disk(event, room)


def refuse_new_files(event, room):
    if event in ("open", "os.mkdir"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


KILLS, FULL_DISKS = (kill, kill_in_mid_write), (fill_disk, refuse_new_files)


class Outcome(NamedTuple):
    """`status` is negative after a signal. `messages` are the lines of standard error, without those on progress."""

    status: int
    messages: list[str]
    moments: int


def run_forked(command, fault=None, moment=0, room=0):
    """`command()` returns an exit status. `fault` strikes at `moment`, counted from 0, and at every later one."""
    moments = FORK.RawValue("i")
    reader, writer = os.pipe()

    def at_event(event, details):
        writes = event in CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        # A model's many code files would crowd out all other moments.
        if writes and not str(details[0]).endswith(".py"):
            moments.value += 1
            if fault and moments.value > moment:
                fault(event, room)

    def child():
        os.dup2(writer, 2)
        sys.stdout, sys.stderr = open(os.devnull, "w"), sys.__stderr__  # noqa: SIM115
        threading.excepthook, sys.unraisablehook = threading.__excepthook__, sys.__unraisablehook__  # Not pytest's.
        sys.dont_write_bytecode = True
        torch.set_num_threads(1)  # The parent's threads are gone.
        signal.alarm(HANG_SECONDS)
        sys.addaudithook(at_event)
        sys.exit(command())

    process = FORK.Process(target=child)
    process.start()
    os.close(writer)
    with open(reader, errors="replace") as errors:
        messages = [line.strip() for line in errors if line.strip() and not PROGRESS.search(line)]
    process.join()
    return Outcome(process.exitcode, messages, moments.value)
