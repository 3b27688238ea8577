# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The standard tools see the cards and the switch."""

import re

import pytest

pytestmark = pytest.mark.debug_too

CARDS = ["mlx4_0", "mlx4_1"]


def test_the_chosen_driver_has_the_cards(lab):
    expected = {"cx3": "ib_cx3", "mlx4": "mlx4_core"}[lab.options.driver]
    output = lab.nodes[0].run("lspci -k -d 15b3:1003")
    assert re.findall(r"driver in use: (\w+)", output) == [expected] * 2


def test_ibstat_shows_active_ports_with_their_own_lids(lab):
    (node,) = lab.nodes
    assert node.run("ibstat --list_of_cas").split() == CARDS
    lids = set()
    for card in CARDS:
        port = node.run(f"ibstat {card} 1")
        assert "State: Active" in port
        assert "Physical state: LinkUp" in port
        assert "Link layer: InfiniBand" in port
        lids.add(int(re.search(r"Base lid: (\d+)", port)[1]))
    assert len(lids - {0}) == 2


def test_ibv_devinfo_describes_a_connectx3(lab):
    for card in CARDS:
        output = lab.nodes[0].run(f"ibv_devinfo -v -d {card}")
        assert re.search(r"vendor_part_id:\s+4099\n", output)
        assert re.search(r"max_qp:\s+[1-9]", output)
        assert re.search(r"state:\s+PORT_ACTIVE", output)
        assert re.search(r"GID\[\s*0\]:\s+fe80:", output)


def test_iblinkinfo_shows_both_cards_on_the_switch(lab):
    (node,) = lab.nodes
    output = node.run("iblinkinfo")
    assert len(re.findall(r"^Switch: ", output, re.MULTILINE)) == 1
    assert len(re.findall(r"Active/\s*LinkUp", output)) == 4
    for card in CARDS:
        assert node.run(f"ibstat --port_list {card}").split()[0] in output


def test_cx3ctl_in_a_guest_reaches_the_model(lab):
    # Twice, because the port stays connected between commands.
    for _ in range(2):
        assert "switch0" in lab.nodes[0].run("cx3ctl counters")
