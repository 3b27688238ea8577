// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two BARs: control registers, doorbells and BlueFlame. */
#include "cq.h"
#include "eq.h"
#include "qp.h"

static bool within(u64 offset, u64 start, size_t size)
{
	return offset >= start && offset < start + size;
}

static bool in_hcr(u64 offset)
{
	return within(offset, CX3_REG_HCR, sizeof(struct cx3_hcr));
}

static __be32 *hcr_dword(struct card *card, u64 offset)
{
	return (__be32 *)&card->regs.hcr + (offset - CX3_REG_HCR) / sizeof(__be32);
}

static u32 semaphore_take(bool *taken)
{
	bool was_taken = *taken;

	*taken = true;
	return was_taken;
}

static u32 control_read(struct card *card, u64 offset)
{
	if (in_hcr(offset))
		return be32_to_cpu(*hcr_dword(card, offset));
	if (offset == CX3_REG_OWNER_SEMAPHORE)
		return semaphore_take(&card->regs.owned);
	if (offset == CX3_REG_RESET_SEMAPHORE)
		return semaphore_take(&card->regs.reset_locked);
	if (offset == card->profile->clock_offset)
		return card_clock(card) >> 32;
	if (offset == card->profile->clock_offset + sizeof(__be32))
		return card_clock(card);
	return 0;
}

static void chip_reset(struct card *card)
{
	card_reset(card);
	pci_wipe_config(card->pci);
	card->regs.hcr = (struct cx3_hcr) {};
	card->regs.reset_locked = false;
	card->regs.was_reset = true;
}

static void hcr_write(struct card *card, u64 offset, u32 value)
{
	__be32 *dword = hcr_dword(card, offset);
	u32 before = be32_to_cpu(*dword);

	*dword = cpu_to_be32(value);
	if (dword != &card->regs.hcr.control || !(value & CX3_HCR_GO))
		return;
	if (!card->regs.was_reset)
		violation(card, "reset-first", "a command came before any chip reset");
	if (!((before ^ value) & CX3_HCR_TOGGLE))
		violation(card, "hcr-toggle", "the toggle bit did not change");
	hcr_run(card);
}

static void control_write(struct card *card, u64 offset, u32 value)
{
	u8 intx_bit = card->profile->intx_bit;
	u64 intx_dword = card->profile->intx_clear_offset + (intx_bit < 32 ? sizeof(__be32) : 0);

	if (in_hcr(offset))
		hcr_write(card, offset, value);
	else if (offset == CX3_REG_OWNER_SEMAPHORE && value == CX3_SEMAPHORE_FREE)
		card->regs.owned = false;
	else if (offset == CX3_REG_RESET_SEMAPHORE && value == CX3_SEMAPHORE_FREE)
		card->regs.reset_locked = false;
	else if (offset == CX3_REG_RESET && value & CX3_RESET_CHIP)
		chip_reset(card);
	else if (offset == intx_dword && value & BIT(intx_bit % 32))
		pci_set_intx(card->pci, false);
}

static unsigned int uar_shift(const struct card *card)
{
	return CX3_PAGE_SHIFT + be32_get_bits(card->config.uar, CX3_HCA_LOG_UAR_SIZE);
}

static void doorbell_write(struct card *card, u64 address, u32 value)
{
	u32 page = address >> uar_shift(card);
	u32 offset = address & (BIT(uar_shift(card)) - 1);
	__be32 *first_half = &card->regs.arm_first_half[page];

	if (offset == CX3_UAR_SEND)
		qp_doorbell(card, page, FIELD_GET(CX3_SEND_DOORBELL_QPN, value));
	else if (offset == CX3_UAR_CQ_ARM)
		*first_half = cpu_to_be32(value);
	else if (offset == CX3_UAR_CQ_ARM + sizeof(__be32))
		cq_doorbell(card, page, be32_to_cpu(*first_half), value);
	else if (within(offset, CX3_UAR_EQ, CX3_EQS_PER_UAR * CX3_UAR_EQ_STRIDE) &&
		 offset % CX3_UAR_EQ_STRIDE == 0)
		eq_doorbell(card, page * CX3_EQS_PER_UAR +
			    (offset - CX3_UAR_EQ) / CX3_UAR_EQ_STRIDE, value);
}

/* The WQE is in its ring too, so the QP number in it serves as a doorbell. */
static void blueflame_write(struct card *card, u64 offset, const u8 *from, size_t length)
{
	for (; length; offset++, from++, length--) {
		struct partial_dword *name = &card->regs.blueflame[offset / BLUEFLAME_BUFFER_SIZE];
		u32 byte = offset % BLUEFLAME_BUFFER_SIZE - offsetof(struct cx3_control_seg, size);
		__be32 dword;

		if (byte >= sizeof(dword))
			continue;
		name->bytes[byte] = *from;
		name->written |= BIT(byte);
		if (name->written != GENMASK(3, 0))
			continue;
		name->written = 0;
		memcpy(&dword, name->bytes, sizeof(dword));
		qp_doorbell(card, offset >> uar_shift(card), be32_get_bits(dword, CX3_WQE_BF_QPN));
	}
}

static bool is_dwords(struct card *card, int bar, u64 offset, size_t length)
{
	if ((offset | length) % sizeof(__be32) == 0)
		return true;
	violation(card, "register-width", "access of %zu bytes at %#lx of BAR %d", length,
		  offset, bar);
	return false;
}

static void bar_read(void *device, int bar, u64 offset, void *to, size_t length)
{
	struct card *card = device;

	if (bar != CX3_BAR_CONTROL || card->personality == PERSONALITY_VIRTUAL_FUNCTION ||
	    !is_dwords(card, bar, offset, length))
		return;
	for (size_t done = 0; done < length; done += sizeof(__be32)) {
		__be32 dword = cpu_to_be32(control_read(card, offset + done));

		memcpy((u8 *)to + done, &dword, sizeof(dword));
	}
}

static void bar_write(void *device, int bar, u64 offset, const void *from, size_t length)
{
	struct card *card = device;

	if (card->personality == PERSONALITY_VIRTUAL_FUNCTION)
		return;
	if (bar == CX3_BAR_UAR && offset >= UAR_AREA_SIZE) {
		blueflame_write(card, offset - UAR_AREA_SIZE, from, length);
		return;
	}
	if (!is_dwords(card, bar, offset, length))
		return;
	for (size_t done = 0; done < length; done += sizeof(__be32)) {
		__be32 dword;

		memcpy(&dword, (const u8 *)from + done, sizeof(dword));
		if (bar == CX3_BAR_CONTROL)
			control_write(card, offset + done, be32_to_cpu(dword));
		else if (offset + done < UAR_AREA_SIZE)
			doorbell_write(card, offset + done, be32_to_cpu(dword));
	}
}

static void power_on(void *device)
{
	struct card *card = device;

	card_reset(card);
	memset(&card->regs, 0, sizeof(card->regs));
}

const struct pci_device_ops register_ops = {
	.read = bar_read,
	.write = bar_write,
	.power_on = power_on,
};
