# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Which ports the lab's one subnet manager can reach."""

from collections import defaultdict
from typing import Any

Port = tuple[str, int]


def managed_ports(nodes: Any, ports: Any) -> frozenset[Port]:
    """The subnet of the cards' first cabled port, from cx3ctl's lists."""
    switches = {node["node"] for node in nodes if node["type"] == "switch"}
    cards = {node["node"] for node in nodes if node["type"] == "card"}
    peers: dict[Port, Port] = {}
    of_node: dict[str, list[Port]] = defaultdict(list)
    for each in ports:
        port = each["node"], each["port"]
        peers[port] = each["peer"], each["peer_port"]
        of_node[each["node"]].append(port)

    reached: set[Port] = set()
    waiting = [port for port in peers if port[0] in cards][:1]
    while waiting:
        port = waiting.pop()
        far = peers[port]
        reached |= {port, far}
        if far[0] in switches:
            waiting += of_node.pop(far[0], [])
    return frozenset(reached)
