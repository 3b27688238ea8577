# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Sphinx settings."""

project = "cx3"
html_show_copyright = False
highlight_language = "none"
