# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts that "make test-full" adds."""

from collections.abc import Callable
from functools import partial

from lab import debian12
from lab.errors import LabError
from lab.kernels import root_for
from lab.root import Root, ensure_root

from . import (architectures, compilers, first_run, in_tree, instructions,
               kunit, model_tests, mutate, pytests)
from .results import Part, Result

TORTURE_SECONDS = 600

# The parts that are not a set of long system tests.
PARTS: dict[str, Part] = {
    "kunit-rt": partial(kunit.run, kernel="debug-rt"),
    "mutate": mutate.run,
    "fuzz": model_tests.fuzz_at_length,
    "instructions": instructions.run,
    "compilers": compilers.run,
    "in-tree": in_tree.run,
    "system-lts-6.1": partial(pytests.run_on_kernel, kernel="lts-6.1"),
    "system-latest": partial(pytests.run_on_kernel, kernel="latest"),
    "system-rt": partial(pytests.run_on_kernel, kernel="rt"),
    "system-debug": pytests.run_on_debug,
    "first-run": first_run.run,
}


def _debian_12_host() -> None:
    root_for(debian12.KERNEL)
    debian12.with_kernel(ensure_root(extra=True))


# What a marked part downloads besides its root and its guests' packages. Its
# tests run in a root, which lacks the host's settings for the network.
DOWNLOADS: dict[str, Callable[[], None]] = {
    "architectures": architectures.prepare,
    "installation": _debian_12_host,
}


def _run_marked(part: pytests.LongPart, seconds: int, root: Root,
                selection: str) -> list[Result]:
    if part.name in DOWNLOADS:
        DOWNLOADS[part.name]()
    return pytests.run_long_tests(root, selection, part=part, seconds=seconds)


def add_marked_parts(root: Root, parts: dict[str, Part], seconds: int) -> None:
    """Adds a part for each name that a test's "long" marker gives."""
    for part in pytests.long_parts(root):
        if part.name in parts:
            raise LabError(f"a long marker names {part.name}, which is "
                           "already another part")
        parts[part.name] = partial(_run_marked, part, seconds)
