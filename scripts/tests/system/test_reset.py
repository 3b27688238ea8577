# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A card is reset underneath its device, and its users carry on."""

import json
import re
import time
from contextlib import ExitStack

import pytest

import storage
from faults import (DEVICE, FATAL_ERROR, PCI_ERROR, RESTORED, STARTED, STOPPED,
                    count_in_log, inject, leave_shared_folders, manage_briskly,
                    restores, suspend)
from traffic import between_cards

pytestmark = [pytest.mark.long("reset"), pytest.mark.lab(targets=["cx3-lts"])]

PINGPONG = "ibv_rc_pingpong --events --iters 20"
DISK_MIB = 4
TIMEOUT = ("got no answer", f"{STOPPED}: a command got no")


def fatal_error(lab, index):
    inject(lab, "fatal", f"card{index}")


def command_timeout(lab, index):
    """Whoever asked waits for the restore, and then gets an answer."""
    inject(lab, "delay-command", f"card{index}", "MAD_IFC")
    return lab.nodes[index].start(f"cat {DEVICE}/ports/1/state")


def pci_error(lab, index):
    lab.nodes[index].tell_qemu("pcie_aer_inject_error port0 MALF_TLP")


def sleep(lab, index):
    """Returns once the card has been stopped.

    The client must sleep first. SCSI waits for its requests before that, and
    iscsid is frozen by then, so an iSER disk whose server is away fails.
    """
    job = suspend(lab.nodes[index])
    deadline = time.monotonic() + 120
    while lab.model.cards()[f"card{index}"]["firmware"] != "boot":
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return job


def strike(lab, fault, indexes):
    with ExitStack() as stack:
        for index in indexes:
            stack.enter_context(restores(lab.nodes[index]))
        for job in [fault(lab, index) for index in indexes]:
            if job:
                job.finish(200)


@pytest.mark.lab(targets=["cx3-lts"], nodes=2, hcas=1, ports=1,
                 short_queues=True, timeout=3000)
def test_storage_carries_on(lab):
    """opensm runs on the server. The NVMe target uses SRQs."""
    server, client = lab.nodes
    lab.expect(*FATAL_ERROR, *PCI_ERROR, *TIMEOUT)
    leave_shared_folders(lab)
    manage_briskly(lab)
    lab.run_everywhere("lab-ipoib connected")
    server.run("modprobe nvmet-rdma use_srq=1")
    kinds = storage.nvme, storage.nfs, storage.srp, storage.iser
    with ExitStack() as stack:
        writers = [storage.Writer(client, path, DISK_MIB, "--rate_iops=20")
                   for path in [stack.enter_context(kind(client, server,
                                                         DISK_MIB))
                                for kind in kinds]]
        for fault in fatal_error, pci_error, command_timeout, sleep:
            for indexes in [1], [0], [1, 0]:
                print(fault.__name__, indexes, flush=True)
                strike(lab, fault, indexes)
                for writer in writers:
                    writer.carries_on()
                storage.settle_srp(writers[kinds.index(storage.srp)])
        for writer in writers:
            writer.stop()
    assert lab.run_everywhere(f"cat {DEVICE}/resets") == ["8\n", "8\n"]
    assert [count_in_log(node, STARTED) for node in lab.nodes] == [1, 1]


NETWORK = """
ip link set ib0 down
ip link set ib0 name first
ip link add link first name child type ipoib pkey 0x8001
ip netns add container
ip link set child netns container
ip -n container address add 10.1.0.{n}/24 dev child
ip -n container link set child up
ip link add bond0 type bond mode active-backup miimon 100
echo connected >/sys/class/net/first/mode
echo connected >/sys/class/net/ib1/mode
ip link set first master bond0
ip link set ib1 master bond0
ip address add 10.0.0.{n}/24 dev bond0
ip link set bond0 up
echo 'a description' >{device}/node_desc
"""
KEPT = ("ifindex", "ifname", "address", "master", "mtu")


