# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The Debian 13 root that holds the compilers, QEMU and the guests' files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from . import cache, host, layer
from .errors import LabError
from .paths import (CACHE_IN_ROOT, CHECKOUT, IS_CHECKOUT, ORIGIN, SCRIPTS,
                    cache_dir, in_root)
from .progress import run_step, say

SUITE = "trixie"
SEARCH_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
DIES_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"]
# Every step gets its heaps in huge pages. Most steps are builds, whose
# thousands of short compiler runs then take about a tenth less time.
HUGE_HEAP = ("GLIBC_TUNABLES=glibc.malloc.hugetlb=1"
             ":glibc.malloc.top_pad=0x800000")


def cpus() -> int:
    return len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Root:
    """The build root, or a layer that adds packages to its parent."""

    folder: Path
    parent: "Root | None" = None
    # Folders of the host, each with the name under /tmp that commands see.
    visitors: tuple[tuple[Path, Path], ...] = ()

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def stack(self) -> list["Root"]:
        """The build root, and each layer up to this one."""
        return [*(self.parent.stack if self.parent else []), self]

    @property
    def base(self) -> "Root":
        return self.stack[0]

    @cached_property
    def key(self) -> str:
        """Also tells this root from a later one with the same list."""
        return cache.key(self.folder.name, self._status)

    @cached_property
    def _status(self) -> str:
        return (self.tree / "var/lib/dpkg/status").read_text(errors="replace")

    def command(self, argv: Sequence[str | Path], *, forks: bool = True,
                share: Path | None = None,
                read_only: Sequence[Path] = ()) -> list[str]:
        """The host command that runs argv in the root, and dies with the lab.

        A command that forks gets a PID namespace, so its children die too.
        Any other keeps the process ID that the caller sees, and its signals.
        """
        environment = {
            "PATH": SEARCH_PATH,
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "TERM": os.environ.get("TERM", "dumb"),
            "CX3LAB_CACHE": str(CACHE_IN_ROOT),
            "CX3LAB_ORIGIN": str(ORIGIN),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        own_pids = ["--pid", "--kill-child", "--mount-proc"] if forks else []
        return [
            *DIES_WITH_PARENT, *host.unshare_command(), *own_pids,
            "env", "-i", *(f"{k}={v}" for k, v in environment.items()),
            str(SCRIPTS / "enter-root"),
            *(word for path in read_only for word in ("-r", str(path))),
            str(self.tree), str(CHECKOUT), str(cache_dir()), str(share or ""),
            *(str(path) for pair in self.visitors for path in pair), "--",
            *map(str, argv),
        ]

    def step(self, title: str, argv: Sequence[str | Path], log: Path,
             limit: float = 900) -> None:
        run_step(title, self.command(["env", HUGE_HEAP, *argv]), log, limit)

    def version(self, package: str) -> str:
        if not (version := self._installed(package)):
            raise LabError(f"{package} is not installed in {self.tree}")
        return version

    def _installed(self, package: str) -> str | None:
        _, _, rest = f"\n{self._status}".partition(f"\nPackage: {package}\n")
        record = re.search(r"^Status: .* installed$.*?^Version: (\S+)",
                           rest.partition("\n\n")[0], re.MULTILINE | re.DOTALL)
        return record[1] if record else None

    def with_packages(self, packages: Sequence[str],
                      title: str = "") -> "Root":
        """A root that also has these packages: a layer, if any is missing.

        A package is a name, a pattern of apt's or the path of a .deb file. The
        layer of a changed file replaces the earlier one.
        """
        if not (missing := self._missing(packages)):
            return self
        title = title or ", ".join(Path(each).name for each in missing)

        def build(folder: Path) -> None:
            layer.build(self, folder / "tree", missing, title)

        return Root(cache.entry(*self._layer_entry(missing), build,
                                about=title, sole=True), self)

    def has_layer(self, packages: Sequence[str]) -> bool:
        """Whether with_packages() has stored a layer for these."""
        return cache.is_finished(*self._layer_entry(self._missing(packages)))

    def _missing(self, packages: Sequence[str]) -> list[str]:
        return sorted({package for package in packages
                       if not self._installed(package)})

    def _layer_entry(self, missing: list[str]) -> tuple[str, list[str]]:
        return (f"layer-{cache.key(self.folder.name, *missing)}",
                [self.key, *layer.digests(missing)])

    def make_disk(self, content: Path, image: Path, size: str) -> None:
        """Write a sparse ext4 image of a cached folder."""
        image.unlink(missing_ok=True)
        self.step(f"writing {image.name}",
                  ["mke2fs", "-q", "-t", "ext4", "-O", "^has_journal",
                   "-E", "lazy_itable_init=0", "-d", in_root(content),
                   in_root(image), size], image.with_suffix(".log"))

    def guest_disk(self, packages: Sequence[str] = ()) -> Path:
        """The image of the guests' root file system, with these packages."""
        guests = self.with_packages(packages)
        # All versions of a layer share the name before their last key.
        lineage = (guests.folder.name.rpartition("-")[0] if guests.parent
                   else guests.folder.name)

        def build(folder: Path) -> None:
            self.base.make_disk(guests.tree, folder / "root.img",
                                "32G" if guests.parent else "8G")

        return cache.entry(f"disk-{cache.key(lineage)}", [guests.key], build,
                           about=f"the guests' copy of {guests.folder.name}",
                           sole=True) / "root.img"


def _bootstrap(folder: Path, packages: Sequence[str]) -> None:
    host.install_packages(folder / "host.log")
    host.check_subordinate_ids()
    say(f"installing Debian {SUITE} in {folder}; this happens once")
    # If the lab dies, mmdebstrap gets SIGTERM and not SIGKILL, since it has
    # mounts and a folder to clean up.
    run_step(f"installing Debian {SUITE}",
             ["setpriv", "--pdeathsig", "TERM", "setsid",
              str(SCRIPTS / "bootstrap-root"), str(folder / "tree"),
              SUITE, str(host.KEYRING), *packages],
             folder / "bootstrap.log", 3600)


def _listed(name: str) -> list[str]:
    return cache.read_list(SCRIPTS / f"packages-{name}.list")


def ensure_root(*, extra: bool = False) -> Root:
    """The build root, or its extra layer, with all that long runs need."""
    if extra:
        return kernels_root().with_packages(
            _listed("checks") + _listed("extra"), "the long runs' tools")
    packages = cache.read_list(SCRIPTS / "packages.list")
    host.check_namespaces()
    return Root(cache.entry("root", [SUITE, *packages],
                            lambda folder: _bootstrap(folder, packages),
                            about=f"the build root, of Debian {SUITE}"))


def kernels_root() -> Root:
    return ensure_root().with_packages(_listed("kernels"),
                                       "the rt and latest kernels")


def checks_root() -> Root:
    return ensure_root().with_packages(_listed("checks"), "the checks' tools")


def exec_root(packages: Sequence[str], shares: bool) -> Root:
    """The root of "cx3lab exec", which has the checks' tools in a checkout.

    Work in a shared folder is the user's own, so it downloads none of them,
    and uses the same layer of packages as the guests.
    """
    root = ensure_root()
    if IS_CHECKOUT and (not shares or (
            not packages and root.has_layer(_listed("checks")))):
        root = checks_root()
    return root.with_packages(packages)
