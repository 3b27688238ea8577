# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""How the lab fails."""

from pathlib import Path

LAB_FAILED = 125


class LabError(Exception):
    """The lab could not do its job. The message names the cause."""


class LabTimeout(LabError):
    """A wait reached its limit."""


def tail(log: Path, lines: int = 20) -> str:
    """The end of a log, indented for use in an error message."""
    text = log.read_text(errors="replace") if log.exists() else ""
    return "\n".join("    " + line for line in text.splitlines()[-lines:])
