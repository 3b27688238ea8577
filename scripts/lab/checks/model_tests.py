# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's unit tests."""

from .. import products
from ..errors import LabError
from ..root import Root
from .results import Result, all_passed, parse_tap


def run(root: Root, selection: str) -> list[Result]:
    with products.model_workspace(root, "check") as folder:
        log = folder / "check.log"
        try:
            root.step("the model's unit tests",
                      [*products.model_command(folder), "--output-sync",
                       "--keep-going", "check"], log)
            ended_well = True
        except LabError as error:
            print(error)
            ended_well = False
        results = parse_tap(log.read_text(errors="replace"))
    if not ended_well and all_passed(results):
        results.append(Result("make check", False))
    return results
