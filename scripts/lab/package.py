# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds the Debian package."""

import shutil
import tempfile
from pathlib import Path

from . import sync
from .paths import CHECKOUT, cache_dir, in_root
from .root import Root

PARTS = ("Kbuild", "Makefile", "dkms.conf", "README.md", "hw/cx3", "include",
         "scripts/install", "scripts/tests/system/programs")
BUILD = """
cd "$1/cx3"
dpkg-buildpackage --no-sign --build=binary
lintian --allow-root --pedantic --display-info \\
    --fail-on error,warning,info,pedantic ../*.changes
"""


def build_package(root: Root, target: Path) -> Path:
    """Puts the package in the folder target, if lintian finds nothing."""
    with tempfile.TemporaryDirectory(dir=cache_dir()) as name:
        folder = Path(name)
        sync.mirror(CHECKOUT, PARTS, folder / "cx3")
        shutil.copytree(CHECKOUT / "scripts/debian", folder / "cx3/debian")
        root.step("building the package",
                  ["sh", "-ec", BUILD, "sh", in_root(folder)],
                  cache_dir() / "package.log")
        (package,) = folder.glob("*.deb")
        target.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(package, target))
