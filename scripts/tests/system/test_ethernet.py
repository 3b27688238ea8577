# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model's Ethernet, judged by mlx4_en and by a peer with virtio-net.

The peer has no offloads, so its kernel checks each sum that the card makes.
test_netdev.py has the short test, in which both meet ib_cx3 too.
"""

import json
import subprocess

import pytest

from ethernet import (PAIR, add_vlan, echo, echo_with_offloads, first_port,
                      is_answered, setting, statistics)
from lab.lab import Lab
from lab.options import Options
from traffic import MIB, ping

WITH_PEER = PAIR | {"targets": ["mlx4,none-lts"], "virtio_net": ("node2",)}
BOTH_MLX4 = PAIR | {"targets": ["mlx4-lts"]}
FULL = WITH_PEER | {"profile": "connectx3-full"}
FLOWS = ("mlx4_core.log_num_mgm_entry_size=-1",)
FIRST_PORT = "/sys/bus/pci/devices/0000:01:00.0/mlx4_port1"

long = pytest.mark.long("ethernet", root="extra")


@long
@pytest.mark.lab(**BOTH_MLX4, profile="connectx2", seed=2)
def test_an_old_card(lab):
    echo_with_offloads(lab)


@long
@pytest.mark.lab(**WITH_PEER, profile="connectx3-pro", seed=1, iommu=True,
                 kernel_arguments=FLOWS)
def test_flow_steering_and_service_tags(lab):
    node, _ = lab.nodes
    assert lab.model.cards()["card0"]["flow_rules"]
    echo_with_offloads(lab)
    node.run("ethtool -N eth0 flow-type udp4 dst-port 7 action 1 loc 1\n"
             "ethtool -N eth0 flow-type tcp4 src-port 7 action 1 loc 2\n"
             "ethtool --set-priv-flags eth0 phv-bit on\n"
             "ethtool -K eth0 tx-vlan-stag-hw-insert on")
    before = statistics(node)["rx1_packets"]
    echo(lab, "10.0.0.2")
    assert statistics(node)["rx1_packets"] - before > MIB // 1500
    add_vlan(lab, "802.1ad")
    echo(lab, "10.5.0.2")
    lab.take_down()


@long
@pytest.mark.lab(**BOTH_MLX4 | {"personality": "mixed"}, ipoib=True)
def test_a_card_runs_both_protocols(lab):
    ping(*lab.nodes)
    echo(lab, "10.0.1.2", "10.0.0.2")
    lab.take_down()


@long
@pytest.mark.lab(**BOTH_MLX4 | {"personality": "auto"}, switches="ethernet")
def test_a_port_senses_its_type_and_can_change_it(lab):
    node, _ = lab.nodes
    assert node.run(f"cat {FIRST_PORT}") == "auto (eth)\n"
    node.run(f"echo ib >{FIRST_PORT}\ntest -e /sys/class/net/ib0")
    assert "ACTIVE" not in [port["state"] for port in lab.model.query("ports")
                            if port["node"] == "card0"]
    node.run(f"echo eth >{FIRST_PORT}\nlab-ethernet")
    echo(lab, "10.0.0.2")


@long
@pytest.mark.lab(**FULL)
def test_jumbo_frames_need_both_ends(lab):
    node, peer = lab.nodes
    with setting(peer, "ip link set eth0 mtu", 9000, 1500):
        assert not is_answered(peer, "-M do -s 8000 10.0.0.1")
        with setting(node, "ip link set eth0 mtu", 9000, 1500):
            ping(peer, node, 8972)
            echo(lab, "10.0.0.2")


@long
@pytest.mark.lab(**FULL)
def test_only_a_promiscuous_port_takes_frames_for_others(lab):
    node, peer = lab.nodes

    def arrivals():
        before = statistics(node)["rx_packets"]
        peer.run("ping -c 100 -i 0.01 -W 1 10.0.0.9 || true")
        return statistics(node)["rx_packets"] - before

    peer.run("ip neighbour replace 10.0.0.9 lladdr 2:0:0:0:0:9 dev eth0")
    assert arrivals() < 50
    with setting(node, "ip link set eth0 promisc"):
        assert arrivals() >= 100


@long
@pytest.mark.lab(**FULL)
def test_settings_reach_the_card(lab):
    node, _ = lab.nodes
    node.run("ethtool -s eth0 wol g\nethtool -A eth0 rx off tx off\n"
             "dcb pfc set dev eth0 prio-pfc 3:on\n"
             "dcb ets set dev eth0 tc-tsa all:strict 0:ets 1:ets "
             "tc-bw all:0 0:30 1:70 prio-tc all:0 3:1")
    port = first_port(lab)
    assert port["wake_on_lan"] and port["tx_pfc"] == port["rx_pfc"] == 1 << 3
    assert "QSFP+" in node.run("ethtool -m eth0")
    assert "PASS" in node.run("ethtool -t eth0 offline")
    node.run("ethtool -p eth0 1\nethtool -L eth0 rx 1\nethtool -L eth0 rx 2\n"
             "ethtool -G eth0 rx 256 tx 256\nethtool -X eth0 hfunc xor\n"
             "ethtool -K eth0 rxvlan off rx-fcs off rx-all on")
    ping(*lab.nodes)
    echo_with_offloads(lab)


@long
@pytest.mark.lab(**FULL)
def test_traffic_survives_noise_and_a_pulled_cable(lab):
    node, peer = lab.nodes
    carrier = "wait-until 60 'grep -qx {} /sys/class/net/eth0/carrier'"
    node.run(f"cx3ctl pull card0 1\n{carrier.format(0)}\n"
             f"cx3ctl plug card0 1\n{carrier.format(1)}")
    ping(node, peer)
    with setting(node, "cx3ctl", "noise 0 0 100", "heal"):
        assert not is_answered(node, "10.0.0.2")
    with setting(node, "cx3ctl vlans switch0 1", "9 none", "0 all"):
        assert not is_answered(node, "10.0.0.2")
    ping(node, peer)


@long
@pytest.mark.lab(**FULL)
def test_the_watchdog_restarts_a_stalled_ring(lab):
    """The watchdog looks only at a queue that has stopped, so fill a ring.

    Each datagram has its own socket, whose buffer cannot hold it back, and a
    fixed neighbour, because a stalled ring cannot send ARP requests.
    """
    node, _ = lab.nodes
    lab.expect("NETDEV WATCHDOG", "TX timeout")
    for qp in lab.model.query("qps"):
        if qp["service"] == "Ethernet":
            lab.model.control("stall", "card0", str(qp["number"]))
    assert not is_answered(node, "10.0.0.2")
    node.run("""
        ip neighbour replace 10.0.0.8 lladdr 2:0:0:0:0:8 dev eth0
        size=$(ethtool -g eth0 | awk '/^TX:/ { size = $2 } END { print size }')
        rings=$(ls -d /sys/class/net/eth0/queues/tx-* | wc -l)
        for _ in $(seq $((size * rings))); do echo >/dev/udp/10.0.0.8/9; done
        ip neighbour delete 10.0.0.8 dev eth0""")
    node.run("wait-until 120 'ping -c 1 -W 1 -s 9000 10.0.0.2'")
    assert statistics(node)["tx_timeout"] == 1


@long
def test_wireshark_reads_the_capture(tmp_path):
    capture = tmp_path / "capture"
    with Lab(Options("mlx4", **PAIR | {"personality": "mixed"}, ipoib=True,
                     pcap=capture)) as lab:
        echo(lab, "10.0.1.2", size=MIB // 8)
    packets = json.loads(subprocess.check_output(
        ["tshark", "-r", capture, "-o", "tcp.check_checksum:TRUE",
         "-T", "json", "-e", "frame.protocols", "-e", "tcp.checksum.status"],
        timeout=120))
    layers = [packet["_source"]["layers"] for packet in packets]
    assert any("infiniband" in each["frame.protocols"][0] for each in layers)
    good = [each["tcp.checksum.status"] == ["1"] for each in layers
            if "eth:ethertype:ip:tcp" in each["frame.protocols"][0]]
    assert len(good) > 100 and all(good)
