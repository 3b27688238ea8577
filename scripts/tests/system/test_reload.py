# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Loading, using and unloading the driver leaves nothing behind."""

import re

import pytest

from lab import kernel_log
from traffic import between_nodes, ping, verify_nvme_disk


def use(lab):
    lab.run_everywhere("lab-ipoib")
    ping(*lab.nodes)
    for output in between_nodes(lab, "ibv_rc_pingpong --events --iters 20"):
        assert "20 iters in" in output


def use_behind_an_iommu(lab):
    group = "/sys/class/infiniband/mlx4_0/device/iommu_group"
    assert lab.run_everywhere(f"cat {group}/type") == ["DMA\n"] * 2
    use(lab)


def use_with_intx(lab):
    use(lab)
    for line in lab.run_everywhere("grep -E 'mlx4|cx3' /proc/interrupts"):
        assert re.fullmatch(r" *\d+:( +\d+)+ +IO-APIC .*\n", line)


def cycle(lab, times, work=use):
    for node in lab.nodes:
        kernel_log.forget(node)
    for done in range(1, times + 1):
        lab.bring_up()
        work(lab)
        if done == times:
            verify_nvme_disk(*lab.nodes, 2)
        lab.take_down()
        assert lab.run_everywhere("ls /sys/class/infiniband") == ["", ""]
    for node in lab.nodes:
        assert kernel_log.complaints(node) == []
    if lab.options.kernel == "debug":
        assert lab.run_everywhere(kernel_log.LEAKS) == ["", ""]


@pytest.mark.lab(nodes=2, hcas=1, loaded=False)
def test_reload(lab):
    cycle(lab, 3)


@pytest.mark.lab(nodes=2, hcas=1, loaded=False, iommu=True)
def test_reload_behind_an_iommu(lab):
    cycle(lab, 3, use_behind_an_iommu)


@pytest.mark.lab(nodes=2, hcas=1, loaded=False, intx=True)
def test_reload_with_intx_only(lab):
    cycle(lab, 1, use_with_intx)
