# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads what the test programs print."""


def read_report(output):
    """The "name: value" lines as a dictionary."""
    return dict(line.split(": ") for line in output.splitlines())
