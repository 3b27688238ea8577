// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdarg.h>
#include <stdio.h>
#include "log.h"

static u64 violation_count;
static char last_rule[64];

void log_note(const char *who, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(stderr, "%s: %s\n", who, text);
}

void log_violation(const char *who, const char *rule, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	violation_count++;
	g_strlcpy(last_rule, rule, sizeof(last_rule));

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	fprintf(stderr, "violation: %s: %s: %s\n", who, rule, text);
}

u64 log_violation_count(void)
{
	return violation_count;
}

const char *log_last_rule(void)
{
	return violation_count ? last_rule : NULL;
}
