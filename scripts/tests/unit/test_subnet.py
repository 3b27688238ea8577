# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab waits only for the ports that its opensm reaches."""

import pytest

from lab.subnet import managed_ports

NODES = [{"node": name, "type": "card" if name in "ab" else "switch"}
         for name in "stab"]


@pytest.mark.parametrize("cables, reached", [
    ("a1-b1 a2-b2", "a1 b1"),
    ("a1-s1 a2-t1 b1-t2 b2-s2", "a1 b2 s1 s2"),
    ("a2-s1 s2-t2 s3-t3 t1-b1", "a2 b1 s1 s2 s3 t1 t2 t3"),
    ("", "")])
def test_a_subnet_ends_at_cards(cables, reached):
    pairs = [cable.split("-") for cable in cables.split()]
    ends = sorted(pairs + [pair[::-1] for pair in pairs])
    ports = [{"node": near[0], "port": int(near[1]),
              "peer": far[0], "peer_port": int(far[1])} for near, far in ends]
    assert managed_ports(NODES, ports) == {
        (name, int(number)) for name, number in reached.split()}
