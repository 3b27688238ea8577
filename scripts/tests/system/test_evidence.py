# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""ib_cx3 asks nothing of the card that mlx4 does not, unless it is listed."""

import itertools
import json
import os
import re
from fnmatch import fnmatchcase

import pytest

from checks.layers import OPCODE, opcodes
from checks.traces import PRESENCE, Difference, Trace
from ethernet import add_vlan, set_both_up, setting, wait_for_carrier
from faults import FATAL_ERROR, inject, restores
from lab import sync
from lab.paths import CHECKOUT
from roce import STEERING, wait_for_gid, wait_for_service
from storage import nvme
from traffic import verify_nvme_disk

pytestmark = pytest.mark.long("evidence")

DEVICE = "/sys/class/infiniband/mlx4_1"
IPOIB_QKEY = 0xb1b
ETHERNET_SOURCES = ("port_eth.c", "port_tables.c", "port_type.c",
                    "steering.c", "traffic.c")
FLOW_SOURCES = ("flow.c",)
ONLY_FOR_ROCE = {"CONFIG_DEV", "QUERY_IF_STAT"}
ROCE_CASES = [("keys", "atomics"), ("transports", "xrc_reaches_each_srq"),
              ("transports", "drained_send_queue_holds_sends"),
              ("datagrams", "multicast_reaches_members_only"),
              ("raw", "the_first_matching_flow_takes_a_frame"),
              ("raw", "rss_spreads_frames")]
PROGRAM_CASES = {
    "keys": ["atomics", "type_1_window", "type_2_window", "reregistration"],
    "transports": ["query_gives_what_was_set", "a_reset_qp_works_again",
                   "drained_send_queue_holds_sends", "xrc_reaches_each_srq"],
    "migration": ["within_a_port"],
    "datagrams": ["multicast_reaches_members_only", "a_qkey_changes_in_init",
                  "a_failed_send_queue_recovers", "a_wrong_qkey_is_counted"],
    "destroy_events": ["srq_with_limit_event", "qp_with_last_wqe_event"],
    "limits": ["shared_queue"],
    "resize": ["then_destroy_a_qp"],
    "timestamps": ["unstamped_beside_stamped"],
}
KERNEL_CASES = ["masked_atomics", "send_with_invalidate", "gather_limits",
                "srq_limits", "qkey_counter_resets"]
PINGPONG = ("(ibv_{0}_pingpong -n 2 -d {1} &\n"
            "wait-until 60 'ss -Hltn | grep -q 18515'\n"
            "ibv_{0}_pingpong -n 2 -d mlx4_0 localhost\nwait)")
SCRIPTS = {
    "description": f"echo another >{DEVICE}/node_desc",
    "counters": f"grep . {DEVICE}/hw_counters/* "
                f"{DEVICE}/ports/1/{{hw_,}}counters/*",
    "UC": PINGPONG.format("uc", "mlx4_1"),
    "IPoIB": "ethtool --coalesce $(lab-ipoib) rx-usecs 10 rx-frames 4",
}


def workload(lab, driver, case, kernel_case):
    """Yields the name of each step once it is done."""
    (node,) = lab.nodes
    lab.bring_up(driver=driver)
    yield "load"
    for program, names in PROGRAM_CASES.items():
        for name in names:
            case(program, name)
            yield name
    for name in KERNEL_CASES:
        kernel_case(name)
        yield name
    # mlx4 would wait for ever for the events that an overrun loses. IPoIB
    # is still down, or it would join its groups again in the next step.
    if driver == "cx3":
        lab.expect("has overrun")
        for name in ("completion_eq", "asynchronous_eq"):
            case("overruns", name)
        yield "overruns"
    for name, script in SCRIPTS.items():
        node.run(script)
        yield name
    inject(lab, "request", "card0", "join")
    node.run("wait-until 60 \"cx3ctl dump | "
             "jq -e '.cards.card0.requests_done == 1'\"")
    yield "request"
    verify_nvme_disk(node, node, 2)
    lab.take_down()
    yield "storage and unload"


def whole_lines(file):
    """The model may be in the middle of the last one."""
    while (line := file.readline()).endswith(b"\n"):
        yield line.decode()
    file.seek(-len(line), os.SEEK_CUR)


@pytest.fixture
def trace_file(lab):
    """The model's trace, past what earlier tests left in a shared lab."""
    with lab.model.trace.open("rb") as file:
        list(whole_lines(file))
        yield file


def commands_in_the_source(names=()):
    """The commands that those files can send, or else all the others."""
    words = {word for path in sync.source_files(CHECKOUT, ["hw/cx3"])
             if path.suffix in (".c", ".h") and path.name != "cmd_names.c"
             and (path.name in names if names else
                  path.name not in ETHERNET_SOURCES + FLOW_SOURCES)
             for word in OPCODE.findall((CHECKOUT / path).read_text())}
    return {word.removeprefix("CX3_CMD_")
            for word in words & opcodes(CHECKOUT)}


