# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loading, using and unloading the driver leaves nothing behind."""

import re

import pytest

from lab import kernel_log
from traffic import between_cards, switch_carries, verify_nvme_disk

pytestmark = pytest.mark.system_debug

# In one namespace, the two interfaces would talk through loopback.
PING_THE_SECOND_CARD = """
lab-ipoib
second=$(grep -lx 0 /sys/class/infiniband/mlx4_1/device/net/*/dev_port)
second=$(basename "${second%/*}")
ip netns add peer
ip link set "$second" netns peer up
ip -n peer address add 10.0.0.2/24 dev "$second"
wait-until 60 'ping -c 1 -W 2 -s 1000 10.0.0.2'
ip -n peer link set "$second" netns 1
ip netns delete peer
"""
ALLOW_MSI = "echo {} | tee /sys/bus/pci/devices/0000:0[12]:00.0/msi_bus"


def use(lab):
    (node,) = lab.nodes
    with switch_carries(lab, 2 * 1000):
        node.run(PING_THE_SECOND_CARD)
    for output in between_cards(node, "ibv_rc_pingpong --events --iters 20"):
        assert "20 iters in" in output


def use_behind_an_iommu(lab):
    group = "/sys/class/infiniband/mlx4_0/device/iommu_group"
    assert lab.nodes[0].run(f"cat {group}/type") == "DMA\n"
    use(lab)


def use_with_intx(lab):
    use(lab)
    lines = lab.nodes[0].run("grep -E 'mlx4|cx3' /proc/interrupts")
    assert re.fullmatch(r"( *\d+:( +\d+)+ +IO-APIC .*\n)+", lines)


def cycle(lab, times, work=use):
    (node,) = lab.nodes
    kernel_log.forget(node)
    for done in range(1, times + 1):
        lab.bring_up()
        work(lab)
        if done == times:
            verify_nvme_disk(node, node, 2)
        lab.take_down()
        assert node.run("ls /sys/class/infiniband") == ""
    assert kernel_log.complaints(node) == []
    if lab.options.checking_kernel and lab.options.kmemleak:
        assert node.run(kernel_log.LEAKS) == ""


@pytest.mark.lab(targets=["cx3-lts"], loaded=False)
def test_reload(lab):
    cycle(lab, 3)


@pytest.mark.long("machines")
@pytest.mark.lab(targets=["mlx4-lts"], loaded=False)
def test_reload_of_mlx4(lab):
    cycle(lab, 3)


@pytest.mark.long("machines")
@pytest.mark.every_kernel
@pytest.mark.lab(targets=["mlx4-lts", "cx3-lts", "cx3-debug"], loaded=False,
                 iommu=True, ports=1, short_queues=True)
def test_reload_behind_an_iommu(lab):
    cycle(lab, 3, use_behind_an_iommu)


@pytest.mark.debug_too
@pytest.mark.lab(loaded=False)
def test_reload_with_intx_only(lab):
    lab.nodes[0].run(ALLOW_MSI.format(0))
    cycle(lab, 1, use_with_intx)
    lab.nodes[0].run(ALLOW_MSI.format(1))


@pytest.mark.long("other-cards")
@pytest.mark.lab(loaded=False, intx=True)
def test_a_card_without_msix(lab):
    cycle(lab, 1, use_with_intx)
