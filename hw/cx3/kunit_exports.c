// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the KUnit suites call besides the verbs. Built only for them. */
#include <kunit/visibility.h>
#include <linux/export.h>

#include "cx3.h"
#include "hcr.h"

EXPORT_SYMBOL_IF_KUNIT(cx3_device_alloc);
EXPORT_SYMBOL_IF_KUNIT(cx3_device_start);
EXPORT_SYMBOL_IF_KUNIT(cx3_device_stop);
EXPORT_SYMBOL_IF_KUNIT(cx3_device_free);
