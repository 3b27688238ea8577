# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""cx3-selftest as it is installed, and its report as the model's profile."""

import json
import subprocess

import pytest

from faults import DRIVER, PROBE_FAILED, inject, refused
from lab.errors import LabError
from lab.lab import Lab
from lab.options import Options
from lab.paths import CHECKOUT
from roce import PORT
from stock_host import commands_under, udev_names

pytestmark = pytest.mark.long("selftest")

SELFTEST = "/share/installed/usr/sbin/cx3-selftest"
# A port's page ends in its MAC, which follows the GUID and not the profile.
PAGES = """
cd /sys/kernel/debug/ib_cx3/0000:01:00.0
sha256sum QUERY_[!P]*
for page in QUERY_PORT_*; do od --read-bytes=16 $page; done"""


@pytest.fixture(scope="module")
def selftest(share):
    """Returns the exit status, the output and the report."""
    subprocess.run(["make", "--silent", "install-tools",
                    f"DESTDIR={share}/installed"], cwd=CHECKOUT, check=True,
                   timeout=60)
    subprocess.run([share / "installed/usr/sbin/cx3-selftest", "--build",
                    share / "built"], check=True, timeout=300)

    def run(lab, arguments="", programs="--programs built"):
        report = share / "report.json"
        report.unlink(missing_ok=True)
        job = lab.nodes[0].start(
            f"{SELFTEST} --output report.json {programs} {arguments}")
        status = job.wait(1200)
        return status, job.output, report.exists() and json.loads(
            report.read_text())

    return run


def named(report, result):
    return {each["name"] for each in report["results"]
            if each["result"] == result}


def test_every_check_passes(lab, selftest):
    """The fault would strike if a check used the card that was not named."""
    inject(lab, "fail-command", "card0", "SW2HW_CQ")
    with udev_names(lab.nodes[0]):
        status, output, report = selftest(lab, "ibp2s0")
    assert status == 0, output
    assert len(named(report, "passed")) == len(report["results"]) > 10
    assert (report["format"], report["version"]) == ("cx3-selftest", 1)
    assert report["firmware"] == "2.42.5000"
    assert report["library"] and report["driver_version"]
    assert bool(report["pages"]) == (lab.options.driver == "cx3")
    assert lab.model.cards()["card0"]["commands_until_fault"] == 1
    inject(lab, "heal")


@pytest.mark.lab(targets=["cx3-lts"])
def test_the_names_that_udev_gives(lab, selftest):
    """Port 2 has no cable, so each run ends once it has found its card."""
    (command,) = commands_under("driver/selftest.rst",
                                "Running the self-test")
    buses = {command.removeprefix("sudo cx3-selftest"): 1,
             "ibp2s0": 2, "02:00.0": 2}
    with udev_names(lab.nodes[0]):
        for name, bus in buses.items():
            _, output, report = selftest(lab, f"--port 2 {name}")
            assert report and report["address"] == f"0000:0{bus}:00.0", output
        assert selftest(lab, "mlx4_0") == (
            1, "cx3-selftest: unknown name 'mlx4_0'; the cards here are: "
            "ibp1s0 ibp2s0\n", False)


@pytest.mark.lab(targets=["cx3-lts"])
def test_a_card_that_misbehaves_fails_its_check(lab, selftest):
    lab.expect(refused("MGID_HASH"))
    inject(lab, "fail-command", "card0", "MGID_HASH")
    status, _, report = selftest(lab)
    assert (status, named(report, "failed")) == (1, {"multicast"})
    assert any("MGID_HASH" in line for line in report["kernel_log"])


@pytest.mark.lab(targets=["cx3-lts"])
def test_a_port_that_is_down_still_gives_the_pages(lab, selftest):
    status, output, report = selftest(lab, "--port 2")
    assert status == 1 and "needs an ACTIVE port" in output
    assert named(report, "passed") == set() and report["pages"]


