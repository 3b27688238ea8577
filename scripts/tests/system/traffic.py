# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Workloads that several system tests share. Each checks its own result."""

import json
from contextlib import contextmanager

MIB = 1 << 20
EXCHANGE_PORT = 18515
DMA_FILTER = "/sys/kernel/debug/dma-api/driver_filter"


def address(node):
    """The address that lab-ipoib gives to a node."""
    return f"10.0.0.{node.name.removeprefix('node')}"


def lid_of(node, card, port=1):
    return int(node.run(
        f"cat /sys/class/infiniband/mlx4_{card}/ports/{port}/lid"), 16)


def wait_for_listener(node, port):
    node.run(f"wait-until 60 'ss -Hltn sport = {port} | grep -q .'")


def client_and_server(client_node, client, server_node, server):
    """Runs a pair of tools that meet over TCP. Returns both outputs."""
    serving = server_node.start(server)
    try:
        wait_for_listener(server_node, EXCHANGE_PORT)
        output = client_node.run(client)
    except Exception as error:
        error.add_note(f"The server said:\n{serving.output}")
        raise
    return output, serving.finish()


def between_cards(node, tool):
    return client_and_server(node, f"{tool} -d mlx4_0 localhost",
                             node, f"{tool} -d mlx4_1")


def between_nodes(lab, tool):
    client, server = lab.nodes
    return client_and_server(client, f"{tool} {address(server)}", server, tool)


@contextmanager
def switch_carries(lab, least):
    before = lab.model.switch_bytes()
    yield
    carried = lab.model.switch_bytes() - before
    assert carried >= least, f"the switch carried {carried} of {least} bytes"


@contextmanager
def overlapping_regions(lab):
    """The DMA checks take two regions on one page for the driver's fault."""
    def check_only(driver):
        if lab.options.checking_kernel:
            lab.run_everywhere(f"echo {driver} >{DMA_FILTER}")

    check_only("nobody")
    yield
    check_only("")


def ping(source, destination, size=56):
    """Sends three unfragmented packets, and needs each one's answer.

    One at a time: IPoIB holds only three while it looks for a path, and
    after a first answer, ping waits just two round trips for the rest.
    """
    for _ in range(3):
        source.run(f"ping -c 1 -W 30 -M do -s {size} {address(destination)}")


def fio(node, path, mib, options=""):
    """Writes a whole disk or file, reads it back and compares."""
    report = node.run(
        f"fio --name=verify --filename={path} --size={mib}M --rw=randwrite "
        "--bs=128k --direct=1 --ioengine=libaio --iodepth=16 "
        "--verify=crc32c --verify_fatal=1 --verify_state_save=0 "
        f"--output-format=json {options}", 600)
    (job,) = json.loads(report)["jobs"]
    done = job["error"], job["write"]["io_bytes"], job["read"]["io_bytes"]
    assert done == (0, mib * MIB, mib * MIB), done


def verify_nvme_disk(host, target, mib):
    target.run(f"lab-nvme export {address(target)} {mib}")
    fio(host, host.run(f"lab-nvme connect {address(target)}").strip(), mib)
    host.run("lab-nvme disconnect")
    target.run("lab-nvme unexport")
