# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fails each allocation and each command in turn, in probe and in verbs."""

import itertools
from contextlib import contextmanager

import pytest

from faults import DRIVER, FUNCTION, inject
from lab import kernel_log
from reports import read_report

pytestmark = [pytest.mark.long,
              pytest.mark.lab(targets=["cx3-debug"], iommu=True, sm=False,
                              ports=1, short_queues=True)]

# Whatever has the driver among its last few callers.
CHOOSE_ALLOCATIONS = """
read -r _ size _ _ _ start _ < <(grep '^ib_cx3 ' /proc/modules)
cd /sys/kernel/debug
echo 0 >fail_page_alloc/min-order
for kind in failslab fail_page_alloc; do
    echo 0 >$kind/verbose
    echo N >$kind/ignore-gfp-wait
    echo {depth} >$kind/stacktrace-depth
    echo $start >$kind/require-start
    printf '%#x' $((start + size)) >$kind/require-end
done
"""
BIND = f"echo {FUNCTION} >{DRIVER}/bind"
UNBIND = f"echo {FUNCTION} >{DRIVER}/unbind"


def holdings(lab):
    return [(card["keys"], card["icm_pages"],
             [len(card[kind]) for kind in ("cqs", "srqs", "qps")])
            for card in lab.model.cards().values()]


@pytest.mark.parametrize("fault, without", [
    ("allocations", {"PD"}), ("commands", {"context", "PD"})],
    ids=["allocations", "commands"])
def test_create_verbs(lab, case, fault, without):
    lab.nodes[0].run(CHOOSE_ALLOCATIONS.format(depth=32))
    before = holdings(lab)
    failures = read_report(case("unwinding", fault))
    print(failures)
    assert holdings(lab) == before
    assert {verb for verb, count in failures.items()
            if count.startswith("0 ")} <= without


@contextmanager
def unbound(lab):
    """Without IPoIB, which would go on issuing commands after a probe."""
    (node,) = lab.nodes
    node.run(f"rmmod ib_ipoib\n{UNBIND}")
    yield node
    node.run(f"{BIND}\nmodprobe ib_ipoib")


def check_probe(lab, node, failed):
    """Leaves the card unbound, whether or not the driver could do without."""
    if failed:
        log = node.run("dmesg --read-clear --notime")
        assert log.count(f"ib_cx3 {FUNCTION}: cannot ") == 1, log
    else:
        node.run(f"{UNBIND}\ndmesg --clear")
    card = lab.model.cards()["card0"]
    assert (card["firmware"], card["icm_pages"]) == ("boot", 0)
    assert lab.new_problems() == []


def test_probe_with_each_command_failing(lab):
    failures = 0
    with unbound(lab) as node:
        for step in itertools.count(1):
            inject(lab, "fail-command", "card0", step)
            failed = node.start(BIND).wait(120)
            struck = not lab.model.cards()["card0"]["commands_until_fault"]
            inject(lab, "heal")
            check_probe(lab, node, failed)
            failures += failed
            if not struck:
                break
    print(f"{failures} of {step - 1} commands failed the probe")
    assert not failed and failures > step // 2


def test_nothing_has_leaked(lab):
    lab.take_down()
    assert lab.nodes[0].run(kernel_log.LEAKS) == ""
