# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds our own kernels from Debian's unmodified source."""

from pathlib import Path

from . import cache, kconfig
from .errors import LabError
from .paths import SCRIPTS, in_root
from .progress import say
from .root import Root, cpus

SOURCE_PACKAGE = "linux-source-6.12"


def source_tree(root: Root) -> Path:
    def unpack(folder: Path) -> None:
        root.step("unpacking the kernel source",
                  ["tar", "-x", "--no-same-owner", "-C", in_root(folder),
                   "-f", f"/usr/src/{SOURCE_PACKAGE}.tar.xz"],
                  folder / "unpack.log")

    version = root.version(SOURCE_PACKAGE)
    return cache.entry("source", [version], unpack) / SOURCE_PACKAGE


def build_tree(root: Root, name: str) -> Path:
    """The finished object tree for scripts/kernels/NAME.config."""
    wanted = cache.read_list(SCRIPTS / "kernels" / f"{name}.config")

    def build(folder: Path) -> None:
        make = ["make", "-C", str(in_root(source_tree(root))),
                f"O={in_root(folder)}"]
        fragment = folder / "wanted.config"
        fragment.write_text("\n".join(wanted) + "\n")
        root.step(f"configuring the {name} kernel",
                  [*make, f"KCONFIG_ALLCONFIG={in_root(fragment)}",
                   "allnoconfig", "olddefconfig"], folder / "config.log")
        if dropped := kconfig.unmet(wanted, folder / ".config"):
            raise LabError(f"the {name} kernel cannot have these options; "
                           f"check their dependencies: {' '.join(dropped)}")
        say(f"building the {name} kernel; this happens once, and takes "
            "about 20 CPU-minutes")
        root.step(f"building the {name} kernel",
                  [*make, f"-j{cpus()}", "bzImage", "modules"],
                  folder / "build.log", 3 * 3600)

    inputs = [root.version(SOURCE_PACKAGE), root.version("gcc-14"), *wanted]
    return cache.entry(f"linux-{name}", inputs, build)
