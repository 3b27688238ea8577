# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Cache entries, run folders and mirrored sources."""

import os
import subprocess
import sys

import pytest

from lab import cache, sync
from lab.errors import LabError, LabTimeout
from lab.paths import SCRIPTS
from lab.runs import KEPT_FAILURES, RunFolder


def test_an_entry_is_built_once_for_each_set_of_inputs():
    built = []
    folders = [cache.entry("x", inputs, built.append)
               for inputs in (["a", "b"], ["ab"], ["a", "b"])]
    assert built == folders[:2] and folders[0] == folders[2] != folders[1]


def test_an_interrupted_entry_resumes_with_its_files():
    def interrupted(folder):
        (folder / "half").touch()
        raise LabError("interrupted")

    with pytest.raises(LabError):
        cache.entry("x", [], interrupted)
    found = []
    cache.entry("x", [], lambda folder: found.extend(folder.glob("half")))
    assert len(found) == 1


def test_comments_and_order_are_not_inputs(tmp_path):
    (tmp_path / "list").write_text("# title\nb a  # why\n\nc\n")
    assert cache.read_list(tmp_path / "list") == ["a", "b", "c"]


def test_a_locked_folder_keeps_others_out_until_their_limit(tmp_path):
    with cache.locked(tmp_path), pytest.raises(LabTimeout):
        with cache.locked(tmp_path, limit=0):
            pass


def test_a_new_run_removes_only_folders_whose_lab_is_gone():
    alive = RunFolder()
    abandoned = subprocess.check_output(
        [sys.executable, "-c", "from lab.runs import RunFolder\n"
         "print(RunFolder().path, end='')"], cwd=SCRIPTS, timeout=60)
    assert os.path.exists(abandoned)
    RunFolder().remove()
    assert alive.path.exists() and not os.path.exists(abandoned)


def test_the_logs_of_old_failures_are_dropped():
    for _ in range(KEPT_FAILURES + 2):
        kept = RunFolder().keep_logs(None)
    assert kept.exists()
    assert len(list(kept.parent.iterdir())) == KEPT_FAILURES


def test_a_mirror_follows_content_and_keeps_its_own_products(tmp_path):
    top, copy = tmp_path / "top", tmp_path / "copy"
    (top / "hw").mkdir(parents=True)
    for name in ("same.c", "edited.c", "gone.c", "stale.o"):
        (top / "hw" / name).write_text("old")
    sync.mirror(top, ["hw", "absent"], copy)
    (copy / "hw/same.o").touch()
    os.utime(copy / "hw/same.c", (1, 1))
    (top / "hw/edited.c").write_text("new")
    os.utime(top / "hw/edited.c", (1, 1))
    (top / "hw/gone.c").unlink()
    sync.mirror(top, ["hw", "absent"], copy)
    assert sorted(os.listdir(copy / "hw")) == ["edited.c", "same.c", "same.o"]
    assert (copy / "hw/same.c").stat().st_mtime == 1
    assert (copy / "hw/edited.c").read_text() == "new"
    assert (copy / "hw/edited.c").stat().st_mtime > 1
