# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Connects a command in the first guest to the lab's own standard streams."""

import os
import shlex
import shutil
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from . import wire
from .errors import LabTimeout
from .lab import Lab
from .node import Job

STDIN, STDOUT, STDERR = 0, 1, 2
BROKEN_PIPE_STATUS = 141


def run_command(lab: Lab, argv: list[str]) -> int:
    reader_left = threading.Event()
    started = threading.Event()

    def show(kind: int, data: bytes) -> None:
        try:
            _show(kind, data)
        except BrokenPipeError:
            reader_left.set()
            started.wait(lab.time_left)
            job.terminate()

    job = Job(lab.nodes[0], argv, shlex.join(argv), show)
    started.set()
    if os.isatty(STDIN):
        job.feed(b"")
    else:
        _forward_input(job)
    try:
        status = job.wait(lab.time_left)
    except LabTimeout:
        raise LabTimeout(f"timed out {lab.options.timeout} s after the start "
                         "of the boot; see --timeout") from None
    return BROKEN_PIPE_STATUS if reader_left.is_set() else status


def run_shell(lab: Lab) -> int:
    if not os.isatty(STDIN):
        job = Job(lab.nodes[0], ["bash"], "the shell", _show)
        _forward_input(job)
        return job.wait(None)
    columns, rows = shutil.get_terminal_size()
    terminal = f"{os.environ.get('TERM') or 'dumb'} {rows} {columns}"
    with _raw_terminal():
        job = Job(lab.nodes[0], ["bash"], "the shell", _show, terminal)
        _forward_input(job)
        return job.wait(None)


def _show(kind: int, data: bytes) -> None:
    wire.write_all(STDOUT if kind == wire.STDOUT else STDERR, data)


def _forward_input(job: Job) -> None:
    def forward() -> None:
        try:
            while data := os.read(STDIN, wire.CHUNK):
                job.feed(data)
        except OSError:
            pass  # Unreadable input, as under nohup, counts as empty.
        job.feed(b"")

    threading.Thread(target=forward, daemon=True).start()


@contextmanager
def _raw_terminal() -> Iterator[None]:
    settings = termios.tcgetattr(STDIN)
    tty.setraw(STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSADRAIN, settings)
