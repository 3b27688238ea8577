# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds our own kernels from Debian's unmodified source."""

import re
import shutil
from pathlib import Path

from . import apt, cache, kconfig
from .errors import LabError
from .paths import SCRIPTS, in_root
from .progress import say
from .root import Root, cpus

SOURCE_PACKAGE = "linux-source-6.12"
UNPACK = f"""
dpkg-deb --fsys-tarfile "$1" | tar -xO ./usr/src/{SOURCE_PACKAGE}.tar.xz |
    tar -xJ --no-same-owner -C "$2"
"""
BASE_KERNEL = "debug"
# Built-in code gets only line tables, which cost little to compile. Modules,
# and so the whole RDMA stack, also get their types and variables.
LINE_TABLES = "-g1"
# KASAN's inline checks run faster than its calls, but take half as long again
# to compile. These folders' built-in code runs little, so it gets the calls.
SELDOM_RUN = ("arch/x86/events% arch/x86/kernel/cpu% block% crypto% drivers/% "
              "fs/% io_uring% kernel/bpf% kernel/events% kernel/trace% net/%")
KASAN_CALLS = (f"$(if $(filter {SELDOM_RUN},$(obj)),"
               "--param=asan-instrumentation-with-call-threshold=0)")
# Nobody reads the warnings of an unmodified kernel, and gcc spends an eighth
# of its time on them and on collecting garbage. These options change nothing
# in how the kernel behaves, so they are not part of its key in the cache.
QUICK_COMPILER = ("KCFLAGS=-w -Wno-all -Wno-extra -Wno-unused "
                  "-ftrack-macro-expansion=0 --param=ggc-min-heapsize=524288")
# Instrument only the RDMA stack, besides modules built outside the tree. The
# rest would add reports that are not ours, and slow the races down.
MAKE_VARIABLES = {
    "kcsan": ["KCSAN_SANITIZE=$(if $(filter drivers/infiniband%,$(obj)),y,n)"],
}


def _source_version(root: Root) -> str:
    """The version of the lts kernel, which is also that of its source."""
    return root.base.version("linux-headers-amd64")


def source_tree(root: Root) -> Path:
    """Downloads the source on first use.

    If the archive no longer has the lts kernel's version, this is a later one.
    """
    def unpack(folder: Path) -> None:
        shutil.rmtree(folder / SOURCE_PACKAGE, ignore_errors=True)
        with apt.updated(root.base, folder) as tool:
            tool.fetch("downloading the kernel source",
                       ["download", SOURCE_PACKAGE])
            (package,) = tool.work.glob("*.deb")
            root.step("unpacking the kernel source",
                      ["bash", "-o", "pipefail", "-c", UNPACK, "bash",
                       in_root(package), in_root(folder)],
                      folder / "unpack.log")

    return cache.entry("source", [_source_version(root)], unpack,
                       about="the checking kernels' source") / SOURCE_PACKAGE


def _fragment(name: str) -> list[str]:
    return cache.read_list(SCRIPTS / "kernels" / f"{name}.config")


def wanted_options(name: str) -> list[str]:
    """The base kernel's options, overridden by those in NAME.config."""
    options = kconfig.parse(_fragment(BASE_KERNEL) + _fragment(name))
    return sorted(f"{option}={value}" for option, value in options.items())


def _configure(root: Root, name: str, make: list[str], folder: Path,
               base: list[str], changes: list[str]) -> None:
    title = f"configuring the {name} kernel"
    start = folder / "base.config"
    start.write_text("\n".join(base) + "\n")
    root.step(title, [*make, f"KCONFIG_ALLCONFIG={in_root(start)}",
                      "allnoconfig"], folder / "config.log")
    # Changes come second: under EXPERT, allnoconfig would drop even printk.
    with (folder / ".config").open("a") as config:
        config.write("\n".join(changes) + "\n")
    root.step(title, [*make, "olddefconfig"], folder / "config.log")
    if dropped := kconfig.unmet(base + changes, folder / ".config"):
        raise LabError(f"the {name} kernel cannot have these options; "
                       f"check their dependencies: {' '.join(dropped)}")


def _make(root: Root, folder: Path, variables: list[str]) -> list[str]:
    return ["make", "-C", str(in_root(source_tree(root))),
            f"O={in_root(folder)}", *variables]


def build_tree(root: Root, name: str) -> Path:
    """The finished object tree for scripts/kernels/NAME.config."""
    root = root.base
    variables = [f"CFLAGS_KERNEL={LINE_TABLES} {KASAN_CALLS}",
                 *MAKE_VARIABLES.get(name, [])]

    def build(folder: Path) -> None:
        make = _make(root, folder, variables)
        _configure(root, name, make, folder, _fragment(BASE_KERNEL),
                   [] if name == BASE_KERNEL else _fragment(name))
        say(f"building the {name} kernel; this happens once, and takes "
            "about 25 CPU-minutes")
        root.step(f"building the {name} kernel",
                  [*make, f"-j{cpus()}", QUICK_COMPILER, "bzImage", "modules"],
                  folder / "build.log", 3 * 3600)

    inputs = [_source_version(root), root.version("gcc-14"),
              *wanted_options(name), *variables]
    # Modules are built against the source too, so it is in use with the tree.
    source = source_tree(root)
    tree = cache.entry(f"linux-{name}", inputs, build,
                       about=f"the {name} kernel")
    _check_source(tree, source)
    return tree


def _check_source(tree: Path, source: Path) -> None:
    """A source that was deleted can come back in a later version."""
    numbers = re.findall(r"^(?:VERSION|PATCHLEVEL|SUBLEVEL) = (\d+)$",
                         (source / "Makefile").read_text(), re.MULTILINE)
    release = (tree / "include/config/kernel.release").read_text()
    if re.findall(r"\d+", release)[:3] != numbers:
        raise LabError(f"the source of Linux {release.strip()} is gone. To "
                       f"build {'.'.join(numbers)} instead, run:\n"
                       f"    cx3lab cache prune {tree.name}")
