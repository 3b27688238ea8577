/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the kernel has pinned for this process. */
#ifndef PINNED_H
#define PINNED_H

#include <stdio.h>

#include "check.h"

static inline long pinned_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[128];
	long kib = -1;

	require(status);
	while (fgets(line, sizeof(line), status))
		sscanf(line, "VmPin: %ld", &kib);
	fclose(status);
	require(kib >= 0);
	return kib;
}

#endif
