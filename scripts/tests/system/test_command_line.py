# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""cx3lab and "make demo" behave as the manual says."""

import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import pytest

from command_line import CX3LAB, LIMIT, NO_CARDS, cx3lab, read_until
from lab import cache
from lab.errors import LabError
from lab.lab import STRICT, Lab
from lab.options import Options
from lab.paths import CHECKOUT

# A cache with the same entries, but with little room for anything new.
IN_A_SMALL_CACHE = """
mount -t tmpfs -o size=128M tmpfs "$1"
for entry in /cache/*-*/; do
    mount --mkdir --bind "$entry" "$1/${entry#/cache/}"
done
export CX3LAB_CACHE=$1
shift
"$@" || echo status $?
ls "$CX3LAB_CACHE/runs"
"""


def cx3lab_run(*arguments, stdin=""):
    return cx3lab("run", *NO_CARDS, *arguments, stdin=stdin)


@pytest.mark.long("command-line")
def test_run_connects_streams_status_share_and_nodes(tmp_path):
    done = cx3lab_run(
        "--nodes", "2", "--share", tmp_path, "--logs", tmp_path / "logs", "--",
        "sh", "-c", """
            on node2 'hostname; tr a-z A-Z; echo remote >&2; exit 7'
            echo $? >status
            on node2 seq 100000 | on node1 tail -n 1
            on node3 true || on node2 no-such-program x || echo $?
            for node in node1 node2; do
                on $node "exec >$node.log; echo unflushed; sleep 1000 &"
            done
            sleep 1000 &
            exit 3""", stdin="input\n")
    assert done.stdout == "node2\nINPUT\n100000\n127\n"
    assert "remote\non: no node is called node3" in done.stderr
    assert done.returncode == 3
    assert (tmp_path / "status").read_text() == "7\n"
    for node in ("node1", "node2"):
        assert (tmp_path / f"{node}.log").read_text() == "unflushed\n"
    assert "Linux version" in (tmp_path / "logs/node2.console").read_text()


def test_a_kernel_warning_fails_the_run(tmp_path):
    done = cx3lab_run("--logs", tmp_path, "--", "sh", "-c",
                      "echo '<4>WARNING: CPU: 0 PID: 1 at x.c:1' >/dev/kmsg")
    assert done.returncode == 125
    assert "node1's kernel" in done.stderr and "x.c:1" in done.stderr


@pytest.mark.long("command-line")
@pytest.mark.parametrize("strict, status", [("", 0), ("1", 125)],
                         ids=["plain", "strict"])
def test_a_driver_error_fails_only_a_strict_run(monkeypatch, strict, status):
    monkeypatch.setenv(STRICT, strict)
    done = cx3lab_run("--hcas", "1", "--personality", "virtual-function", "--",
                      "sh", "-c", "modprobe ib_cx3; dmesg --read-clear")
    assert "this is a virtual function" in done.stdout
    assert done.returncode == status, done.stderr


@pytest.mark.long("command-line")
@pytest.mark.parametrize("action", ["run", "shell"])
@pytest.mark.parametrize("output, status, words", [
    (">/dev/full", 125, "cannot write the output: No space"),
    ("| head -n 1", 141, "")], ids=["full", "closed"])
def test_lost_output_ends_the_run(action, output, status, words):
    command = "-- bash" if action == "run" else ""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c",
         f"{CX3LAB} {action} {' '.join(NO_CARDS)} {command} {output}"],
        input="yes\n", text=True, capture_output=True, timeout=LIMIT)
    assert done.returncode == status and words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.long("command-line")
def test_a_crashed_guest_fails_the_run(tmp_path):
    done = cx3lab_run("--logs", tmp_path, "--", "sh", "-c",
                      "echo c >/proc/sysrq-trigger")
    assert done.returncode == 125
    assert "node1 stopped" in done.stderr and "Kernel panic" in done.stderr


@pytest.mark.long("command-line")
def test_a_timeout_dumps_the_tasks(tmp_path):
    done = cx3lab_run("--timeout", "20", "--logs", tmp_path,
                      "--share", tmp_path, "--", "sh", "-c",
                      "exec >progress; echo begun; sleep 1000")
    assert done.returncode == 125
    assert (tmp_path / "progress").read_text() == "begun\n"
    assert "timed out" in done.stderr
    console = (tmp_path / "node1.console").read_text()
    assert "NMI backtrace for cpu" in console and "task:kthreadd" in console


@pytest.mark.long("command-line")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL],
                         ids=lambda number: number.name)
