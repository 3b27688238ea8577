# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Flow steering: raw-packet QPs, RSS, ntuple filters and DPDK."""

import re

import pytest

from ethernet import (PAIR, echo, is_answered, set_both_up, setting,
                      statistics)
from faults import FATAL_ERROR, inject, restores
from roce import STEERING, multicast_both_ways

DPDK = ("dpdk-dev", "librte-net-mlx4-25")
BASE = {"profile": "connectx3-pro", "kernel_arguments": STEERING}
TWO_CARDS = BASE | {"personality": "ethernet", "ports": 1}
OURS = PAIR | BASE | {"targets": ["cx3-lts"]}

pytestmark = pytest.mark.long("flows", packages=DPDK)


def rules(lab, card="card0"):
    return lab.model.cards()[card]["flow_rules"]


def queue_packets(node):
    counts = statistics(node)
    return [counts["rx0_packets"], counts["rx1_packets"]]


@pytest.mark.lab(**TWO_CARDS, targets=["mlx4-lts", "cx3-lts", "cx3-debug"])
@pytest.mark.parametrize("name", ["the_first_matching_flow_takes_a_frame",
                                  "a_qp_can_block_its_own_multicast",
                                  "rss_spreads_frames"])
def test_frames_reach_a_process(lab, case, name):
    set_both_up(lab)
    case("raw", name)


@pytest.mark.lab(**TWO_CARDS, targets=["cx3-lts"])
@pytest.mark.parametrize("name", ["what_the_card_cannot_match_is_refused",
                                  "processes_cannot_fill_a_group",
                                  "a_full_table_is_a_plain_error"])
def test_a_refused_flow_leaves_nothing(lab, case, name):
    set_both_up(lab)
    case("raw", name)
    assert rules(lab, "card1") == rules(lab, "card0")


@pytest.mark.lab(**TWO_CARDS, targets=["cx3-lts"])
def test_raw_packets_need_the_privilege(lab, program):
    assert "qp" in lab.nodes[0].run(
        f"! setpriv --bounding-set -net_raw {program('raw')} "
        "rss_spreads_frames 2>&1")


@pytest.mark.lab(**OURS)
def test_the_stack_and_roce_work_by_rules(lab):
    assert lab.model.cards()["card0"]["steering"] == "flows"
    with setting(lab.nodes[0], "ip link set eth0 promisc"):
        echo(lab, "10.0.0.2")
    multicast_both_ways(*lab.nodes)


@pytest.mark.lab(**OURS)
def test_a_filter_that_drops_outlives_new_queues_and_a_reset(lab):
    lab.expect(*FATAL_ERROR)
    node, peer = lab.nodes
    peer.run("ip address replace 10.0.0.9/24 dev eth0")
    node.run("ethtool -N eth0 flow-type ip4 src-ip 10.0.0.9 action -1 loc 7")
    for change in ("true", "ethtool -G eth0 rx 256", "reset",
                   "ip link set eth0 address 2:0:0:0:0:9"):
        if change == "reset":
            with restores(node):
                inject(lab, "fatal", "card0")
        else:
            node.run(change)
        peer.run("ip neighbour flush dev eth0")
        node.run("wait-until 60 'ping -c 1 -W 1 10.0.0.2'")
        assert not is_answered(node, "10.0.0.9"), change
    assert re.search(r"Filter: 7\b.*10\.0\.0\.9.*Drop",
                     node.run("ethtool -n eth0"), re.DOTALL)
    node.run("ethtool -N eth0 delete 7\nping -c 1 -W 30 10.0.0.9")


@pytest.mark.lab(**OURS)
@pytest.mark.parametrize("queue", [0, 1])
def test_a_filter_chooses_the_queue(lab, queue):
    node, peer = lab.nodes
    node.run(f"ethtool -N eth0 flow-type udp4 dst-port 9 action {queue} loc 1")
    before = queue_packets(node)
    peer.run("ping -c 1 -W 30 10.0.0.1\n"
             "for i in {1..40}; do echo >/dev/udp/10.0.0.1/9; done\n"
             "ping -c 1 -W 30 10.0.0.1")
    grown = [new - old for old, new in zip(before, queue_packets(node))]
    assert grown[queue] >= 40 > 10 > grown[1 - queue]
    node.run("ethtool -N eth0 delete 1")


@pytest.mark.lab(**OURS)
@pytest.mark.parametrize("words", [
    "udp4 action 2", "udp6 action 0", "ip4 src-ip 10.0.0.0 m 0.0.0.255",
    "ether proto 0x800"])
def test_a_filter_that_the_card_cannot_have(lab, words):
    node = lab.nodes[0]
    node.run(f"! ethtool -N eth0 flow-type {words} loc 2")
    assert "Filter: 2" not in node.run("ethtool -n eth0")


@pytest.mark.lab(**PAIR | BASE, packages=DPDK)
def test_testpmd_forwards_frames(lab):
    """It swaps the addresses of each frame, and sends it back."""
    node, peer = lab.nodes
    mac = node.run("cat /sys/class/net/eth0/address").strip()
    testpmd = node.start(
        "echo $$ >/tmp/testpmd.pid; exec stdbuf -oL dpdk-testpmd --no-huge "
        "-m 200 -l 0,1 -a 0000:01:00.0,port=0 -- --forward-mode=5tswap "
        "--rxq=2 --txq=2 --total-num-mbufs=4096 --stats-period 100 "
        ">/tmp/testpmd 2>&1")
    node.run("wait-until 200 'grep -q \"NIC statistics\" /tmp/testpmd' || "
             "{ cat /tmp/testpmd; false; }", 220)
    peer.run(f"ip neighbour replace 10.0.0.1 lladdr {mac} dev eth0\n"
             """python3 -IS -c "
import os, socket
for length in range(1, 1400, 29):
    end = socket.socket(type=socket.SOCK_DGRAM)
    end.settimeout(60)
    data = os.urandom(length)
    end.sendto(data, ('10.0.0.1', 7))
    assert end.recv(2000) == data" """)
    node.run("kill -INT $(cat /tmp/testpmd.pid)")
    testpmd.wait(120)
    assert "Bye" in node.run("cat /tmp/testpmd")
    node.run("ping -c 1 -W 30 10.0.0.2")
