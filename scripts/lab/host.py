# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The few things that the lab needs from the machine it runs on."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from .errors import LabError
from .progress import run_step, say

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def is_root() -> bool:
    return os.geteuid() == 0


def missing_packages() -> list[str]:
    programs = {"mmdebstrap": "mmdebstrap", "setpriv": "util-linux"}
    if not is_root():
        programs["newuidmap"] = "uidmap"
    missing = [package for program, package in programs.items()
               if not shutil.which(program)]
    if not KEYRING.exists():
        missing.append("debian-archive-keyring")
    return missing


def install_packages(log: Path) -> None:
    packages = missing_packages()
    if not packages:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends",
               *packages]
    if not is_root():
        raise LabError("some host packages are missing. Run:\n"
                       f"    sudo {shlex.join(install)}")
    say(f"installing {', '.join(packages)}")
    # One unreachable third-party source must not stop the installation.
    run_step("installing host packages",
             ["env", "DEBIAN_FRONTEND=noninteractive", "sh", "-c",
              f"apt-get update; {shlex.join(install)}"], log, 900)


def unshare_command() -> list[str]:
    """Starts a command with the right to mount and chroot."""
    return ["unshare", "--mount"] + ([] if is_root() else ["--map-root-user"])


def check_namespaces() -> None:
    probe = subprocess.run([*unshare_command(), "true"], text=True,
                           capture_output=True, timeout=60)
    if probe.returncode:
        raise LabError("the lab needs mount namespaces, and user namespaces "
                       f"unless it runs as root: {probe.stderr.strip()}")
