# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The storage protocols, and the rarer modes of NVMe-oF and IPoIB."""

import itertools
import json
import re

import pytest

import storage
from faults import inject
from traffic import (MIB, address, fio, ping, switch_carries,
                     wait_for_listener)

pytestmark = [pytest.mark.long("upper-layers"), pytest.mark.every_kernel,
              pytest.mark.lab(nodes=2, hcas=1)]

DISK_MIB = 32
CONTROLLER = "/sys/class/nvme/nvme*"
PATTERNS = itertools.count(0x1badc0de)


@pytest.fixture(autouse=True)
def ipoib(lab):
    return lab.run_everywhere("lab-ipoib")[0].strip()


def verify(lab, path, options=""):
    """Each run has its own data, which an earlier run's cannot pass for."""
    data = f"--verify_pattern={next(PATTERNS):#x}"
    with switch_carries(lab, 2 * DISK_MIB * MIB):
        fio(lab.nodes[0], path, DISK_MIB, f"{data} {options}")
    return data


@pytest.mark.parametrize("attach", [storage.srp, storage.iser, storage.nfs])
def test_storage(lab, attach):
    with attach(*lab.nodes, DISK_MIB) as path:
        verify(lab, path)


@pytest.fixture
def nvme(lab):
    host, target = lab.nodes

    def connect(options="", srq=False):
        target.run(f"modprobe nvmet-rdma use_srq={int(srq)}\n"
                   f"lab-nvme export {address(target)} {DISK_MIB}")
        return host.run(
            f"lab-nvme connect {address(target)} {options}").strip()

    yield connect
    host.run("lab-nvme disconnect")
    target.run("lab-nvme unexport\nrmmod nvmet-rdma")


def busy_qps(lab):
    """Those of the host that have sent more than a connection needs."""
    card = lab.model.cards()["card0"]
    return sum(qp["service"] == "RC" and qp["sends_completed"] > 50
               for qp in card["qps"])


def test_nvme_with_many_queues_and_polled_ones(lab, nvme):
    disk = nvme("--nr-write-queues 2 --nr-poll-queues 2")
    assert lab.nodes[0].run(f"cat {CONTROLLER}/queue_count") == "7\n"
    for cpu in (0, 1):
        verify(lab, disk, f"--cpus_allowed={cpu}")
    before = busy_qps(lab)
    assert before >= 4
    for cpu in (0, 1):
        verify(lab, disk, f"--cpus_allowed={cpu} --ioengine=io_uring --hipri")
    assert busy_qps(lab) >= before + 2


def test_nvme_target_with_srqs(lab, nvme):
    verify(lab, nvme(srq=True))
    srqs = lab.model.cards()["card1"]["srqs"]
    assert sum(srq["taken"] for srq in srqs) >= 2 * DISK_MIB * 8


def test_nvme_reconnects_with_its_data(lab, nvme):
    host, target = lab.nodes
    disk = nvme("--reconnect-delay 1")
    data = verify(lab, disk)
    target.run("cd /sys/kernel/config/nvmet\nrm ports/1/subsystems/*")
    host.run(f"wait-until 60 'grep -q connecting {CONTROLLER}/state'")
    target.run("cd /sys/kernel/config/nvmet\n"
               'ln -s "$PWD"/subsystems/* ports/1/subsystems')
    host.run(f"wait-until 60 'grep -q live {CONTROLLER}/state'")
    with switch_carries(lab, DISK_MIB * MIB):
        fio(host, disk, DISK_MIB, f"{data} --verify_only")


def copy_over_tcp(sender, receiver, destination):
    """Returns how many bytes went, once their checksums match."""
    listener = receiver.start("busybox nc -l -p 5000 -e sh -c "
                              "'sha256sum >/tmp/sum'")
    wait_for_listener(receiver, 5000)
    sent = sender.run(f"head -c {4 * MIB} /dev/urandom | "
                      f"tee /tmp/data >/dev/tcp/{destination}/5000\n"
                      "sha256sum </tmp/data")
    listener.finish()
    assert receiver.run("cat /tmp/sum") == sent
    return 4 * MIB


def test_ipoib_offloads_checksums_and_large_sends(lab, ipoib):
    sender, receiver = lab.nodes

    def packets_posted():
        (link,) = json.loads(sender.run(f"ip -json -s link show {ipoib}"))
        return link["stats64"]["tx"]["packets"]

    features = sender.run(f"ethtool --show-features {ipoib}")
    for feature in ("rx-checksumming", "tx-checksum-ipv4",
                    "tx-tcp-segmentation"):
        assert re.search(rf"{feature}: on", features)
    # The receiver's kernel then checks what the sender's card computed.
    receiver.run(f"ethtool --features {ipoib} rx off")
    before = packets_posted()
    size = copy_over_tcp(sender, receiver, address(receiver))
    assert packets_posted() - before < size // 2044 // 2
    assert "TcpInCsumErrors" not in receiver.run("nstat --ignore")
    receiver.run(f"ethtool --features {ipoib} rx on")


@pytest.mark.lab(targets=["cx3-lts"], nodes=2, hcas=1)
def test_ipoib_goes_down_with_an_interrupt_pending(lab, ipoib):
    """IPoIB arms its CQ as it stops, and not again when it starts.

    The driver repeats a lost interrupt after a second or two, which makes it
    a late one. A busy host may miss that window, which the KUnit suite
    cx3_handler cannot.
    """
    sender, receiver = lab.nodes
    ping(sender, receiver)
    inject(lab, "lose-interrupts", "card1", 1)
    sender.start(f"ping -c 1 -W 0.1 {address(receiver)}").wait()
    receiver.run(f"ip link set {ipoib} down\n"
                 "wait-until 60 \"cx3ctl dump | jq -e '.cards.card1 | "
                 ".interrupts_to_lose == 0 and "
                 "all(.eqs[]; .consumer == .producer)'\"\n"
                 "lab-ipoib")
    ping(sender, receiver)


def test_ipoib_child_interfaces(lab, ipoib):
    first, second = lab.nodes
    first.run("printf '%s=%s,ipoib:ALL=full;\\n' Default 0x7fff A 0x11 B 0x12 "
              ">/etc/opensm/partitions.conf\n"
              "kill -HUP $(cat /run/opensm.pid)")

    def join(node, pkey, host_number):
        node.run(f"""
            ip link add link {ipoib} name child{pkey} type ipoib pkey {pkey}
            ip address add 10.1.0.{host_number}/24 dev child{pkey}
            ip link set child{pkey} up
            wait-until 60 'grep -qx up /sys/class/net/child{pkey}/operstate'
            """)

    join(first, "0x8011", 1)
    join(second, "0x8012", 3)
    assert first.start("ping -c 1 -W 3 10.1.0.3").wait() == 1
    second.run("ip link delete child0x8012")
    join(second, "0x8011", 2)
    with switch_carries(lab, 4 * MIB):
        copy_over_tcp(first, second, "10.1.0.2")
    lab.run_everywhere("ip link delete child0x8011")
