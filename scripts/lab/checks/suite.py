# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs the chosen parts of the test suite and adds up their results."""

import time

from ..errors import LabError
from ..root import ensure_root
from . import kunit, lint, long_runs, model_tests, pytests, spin
from .results import Part, Result, all_passed, summary

PARTS: dict[str, Part] = {
    "lint": lint.run,
    "lab": pytests.run_lab_tests,
    "model": model_tests.run,
    "spin": spin.run,
    "kunit": kunit.run,
    "system": pytests.run_system_tests,
}


def all_parts(seconds: int = long_runs.TORTURE_SECONDS) -> dict[str, Part]:
    """Those of "make test", and then those that "make test-full" adds."""
    return PARTS | long_runs.parts(seconds)


def run_parts(names: list[str], selection: str,
              seconds: int = long_runs.TORTURE_SECONDS) -> int:
    results = []
    for name in names:
        print(f"\n== {name}", flush=True)
        start = time.monotonic()
        part = _run_part(all_parts(seconds)[name], selection)
        print(f"{name}: {summary(part)} in {time.monotonic() - start:.0f} s",
              flush=True)
        results += [Result(f"{name}: {r.name}", r.passed) for r in part]
    print()
    for result in results:
        if not result.passed:
            print(f"FAILED {result.name}")
    print(summary(results))
    return 0 if all_passed(results) else 1


def _run_part(part: Part, selection: str) -> list[Result]:
    try:
        return part(ensure_root(), selection) or [Result("no test ran", False)]
    except LabError as error:
        print(error)
        return [Result(str(error).splitlines()[0], False)]
