/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The multicast table: hash buckets, then overflow entries, chained. */
#ifndef CX3_MCG_H
#define CX3_MCG_H

#include <cx3/types.h>

struct cx3_mcg {
	__be32 next;
	__be32 count;		/* zero in an empty entry */
	__be32 reserved[2];
	u8 mgid[16];
	__be32 members[];
};

CX3_ASSERT_SIZE(cx3_mcg, 0x20);

/* next */
#define CX3_MCG_NEXT			GENMASK(31, 6)
/* count */
#define CX3_MCG_COUNT			GENMASK(23, 0)
/* members */
#define CX3_MCG_BLOCK_LOOPBACK		BIT(30)
#define CX3_MCG_QPN			GENMASK(23, 0)

#define CX3_MGID_HASH			GENMASK(15, 0)

#endif
