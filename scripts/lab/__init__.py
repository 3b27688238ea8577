# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The lab: boots guests on emulated ConnectX-3 cards."""
