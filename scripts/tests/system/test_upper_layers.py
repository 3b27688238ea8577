# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IPoIB, the connection manager and NVMe-oF between two guests."""

import json

import pytest

from traffic import (MIB, address, overlapping_regions, ping, switch_carries,
                     verify_nvme_disk, wait_for_listener)

pytestmark = [pytest.mark.system_debug, pytest.mark.lab(nodes=2, hcas=1)]

IPERF_PORT = 5201
MTU = {"datagram": 2044, "connected": 65520}
IP_AND_ICMP_HEADERS = 28


def set_up_ipoib(lab, mode):
    lab.run_everywhere(f"ip link set $(lab-ipoib {mode}) mtu {MTU[mode]}")


@pytest.mark.parametrize("mode", MTU)
def test_ipoib_ping(lab, mode):
    set_up_ipoib(lab, mode)
    first, second = lab.nodes
    largest = MTU[mode] - IP_AND_ICMP_HEADERS
    with switch_carries(lab, 6 * largest):
        ping(first, second)
        ping(second, first, largest)


@pytest.mark.parametrize("mode", MTU)
def test_ipoib_iperf3(lab, small, mode):
    set_up_ipoib(lab, mode)
    client, server = lab.nodes
    size = (4 if small else 16) * MIB
    serving = server.start("iperf3 --server --one-off")
    wait_for_listener(server, IPERF_PORT)
    # Reversed, the test ends when all has arrived, not when all is queued.
    with switch_carries(lab, size):
        report = client.run(f"iperf3 --client {address(server)} --reverse "
                            f"--bytes {size} --json")
        serving.finish()
    assert json.loads(report)["end"]["sum_received"]["bytes"] >= size


def test_rping(lab):
    set_up_ipoib(lab, "datagram")
    client, server = lab.nodes
    common = f"-a {address(server)} -C 10 -S 4096 -V"
    serving = server.start(f"rping -s {common}")
    server.run("wait-until 60 'rdma resource show cm_id | grep -q LISTEN'")
    with switch_carries(lab, 2 * 10 * 4096), overlapping_regions(lab):
        output = client.run(f"rping -c -v {common}")
        serving.finish()
    assert output.count("ping data: rdma-ping-") == 10


def test_nvme_between_guests(lab, small):
    set_up_ipoib(lab, "datagram")
    mib = 16 if small else 256
    with switch_carries(lab, 2 * mib * MIB):
        verify_nvme_disk(*lab.nodes, mib)


def test_nvme_host_and_target_on_one_card(lab, small):
    set_up_ipoib(lab, "datagram")
    verify_nvme_disk(lab.nodes[0], lab.nodes[0], 8 if small else 32)
