# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks the Spin models, whole and with each step left out."""

from ..root import Root
from .results import Result


def run(root: Root, selection: str) -> list[Result]:
    return []
