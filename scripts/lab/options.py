# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a lab looks like."""

from dataclasses import dataclass
from pathlib import Path

DRIVERS = ("cx3", "mlx4", "none")
KERNELS = ("lts", "debug", "debug-rt", "kcsan")
PERSONALITIES = ("infiniband", "ethernet", "virtual-function")
ACCELERATORS = ("tcg", "kvm")


@dataclass(frozen=True)
class Options:
    driver: str = "cx3"
    kernel: str = "lts"
    cpus: int = 2
    memory: str | None = None
    nodes: int = 1
    hcas: int = 2
    ports: int | None = None
    personality: str = "infiniband"
    iommu: bool = False
    intx: bool = False
    sm: bool = True
    accel: str = "tcg"
    share: Path | None = None
    logs: Path | None = None
    timeout: float = 600

    @property
    def cards(self) -> int:
        return self.nodes * self.hcas

    @property
    def needs_sm(self) -> bool:
        return (self.sm and self.cards > 0 and self.driver != "none"
                and self.personality == "infiniband")
