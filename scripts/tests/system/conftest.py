# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Gives each system test a running lab, booted once for all that match."""

import dataclasses
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from checks.long_runs import TORTURE_SECONDS
from lab import cache
from lab.errors import LabError
from lab.lab import STRICT, Lab
from lab.options import Options
from lab.paths import CHECKOUT, SCRIPTS, SHARE_IN_ROOT

TARGETS = ("mlx4-lts", "cx3-lts")
# Far cheaper. The long runs have two CPUs and ports, and look for leaks.
QUICK_DEBUG = {"kernel": "debug", "cpus": 1, "ports": 1, "kmemleak": False,
               "short_queues": True}
LOGS = Path("build/logs")
CASE_SECONDS = 900
PROGRAMS = Path(__file__).parent / "programs"
SELFTEST = SCRIPTS / "selftest"


class SharedLab:
    """The one lab that is running. A failed test does not pass it on."""

    def __init__(self):
        self.lab = None
        self._boot_errors = {}

    def get(self, options, share, test, loaded):
        if options in self._boot_errors:
            pytest.fail(self._boot_errors[options], pytrace=False)
        try:
            if self.lab is None:
                self.lab = Lab(dataclasses.replace(options, share=share),
                               load_driver=loaded,
                               failure_logs=logs_of(test)).__enter__()
        except LabError as error:
            self._boot_errors[options] = f"no lab, as for {test.name}"
            raise pytest.fail.Exception(str(error), False) from None
        self.lab.failure_logs = logs_of(test)
        test.stash[has_failed] = True
        if loaded and not self.lab.is_up:
            self.lab.bring_up()
        elif self.lab.is_up and not loaded:
            self.lab.take_down()
        return self.lab

    def pass_on(self):
        """Judges what a test's fixtures did last, before the next begins."""
        sound = False
        try:
            if self.lab and (problems := self.lab.end_expectations()):
                pytest.fail("\n".join(problems), pytrace=False)
            sound = True
        finally:
            if not sound:
                self.close(failed=True)

    def close(self, failed=False):
        lab, self.lab = self.lab, None
        if lab is not None:
            lab.failed = failed
            try:
                if failed:
                    lab.dump_state()
            finally:
                lab.__exit__(None, None, None)


shared = SharedLab()
has_failed = pytest.StashKey[bool]()


def logs_of(test):
    return LOGS / re.sub(r"\W+", "-", test.name).strip("-")


def settings_of(test):
    marker = test.get_closest_marker("lab")
    return dict(marker.kwargs) if marker else {}


def options_of(test):
    return getattr(test, "callspec", None) and test.callspec.params.get("lab")


def pytest_addoption(parser):
    parser.addoption("--torture-seconds", type=int, default=TORTURE_SECONDS,
                     help="of a long torture run")
    parser.addoption("--first-seed", type=int, default=1,
                     help="of a long differential run, and of pyverbs")
    parser.addoption("--in-place-of-lts", metavar="KERNEL",
                     help="run only the tests of cx3-lts, on this kernel")


def pytest_configure():
    os.environ[STRICT] = "1"


def pytest_runtest_setup(item):
    """The logs of other tests stay, since another part may have left them."""
    shutil.rmtree(logs_of(item), ignore_errors=True)


def in_its_group(options):
    """Tests that can share a boot go to one worker."""
    group = pytest.mark.xdist_group(cache.key(repr(options))[:4])
    return pytest.param(options, marks=group)


def pytest_generate_tests(metafunc):
    if "lab" not in metafunc.fixturenames:
        return
    settings = settings_of(metafunc.definition)
    settings.pop("loaded", None)
    targets = settings.pop("targets", TARGETS)
    kernel = metafunc.config.getoption("in_place_of_lts")
    if kernel and "cx3-lts" in targets:
        targets = [f"cx3-{kernel}"]
    labs = {target: Options(*target.split("-", 1), **settings)
            for target in targets}
    if not kernel and metafunc.definition.get_closest_marker("debug_too"):
        labs["cx3-debug"] = Options(**settings | QUICK_DEBUG)
    metafunc.parametrize("lab", list(map(in_its_group, labs.values())),
                         ids=list(labs), indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if kernel := config.getoption("in_place_of_lts"):
        items[:] = [test for test in items
                    if options_of(test) and options_of(test).kernel == kernel]
    # The slowest labs come first, so that the workers end together.
    order = sorted(dict.fromkeys(map(options_of, items)),
                   key=lambda lab: (not (lab and lab.checking_kernel),
                                    -lab.nodes if lab else 0))
    items.sort(key=lambda test: (order.index(options_of(test)),
                                 not settings_of(test).get("loaded", True)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """An unexpected message or a broken rule fails the test behind it."""
    item.stash[has_failed] = True
    yield
    if shared.lab and (problems := shared.lab.new_problems()):
        pytest.fail("\n".join(problems), pytrace=False)
    item.stash[has_failed] = False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    try:
        return (yield)
    finally:
        failed = item.stash.get(has_failed, False)
        if failed or options_of(nextitem) != options_of(item):
            shared.close(failed)
        else:
            shared.pass_on()


@pytest.fixture(scope="session")
def share(tmp_path_factory):
    """The folder that the guests of the lab fixture see as /share."""
    return tmp_path_factory.mktemp("share")


@pytest.fixture
def lab(request, share):
    """A running lab, shaped by the test's "lab" marker."""
    loaded = settings_of(request.node).get("loaded", True)
    return shared.get(request.param, share, request.node, loaded)


@pytest.fixture
def small(lab):
    """Whether the guests are slow, so that less data has to do."""
    return lab.options.checking_kernel


@pytest.fixture(scope="session")
def program(share):
    """Compiles NAME.c or NAME/*.c, of programs/ or of the self-test.

    Returns the program's path in the guests.
    """
    def build(name):
        if not (share / name).exists():
            sources = [path for folder in (PROGRAMS, SELFTEST)
                       for pattern in (f"{name}.c", f"{name}/*.c")
                       for path in sorted(folder.glob(pattern))]
            done = subprocess.run(
                ["gcc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread",
                 "-I", CHECKOUT / "include", "-I", SELFTEST,
                 "-o", share / name, *sources,
                 "-libverbs", "-lrdmacm", "-lmlx4"],
                text=True, capture_output=True, timeout=300)
            assert done.returncode == 0, done.stderr
        return SHARE_IN_ROOT / name

    return build


@pytest.fixture
def case(lab, program):
    """Runs one case of a program, and returns what it printed before "ok"."""
    def run(name, function, rounds=1, queue="qp"):
        output = lab.nodes[0].run(
            f"{program(name)} {function} {rounds} {queue}", CASE_SECONDS)
        assert output.endswith("ok\n"), output
        return output.removesuffix("ok\n")

    return run


@pytest.fixture
def kernel_case(lab):
    """Runs one case of cx3_verbs.ko."""
    def run(name, rounds=1, queue="qp"):
        lab.nodes[0].run(
            f"modprobe cx3_verbs name={name} rounds={rounds} "
            f"srq={int(queue == 'srq')} || {{ dmesg | tail; exit 1; }}\n"
            "rmmod cx3_verbs", CASE_SECONDS)

    return run
