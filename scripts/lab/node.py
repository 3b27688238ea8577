# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One running guest, and the commands in it."""

import re
import shlex
import shutil
import socket
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from . import agent_protocol as protocol
from . import snapshot
from .agent_connection import AgentConnection
from .errors import LabError, LabTimeout, tail
from .logwatch import DRIVER_COMPLAINT, KERNEL_TROUBLE, LogWatch
from .monitor import Monitor
from .paths import LIBRARY
from .progress import stop_process
from .qemu import Machine, node_name
from .root import Root

COMMAND_SECONDS = 300
TASK_DUMP_END = re.compile("Showing busy workqueues")
CONSOLE_MARK = "cx3lab: the console is up to date"
CONSOLE_SECONDS = 60

Sink = Callable[[int, bytes], None]


class CommandFailed(LabError):
    """A command that had to succeed did not."""


class Guest(Protocol):
    """Where jobs run: a node, or a named lab as another process sees it."""

    name: str
    agent: AgentConnection

    def stopped_error(self) -> LabError:
        """Says why the agent is lost."""


class Job:
    """A command in a guest. Its output is kept, unless a sink takes it."""

    def __init__(self, node: Guest, request: protocol.Request, title: str,
                 sink: Sink | None = None) -> None:
        self._node = node
        self._title = title
        self._sink = sink or self._keep
        self._kept: list[tuple[int, bytes]] = []
        self._status: int | None = None
        self._sink_error: OSError | None = None
        self._ended = threading.Event()
        self._channel = node.agent.start(request, self._receive)

    @property
    def stdout(self) -> str:
        return self._text(protocol.STDOUT)

    @property
    def output(self) -> str:
        """Standard output and standard error, as they came."""
        return self._text(protocol.STDOUT, protocol.STDERR)

    def feed(self, data: bytes) -> None:
        """Send input. Empty data ends it."""
        self._node.agent.send(protocol.STDIN, self._channel, data)

    def resize(self, size: str) -> None:
        """Gives the job's terminal these "ROWS COLUMNS"."""
        self._node.agent.send(protocol.RESIZE, self._channel, size.encode())

    def terminate(self) -> None:
        self._node.agent.send(protocol.HANG_UP, self._channel)

    def wait(self, limit: float | None = COMMAND_SECONDS) -> int:
        """The exit status. An error of the sink ends the wait."""
        if not self._ended.wait(limit):
            raise LabTimeout(f"{self._node.name}: timed out after "
                             f"{limit:.0f} s: {self._title}\n{self.output}"
                             .rstrip())
        if self._sink_error:
            raise self._sink_error
        if self._status is None:
            raise self._node.stopped_error()
        return self._status

    def finish(self, limit: float = COMMAND_SECONDS) -> str:
        """The standard output of a command that must succeed."""
        if status := self.wait(limit):
            raise CommandFailed(f"{self._node.name}: status {status} from: "
                                f"{self._title}\n{self.output}".rstrip())
        return self.stdout

    def _receive(self, kind: int, payload: bytes) -> None:
        if kind in (protocol.STDOUT, protocol.STDERR):
            try:
                return self._sink(kind, payload)
            except OSError as error:
                self._sink_error = error
        if kind == protocol.EXIT:
            self._status = payload[0]
        self._ended.set()

    def _keep(self, kind: int, payload: bytes) -> None:
        self._kept.append((kind, payload))

    def _text(self, *kinds: int) -> str:
        chunks = (data for kind, data in self._kept if kind in kinds)
        return b"".join(chunks).decode(errors="replace")


