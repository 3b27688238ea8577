# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reads kernel configurations."""

from pathlib import Path


def parse(lines: list[str]) -> dict[str, str]:
    pairs = (line.split("=", 1) for line in lines
             if line.startswith("CONFIG_"))
    return {name: value for name, value in pairs}


def unmet(wanted: list[str], config: Path) -> list[str]:
    """The wanted lines that Kconfig dropped, which it does silently."""
    actual = parse(config.read_text().splitlines())
    return [f"{name}={value}" for name, value in parse(wanted).items()
            if actual.get(name, "n") != value]
