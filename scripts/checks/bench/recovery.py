# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""How long a fatal error keeps a port from the subnet manager."""

import re
import time

from lab.errors import LabError
from lab.lab import Lab
from lab.logwatch import LogWatch
from lab.options import Options

from .figure import DRIVERS, Figure, Figures

NOTICED = re.compile("stopping the card|Internal error detected")
# mlx4 warns when it cannot drain the queues of a failed card.
EXPECTED = {"cx3": ("error record", "firmware reports a fatal error"),
            "mlx4": ("mlx4_ib_drain_[sr]q",)}
LIMIT_SECONDS = 300
POLL_SECONDS = 0.05


def _port_is_up(lab: Lab) -> bool:
    """Once its link has trained, a port answers the subnet manager."""
    return any(port["node"] == "card1" and port["state"] != "DOWN"
               for port in lab.model.query("ports"))


def _wait_until_port_is(lab: Lab, up: bool) -> None:
    deadline = time.monotonic() + LIMIT_SECONDS
    while _port_is_up(lab) != up:
        if time.monotonic() > deadline:
            raise LabError(f"the port is still {'down' if up else 'up'} "
                           f"after {LIMIT_SECONDS} s")
        time.sleep(POLL_SECONDS)


def _seconds(driver: str) -> float:
    with Lab(Options(driver=driver, nodes=2, hcas=1, ports=1,
                     ipoib=True)) as lab:
        server, client = lab.nodes
        server.run("lab-nvme export 10.0.0.1 16")
        disk = client.run("lab-nvme connect 10.0.0.1").strip()
        client.start(f"fio --name=load --filename={disk} --direct=1 "
                     "--rw=randrw --ioengine=libaio --iodepth=16 "
                     "--rate_iops=100 --time_based --runtime=600")
        client.run("wait-until 120 \"cx3ctl dump | jq -e 'any("
                   ".cards.card1.qps[]; .sends_completed > 300)'\"")

        lab.expect(*EXPECTED[driver])
        lab.model.control("fatal", "card1")
        if not LogWatch(client.console, NOTICED).wait(LIMIT_SECONDS):
            raise LabError(f"{driver} has not noticed the fatal error")
        noticed = time.monotonic()
        _wait_until_port_is(lab, up=False)
        _wait_until_port_is(lab, up=True)
        return time.monotonic() - noticed


def against_mlx4() -> Figures:
    ours, peer = map(_seconds, DRIVERS)
    return {"reset_to_port": Figure(ours, peer, "s")}
