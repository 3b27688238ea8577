// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the KUnit suites call besides the verbs. Built only for them. */
#include <kunit/visibility.h>
#include <linux/export.h>

#include "cx3.h"
#include "hcr.h"

/* Gathered here, to keep the driver's own files free of test matters. */
#define FOR_TESTS	EXPORT_SYMBOL_IF_KUNIT

FOR_TESTS(cx3_device_alloc);
FOR_TESTS(cx3_device_start);
FOR_TESTS(cx3_device_stop);
FOR_TESTS(cx3_device_free);