@pytest.mark.lab(targets=["cx3-lts"])
def test_a_card_that_does_not_start_gets_a_report(lab, selftest):
    function, (node,) = "0000:02:00.0", lab.nodes
    node.run(f"echo {function} >{DRIVER}/unbind")
    lab.expect(refused("INIT_HCA"), "cannot open the adapter", PROBE_FAILED)
    inject(lab, "fail-command", "card1", "INIT_HCA")
    node.run(f"! echo {function} >{DRIVER}/bind")
    status, output, report = selftest(lab, function)
    node.run(f"echo {function} >{DRIVER}/bind\nlab-wait-active")
    assert status == 1 and "has no RDMA device" in output
    assert any("INIT_HCA" in line for line in report["kernel_log"])


@pytest.mark.lab(targets=["cx3-lts"])
def test_missing_programs_still_give_the_pages(lab, selftest):
    status, _, report = selftest(lab, programs="--programs /nowhere")
    assert status == 1 and named(report, "passed") == set() and report["pages"]


@pytest.mark.lab(targets=["cx3-lts"])
@pytest.mark.parametrize("arguments, cause", [
    ("mlx5_0", "unknown name 'mlx5_0'; the cards here are: mlx4_0 mlx4_1"),
    ("00:00.0", "00:00.0 is not a card"),
    ("--port 3", "no port 3"),
    ("--output /nowhere/report", "cannot write the report")])
def test_bad_arguments(lab, selftest, arguments, cause):
    status, output, report = selftest(lab, arguments)
    assert (status, report) == (1, False) and cause in output


def test_a_report_turns_the_model_into_its_card(share, selftest):
    """The first run also compiles its own programs."""
    with Lab(Options(profile="connectx2", seed=9, hcas=1, ports=1,
                     share=share)) as lab:
        status, output, report = selftest(lab, programs="")
        pages = lab.nodes[0].run(PAGES)
    assert status == 0, output
    assert named(report, "skipped") == {"windows", "timestamps"}
    saved = share / "report.json"
    with (pytest.raises(LabError, match="report.json is an input"),
          Lab(Options(profile=str(saved), pcap=saved))):
        pass
    with Lab(Options(profile=str(saved), hcas=1)) as lab:
        assert lab.nodes[0].run(PAGES) == pages


@pytest.mark.lab(targets=["cx3-lts"], personality="ethernet", hcas=1,
                 profile="connectx3-full")
def test_an_ethernet_interface(lab, selftest):
    def refusal(name):
        status, output, report = selftest(lab, name)
        assert status == 1 and not named(report, "passed")
        return output

    (node,) = lab.nodes
    assert "needs an ACTIVE port" in refusal("")
    assert "needs a link" in refusal("eth0")
    node.run("lab-ethernet")
    assert "is in use" in refusal("eth0")
    node.run("ip address flush eth0")
    features = node.run("ethtool -k eth0")
    status, output, report = selftest(lab, "eth0")
    assert status == 0 and len(named(report, "passed")) == 6, output
    assert report["pages"] and report["firmware"] == "2.42.5000"
    assert node.run("ethtool -k eth0") == features


@pytest.mark.lab(personality="ethernet", ethernet=True, hcas=1,
                 profile="connectx3-pro")
def test_a_roce_port(lab, selftest):
    status, output, report = selftest(lab)
    assert status == 0, output
    assert len(named(report, "passed")) == len(report["results"]) > 10
    assert report["ports"][report["tested_port"]]["link_layer"] == "Ethernet"


# As NetworkManager makes it, by default.
RANDOM_LINK_LOCAL = f"""
ip -6 address flush eth0
ip address add fe80::1234/64 dev eth0 nodad
wait-until 60 'grep -q :1234$ {PORT}/gids/*'"""


@pytest.mark.lab(personality="ethernet", ethernet=True, hcas=1,
                 profile="connectx3-pro")
@pytest.mark.parametrize("change, details", [
    (RANDOM_LINK_LOCAL, {}),
    ("sysctl -qw net.ipv6.conf.eth0.disable_ipv6=1",
     {"multicast": "the port's interface has no IPv6 address"})],
    ids=["random", "none"])
def test_a_roce_port_with_another_ipv6_address(lab, selftest, change, details):
    (node,) = lab.nodes
    node.run(change)
    status, output, report = selftest(lab)
    assert status == 0, output
    assert {each["name"]: each["detail"] for each in report["results"]
            if each["result"] != "passed"} == details
    node.run("sysctl -qw net.ipv6.conf.eth0.disable_ipv6={1,0}")