def identity(node):
    interfaces = {each["ifname"]: each for where in ("", "-n container")
                  for each in json.loads(node.run(f"ip -j {where} address"))}
    # A bond has the hardware address of whichever member is active.
    del interfaces["bond0"]["address"]
    return (node.run(f"rdma dev\ncat {DEVICE}/node_desc"),
            [([interface.get(name) for name in KEPT],
              [each["local"] for each in interface["addr_info"]
               if each["scope"] == "global"])
             for interface in interfaces.values()])


def reach_the_other(node):
    for ping in ("ping -s 1900 10.0.0.1",
                 "ip netns exec container ping 10.1.0.1"):
        node.run(f"wait-until 120 '{ping} -c 1 -W 1'")


@pytest.mark.lab(targets=["cx3-lts"], nodes=2, hcas=1, cables=2,
                 short_queues=True)
def test_interfaces_stay_the_same(lab):
    """The child is in a partition that the port forgets with each reset."""
    lab.expect(*FATAL_ERROR)
    manage_briskly(lab, "other=0x0001, ipoib : ALL=full ;")
    for number, node in enumerate(lab.nodes, 1):
        node.run("modprobe bonding max_bonds=0"
                 + NETWORK.format(n=number, device=DEVICE))
    reach_the_other(lab.nodes[1])
    before = list(map(identity, lab.nodes))
    for indexes in [1], [0], [0, 1]:
        strike(lab, fatal_error, indexes)
        reach_the_other(lab.nodes[1])
        lab.run_everywhere("lab-wait-active")
        assert list(map(identity, lab.nodes)) == before
    assert "a description" in lab.nodes[0].run("smpquery -D nodedesc 0")


def test_a_reset_is_logged_and_counted(lab):
    """The device keeps its name, and the lab's own opensm carries on."""
    (node,) = lab.nodes
    lab.expect(*FATAL_ERROR)
    before = int(node.run(f"cat {DEVICE}/resets"))
    node.run("rdma dev set mlx4_0 name mine")
    strike(lab, fatal_error, [0])
    node.run("rdma dev set mine name mlx4_0\nlab-wait-active\n"
             "kill -0 $(cat /run/opensm.pid)\nsminfo | grep MASTER")
    assert int(node.run(f"cat {DEVICE}/resets")) == before + 1
    milliseconds = re.findall(
        rf"{RESTORED} (\d+) ms; the cause was: firmware reports a fatal error",
        node.run("dmesg"))
    # The card may not be touched for a second.
    assert int(milliseconds[-1]) >= 1000
    between_cards(node, PINGPONG)


def test_opensm_hears_of_its_own_port_by_a_trap(lab):
    """Its periodic sweeps, which can miss a reset, are turned off."""
    (node,) = lab.nodes
    lab.expect(*FATAL_ERROR)
    manage_briskly(lab, sweep_seconds=0)
    node.run("lab-wait-active")
    for _ in range(3):
        strike(lab, fatal_error, [0])
        node.run(f"wait-until 30 'grep -q ACTIVE {DEVICE}/ports/1/state'")
    between_cards(node, PINGPONG)
    lab.take_down()


@pytest.mark.lab(targets=["cx3-debug"], iommu=True, short_queues=True, ports=1)
@pytest.mark.parametrize("ending", ["destroy", "exit"])
def test_a_process_is_cut_off(lab, program, ending):
    """The model reports a doorbell that reaches the card or a later QP."""
    (node,) = lab.nodes
    lab.expect(*FATAL_ERROR)
    manage_briskly(lab)
    node.run("lab-wait-active")
    before = lab.model.cards()["card1"]["keys"]
    node.run(f"{program('dead_context')} {ending}")
    assert lab.model.cards()["card1"]["keys"] == before
    between_cards(node, PINGPONG)


@pytest.mark.lab(targets=["cx3-lts"], intx=True, profile="connectx2", seed=5)
def test_another_kind_of_card(lab):
    lab.expect(*FATAL_ERROR)
    strike(lab, fatal_error, [0])
    lab.run_everywhere("lab-wait-active")
    between_cards(lab.nodes[0], PINGPONG)