def listed_differences():
    """The rows of each table: records, fields and values, as patterns."""
    text = (CHECKOUT / "Documentation/development/evidence.rst").read_text()
    return [[[re.findall(r"``(.*?)``", cell) or ["*"] for cell in row]
             for row in re.findall(
                 r"^   \* - (``.*)\n     - (.*)\n     - (.*)$", part,
                 re.MULTILINE)]
            for part in re.split("\nOn (?:Ethernet|RoCE)\n", text)]


def covers(row, difference):
    parts = difference.record, difference.field, difference.ours
    return all(any(fnmatchcase(part, pattern) for pattern in patterns)
               for part, patterns in zip(parts, row))


@pytest.mark.lab(targets=["cx3-lts"], loaded=False, trace=True,
                 profile="connectx3-full", short_queues=True)
def test_every_difference_from_mlx4_is_listed(lab, trace_file, case,
                                              kernel_case):
    traces = {"mlx4": Trace(), "cx3": Trace()}
    all_of_mlx4 = []
    for driver, trace in traces.items():
        for step in workload(lab, driver, case, kernel_case):
            lines = list(whole_lines(trace_file))
            if driver == "mlx4":
                all_of_mlx4 += lines
            # Only ib_cx3 has this step, and its WQEs are the library's.
            if step == "overruns":
                traces["mlx4"].add(step, all_of_mlx4)
                lines = [line for line in lines
                         if json.loads(line)["type"] != "wqe"]
            trace.add(step, lines)
    # The workload sends each command in the source, and the search of the
    # source finds each command that was sent.
    sent = {name for name in traces["cx3"].names
            if f"CX3_CMD_{name}" in opcodes(CHECKOUT)}
    assert "INIT_HCA" in sent
    assert commands_in_the_source() == sent

    check_listed(traces, listed_differences()[0])


def check_listed(traces, rows, other_rows=()):
    found = sorted(traces["cx3"].differences_from(traces["mlx4"]))
    assert rows
    unlisted = [str(difference) for difference in found
                if not any(covers(row, difference)
                           for row in [*rows, *other_rows])]
    assert not unlisted, "\n".join(unlisted)
    # Those with any value depend on which memory was free, and mlx4 may fix
    # its underflowed size.
    assert [row for row in rows
            if row[2] != ["*"] and "log_rq_size" not in row[1]
            and not any(covers(row, difference) for difference in found)] == []


# SIOCSHWTSTAMP. mlx4_en takes the link down for it, so frames must wait.
TIMESTAMPS = """python3 -c "
import array, fcntl, socket, struct, sys
config = array.array('i', [0, *[int(sys.argv[1])] * 2])
request = struct.pack('16sP16x', b'eth0', config.buffer_info()[0])
fcntl.ioctl(socket.socket(), 0x89b0, request)" """
ETHERNET_WORKLOAD = """
ip link add link eth0 name vlan5 up type vlan id 5
ip address add 10.5.0.1/24 dev vlan5
ip netns exec peer ip link add link eth1 name vlan5 up type vlan id 5
ip netns exec peer ip address add 10.5.0.2/24 dev vlan5
ip netns exec peer iperf3 --server --one-off --daemon
wait-until 60 'iperf3 --client 10.5.0.2 --bytes 1M'
ip link delete vlan5
ip link set eth0 promisc on
ip link set eth0 address 2:0:0:0:0:1
ip link set eth0 promisc off allmulticast on
ethtool -C eth0 adaptive-rx off rx-usecs 8 rx-frames 4
ethtool -A eth0 rx off
dcb pfc set dev eth0 prio-pfc 3:on
dcb ets set dev eth0 tc-tsa all:strict 0:ets 1:ets tc-bw all:0 0:30 1:70
ethtool -m eth0; ethtool -p eth0 1; ethtool -s eth0 wol g
ethtool -X eth0 equal 1
ethtool -X eth0 hfunc xor
ethtool -K eth0 rxvlan off
ip link set eth0 mtu 9000 allmulticast off
ethtool -s eth0 autoneg off speed 40000
"""


@pytest.mark.lab(targets=["cx3-lts"], loaded=False, trace=True, ports=1,
                 profile="connectx3-full", personality="auto",
                 switches="ethernet")
