# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts that "make test-full" adds. Each takes less than an hour."""

from functools import partial

from . import kunit, mutate, pytests
from .results import Part

TORTURE_SECONDS = 600
TORTURED_KERNELS = ("debug", "debug-rt", "kcsan")


def parts(seconds: int) -> dict[str, Part]:
    def long_tests(tests: str) -> Part:
        return partial(pytests.run_long_tests, tests=tests, seconds=seconds)

    return {
        "kunit-rt": partial(kunit.run, kernel="debug-rt"),
        "mutate": mutate.run,
        "command-line": long_tests("test_command_line.py"),
        "contract": long_tests("test_contract.py"),
        **{f"torture-{kernel}":
           long_tests(f"test_torture.py::test_both_at_length[cx3-{kernel}]")
           for kernel in TORTURED_KERNELS},
    }
