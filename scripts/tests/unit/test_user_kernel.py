# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A tree that cannot boot is refused, with what it lacks."""

import pytest

from lab import user_kernel
from lab.errors import LabError
from lab.paths import SCRIPTS

LEAST = (SCRIPTS / "kernels/least.config").read_text()
BUILT = (user_kernel.IMAGE, user_kernel.RELEASE, *user_kernel.MODULE_LISTS)


def tree_with(folder, config):
    for name in BUILT:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    (folder / ".config").write_text(config)
    return folder


@pytest.mark.parametrize("name", [".config", *BUILT])
def test_an_unfinished_build_is_refused(tmp_path, name):
    (tree_with(tmp_path, LEAST) / name).unlink()
    with pytest.raises(LabError, match=f"has no {name}. .*make bzImage"):
        user_kernel.check_tree(tmp_path, ["cx3"])


def test_only_the_missing_option_is_named(tmp_path):
    built_in = LEAST.replace("=m", "=y")
    config = built_in.replace("CONFIG_INFINIBAND=y\n", "")
    with pytest.raises(LabError, match=r"needs CONFIG_INFINIBAND=m$"):
        user_kernel.check_tree(tree_with(tmp_path, config), ["cx3"])


def test_mlx4_is_needed_only_by_its_users(tmp_path):
    user_kernel.check_tree(tree_with(tmp_path, LEAST), ["cx3"])
    with pytest.raises(LabError, match=r"needs CONFIG_MLX4_INFINIBAND=m$"):
        user_kernel.check_tree(tmp_path, ["cx3", "mlx4"])


def test_a_built_in_mlx4_would_leave_ib_cx3_no_card(tmp_path):
    config = f"{LEAST}CONFIG_MLX4_CORE=y\nCONFIG_MLX4_INFINIBAND=y\n"
    user_kernel.check_tree(tree_with(tmp_path, config), ["mlx4"])
    with pytest.raises(LabError, match="mlx4 built in"):
        user_kernel.check_tree(tmp_path, ["mlx4", "cx3"])
