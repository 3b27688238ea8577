# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A Debian host with systemd, udev and its own disk, that can be rebooted."""

import subprocess
from contextlib import contextmanager

from lab.initramfs import AGENT_FILES
from lab.kernels import ensure_kernel
from lab.lab import Lab
from lab.options import Installation, Options
from lab.paths import SCRIPTS, in_root

AGENT_UNIT = """
[Service]
Type=idle
Environment=HOME=/root LANG=C.UTF-8
ExecStart=/usr/bin/python3 -IS -c "import sys; \\
    sys.path.append('/usr/local/lib'); from lab.agent import Agent; \\
    Agent('/dev/virtio-ports/agent').serve()"
[Unit]
Requires=dev-virtio\\x2dports-agent.device
After=dev-virtio\\x2dports-agent.device
"""
# On a busy host, emulation outlasts systemd's limits. The lab has its own.
NO_LIMITS = """
[Manager]
DefaultDeviceTimeoutSec=infinity
DefaultTimeoutStartSec=infinity
"""
COUNT_IPOIB = "ls /sys/class/net | grep -c ^ib"
IPOIB_INTERFACES = {"infiniband": 4, "mixed": 2, "ethernet": 0}
SHARE_MOUNT = "share /share 9p trans=virtio,msize=512000,cache=mmap 0 0\n"
# A small initramfs, since guests make it anew, but with mlx4_core in it.
INITRAMFS_FILES = {
    "conf.d/lab": "MODULES=list\nCOMPRESS=zstd\nCOMPRESSLEVEL=1\n",
    # While udev loads the 9p transport, a mount finds it without a device.
    "modules": "virtio_pci\nvirtio_blk\n9pnet_virtio\next4\nmlx4_core\n"}
# Daemons that would only slow the boot down.
MASKED = ("nfs-server.service", "nfs-client.target", "rpcbind.service",
          "rpcbind.socket", "opensm.service", "srp_daemon.service",
          "open-iscsi.service", "iscsid.service", "ldconfig.service",
          "getty.target", "timers.target", "systemd-firstboot.service",
          "systemd-hwdb-update.service", "systemd-logind.service")


class InstalledHost:
    """The lab is its boot loader, which reads /boot from the disk."""

    def __init__(self, folder, share, root, kernels=("lts", "rt")):
        self.root, self._kernels = root, kernels
        self._folder, self._share = folder, share
        self._disk = folder / "disk.img"
        subprocess.run(["cp", "--sparse=always", self.root.guest_disk(),
                        self._disk], check=True, timeout=600)
        self._write_files(self._lab_files() | self._initramfs_files())

    def release(self, kernel):
        return ensure_kernel(self.root, kernel).release

    @contextmanager
    def booted(self, kernel="lts", personality="infiniband", expect=()):
        release = self.release(kernel)
        image, initramfs = self._folder / "vmlinuz", self._folder / "initrd"
        self._debugfs([f"dump /boot/vmlinuz-{release} {image}",
                       f"dump /boot/initrd.img-{release} {initramfs}"])
        options = Options(
            kernel=kernel, driver="none", hcas=2, memory="2G",
            share=self._share, personality=personality,
            installation=Installation(self._disk, image, initramfs))
        with Lab(options, load_driver=False) as lab:
            lab.expect(*expect)
            (node,) = lab.nodes
            node.run("systemctl is-system-running --wait || true\n"
                     f"wait-until 120 '[ $({COUNT_IPOIB}) = "
                     f"{IPOIB_INTERFACES[personality]} ]'\nudevadm settle")
            try:
                yield node
            except AssertionError:
                lab.failed = True
                raise
            node.start("systemctl reboot")
            node.wait_for_exit(300)

    def _lab_files(self):
        files = {f"/usr/local/lib/lab/{name}": SCRIPTS / "lab" / name
                 for name in AGENT_FILES}
        files["/usr/local/bin/wait-until"] = SCRIPTS / "guest/bin/wait-until"
        texts = {"/etc/systemd/system/lab-agent.service": AGENT_UNIT,
                 "/etc/systemd/system/multi-user.target.d/lab.conf":
                 "[Unit]\nWants=lab-agent.service\n",
                 "/etc/systemd/system.conf": NO_LIMITS,
                 "/etc/fstab": SHARE_MOUNT,
                 **{f"/etc/systemd/system/{unit}": "" for unit in MASKED},
                 **{f"/etc/initramfs-tools/{name}": text
                    for name, text in INITRAMFS_FILES.items()}}
        for number, (path, text) in enumerate(texts.items()):
            files[path] = self._folder / f"text{number}"
            files[path].write_text(text)
        return files

    def _initramfs_files(self):
        settings = self._folder / "initramfs-tools"
        subprocess.run(["cp", "-R", self.root.tree / "etc/initramfs-tools",
                        settings], check=True, timeout=60)
        for name, text in INITRAMFS_FILES.items():
            (settings / name).write_text(text)
        files = {}
        for release in map(self.release, self._kernels):
            archive = self._folder / f"initrd.img-{release}"
            self.root.step("making an initramfs",
                           ["env", "TMPDIR=/tmp", "mkinitramfs",
                            "-d", in_root(settings), "-o", in_root(archive),
                            release], self._folder / "initramfs.log")
            files[f"/boot/{archive.name}"] = archive
        return files

    def _write_files(self, files):
        folders = ["/usr/local/lib/lab",
                   "/etc/systemd/system/multi-user.target.d"]
        self._debugfs([f"mkdir {folder}" for folder in folders] + [
            command for path, source in files.items()
            for command in (f"rm {path}", f"write {source} {path}")])

    def _debugfs(self, commands):
        subprocess.run(["debugfs", "-w", "-f", "-", self._disk], text=True,
                       input="\n".join(commands), capture_output=True,
                       check=True, timeout=300)
