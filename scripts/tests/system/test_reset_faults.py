# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whatever else goes wrong during a restore ends cleanly."""

import itertools
import json
import os
import re

import pytest

from faults import (DRIVER, FATAL_ERROR, PCI_ERROR, STARTED, STOPPED,
                    choose_allocations, count_in_log, inject,
                    leave_shared_folders, refused, restarts, restores, suspend)
from lab import kernel_log
from traffic import between_cards

# No subnet manager runs, since its packets would cause commands too.
pytestmark = [pytest.mark.long("reset-faults"),
              pytest.mark.lab(targets=["cx3-debug"], iommu=True, sm=False,
                              ports=1, short_queues=True, trace=True,
                              timeout=3000)]

SECOND_FUNCTION = "0000:02:00.0"
SECOND_DEVICE = "/sys/class/infiniband/mlx4_1"
FAILED_RESTORE = (*FATAL_ERROR, f"{SECOND_FUNCTION}: cannot .*: -",
                  "got no answer", f"{STOPPED}: a command got no")
TIMES = "/sys/kernel/debug/failslab/times"
# Well below a command's timeout.
PROMPT_SECONDS = 25


def start_subnet(node):
    """The interface ib1 is down while opensm configures the ports.

    A burst of port events makes joins fail, and ib_ipoib can free a group
    whose join is failing. Documentation/driver/reset.rst describes that race.
    """
    node.run("ip link set ib1 down\nlab-sm start\nlab-wait-active")


def start_ipoib(node):
    start_subnet(node)
    node.run("ip link set ib1 up\n"
             "wait-until 60 'grep -qx up /sys/class/net/ib1/operstate'")


@pytest.fixture
def node(lab):
    """It has a kernel object of each kind. Afterwards the cards must work."""
    (node,) = lab.nodes
    lab.expect(*FAILED_RESTORE)
    kernel_log.forget(node)
    start_ipoib(node)
    node.run("lab-sm stop")
    yield node
    inject(lab, "heal")
    start_subnet(node)
    between_cards(node, "ibv_rc_pingpong --events --iters 20")
    node.run("lab-sm stop")


def holdings(lab):
    card = lab.model.cards()["card1"]
    return (card["keys"], card["icm_pages"],
            [len(card[kind]) for kind in ("eqs", "cqs", "srqs", "qps")])


def steps_of_a_restore(lab):
    """Of a run of one command, only the first and the last are of interest."""
    with lab.model.trace.open() as trace:
        trace.seek(0, os.SEEK_END)
        with restores(lab.nodes[0]):
            inject(lab, "fatal", "card1")
        records = [json.loads(line) for line in trace if line.endswith("\n")]
    names = [each["name"] for each in records if each["type"] == "command"]
    names = names[names.index("QUERY_FW"):]
    return [(index + 1, name) for index, name in enumerate(names)
            if names[max(index - 1, 0):index + 2] != [name] * 3]


def test_a_fault_at_each_command(lab, node):
    """Refusals and fatal errors take turns."""
    lab.expect(refused(r"\w+"))
    start_ipoib(node)
    node.run("modprobe cx3_verbs name=send_with_invalidate srq=1\nlab-sm stop")
    before = holdings(lab)
    steps = steps_of_a_restore(lab)
    failures = 0
    for (step, name), fault in zip(steps,
                                   itertools.cycle(["fail-command", "fatal"])):
        kernel_log.forget(node)
        with restores(node):
            inject(lab, "fatal", "card1")
            inject(lab, fault, "card1", step)
        inject(lab, "heal")
        log = node.run("dmesg --notime")
        failures += "cannot " in log
        assert not re.search(STARTED, log), name
        assert lab.new_problems() == [], name
        assert holdings(lab) == before or "cannot " not in log, name
    print(f"{failures} of {len(steps)} faults ended a restore")
    assert failures > 30
    node.run("rmmod cx3_verbs")


def test_a_restore_needs_no_memory(lab, node):
    """More and more allocations fail, until all that are made meanwhile do."""
    choose_allocations(node, 32)
    for count in (4 ** power for power in itertools.count()):
        start_ipoib(node)
        # Nothing polls or arms the send CQ for so few packets.
        node.run("ping -6 -c 1 -W 1 -I ib1 ff02::1 || true\nlab-sm stop")
        with restores(node):
            node.run(f"echo {count} >{TIMES}\n"
                     f"echo 100 >$(dirname {TIMES})/probability\n"
                     "cx3ctl fatal card1")
        left = int(node.run(f"echo 0 >$(dirname {TIMES})/probability\n"
                            f"cat {TIMES}"))
        if left:
            break
    print(f"a reset brings {count - left} allocations")
    assert count > 1
    assert count_in_log(node, "cannot ") == 0


def test_a_pci_error_while_the_card_is_down(lab, node):
    lab.expect(*PCI_ERROR)
    with restores(node):
        inject(lab, "fatal", "card1")
        node.run(f"wait-until 60 'dmesg | grep -q \"{STOPPED}\"'")
        node.tell_qemu("pcie_aer_inject_error port1 MALF_TLP")
        node.run("wait-until 60 'dmesg | grep -q \"recovery successful\"'")
    assert count_in_log(node, STARTED) == 0


def test_unbinding_ends_a_restore(lab, node):
    inject(lab, "fatal", "card1")
    inject(lab, "delay-command", "card1", "SW2HW_CQ")
    node.run("wait-until 60 \"cx3ctl dump | jq -e '.cards.card1 | "
             ".last_faulted_command == \\\"SW2HW_CQ\\\" and "
             ".commands_until_fault == 0'\"")
    asker = node.start(f"cat {SECOND_DEVICE}/ports/1/state")
    node.run(f"echo {SECOND_FUNCTION} >{DRIVER}/unbind", PROMPT_SECONDS)
    asker.wait(PROMPT_SECONDS)
    node.run(f"echo {SECOND_FUNCTION} >{DRIVER}/bind")


def test_a_card_that_keeps_failing_gets_a_new_device(lab, node):
    lab.expect(refused("INIT_HCA"))
    node.run("rdma dev set mlx4_1 name mine")
    with restarts(node):
        node.run("cx3ctl fatal card1\n"
                 "while [ -e /sys/class/infiniband/mine ]; do\n"
                 "    cx3ctl fail-command card1 INIT_HCA\n"
                 "    sleep 0.1\n"
                 "done\ncx3ctl heal")
    assert count_in_log(node, "got no answer") == 0
    assert count_in_log(node, "cannot open the adapter") >= 3
    node.run("rdma dev set mine name mlx4_1")


def test_a_suspend_while_the_card_is_down(lab, node):
    leave_shared_folders(lab)
    with restores(node):
        inject(lab, "fatal", "card1")
        node.run(f"wait-until 60 'dmesg | grep -q \"{STOPPED}\"'")
        suspend(node).finish(120)
    assert count_in_log(node, STARTED) == 0


def test_nothing_has_leaked(lab):
    lab.take_down()
    assert lab.nodes[0].run(kernel_log.LEAKS) == ""
