# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's own tests, unmodified, pass with ib_cx3 if they do with mlx4."""

import errno
import json
import subprocess
from collections import Counter

import pytest

from lab.paths import CHECKOUT
from roce import STEERING

pytestmark = pytest.mark.long("pyverbs")

RUNNER = "/src/scripts/tests/system/programs/run_pyverbs.py"
QUICK = r"\.test_(addr|atomic|cq_events|pd|srq)\."
EVERYTHING = "."
RESIZE = "tests.test_cq.CQTest.test_resize_cq"
LIMIT_SECONDS = 3000
UNPACK = """
cp -r /usr/share/doc/rdma-core/tests .
gunzip tests/*.gz
python3 -m compileall -q --invalidation-mode unchecked-hash tests
"""


@pytest.fixture(scope="module")
def suite(share):
    (share / "pyverbs").mkdir()
    subprocess.run(["sh", "-ec", UNPACK], cwd=share / "pyverbs", check=True,
                   timeout=300)
    return "/share/pyverbs"


@pytest.fixture
def seed(request):
    seed = request.config.getoption("first_seed")
    print("seed", seed)
    return seed


def run_suite(lab, driver, suite, pattern, seed):
    lab.bring_up(driver=driver)
    if not lab.options.ethernet:
        lab.nodes[0].run("lab-ipoib")
    verdicts = json.loads(lab.nodes[0].run(
        f"python3 {RUNNER} {suite} '{pattern}' {seed}", LIMIT_SECONDS))
    lab.take_down()
    link = "-roce" if lab.options.ethernet else ""
    report = CHECKOUT / f"build/pyverbs{link}-{driver}.json"
    report.parent.mkdir(exist_ok=True)
    report.write_text(json.dumps(verdicts, indent=1))
    print(driver, dict(Counter(kind for kind, _ in verdicts.values())))
    return verdicts


def named(verdicts, wanted):
    return {name for name, (kind, _) in verdicts.items() if kind == wanted}


def failures(verdicts):
    return {name: verdicts[name][1] for name in named(verdicts, "fail")}


def failures_of_mlx4(verdicts):
    """Leaves out a race that rdma-core's test of resizing can lose.

    That test posts sends, shrinks their CQ at once and expects EINVAL. If the
    completions come after libmlx4 has counted them, firmware refuses in its
    place, and mlx4 reports that as ENOMEM.
    """
    refused = f"AssertionError: {errno.ENOMEM} != {errno.EINVAL}\n"
    return {name: why for name, why in failures(verdicts).items()
            if not (name == RESIZE and why.endswith(refused))}


@pytest.mark.every_kernel
@pytest.mark.lab(targets=["cx3-lts"], loaded=False)
def test_pyverbs(lab, suite, seed):
    pattern = EVERYTHING if lab.options.kernel == "lts" else QUICK
    theirs = run_suite(lab, "mlx4", suite, pattern, seed)
    ours = run_suite(lab, "cx3", suite, pattern, seed)
    assert named(theirs, "pass")
    assert failures_of_mlx4(theirs) == {}
    assert failures(ours) == {}
    assert named(theirs, "pass") - named(ours, "pass") == set()


@pytest.mark.lab(targets=["cx3-lts"], loaded=False, hcas=1, ethernet=True,
                 personality="ethernet", profile="connectx3-pro",
                 kernel_arguments=STEERING)
def test_pyverbs_on_roce(lab, suite, seed):
    theirs = run_suite(lab, "mlx4", suite, EVERYTHING, seed)
    ours = run_suite(lab, "cx3", suite, EVERYTHING, seed)
    assert named(theirs, "pass")
    assert named(theirs, "pass") - named(ours, "pass") == set()
    excused = failures_of_mlx4(theirs)
    assert {name: why for name, why in failures(ours).items()
            if name not in excused} == {}
