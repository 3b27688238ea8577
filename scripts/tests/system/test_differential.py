# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Seeded sequences of verbs end alike under both drivers, or it is listed."""

import re
from contextlib import contextmanager

import pytest

import transcripts
from lab.paths import CHECKOUT

# Consecutive seeds take turns at the four ways in which a process ends.
QUICK_SEEDS = range(1, 7)
LONG_COUNT = 40
RUN_SECONDS = 1800
WORKER_CPUS = "/sys/devices/virtual/workqueue/cpumask"
# Each CPU holds back a part of the counts, until they are refreshed.
COUNT_PINS = """
echo 1 >/proc/sys/vm/stat_refresh
grep foll_pin /proc/vmstat
"""
# The first ports of both cards, with room for the longest packet.
BRING_UP_ROCE = """
sysctl -qw net.ipv6.conf.{all,default,eth0,eth2}.accept_dad=0
for port in eth0 eth2; do
    ip link set $port mtu 4200 up
    wait-until 60 "ip -6 address show $port | grep -q fe80"
done
"""


@contextmanager
def events_in_order(node):
    """The program takes its own event as a sign that all others have come.

    ib_cx3 delivers them from unbound workers, so these get a single CPU.
    """
    before = node.run(f"cat {WORKER_CPUS}").strip()
    node.run(f"echo 1 >{WORKER_CPUS}")
    yield
    node.run(f"echo {before} >{WORKER_CPUS}")


def pinned_pages(node):
    """The guest's count of pinned pages, which needs opensm to be stopped.

    opensm logs to a 9p share, and each write there pins its buffer.
    """
    pins = dict(map(str.split, node.run(COUNT_PINS).splitlines()))
    return (int(pins["nr_foll_pin_acquired"])
            - int(pins["nr_foll_pin_released"]))


def holdings(lab):
    (node,) = lab.nodes
    return {
        "ib_core": node.run("rdma resource"),
        "cards": [(card["keys"], [queue["number"]
                                  for kind in ("cqs", "srqs", "qps")
                                  for queue in card[kind]])
                  for card in lab.model.cards().values()],
    }


def run_sequences(lab, program, seeds, driver):
    job = lab.nodes[0].start(
        f"{program('differential')} {seeds.start} {len(seeds)}")
    status = job.wait(RUN_SECONDS)
    report = CHECKOUT / f"build/differential-{driver}.txt"
    report.parent.mkdir(exist_ok=True)
    report.write_text(job.stdout)
    if status:
        pytest.fail("\n".join([f"under {driver}:", *re.findall(
            r"differential: .*", job.output)]), pytrace=False)
    return transcripts.sequences(job.stdout)


def bring_up(lab, driver):
    lab.bring_up(driver=driver)
    if lab.options.personality == "ethernet":
        lab.nodes[0].run(BRING_UP_ROCE)


def run_both(lab, program, seeds):
    (node,) = lab.nodes
    lab.expect("CQ .* has overrun")
    with events_in_order(node):
        pinned = pinned_pages(node)
        bring_up(lab, "cx3")
        before = holdings(lab)
        ours = run_sequences(lab, program, seeds, "cx3")
        if (after := holdings(lab)) != before:
            pytest.fail(f"before: {before}\nafter: {after}", pytrace=False)
        lab.take_down()
        assert pinned_pages(node) == pinned
        assert lab.new_problems() == []

        bring_up(lab, "mlx4")
        theirs = run_sequences(lab, program, seeds, "mlx4")
        lab.take_down()
        # mlx4 hands some wrong arguments on to the card, against its rules.
        lab.model.violations.new_matches()
    return theirs, ours


def check(lab, program, seeds):
    theirs, ours = run_both(lab, program, seeds)
    assert list(theirs) == list(ours) == list(seeds)

    uses = [f"seed {seed}, step {line}" for seed in seeds
            for line in ours[seed] if " usable=" in line]
    assert uses
    assert [use for use in uses if not use.endswith(" usable=1")] == []

    rows = transcripts.read_rows(
        (CHECKOUT / "Documentation/driver/drop-in.rst").read_text())
    if unlisted := [difference
                    for difference in transcripts.differences(theirs, ours)
                    if not any(row.covers(difference) for row in rows)]:
        pytest.fail(transcripts.summary(unlisted), pytrace=False)


@pytest.mark.lab(targets=["cx3-lts"], loaded=False)
def test_a_few_sequences(lab, program):
    check(lab, program, QUICK_SEEDS)


@pytest.fixture
def many_seeds(request):
    first = request.config.getoption("first_seed")
    print(f"\nseeds {first} to {first + LONG_COUNT - 1}")
    return range(first, first + LONG_COUNT)


@pytest.mark.long("differential")
@pytest.mark.lab(targets=["cx3-lts"], loaded=False)
def test_many_sequences(lab, program, many_seeds):
    check(lab, program, many_seeds)


@pytest.mark.long("differential")
@pytest.mark.lab(targets=["cx3-lts"], loaded=False, profile="connectx3-full",
                 seed=5)
def test_many_sequences_on_a_varied_card(lab, program, many_seeds):
    check(lab, program, many_seeds)


@pytest.mark.long("differential")
@pytest.mark.lab(targets=["cx3-lts"], loaded=False, personality="ethernet")
def test_sequences_on_roce(lab, program, many_seeds):
    check(lab, program, many_seeds)