class Node:
    def __init__(self, root: Root, machine: Machine, index: int,
                 peers: dict[str, AgentConnection]) -> None:
        self.name = node_name(index)
        self.console = machine.console(index)
        self.gdb_socket = machine.gdb_socket(index)
        self.plugin_socket = machine.plugin_socket(index)
        self.trouble = LogWatch(self.console, KERNEL_TROUBLE)
        self.driver_complaints = LogWatch(self.console, DRIVER_COMPLAINT)
        self._machine, self._index = machine, index
        self._stopped = False
        self._log = machine.logs / f"{self.name}.qemu"
        if machine.snapshot:
            shutil.copyfile(machine.snapshot / snapshot.CONSOLE, self.console)
        agent, their_agent = socket.socketpair()
        monitor, their_monitor = socket.socketpair()
        with their_agent, their_monitor, self._log.open("wb") as log:
            theirs = their_agent.fileno(), their_monitor.fileno()
            self._qemu = subprocess.Popen(
                root.command(machine.command(index, *theirs), forks=False,
                             share=machine.share),
                stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=theirs, start_new_session=True)
        self.agent = peers[self.name] = AgentConnection(agent, peers)
        self.monitor = Monitor(monitor, self.stopped_error)

    def wait_for_boot(self, limit: float) -> None:
        if folder := self._machine.snapshot:
            return self._restore(folder)
        if not self.agent.greeted.wait(limit):
            raise LabTimeout(f"{self.name}: timed out while booting:\n"
                             f"{tail(self.console)}")
        if self.agent.lost:
            raise self.stopped_error()

    def _restore(self, folder: Path) -> None:
        try:
            snapshot.restore(self.monitor, folder)
        except LabError as error:
            snapshot.discard(folder)
            raise LabError(f"{error}\n{self.name} could not be restored from "
                           f"{folder}, so that snapshot is discarded"
                           ) from None

    def set_up(self) -> Job:
        """Starts to make this node of a guest that has booted."""
        self.agent.send(protocol.IDENTITY, 0, protocol.pack_identity(
            self._machine.variables(self._index)))
        return self.spawn(f"{LIBRARY}/set-up",
                          *self._machine.modules(self._index))

    def spawn(self, *argv: str, title: str = "") -> Job:
        """Starts a command without a shell, and without input."""
        job = Job(self, protocol.Request([*argv]), title or shlex.join(argv))
        job.feed(b"")
        return job

    def start(self, script: str) -> Job:
        """Start a shell script, which stops at its first failure."""
        return self.spawn("bash", "-e", "-o", "pipefail", "-c", script,
                          title=script.strip())

    def run(self, script: str, limit: float = COMMAND_SECONDS) -> str:
        """The standard output of a shell script that must succeed."""
        return self.start(script).finish(limit)

    def wait_for_exit(self, limit: float) -> None:
        """Waits until the guest powers off or reboots, which ends QEMU."""
        try:
            self._qemu.wait(limit)
        except subprocess.TimeoutExpired:
            raise LabTimeout(f"{self.name} does not shut down:\n"
                             f"{tail(self.console)}") from None

    def stopped_error(self) -> LabError:
        return LabError(f"{self.name} stopped. Its console ends:\n"
                        f"{tail(self.console, 40)}\n  QEMU said:\n"
                        f"{tail(self._log) or '    nothing'}")

    def tell_qemu(self, command: str) -> None:
        """Send a command to the monitor, and do not wait for it."""
        self.monitor.send("human-monitor-command", {"command-line": command})

    def flush_console(self) -> None:
        """Waits until the kernel has printed all its pending messages."""
        marked = LogWatch(self.console, re.compile(CONSOLE_MARK))
        marked.new_matches()
        self.run(f"echo '<6>{CONSOLE_MARK}' >/dev/kmsg", CONSOLE_SECONDS)
        if not marked.wait(CONSOLE_SECONDS):
            raise LabTimeout(f"{self.name}'s console has stopped")

    def dump_tasks(self) -> None:
        """Put CPU and task backtraces on the console, without the agent."""
        if self.agent.lost:
            return
        dumped = LogWatch(self.console, TASK_DUMP_END)
        dumped.new_matches()
        # SysRq stays down for both letters. Its release queues work in the
        # guest, which can replay a second press and hide the letter after it.
        self.tell_qemu("sendkey alt-sysrq-l-t")
        dumped.wait(20)

    def stop(self) -> list[str]:
        """Stops QEMU, and returns a problem if it had already failed."""
        status = None if self._stopped else self._qemu.poll()
        self._stopped = True
        stop_process(self._qemu)
        self.monitor.close()
        if not status:
            return []
        return [f"{self.name}'s QEMU ended with status {status}:\n"
                f"{tail(self._log)}".rstrip()]
