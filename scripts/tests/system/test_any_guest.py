# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Machines come and go, and need not be the lab's or run Linux."""

import re
import subprocess
from contextlib import contextmanager

import pytest

from lab.logwatch import LogWatch
from lab.root import ensure_root
from traffic import ping, switch_carries, wait_for_listener

pytestmark = pytest.mark.long("any-guest")

LINES = 4000
# Debian's iPXE has no checksums, so the file is a script that checks itself.
FILE = "".join(["#!ipxe\nset n:int32 0\n",
                *(f"inc n && iseq ${{n}} {n + 1}\n" for n in range(LINES)),
                # The console holds the end of the last line back.
                "echo counted ${n}\necho rebooting\nreboot\n"])
IPXE_SCRIPT = """#!ipxe
set net0/ip 10.0.0.9
set net0/netmask 255.255.255.0
ifopen net0
iflinkwait --timeout 60000 net0
chain http://10.0.0.1:8000/file
"""


@contextmanager
def own_machine(lab, card, console, arguments):
    printed = subprocess.check_output(
        [lab.model.folder / "cx3sim", "--dir", lab.model.folder,
         "--qemu-args", str(card), "--memory", "256M"], text=True, timeout=30)
    qemu = subprocess.Popen(
        ["qemu-system-x86_64", "-nodefaults", "-nographic", "-serial",
         f"file:{console}", *printed.split(), *arguments],
        stdin=subprocess.DEVNULL)
    try:
        yield
    finally:
        qemu.kill()
        qemu.wait(30)


def serve_ipxe(lab, share, tmp_path):
    (server,) = lab.nodes
    # iPXE reboots with its card running. A packet can arrive while QEMU remaps
    # memory or has turned bus mastering off, before it resets the card.
    lab.expect("violation: card1: stray-dma: ")
    (share / "file").write_text(FILE)
    script, console = tmp_path / "script", tmp_path / "console"
    script.write_text(IPXE_SCRIPT)
    serving = server.start("python3 -m http.server --bind 10.0.0.1 8000")
    wait_for_listener(server, 8000)

    fetched = LogWatch(console, re.compile(f"counted {LINES}"))
    tree = ensure_root().with_packages(["ipxe"]).tree
    ipxe = ["-kernel", tree / "usr/lib/ipxe/ipxe.lkrn", "-initrd", script]
    with (switch_carries(lab, 2 * len(FILE)),
          own_machine(lab, 1, console, ipxe)):
        for _ in range(2):
            assert fetched.wait(120), console.read_text(errors="replace")
    serving.terminate()


@pytest.mark.lab(targets=["cx3-lts"], hcas=1, spare_cards=1, ipoib=True,
                 allow="all")
def test_ipxe_fetches_a_file_and_again_after_a_reboot(lab, share, tmp_path):
    serve_ipxe(lab, share, tmp_path)


@pytest.mark.lab(targets=["mlx4-lts"], hcas=1, spare_cards=1, ethernet=True,
                 personality="ethernet", allow="all")
def test_ipxe_does_the_same_over_ethernet(lab, share, tmp_path):
    serve_ipxe(lab, share, tmp_path)


@pytest.mark.lab(nodes=3, hcas=1, cpus=1, ipoib=True)
@pytest.mark.parametrize("ending", ["reboot", "kill"])
def test_a_guest_returns_without_disturbing_the_others(lab, ending):
    first, second, third = lab.nodes
    ping(first, third)
    ping(first, second)
    steady = first.start(
        "touch /run/pinging\n"
        "while [ -e /run/pinging ]; do\n"
        "    ping -c 1 -W 30 10.0.0.2 >/dev/null\n"
        "    echo answered; sleep 0.2\n"
        "done")
    busy = third.start("ping -f -s 2000 10.0.0.1")
    first.run("wait-until 60 'test -e /run/pinging'")
    if ending == "reboot":
        third.start("busybox reboot -f")
        third.wait_for_exit(120)

    third = lab.restart(2)
    third.run("lab-driver load\nlab-wait-active\nlab-ipoib")
    ping(third, first)
    ping(third, second)
    first.run("rm /run/pinging")
    assert steady.finish().count("answered") > 5
    assert "PING" in busy.output
