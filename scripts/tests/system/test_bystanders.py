# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""No program, burst or container takes the card from its other users."""

from contextlib import contextmanager

import pytest

from faults import DRIVER, FATAL_ERROR, inject, reactivate, restores
from traffic import between_cards, fio

pytestmark = pytest.mark.lab(targets=["cx3-lts"])

LARGE = pytest.mark.lab(targets=["cx3-lts"], memory="3G", allow="eq-overrun")
PINGPONG = "ibv_rc_pingpong --events --iters 20"
DISK_MIB = 4


def test_a_group_with_two_mlids(case):
    case("datagrams", "a_group_with_two_mlids")


@pytest.mark.parametrize("kind", ["completion", "asynchronous"])
def test_an_overrun_is_named_and_survived(lab, case, kind):
    (node,) = lab.nodes
    lab.expect(rf"{kind} EQ \d+ has overrun")
    case("overruns", f"{kind}_eq")
    node.run(f"wait-until 60 'dmesg | grep -q \"{kind} EQ .* has overrun\"'")
    between_cards(node, PINGPONG)


@contextmanager
def nvme_target(node):
    node.run(f"lab-ipoib\nlab-nvme export 10.0.0.1 {DISK_MIB}")
    yield
    node.run("lab-nvme disconnect\nlab-nvme unexport")


def connect(node):
    return node.run("lab-nvme connect 10.0.0.1").strip()


@pytest.mark.long("bystanders")
@LARGE
def test_a_process_that_rings_its_own_arm_doorbell(lab, case):
    (node,) = lab.nodes
    lab.expect(r"completion EQ \d+ has overrun")
    largest = max(eq["size"] for eq in lab.model.cards()["card0"]["eqs"])
    with nvme_target(node):
        disk = connect(node)
        case("overruns", "own_arm_doorbell", 2 * largest)
        fio(node, disk, DISK_MIB)
    assert "has overrun" in node.run("dmesg")


@pytest.mark.long("bystanders")
@LARGE
def test_50000_qps_time_out_together(lab, case):
    (node,) = lab.nodes
    with nvme_target(node):
        disk = connect(node)
        case("crowd", "qps_time_out_together", 50000)
        fio(node, disk, DISK_MIB)


@pytest.mark.long("bystanders")
@LARGE
def test_storage_connects_while_a_process_holds_everything(lab, program):
    (node,) = lab.nodes
    with nvme_target(node):
        holder = node.start(f"echo $$ >/tmp/holder; exec {program('crowd')} "
                            "takes_everything >/tmp/held")
        node.run("wait-until 800 'grep -q full /tmp/held || "
                 "! pgrep -F /tmp/holder'\ngrep full /tmp/held", 900)
        fio(node, connect(node), DISK_MIB)
        node.run("pkill -F /tmp/holder")
        holder.wait(900)


@pytest.mark.long("bystanders")
@pytest.mark.lab(targets=["cx3-lts"], memory="3G", cpus=1,
                 count_instructions=True)
def test_registration_costs_the_same_among_100000_holes(case):
    """The guest counts instructions, so the host's load cannot show."""
    output = case("crowd", "registers_among_holes", 100000)
    without, among = map(float, output.split())
    print(f"relative cost: {without:.2f} without holes, {among:.2f} with")
    assert among < 1.2 * without


def move_under_traffic(lab):
    (node,) = lab.nodes
    node.run("rdma system set netns exclusive\nip netns add container")
    pinger = node.start("echo $$ >/tmp/ping\n"
                        "exec ping -6 -q -i 0.05 -I $(lab-ipoib) ff02::1")
    asker = node.start("""
        until [ -e /tmp/enough ]; do
            smpquery -C mlx4_0 -D nodeinfo 0,1,2 >/dev/null 2>&1 || :
        done
        rm /tmp/enough""")
    node.run("ip link set ib2 up\nrdma dev set mlx4_1 netns container\n"
             "ip netns exec container wait-until 60 "
             "\"rdma link show mlx4_1/1 | grep -q 'state ACTIVE'\"")
    return pinger, asker


def stop_traffic(node, jobs):
    node.run("touch /tmp/enough\npkill -F /tmp/ping")
    for job in jobs:
        job.wait(60)


@pytest.mark.long("bystanders")
@pytest.mark.lab(targets=["cx3-debug"], short_queues=True, ports=2)
@pytest.mark.parametrize("ending", ["delete", "reset", "unload"])
def test_a_card_in_a_container(lab, ending):
    (node,) = lab.nodes
    jobs = move_under_traffic(lab)
    if ending == "reset":
        lab.expect(*FATAL_ERROR)
        with restores(node):
            inject(lab, "fatal", "card1")
        node.run("ip netns exec container rdma link | grep mlx4_1")
    elif ending == "unload":
        node.run(f"echo 0000:02:00.0 >{DRIVER}/unbind\n"
                 f"echo 0000:02:00.0 >{DRIVER}/bind")
    node.run("ip netns del container\n"
             "wait-until 60 'rdma link | grep -q mlx4_1'\n"
             "wait-until 60 'rdma system set netns shared'")
    stop_traffic(node, jobs)
    reactivate(lab, None)
    between_cards(node, PINGPONG)
    lab.take_down()


@pytest.mark.long("bystanders")
@pytest.mark.lab(targets=["cx3-debug"], hcas=1, kmemleak=False, ports=1,
                 short_queues=True)
def test_what_ib_core_abandons_is_taken_back(lab, program):
    (node,) = lab.nodes
    lab.expect("cut here", "WARNING: .*(uverbs_destroy_ufile_hw|restrack)",
               "taking back 2 objects")
    before = lab.model.cards()["card0"]["keys"]
    node.run(f"{program('abandon')}")
    assert "taking back 2 objects" in node.run("dmesg")
    assert lab.model.cards()["card0"]["keys"] == before
    lab.take_down()
