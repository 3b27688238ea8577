# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Install, switch, reboot, use, upgrade, switch back and remove."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from checks.package import build_packages
from installed_host import InstalledHost
from lab import debian12
from lab.paths import CHECKOUT, SCRIPTS, cache_dir
from lab.root import ensure_root
from lab.version import version
from traffic import client_and_server

pytestmark = pytest.mark.long("installation", root="extra")

FIRST, SECOND = "0000:01:00.0", "0000:02:00.0"
BUILD_SECONDS = 1800
# The guest runs the real build, but finds its objects in a compiler cache
# that the host has filled. Emulated compiling takes a quarter of an hour.
CACHED = ("export PATH=/usr/lib/ccache:$PATH CCACHE_DIR=/share/ccache "
          "CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime "
          "CCACHE_COMPILERCHECK=none CCACHE_NOHASHDIR=1 CCACHE_NOSTATS=1 "
          "CCACHE_TEMPDIR=/tmp\n")
DKMS_BUILD = f"/var/lib/dkms/cx3/{version()}/build"
CLONE = "/root/cx3"
NAMES = "ls /sys/class/infiniband /sys/class/net"


@pytest.fixture
def host(share):
    with tempfile.TemporaryDirectory(dir=cache_dir()) as folder:
        yield InstalledHost(Path(folder), share, ensure_root(extra=True))


@pytest.fixture
def debian_12_host(share):
    """Only the kernel, its headers and its compiler are Debian 12's."""
    root = debian12.with_kernel(ensure_root(extra=True))
    with tempfile.TemporaryDirectory(dir=cache_dir()) as folder:
        yield InstalledHost(Path(folder), share, root, [debian12.KERNEL])


def fill_compiler_cache(host, share, mount_point, folder, kernel="lts"):
    """The cache goes by paths, so this builds where the guest will."""
    script = f"""{CACHED}
        mount -t tmpfs tmpfs {mount_point}
        mkdir -p {folder}
        cp -R Kbuild Makefile hw include {folder}
        cd {folder}
        make -j$(nproc) KDIR=/lib/modules/{host.release(kernel)}/build"""
    subprocess.run(host.root.command(["sh", "-ec", script], share=share),
                   check=True, stdout=subprocess.DEVNULL, timeout=900)


def drivers(node):
    return node.run(f"cd /sys/bus/pci/devices\nreadlink {FIRST}/driver "
                    f"{SECOND}/driver | xargs basename -a").split()


def use(node):
    """IPoIB is there with no further step, and the cards can talk."""
    names = node.run("ls /sys/class/infiniband").split()
    node.run("setsid opensm --timeout 2000 </dev/null >/dev/null 2>&1 &")
    for card in (FIRST, SECOND):
        node.run(f"cd /sys/bus/pci/devices/{card}\n"
                 "wait-until 120 'grep -q ACTIVE infiniband/*/ports/1/state'")
    first, second = (node.run(f"ls /sys/bus/pci/devices/{card}/net").split()[0]
                     for card in (FIRST, SECOND))
    node.run(f"""
        ip netns add peer
        ip link set {second} netns peer up
        ip -n peer address add 10.0.0.2/24 dev {second}
        ip address add 10.0.0.1/24 dev {first}
        ip link set {first} up
        wait-until 60 'ping -c 1 -W 1 10.0.0.2'
        ip link set {first} down
        ip -n peer link set {second} netns 1""")
    for output in client_and_server(
            node, f"ibv_rc_pingpong -c -n 20 -d {names[0]} 127.0.0.1",
            node, f"ibv_rc_pingpong -c -n 20 -d {names[1]}"):
        assert "20 iters in" in output
    node.run("pkill opensm\nwait-until 60 '! pgrep opensm'")


def boot_with_ethernet_ports(host):
    """As if someone had changed firmware's settings since the switch."""
    for personality, names in [("mixed", ["enp1s0d1"]),
                               ("ethernet", ["enp1s0", "enp1s0d1"])]:
        with host.booted(personality=personality) as node:
            assert drivers(node) == ["ib_cx3"] * 2
            assert node.run(f"ls /sys/bus/pci/devices/{FIRST}/net | "
                            "grep ^en").split() == names


