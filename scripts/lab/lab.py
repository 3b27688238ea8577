# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A whole lab: builds what changed, boots it, judges it and takes it down."""

import time
from pathlib import Path
from types import TracebackType

from . import products
from .errors import LabError, LabTimeout
from .initramfs import build_initramfs
from .kernels import ensure_kernel
from .link import Link
from .model import Model
from .node import Node
from .options import Options
from .progress import say
from .qemu import Machine
from .root import ensure_root
from .runs import RunFolder

REPORTED_PROBLEMS = 10


class Lab:
    """A context manager. Leaving it raises LabError if anything went wrong.

    Enter it from the main thread: its processes die with the thread that
    started them.
    """

    def __init__(self, options: Options, *, load_driver: bool = True,
                 failure_logs: Path | None = None) -> None:
        self.options = options
        self.nodes: list[Node] = []
        # Set by a user of the lab to have the logs kept.
        self.failed = False
        self.failure_logs = failure_logs
        # True between bring_up() and take_down().
        self.is_up = False
        self._driver = options.driver
        self._load_driver = load_driver
        self._model: Model | None = None
        self._deadline = 0.0

    @property
    def model(self) -> Model:
        if self._model is None:
            raise LabError("a lab without cards has no model")
        return self._model

    @property
    def time_left(self) -> float:
        """What remains of --timeout, which runs from the start of the boot."""
        return max(0, self._deadline - time.monotonic())

    def __enter__(self) -> "Lab":
        self._root = ensure_root(extra=self.options.needs_extra_root)
        self._folder = RunFolder()
        try:
            self._boot(self._build())
            if self._load_driver:
                self.bring_up(self.time_left)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None,
                 error: BaseException | None,
                 trace: TracebackType | None) -> None:
        try:
            if isinstance(error, LabTimeout):
                self.dump_state()
        finally:
            problems = self._stop()
            self._put_logs_away(self.failed or bool(problems)
                                or isinstance(error, Exception))
        if problems and (error is None or isinstance(error, LabError)):
            causes = [str(error)] if error else []
            raise LabError("\n".join(causes + problems))

    def run_everywhere(self, script: str, limit: float = 300) -> list[str]:
        jobs = [node.start(script) for node in self.nodes]
        deadline = time.monotonic() + limit
        return [job.finish(max(0, deadline - time.monotonic()))
                for job in jobs]

    def bring_up(self, limit: float = 300, driver: str | None = None) -> None:
        """Load a driver on every node, and let opensm activate the ports."""
        driver = driver or self.options.driver
        if driver != self._driver:
            self.model.allow_for(driver)
        self._driver = driver
        self.run_everywhere(f"lab-driver load {self._driver}", limit)
        if self.options.needs_sm:
            self.run_everywhere('[ "$CX3LAB_NODE" != node1 ] || lab-sm start\n'
                                "lab-wait-active", limit)
        self.is_up = True

    def take_down(self) -> None:
        """Unload the driver on every node, and last on opensm's.

        IPoIB asks opensm to leave its groups, and an unload waits for the
        answers until they time out.
        """
        self.is_up = False
        first, *others = self.nodes
        unload = f"lab-driver unload {self._driver}"
        for job in [node.start(unload) for node in others]:
            job.finish()
        if self.options.needs_sm:
            first.run("lab-ipoib down\nlab-sm stop")
        first.run(unload)

    def new_problems(self) -> list[str]:
        """Kernel warnings and broken rules since the last call."""
        problems = [f"{node.name}'s kernel: {line}" for node in self.nodes
                    for line in node.trouble.new_matches()]
        if self._model:
            problems += [f"the model: {line}"
                         for line in self._model.violations.new_matches()]
        if len(problems) > REPORTED_PROBLEMS:
            more = len(problems) - REPORTED_PROBLEMS
            problems[REPORTED_PROBLEMS:] = [f"and {more} more in the logs"]
        return problems

    def dump_state(self) -> None:
        """Add the guests' tasks and the model's state to the logs."""
        if self._model:
            try:
                state = self._model.control("dump")
            except LabError as error:
                state = f"{error}\n"
            (self._folder.logs / "cx3sim.dump").write_text(state)
        for node in self.nodes:
            node.dump_tasks()

    def _build(self) -> Machine:
        root, run = self._root, self._folder.path
        kernel = ensure_kernel(root, self.options.kernel)
        if self.options.cards:
            products.install_model(root, run)
        if installed := self.options.installation:
            return Machine(self.options, kernel, installed.disk,
                           installed.initramfs, run)
        initramfs = build_initramfs(root, kernel, self.options, run)
        return Machine(self.options, kernel, root.guest_disk(), initramfs, run)

    def _boot(self, machine: Machine) -> None:
        self._deadline = time.monotonic() + self.options.timeout
        if self.options.cards:
            self._model = Model(self._root, self.options, machine.run)
            self._model.wait_until_ready()
        links: dict[str, Link] = {}
        for index in range(self.options.nodes):
            self.nodes.append(Node(self._root, machine, index, links))
        for node in self.nodes:
            node.wait_for_boot(self.time_left)

    def _stop(self) -> list[str]:
        for node in self.nodes:
            node.stop()
        ending = self._model.stop() if self._model else []
        return self.new_problems() + ending

    def _put_logs_away(self, failed: bool) -> None:
        target = self.options.logs or (self.failure_logs if failed else None)
        if (failed or target) and any(self._folder.logs.iterdir()):
            target = self._folder.keep_logs(target)
            if failed:
                say(f"the logs are in {target}")
        self._folder.remove()
