# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The static checks. Each raises LabError on any finding."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from lab import build, cache, kernel_build, sync
from lab.errors import LabError
from lab.kernels import ensure_kernel
from lab.paths import CHECKOUT, CHECKOUT_IN_ROOT, in_root
from lab.root import Root, cpus
from lab.version import version

from . import layers
from .results import Result, run_checks

LICENCE_TAG = "SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB"
NOT_SOURCE = re.compile(r"^(\.git|\.cache|build|compile_commands\.json"
                        r"|LICEN[CS]E.*|COPYING)$")
# The files whose format needs the version written out, and where it stands.
VERSION_COPIES = {"dkms.conf": r'PACKAGE_VERSION="(.*)"',
                  "scripts/debian/changelog": r"cx3 \((.*?)\)"}


def project_files() -> list[Path]:
    parts = [path.name for path in CHECKOUT.iterdir()
             if not NOT_SOURCE.match(path.name)]
    return [path for path in sync.source_files(CHECKOUT, parts)
            if "__pycache__" not in path.parts]


def _head(path: Path) -> list[str]:
    return (CHECKOUT / path).read_text(errors="replace").split("\n")[:2]


def _scripts(suffix: str, interpreter: str) -> list[Path]:
    return [path for path in project_files() if path.suffix == suffix
            or re.match(rf"#!.*\b{interpreter}\b", _head(path)[0])]


def _tool(root: Root, name: str, argv: Sequence[str | Path]) -> None:
    with cache.build_folder("lint", []) as folder:
        root.step(name, argv, folder / f"{name}.log")


def licence_tags(root: Root) -> None:
    """scripts/debian is exempt, since debian/copyright covers its files."""
    if untagged := [str(path) for path in project_files()
                    if not path.is_relative_to("scripts/debian")
                    and not any(LICENCE_TAG in line for line in _head(path))]:
        raise LabError(f"no {LICENCE_TAG} in: {' '.join(untagged)}")


def versions(root: Root) -> None:
    for name, pattern in VERSION_COPIES.items():
        copy = re.search(pattern, (CHECKOUT / name).read_text())
        if not copy or copy[1] != version():
            raise LabError(f"{name} must have the version {version()}, as "
                           "include/cx3/version.h does")


def layering(root: Root) -> None:
    if found := layers.findings(CHECKOUT):
        raise LabError("\n".join(found))


def flake8(root: Root) -> None:
    _tool(root, "flake8", ["flake8", *_scripts(".py", "python3")])


def mypy(root: Root) -> None:
    with cache.build_folder("mypy", []) as folder:
        root.step("mypy", ["mypy", "--strict", "--python-version", "3.11",
                           "--cache-dir", in_root(folder / "types"),
                           "scripts/lab", "scripts/checks",
                           "scripts/install/cx3-selftest"],
                  folder / "mypy.log")


def shellcheck(root: Root) -> None:
    _tool(root, "shellcheck", ["shellcheck", *_scripts(".sh", "(ba)?sh")])


def yamllint(root: Root) -> None:
    """GitHub's key "on" is no truth value."""
    _tool(root, "yamllint",
          ["yamllint", "--strict", "--config-data",
           "{extends: default, rules: {truthy: {check-keys: false}}}",
           *(path for path in project_files() if path.suffix == ".yml")])


def sphinx(root: Root) -> None:
    _tool(root, "sphinx", ["sphinx-build", "-q", "-W", "--keep-going",
                           "Documentation", "/tmp/html"])


def _checkpatch(root: Root, files: list[Path], ignored: str) -> None:
    source = in_root(kernel_build.source_tree(root))
    # In a Git repository checkpatch runs spdxcheck.py, which works only in
    # the kernel's own. It also leaves a cache in its working directory.
    with cache.build_folder("checkpatch", []) as folder:
        _tool(root, "checkpatch",
              ["env", "--chdir", in_root(folder), "GIT_DIR=/nonexistent",
               "sh", "-c", f"printf '%s\\n' \"$@\" | xargs -n 4 -P {cpus()} "
               f"{source}/scripts/checkpatch.pl --root {source} --strict "
               f"--quiet --ignore {ignored} --terse --no-summary --show-types "
               "--file", "sh", *(CHECKOUT_IN_ROOT / path for path in files)])


def checkpatch(root: Root) -> None:
    """Loop macros reuse their cursor, and ethtool's names have capitals.

    A wrapper in compat/ also drops what an older kernel has no use for, and
    may stand for several members of a table of operations.
    """
    ignored = "MACRO_ARG_REUSE,CAMELCASE"
    files = [path for path in sync.source_files(CHECKOUT, build.KERNEL_CODE)
             if path.suffix in (".c", ".h")]
    wrappers = [path for path in files if "compat" in path.parts]
    _checkpatch(root, wrappers, f"{ignored},MACRO_ARG_UNUSED,COMPLEX_MACRO")
    _checkpatch(root, sorted({*files} - {*wrappers}), ignored)


def sparse_and_warnings(root: Root) -> None:
    """Uses the debug kernel, since only that one builds kunit/.

    Nothing loads these modules, so they get no instrumentation.
    """
    kernel = ensure_kernel(root, "debug")
    with build.strict_build(root, "sparse", kernel.headers,
                            ["C=1", "CF=-D__CHECK_ENDIAN__", "KCFLAGS=-g0",
                             "KASAN_SANITIZE=n", "UBSAN_SANITIZE=n",
                             "modules"]):
        pass


def clang_tidy(root: Root) -> None:
    with build.model_workspace(root, "check") as folder:
        root.step("clang-tidy",
                  [*build.model_command(folder), "--keep-going", "tidy"],
                  folder / "tidy.log")


CHECKS: dict[str, Callable[[Root], None]] = {
    "licence_tags": licence_tags,
    "versions": versions,
    "layers": layering,
    "flake8": flake8,
    "mypy": mypy,
    "shellcheck": shellcheck,
    "yamllint": yamllint,
    "sphinx": sphinx,
    "checkpatch": checkpatch,
    "sparse_and_warnings": sparse_and_warnings,
    "clang_tidy": clang_tidy,
}


def run(root: Root, selection: str) -> list[Result]:
    return run_checks(root, CHECKS, selection)
