# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The guide's commands work as written, with an installed lab."""

import json
import os
import re
import subprocess
import textwrap

import pytest

from checks.bench.report import TARGETS
from checks.package import PARTS, build_packages
from clusters import CLUSTER_PACKAGES
from lab import build, sync
from lab.kernels import ensure_kernel
from lab.paths import CHECKOUT
from lab.root import ensure_root
from lab.version import version

pytestmark = pytest.mark.long("guide", root="extra", packages=CLUSTER_PACKAGES)

LIMIT = 1200
BENCH_LIMIT = 2400
# The rows of the benchmarks that must not miss their targets.
KEPT = ("load_commands", "load_memory", "interrupt", "scale_nvme_read")
INSTALL, *BLOCKS = map(textwrap.dedent, re.findall(
    r"^\.\. code-block:: sh\n\n((?:    .*\n)+)",
    (CHECKOUT / "Documentation/lab/guide.rst").read_text(), re.MULTILINE))
# What each block must print, by a word that only it has.
EXPECTED = {
    "chmod": ["PORT_ACTIVE"],
    "gcc": ["^mlx4_0$"],
    "--kernel-dir": [r"^6\.12\.\d+$"],
    "--logs": ["PORT_ACTIVE"],
    "mpirun": ["1 received", "^node1$", "^node2$"],
    "--gdb": ["cx3_query_device <-", r"query: \(cx3_query_port.* port=1$",
              r"Breakpoint 1, cx3_query_port .*/port\.c:\d+\n\d+\t",
              r"^#\d+ .* at .*/drivers/infiniband/core/\w+\.c:\d+$",
              r"^#\d+ .* at .*/fs/\w+\.c:\d+$"],
    "--topology": ['ports 8 "right"', r"^left +7 +DOWN .* pulled +right +7$",
                   "InfiniBand.*SubnGet"],
    "mkfifo": ["^ready$", "net0: .* using mt4099 .*IPoIB", "^card1 +0x"],
}
LEFT_BEHIND = {"--logs": ["logs/node1.console"], "--topology": ["fabric.svg"]}


class Stranger:
    """Has installed the lab, and works in a folder of their own."""

    def __init__(self, home):
        self.folder = home / "my project"
        self.folder.mkdir()
        self.prefix = home / "installed"
        self._environment = os.environ | {
            "HOME": str(home), "DESTDIR": str(self.prefix),
            "PATH": f"{self.prefix}/usr/bin:{os.environ['PATH']}"}

    def start(self, script):
        return subprocess.Popen(
            ["bash", "-ec", f'sudo() {{ "$@"; }}\n{script}'], cwd=self.folder,
            env=self._environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, text=True, errors="replace")

    def run(self, script):
        return finish(self.start(script))


def finish(process, limit=LIMIT):
    try:
        output, _ = process.communicate(timeout=limit)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    user = Stranger(home)
    clone = user.folder / "cx3"
    sync.mirror(CHECKOUT, (*PARTS, "kunit"), clone)
    build.install_model(ensure_root(), clone / "build/sim")
    user.run(f"cd cx3\n{INSTALL}")
    # The script that later blocks run too.
    user.run(BLOCKS[0].partition("cx3lab")[0])
    (home / "linux").symlink_to(ensure_kernel(ensure_root(), "debug").headers)
    return user


@pytest.mark.parametrize("word, block", zip(EXPECTED, BLOCKS, strict=True),
                         ids=[word.strip("-") for word in EXPECTED])
def test_guide(stranger, word, block):
    assert word in block
    output = stranger.run(block)
    for pattern in EXPECTED[word]:
        assert re.search(pattern, output, re.MULTILINE), output
    for name in LEFT_BEHIND.get(word, []):
        assert (stranger.folder / name).stat().st_size


def test_the_readme_runs_a_command(stranger):
    (line,) = re.findall(r"^scripts/cx3lab .*",
                         (CHECKOUT / "README.md").read_text(), re.MULTILINE)
    assert stranger.run(f"cd cx3\n{line}").count("PORT_ACTIVE") == 2


def test_the_readme_runs_the_benchmarks(stranger):
    bench = stranger.start("cd cx3\nmake bench")
    rows = finish(bench, BENCH_LIMIT).splitlines()
    saved = json.loads((stranger.folder / "cx3/build/bench.json").read_text())
    assert set(TARGETS) <= saved.keys() & {row.split()[0] for row in rows}
    assert [row for row in rows
            if row.split()[0] in KEPT and "missed" in row.split()] == []


def test_two_labs_run_at_once(stranger):
    labs = [stranger.start(
        "exec cx3lab run --hcas 1 --cpus 1 --share . -- sh -ec "
        f"'touch {own}; wait-until 300 \"test -e {other}\"; ibstat'")
        for own, other in ("ab", "ba")]
    for lab in labs:
        assert "State: Active" in finish(lab)


def test_the_packages_work_without_a_checkout(tmp_path):
    user = Stranger(tmp_path)
    packages = build_packages(ensure_root(extra=True), tmp_path)
    for name in ("cx3lab", "cx3sim"):
        user.run(f"dpkg-deb --extract {packages[name]} {user.prefix}")
    for program in ("cx3lab", "cx3sim", "cx3ctl"):
        assert f"sage: {program}" in user.run(f"{program} --help")
        assert user.run(f"{program} --version") == f"{program} {version()}\n"
        assert (user.prefix / f"usr/share/man/man1/{program}.1.gz").exists()
    assert "check" not in user.run("cx3lab --help")
    user.run("cx3lab run --share . -- sh -c 'ibv_devinfo >found'")
    assert (user.folder / "found").read_text().count("PORT_ACTIVE") == 2
