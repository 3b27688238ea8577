# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Keeps the lab's unit tests out of the real cache."""

import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CX3LAB_CACHE", str(tmp_path / "cache"))
