/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Descriptors as plain numbers, so that a wrong layout cannot vouch for itself. */
#ifndef CX3_KUNIT_DWORDS_H
#define CX3_KUNIT_DWORDS_H

#include <kunit/test.h>

/* Names a run of them. */
#define CX3_DWORDS(...)	__VA_ARGS__

/* A buffer, and its data segment. */
#define CX3_TEST_SGE(bytes)	{ .addr = 0x1111111122222222, .length = bytes, .lkey = 0x3333 }
#define CX3_TEST_DATA(bytes)	CX3_DWORDS(bytes, 0x3333, 0x11111111, 0x22222222)

static inline void cx3_test_expect_dwords(struct kunit *test, const char *what,
					  const __be32 *actual,
					  const u32 *expected, size_t count)
{
	size_t i;

	KUNIT_ASSERT_NOT_NULL_MSG(test, actual, "%s", what);
	for (i = 0; i < count; i++)
		KUNIT_EXPECT_EQ_MSG(test, be32_to_cpu(actual[i]), expected[i],
				    "%s, at %#zx", what, i * sizeof(u32));
}

#define CX3_EXPECT_DWORDS(test, actual, ...) \
	cx3_test_expect_dwords(test, "line " __stringify(__LINE__), actual, \
			       (const u32[]) { __VA_ARGS__ }, \
			       sizeof((const u32[]) { __VA_ARGS__ }) / sizeof(u32))

#endif