def test_no_process_outlives_the_lab(number):
    lab = subprocess.Popen(
        ["env", "--default-signal=INT", CX3LAB, "run", "--driver", "none",
         "--", "sh", "-c", "echo running; sleep 1000"],
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    try:
        read_until(lab.stdout.fileno(), b"running")
        pids = Path(f"/proc/{lab.pid}/task/{lab.pid}/children").read_text()
        children = [os.pidfd_open(int(pid)) for pid in pids.split()]
    finally:
        lab.send_signal(number)
    assert lab.wait(60) in (128 + number, -number)
    assert len(children) == 2, "QEMU and the model"
    for child in children:
        assert select.select([child], [], [], 60)[0]


@pytest.mark.long("command-line")
@pytest.mark.parametrize("arguments, running", [
    (["exec", "--", "sh", "-c", "echo running; sleep 1000"], b"running"),
    (["check", "spin", "system", "-k", "test_demo or pml"], b"scheduling")],
    ids=["exec", "check"])
def test_ctrl_c_on_a_terminal_prints_no_traceback(arguments, running):
    lab = subprocess.Popen(
        ["env", "--default-signal=INT", CX3LAB, *arguments], process_group=0,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)
    try:
        read_until(lab.stdout.fileno(), running)
        os.killpg(lab.pid, signal.SIGINT)
        output, _ = lab.communicate(timeout=60)
    finally:
        lab.kill()
    assert lab.returncode == 130
    assert b"Traceback" not in output and b"Interrupt" not in output


@pytest.mark.long("command-line")
@pytest.mark.parametrize("folder", ["/root", "/var/log/cx3lab"],
                         ids=["disk", "logs"])
def test_a_guest_that_fills_the_cache_ends_the_run(tmp_path, folder):
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-ec", IN_A_SMALL_CACHE, "sh", tmp_path,
         CX3LAB, "run", *NO_CARDS, "--", "sh", "-c",
         f"echo begun; yes | dd of={folder}/filler bs=1M count=200 "
         "iflag=fullblock conv=fsync; sleep 1000"],
        stdin=subprocess.DEVNULL, text=True, capture_output=True,
        timeout=LIMIT)
    assert done.stdout == "begun\nstatus 125\n", done.stderr
    assert f"the disk that holds {tmp_path} is full" in done.stderr
    assert "timed out" not in done.stderr


@pytest.mark.long("command-line")
def test_a_killed_qemu_fails_the_run():
    with (pytest.raises(LabError, match="node1's QEMU ended with status -9"),
          Lab(Options(hcas=0, driver="none"), load_driver=False) as lab):
        lab.nodes[0]._qemu.kill()
        lab.nodes[0].wait_for_exit(60)


@pytest.mark.long("command-line")
def test_files_that_cannot_be_written_out_fail_the_run(tmp_path):
    done = cx3lab_run("--share", tmp_path, "--", "ln", "-s", "/bin/false",
                      "/usr/local/bin/sync")
    assert done.returncode == 125 and "may be incomplete" in done.stderr


def test_exec_cannot_change_what_is_cached():
    """It only asks, so that a failure does no harm."""
    entries = [entry.name for entry in cache.finished_entries()]
    assert any(name.startswith("root-") for name in entries)
    paths = ["/", "/usr/bin/gcc", "/tmp", "/var/tmp", "/share", "/cache",
             *(f"{top}/{name}" for top in ("/cache", "/share")
               for name in entries)]
    writable = subprocess.check_output(
        [CX3LAB, "exec", "--share", "/cache", "--", "find", *paths,
         "-maxdepth", "0", "-writable"], text=True, timeout=LIMIT)
    assert writable.split() == ["/tmp", "/var/tmp", "/share", "/cache"]


@pytest.mark.long("command-line")
def test_shell_is_interactive():
    terminal, theirs = pty.openpty()
    lab = subprocess.Popen([CX3LAB, "shell", *NO_CARDS], stdin=theirs,
                           stdout=theirs, stderr=theirs)
    os.close(theirs)
    try:
        read_until(terminal, b"root@node1")
        os.write(terminal, b"sh -c 'echo $((6 * 7)); exec sleep 1000'\n")
        read_until(terminal, b"42\r\n")
        os.write(terminal, b"\x03")
        read_until(terminal, b"root@node1")
        os.write(terminal, b"exit 5\n")
        assert lab.wait(60) == 5
    finally:
        lab.kill()


@pytest.mark.parametrize("driver", [
    pytest.param("mlx4", marks=pytest.mark.long("command-line")), "cx3"])
@pytest.mark.parametrize("link", ["infiniband", "roce"])
def test_demo(driver, link):
    done = subprocess.run(["make", "demo", f"DRIVER={driver}", f"LINK={link}"],
                          cwd=CHECKOUT, text=True, capture_output=True,
                          timeout=LIMIT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "checksums match" in done.stdout
