/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The PCI function: identity, control registers and doorbells. */
#ifndef CX3_REGS_H
#define CX3_REGS_H

#include <cx3/types.h>

#define CX3_VENDOR_ID			0x15b3
#define CX3_DEVICE_CX3			0x1003
#define CX3_DEVICE_CX3_PRO		0x1007
#define CX3_DEVICE_CX2_VF		0x1002
#define CX3_DEVICE_CX3_VF		0x1004

/* A window into the chip. Saving or restoring config space must skip it. */
#define CX3_CONFIG_WINDOW_ADDRESS	0x58
#define CX3_CONFIG_WINDOW_DATA		0x5c

#define CX3_BAR_CONTROL			0
#define CX3_BAR_UAR			2
#define CX3_CONTROL_BAR_SIZE		0x100000

/* Fixed offsets in the control BAR. QUERY_FW locates the other registers. */
#define CX3_REG_HCR			0x80680
#define CX3_REG_OWNER_SEMAPHORE		0x8069c
#define CX3_REG_RESET			0xf0010
#define CX3_REG_RESET_SEMAPHORE		0xf03fc

/* Reading a free semaphore returns this and takes it; writing this frees it. */
#define CX3_SEMAPHORE_FREE		0
#define CX3_RESET_CHIP			BIT(0)

/* The command register. Writing @control with GO set starts the command. */
struct cx3_hcr {
	__be32 in_high;
	__be32 in_low;
	__be32 in_modifier;
	__be32 out_high;
	__be32 out_low;
	__be32 token;
	__be32 control;
};

CX3_ASSERT_SIZE(cx3_hcr, 0x1c);

#define CX3_HCR_TOKEN			GENMASK(31, 16)

#define CX3_HCR_STATUS			GENMASK(31, 24)
#define CX3_HCR_GO			BIT(23)
#define CX3_HCR_EVENT			BIT(22)
#define CX3_HCR_TOGGLE			BIT(21)
#define CX3_HCR_OP_MODIFIER		GENMASK(15, 12)
#define CX3_HCR_OPCODE			GENMASK(11, 0)

/* Doorbells, by offset in a user access region (UAR) page. */
#define CX3_UAR_SEND			0x14
#define CX3_UAR_CQ_ARM			0x20
#define CX3_UAR_EQ			0x800
#define CX3_UAR_EQ_STRIDE		8
#define CX3_EQS_PER_UAR			4

/* Lower pages hold EQ doorbells and must never reach user space. */
#define CX3_FIRST_QUEUE_UAR		128

#define CX3_SEND_DOORBELL_QPN		GENMASK(31, 8)

#define CX3_EQ_DOORBELL_ARM		BIT(31)

/* The clock counts 64 bits; completions carry this many. */
#define CX3_TIMESTAMP_BITS		48

#endif