def test_every_difference_on_ethernet_is_listed(lab, trace_file, program):
    """The drivers reach a setting by different steps, so there is only one."""
    (node,) = lab.nodes
    # mlx4_en arms after it has given NAPI up, so its CQ may be gone by then.
    # Only mlx4 has so low a page.
    lab.expect(r"cq-doorbell: \w+ on UAR page \d fits no CQ")
    traces = {"mlx4": Trace(), "cx3": Trace()}
    for driver, trace in traces.items():
        lab.bring_up(driver=driver)
        node.run("ip netns add peer\nip link set eth1 netns peer up\n"
                 "ip link set eth0 up")
        wait_for_carrier(node)
        with (setting(node, "ethtool -K eth0 loopback"),
              setting(node, TIMESTAMPS, 1, 0)):
            wait_for_carrier(node)
            node.run(f"{program('frames')} timestamps eth0")
        node.run(ETHERNET_WORKLOAD)
        lab.take_down()
        node.run("ip netns delete peer")
        trace.add("", whole_lines(trace_file))
    assert (commands_in_the_source(ETHERNET_SOURCES) - ONLY_FOR_ROCE
            <= traces["cx3"].names)
    on_infiniband, on_ethernet, _ = listed_differences()
    check_listed(traces, on_ethernet, on_infiniband)


@pytest.mark.lab(targets=["cx3-lts"], loaded=False, trace=True, ports=1,
                 profile="connectx3-pro", personality="ethernet",
                 kernel_arguments=STEERING)
def test_every_difference_on_roce_is_listed(lab, trace_file, case):
    (node,) = lab.nodes
    traces = {"mlx4": Trace(), "cx3": Trace()}
    for driver, trace in traces.items():
        lab.bring_up(driver=driver)
        node.run("ip link set eth1 up\nlab-ethernet")
        wait_for_carrier(node, "eth1")
        for program, name in ROCE_CASES:
            case(program, name)
        add_vlan(lab)
        wait_for_gid(node, "vlan5")
        for at in "10.0.0.1", "10.5.0.1":
            serving = node.start(f"rping -s -a {at} -C 1")
            wait_for_service(node)
            node.run(f"rping -c -a {at} -C 1")
            serving.finish()
        node.run(f"cat {DEVICE}/ports/1/counters/port_rcv_data\n"
                 "ip link delete vlan5")
        lab.take_down()
        trace.add("", whole_lines(trace_file))
    assert (commands_in_the_source(FLOW_SOURCES) | ONLY_FOR_ROCE
            <= traces["cx3"].names)
    *others, on_roce = listed_differences()
    check_listed(traces, on_roce, sum(others, []))


def commands_up_to(last, lines):
    """Their names in order, with each run of one command as one."""
    names = [record["name"] for record in map(json.loads, lines)
             if record["type"] == "command"]
    return [name for name, _ in itertools.groupby(names[:names.index(last)])]


@pytest.mark.lab(targets=["cx3-lts"], loaded=False, trace=True, hcas=1,
                 profile="connectx3-full", short_queues=True)
def test_a_restored_card_is_told_nothing_that_a_new_one_is_not(lab,
                                                               trace_file):
    (node,) = lab.nodes
    lab.expect(*FATAL_ERROR)
    lab.bring_up()
    # These show a group that is left, and a UD QP with a Q_Key from the start.
    node.run("ip link set $(lab-ipoib) down")
    node.run(PINGPONG.format("ud", "mlx4_0"))
    node.run(f"{SCRIPTS['IPoIB']}\nmodprobe nvmet-rdma use_srq=1")
    # A first connection ends in order, and so shows a QP going to ERR.
    verify_nvme_disk(node, node, 2)
    with nvme(node, node, 2):
        node.run("lab-sm stop")
        new = list(whole_lines(trace_file))
        with restores(node):
            inject(lab, "fatal", "card0")
        restored = list(whole_lines(trace_file))
        node.run("lab-sm start")

    theirs, ours = Trace(), Trace()
    theirs.add("", new)
    ours.add("", restored)
    assert {"INIT_HCA", "SW2HW_MPT", "SW2HW_SRQ", "MODIFY_CQ", "2ERR_QP",
            "WRITE_MCG", "INIT_PORT"} <= ours.names
    assert [each for each in sorted(ours.differences_from(theirs))
            if (each.field, each.ours) != (PRESENCE, "no")] == [
        # A Q_Key is the consumer's to choose, and IPoIB sets its own later.
        Difference("RST2INIT_QP", "qkey", str(IPOIB_QKEY))]
    start = restored.index(next(line for line in restored
                                if '"QUERY_FW"' in line))
    assert commands_up_to("INIT_HCA", restored[start:]) \
        == commands_up_to("INIT_HCA", new)


@pytest.mark.lab(trace=True, ports=1, profile="connectx3-pro",
                 personality="ethernet", kernel_arguments=STEERING)
def test_a_raw_qp_blocks_its_multicast_by_counter(lab, trace_file, case):
    """Traffic cannot show this, since the model's rules hold it back too."""
    set_both_up(lab)
    list(whole_lines(trace_file))
    case("raw", "a_qp_can_block_its_own_multicast")
    blocking, plain = (
        record["fields"] for record in map(json.loads, whole_lines(trace_file))
        if (record["type"], record["name"]) == ("command", "INIT2RTR_QP"))
    checks = {"check_multicast", "check_by_counter"}
    assert checks <= blocking.keys() and not checks & plain.keys()
    assert blocking["counter"] != plain["counter"]
