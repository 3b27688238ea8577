# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a guest's kernel complains about, short of failing the run."""

import re

from .node import Node

HARMLESS = re.compile(
    # Said of every module that is built outside the kernel's tree.
    r"loading out-of-tree module taints kernel|module verification failed"
    # Said when the host is busy.
    r"|^hrtimer: interrupt took|^clocksource: Long readout interval"
    r"|^sched: DL replenish lagged")


def forget(node: Node) -> None:
    node.run("dmesg --clear")


def complaints(node: Node) -> list[str]:
    """Messages of warning level or worse since forget()."""
    text = node.run("dmesg --notime --level emerg,alert,crit,err,warn")
    return [line for line in text.splitlines() if not HARMLESS.search(line)]
