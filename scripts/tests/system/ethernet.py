# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Workloads and probes for Ethernet interfaces."""

import re
from contextlib import contextmanager

from traffic import MIB, switch_carries, wait_for_listener

ECHO = "python3 -IS /src/scripts/tests/system/programs/echo.py"
PAIR = {"nodes": 2, "hcas": 1, "personality": "ethernet", "ethernet": True}


def add_vlan(lab, protocol="802.1Q", on="eth0"):
    """Gives node N the addresses 10.5.0.N and fd05::N."""
    lab.run_everywhere(f"""ip -batch - <<END
        link add link {on} name vlan5 up type vlan id 5 protocol {protocol}
        address add 10.5.0.${{CX3LAB_NODE#node}}/24 dev vlan5
        address add fd05::${{CX3LAB_NODE#node}}/64 dev vlan5 nodad\nEND""")


def statistics(node, interface="eth0"):
    lines = re.findall(r"(\w+): (\d+)", node.run(f"ethtool -S {interface}"))
    return {name: int(value) for name, value in lines}


def echo(lab, *addresses, size=MIB, between=(0, 1), longest=0):
    """Sends TCP, some datagrams, and one of each length up to longest."""
    client, server = (lab.nodes[index] for index in between)
    serving = server.start(f"exec {ECHO}")
    wait_for_listener(server, 7)
    with switch_carries(lab, 2 * size * len(addresses)):
        client.run(f"{ECHO} {size} {longest} {' '.join(addresses)}")
    serving.terminate()
    serving.wait()
    for counts in lab.run_everywhere("nstat -asz '*CsumErrors'"):
        assert set(re.findall(r"Errors +(\d+)", counts)) == {"0"}, counts


def echo_with_offloads(lab):
    add_vlan(lab)
    echo(lab, "10.0.0.2", "10.5.0.2", "fd05::2")
    counts = statistics(lab.nodes[0])
    assert counts["tso_packets"]
    assert counts["rx_csum_good"] + counts.get("rx_csum_complete", 0) > 1000
    lab.run_everywhere("ip link delete vlan5")


def first_port(lab):
    return lab.model.cards()["card0"]["ethernet_ports"][0]


def is_answered(node, address):
    return node.start(f"ping -c 1 -W 2 {address}").wait() == 0


@contextmanager
def setting(node, command, on="on", off="off"):
    node.run(f"{command} {on}")
    yield
    node.run(f"{command} {off}")


def wait_for_carrier(node, interface="eth0", state=1):
    node.run(f"wait-until 60 'grep -qx {state} "
             f"/sys/class/net/{interface}/carrier'")


@contextmanager
def stream(lab, address="10.0.0.2"):
    """One TCP connection echoes checked data throughout.

    Gives a function that waits until it has made new progress.
    """
    def carries_on():
        client.run("rm -f /tmp/echoed\nwait-until 200 'test -e /tmp/echoed'")

    client, server = lab.nodes[:2]
    serving = server.start(f"exec {ECHO}")
    wait_for_listener(server, 7)
    streaming = client.start(f"exec {ECHO} {address}")
    try:
        carries_on()
        yield carries_on
        carries_on()
    except Exception as error:
        error.add_note(streaming.output)
        raise
    for job in streaming, serving:
        job.terminate()
        job.wait()


def set_both_up(lab):
    """They stay quiet, so that only the test's frames arrive."""
    (node,) = lab.nodes
    for interface in "eth0", "eth1":
        node.run(f"sysctl -qw net.ipv6.conf.{interface}.disable_ipv6=1\n"
                 f"ip link set {interface} up")
        wait_for_carrier(node, interface)
