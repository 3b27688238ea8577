# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fat trees, written the way that ibnetdiscover prints them."""

import itertools
from dataclasses import dataclass, field

RADIX, HALF = 36, 18
FIRST_GUID = 0x0002c90300a00000


@dataclass(eq=False)
class Node:
    name: str
    lid: int
    is_switch: bool
    cables: dict = field(default_factory=dict)

    @property
    def guid(self):
        return FIRST_GUID + 16 * self.lid

    @property
    def id(self):
        return f"{'S' if self.is_switch else 'H'}-{self.guid:016x}"

    def port(self, number):
        return f"[{number}]" + ("" if self.is_switch
                                else f"({self.guid + number:x}) ")

    def record(self):
        lines = ["vendid=0x2c9",
                 f"devid={0xc738 if self.is_switch else 0x1003:#x}",
                 f"sysimgguid={self.guid:#x}"]
        if self.is_switch:
            lines += [f"switchguid={self.guid:#x}({self.guid:x})",
                      f'Switch\t{RADIX} "{self.id}"\t\t# "{self.name}" '
                      f"base port 0 lid {self.lid} lmc 0"]
        else:
            lines += [f"caguid={self.guid:#x}",
                      f'Ca\t2 "{self.id}"\t\t# "{self.name}"']
        own = "" if self.is_switch else f"lid {self.lid} lmc 0 "
        for number, (far, far_port) in sorted(self.cables.items()):
            rate = "FDR" if self.is_switch and far.is_switch else "QDR"
            lines.append(f'{self.port(number)}\t"{far.id}"{far.port(far_port)}'
                         f'\t\t# {own}"{far.name}" lid {far.lid} 4x{rate}')
        return "\n".join(lines)


class FatTree:
    """Two levels for 648 cards, or three for a number of pods of 324."""

    def __init__(self, pods=0):
        self._lids = itertools.count(1)
        self.switches, self.cards = [], []
        if pods:
            cores = self._add_switches("core", HALF * HALF)
            for pod in range(pods):
                spines = self._add_pod(HALF)
                for index, core in enumerate(cores):
                    spine, port = divmod(index, HALF)
                    _cable(spines[spine], HALF + 1 + port, core, pod + 1)
        else:
            self._add_pod(RADIX)

    @property
    def ports(self):
        return sum(len(node.cables) for node in self.switches + self.cards)

    def text(self):
        """The first two cards, which get the guests, are far apart."""
        cards = self.cards[-1:] + self.cards[:-1]
        return "".join(f"\n{node.record()}\n"
                       for node in self.switches + cards)

    def _add_switches(self, kind, count):
        added = [Node(f"{kind}{len(self.switches) + n}", next(self._lids),
                      True) for n in range(count)]
        self.switches += added
        return added

    def _add_pod(self, leaves):
        spines = self._add_switches("spine", HALF)
        for place, leaf in enumerate(self._add_switches("leaf", leaves), 1):
            for port, spine in enumerate(spines, 1):
                card = Node(f"host{len(self.cards)} HCA-1", next(self._lids),
                            False)
                self.cards.append(card)
                _cable(leaf, port, card, 1)
                _cable(leaf, HALF + port, spine, place)
        return spines


def _cable(a, a_port, b, b_port):
    a.cables[a_port] = b, b_port
    b.cables[b_port] = a, a_port


def records(text):
    """What a topology says, without its order and its heading."""
    return sorted(record.strip() for record in text.split("\n\n")
                  if not record.startswith("#"))
