# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the chosen parts of the test suite and adds up their results."""

import time
from collections.abc import Callable

from ..errors import LabError
from ..root import Root, ensure_root
from . import kunit, lint, model_tests, pytests
from .results import Result, all_passed, summary

Part = Callable[[Root, str], list[Result]]

PARTS: dict[str, Part] = {
    "lint": lint.run,
    "lab": pytests.run_lab_tests,
    "model": model_tests.run,
    "kunit": kunit.run,
    "system": pytests.run_system_tests,
}


def run_parts(names: list[str], selection: str) -> int:
    results = []
    for name in names:
        print(f"\n== {name}", flush=True)
        start = time.monotonic()
        part = _run_part(name, selection)
        print(f"{name}: {summary(part)} in {time.monotonic() - start:.0f} s",
              flush=True)
        results += [Result(f"{name}: {r.name}", r.passed) for r in part]
    print()
    for result in results:
        if not result.passed:
            print(f"FAILED {result.name}")
    print(summary(results))
    return 0 if all_passed(results) else 1


def _run_part(name: str, selection: str) -> list[Result]:
    try:
        return (PARTS[name](ensure_root(), selection)
                or [Result("no test ran", False)])
    except LabError as error:
        print(error)
        return [Result(str(error).splitlines()[0], False)]
