# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fails each allocation, command and reply in turn, in probe and in verbs."""

import pytest

from faults import DRIVER, FUNCTION, PROBE_FAILED, choose_allocations
from lab import kernel_log
from reports import read_report
from sweeps import ANY_REFUSAL, failing_allocation, failing_command, sweep

# No subnet manager runs, since its packets would cause commands too.
# With fewer CPUs an EQ is too large for a block, and takes 1,024 pages.
pytestmark = [pytest.mark.long("unwinding"),
              pytest.mark.lab(targets=["cx3-debug"], iommu=True, sm=False,
                              cpus=3, ports=1, short_queues=True)]

ANY_DEPTH = 32
# Takes in what the driver calls for, but not each sysfs file of ib_core's.
SHALLOW = 7
# Behind an IOMMU a DMA block is many pages, but has one array that lists them.
NO_PAGES = "echo 1 >/sys/kernel/debug/fail_page_alloc/stacktrace-depth"
ONLY_DMA_BLOCKS = f"""
cd /sys/kernel/debug/failslab
echo {SHALLOW + 1} >stacktrace-depth
grep -F '[ib_cx3]' /proc/kallsyms | sort |
    grep -A 1 -P ' cx3_area_alloc(_pages)?\\t' >/tmp/range
echo 0x$(head -n 1 /tmp/range | cut -d' ' -f1) >require-start
echo 0x$(tail -n 1 /tmp/range | cut -d' ' -f1) >require-end
"""
BIND = f"echo {FUNCTION} >{DRIVER}/bind"
UNBIND = f"echo {FUNCTION} >{DRIVER}/unbind"
CREATE = "exec modprobe cx3_verbs name=send_with_invalidate srq=1"


def holdings(lab):
    return [(card["keys"], card["icm_pages"],
             [len(card[kind]) for kind in ("cqs", "srqs", "qps")])
            for card in lab.model.cards().values()]


def unaffected_verbs(lab, case, fault):
    """Sweeps every verb, and returns those that no fault made fail."""
    before = holdings(lab)
    failures = read_report(case("unwinding", fault))
    print(failures)
    assert holdings(lab) == before
    return {verb for verb, count in failures.items() if count.startswith("0 ")}


@pytest.mark.parametrize("fault, without", [
    ("allocations", {"PD", "group", "window"}),
    ("commands", {"context", "PD"}),
    ("replies", {"group"})],
    ids=["allocations", "commands", "replies"])
def test_user_verbs(lab, case, fault, without):
    if fault == "commands":
        lab.expect(ANY_REFUSAL)
    choose_allocations(lab.nodes[0], SHALLOW)
    assert unaffected_verbs(lab, case, fault) <= without


def test_user_verbs_with_deep_allocations(lab, case):
    """Reaches into the DMA layer, but may step over any one allocation.

    At this depth the allocators' own needs count too, and they differ from
    one attempt to the next. A region cannot do without its very first
    allocation, so its failure shows that faults strike at all.
    """
    choose_allocations(lab.nodes[0], ANY_DEPTH)
    assert "region" not in unaffected_verbs(lab, case, "allocations")


@pytest.mark.parametrize(
    "fault", [failing_allocation, *map(failing_command, ["card0", "card1"])],
    ids=["allocations", "sender-commands", "receiver-commands"])
def test_kernel_verbs(lab, fault):
    (node,) = lab.nodes
    node.run("lab-sm start\nlab-wait-active\nlab-sm stop")
    choose_allocations(node, ANY_DEPTH)
    before = holdings(lab)

    def check(failed):
        if not failed:
            node.run("rmmod cx3_verbs")
        assert holdings(lab) == before

    sweep(lab, fault, CREATE, check)


def test_the_verbs_have_leaked_nothing(lab):
    lab.take_down()
    assert lab.nodes[0].run(kernel_log.LEAKS) == ""


def probe_case(kind, *values):
    """Each kind is a part of its own, to keep the parts under an hour."""
    return pytest.param(*values, id=kind,
                        marks=pytest.mark.long(f"probe-{kind}"))


@pytest.mark.parametrize("fault, choice", [
    probe_case("allocations", failing_allocation, NO_PAGES),
    probe_case("dma", failing_allocation, NO_PAGES + ONLY_DMA_BLOCKS),
    probe_case("commands", failing_command("card0"), "")])
def test_probe(lab, fault, choice):
    """Without upper layers, which would go on issuing commands."""
    (node,) = lab.nodes
    lab.expect(f"{FUNCTION}: cannot .*: -", PROBE_FAILED,
               "cannot enable the PCI function")
    choose_allocations(node, SHALLOW)
    node.run(f"{choice}\nrmmod ib_ipoib rdma_ucm rdma_cm ib_cm ib_umad\n"
             f"{UNBIND}\ndmesg --clear")

    def check(failed):
        log = node.run(f"{'' if failed else UNBIND}\ndmesg --read-clear")
        # By custom, a driver leaves it to the PCI core to report ENOMEM.
        steps = log.count(f"ib_cx3 {FUNCTION}: cannot ")
        assert steps == failed or not steps and "error -12" in log, log
        card = lab.model.cards()["card0"]
        assert (card["firmware"], card["icm_pages"]) == ("boot", 0)

    sweep(lab, fault, BIND, check)
    lab.is_up = False
    assert node.run(f"lab-driver unload\n{kernel_log.LEAKS}") == ""