def live_through_it(host, install, remove, rebuild=None):
    with host.booted() as node:
        assert "mlx4_core" in node.run("lsinitramfs /boot/initrd.img-"
                                       "$(uname -r)")
        names = node.run(NAMES)
        assert names.split().count("ibp1s0") == 2, "a device and its port"
        node.run(CACHED + install, BUILD_SECONDS)
        assert drivers(node) == ["mlx4_core"] * 2

    with host.booted() as node:
        assert drivers(node) == ["mlx4_core"] * 2, "installing alone"
        node.run(f"cx3-switch cx3 {FIRST}")
        assert drivers(node) == ["ib_cx3", "mlx4_core"]
        node.run("cx3-switch cx3 all")
        assert node.run(NAMES) == names

    # With no card left to mlx4, only our udev rule can load IPoIB.
    with host.booted() as node:
        assert drivers(node) == ["ib_cx3"] * 2
        assert node.run(NAMES) == names
        use(node)

    # A new kernel, for which the module has not been built.
    with host.booted("rt") as node:
        assert drivers(node) == ["mlx4_core"] * 2
        assert node.run(NAMES) == names
        assert "does not load" in node.run("journalctl -b -u cx3-switch")
        if rebuild:
            node.run(f"{CACHED}{rebuild}\ncx3-switch apply", BUILD_SECONDS)
            assert drivers(node) == ["ib_cx3"] * 2

    if rebuild:
        boot_with_ethernet_ports(host)

    with host.booted() as node:
        node.run(f"cx3-switch mlx4 {SECOND}")
        assert drivers(node) == ["ib_cx3", "mlx4_core"]
        node.run(remove, BUILD_SECONDS)
        assert drivers(node) == ["mlx4_core"] * 2
        assert node.run(NAMES) == names
        assert node.run("find /etc /usr/sbin /usr/lib/udev /usr/lib/systemd "
                        "/usr/lib/modules/*/updates /usr/src /usr/share/man "
                        "-maxdepth 3 -name '*cx3*' 2>/dev/null || true") == ""


def test_from_the_package(host, share):
    package = build_packages(host.root, share)["cx3-dkms"]
    for kernel in ("lts", "rt"):
        fill_compiler_cache(host, share, "/var/lib/dkms", DKMS_BUILD, kernel)
    # DKMS builds for each kernel that has headers, and when headers arrive.
    rt, latest = (f"/lib/modules/{host.release(kernel)}/build"
                  for kernel in ("rt", "latest"))
    live_through_it(
        host, f"rm {latest}\nmv {rt} {rt}.later\n"
        f"dpkg -i /share/{package.name}", "dpkg --purge cx3-dkms",
        f"mv {rt}.later {rt}\n/etc/kernel/header_postinst.d/dkms $(uname -r)")


def test_dkms_on_debian_12s_kernel(debian_12_host, share):
    host, kernel = debian_12_host, debian12.KERNEL
    package = build_packages(ensure_root(extra=True), share)["cx3-dkms"]
    fill_compiler_cache(host, share, "/var/lib/dkms", DKMS_BUILD, kernel)
    others = " ".join(f"/lib/modules/{host.release(other)}/build"
                      for other in ("lts", "rt", "latest"))
    with host.booted(kernel) as node:
        assert node.run("uname -r").startswith("6.1.")
        node.run(f"{CACHED}rm {others}\ndpkg -i /share/{package.name}",
                 BUILD_SECONDS)
        assert "warning" not in node.run(
            "cat /var/lib/dkms/cx3/*/$(uname -r)/*/log/make.log")
        node.run("cx3-switch cx3 all")
        # DKMS reads the release of an older kernel, and builds nothing.
        refusal = node.run(
            "mkdir /lib/modules/5.15.0\n"
            "ln -s ../$(uname -r)/build /lib/modules/5.15.0\n"
            f"! dkms build cx3/{version()} -k 5.15.0 2>&1")
        assert refusal.count("needs Linux 6.1 or later, not 5.15.0") == 1
    with host.booted(kernel) as node:
        assert drivers(node) == ["ib_cx3"] * 2
        use(node)
        node.run("dpkg --purge cx3-dkms", BUILD_SECONDS)
        assert drivers(node) == ["mlx4_core"] * 2


def test_from_a_clone(host, share):
    """The repository has the checkout as it is, committed or not."""
    git = (f"git --git-dir={share}/cx3.git --work-tree={CHECKOUT} "
           "-c user.name=lab -c user.email=lab")
    subprocess.run(f"git init -q --bare {share}/cx3.git && {git} add -A && "
                   f"{git} commit -q -m checkout", shell=True, check=True,
                   cwd=CHECKOUT, timeout=300)
    fill_compiler_cache(host, share, "/root", CLONE)
    live_through_it(host, f"git clone -q file:///share/cx3.git {CLONE}\n"
                    f"cd {CLONE}\nmake -j2\nmake install",
                    f"make -C {CLONE} uninstall")


def test_disks_do_not_wait_for_a_slow_card(host, share):
    """A disk of fstab that is 90 seconds late ends a boot in a rescue shell.

    In place of cx3-switch, the service runs a script that lasts until systemd
    has the disk.
    """
    shutil.copy(SCRIPTS / "install/cx3-switch.service", share)
    with host.booted() as node:
        node.run("""
            install -D /dev/null /etc/cx3/cards
            printf '#!/bin/sh\\nwait-until 120 "%s"\\n' \\
                'systemctl is-active dev-vda.device' >/usr/sbin/cx3-switch
            chmod +x /usr/sbin/cx3-switch
            cp /share/cx3-switch.service /etc/systemd/system
            systemctl add-wants sysinit.target cx3-switch.service""")
    with host.booted() as node:
        assert node.run("systemctl show -P ActiveState "
                        "cx3-switch").strip() == "active"
