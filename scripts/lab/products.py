# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds the driver and the model from mirrored copies of the checkout."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from . import cache, sync
from .kernels import Kernel
from .paths import CHECKOUT, cache_dir, in_root
from .root import Root, cpus

KERNEL_CODE = ("hw/cx3", "include", "kunit")
DRIVER_PARTS = ("Kbuild", *KERNEL_CODE)
MODEL_PARTS = ("hw/sim", "include")


@contextmanager
def workspace(name: str, inputs: list[str],
              parts: tuple[str, ...]) -> Iterator[Path]:
    """A locked folder whose src/ mirrors those parts of the checkout."""
    with cache.locked(cache_dir() / f"{name}-{cache.key(*inputs)}") as folder:
        sync.mirror(CHECKOUT, parts, folder / "src")
        yield folder


def model_workspace(root: Root, purpose: str) -> AbstractContextManager[Path]:
    return workspace(f"model-{purpose}", [root.folder.name], MODEL_PARTS)


def kbuild_command(kernel: Kernel, sources: Path) -> list[str]:
    return ["make", f"-j{cpus()}", "-C", str(in_root(kernel.headers)),
            f"M={in_root(sources)}", "CX3_TESTS=y", "-k", "modules"]


def model_command(folder: Path) -> list[str]:
    return ["make", f"-j{cpus()}", "--no-print-directory",
            "-C", str(in_root(folder / "src/hw/sim")),
            f"O={in_root(folder / 'obj')}"]


@contextmanager
def built_driver(root: Root, kernel: Kernel) -> Iterator[Path]:
    """The driver's source tree with its objects, locked."""
    with workspace(f"driver-{kernel.name}", [str(in_root(kernel.headers))],
                   DRIVER_PARTS) as folder:
        root.step(f"building ib_cx3 for the {kernel.name} kernel",
                  kbuild_command(kernel, folder / "src"), folder / "build.log")
        yield folder / "src"


def install_driver(root: Root, kernel: Kernel, target: Path) -> None:
    """Build ib_cx3 and its test modules, and copy them to target."""
    with built_driver(root, kernel) as tree:
        target.mkdir(parents=True)
        for line in (tree / "modules.order").read_text().split():
            module = Path(line).with_suffix(".ko")
            if module.is_absolute():
                module = module.relative_to(in_root(tree))
            shutil.copy(tree / module, target)


def install_model(root: Root, target: Path) -> None:
    """Build cx3sim and cx3ctl, and copy them to target."""
    with model_workspace(root, "build") as folder:
        root.step("building the model", model_command(folder),
                  folder / "build.log")
        target.mkdir(parents=True, exist_ok=True)
        for program in ("cx3sim", "cx3ctl"):
            shutil.copy(folder / "obj" / program, target)
