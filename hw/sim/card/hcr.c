// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The command register: mailboxes in and out, and both kinds of completion. */
#include "eq.h"

static bool mailbox_is_aligned(struct card *card, u64 address)
{
	if (address % CX3_MAILBOX_SIZE == 0)
		return true;
	violation(card, "mailbox-alignment", "mailbox at %#lx", address);
	return false;
}

bool command_fetch(struct card *card, struct command *command, size_t size)
{
	return size <= sizeof(command->input) && mailbox_is_aligned(card, command->in) &&
	       card_read(card, command->in, command->input, size);
}

void *command_output(struct command *command, size_t size)
{
	command->output_size = size;
	return memset(command->output, 0, size);
}

void command_return_context(struct command *command, const void *context, size_t size)
{
	if (!(command->op_modifier & CX3_OP_NO_OUTPUT))
		memcpy(command_output(command, size), context, size);
}

static u64 join(__be32 high, __be32 low)
{
	return (u64)be32_to_cpu(high) << 32 | be32_to_cpu(low);
}

static void complete_by_event(struct card *card, enum cx3_status status, u64 result)
{
	struct cx3_eqe eqe = {
		.type = CX3_EVENT_COMMAND,
		.command.token = cpu_to_be16(be32_get_bits(card->regs.hcr.token, CX3_HCR_TOKEN)),
		.command.status = status,
		.command.out_high = cpu_to_be32(result >> 32),
		.command.out_low = cpu_to_be32(result),
	};

	if (!card->event_route[CX3_EVENT_COMMAND])
		violation(card, "command-events", "no EQ takes command completions");
	event_raise(card, &eqe);
}

void hcr_run(struct card *card)
{
	struct cx3_hcr *hcr = &card->regs.hcr;
	u64 out = join(hcr->out_high, hcr->out_low);
	struct command command = {
		.opcode = be32_get_bits(hcr->control, CX3_HCR_OPCODE),
		.op_modifier = be32_get_bits(hcr->control, CX3_HCR_OP_MODIFIER),
		.modifier = be32_to_cpu(hcr->in_modifier),
		.in = join(hcr->in_high, hcr->in_low),
		.result = out,
	};
	enum cx3_status status = firmware_run(card, &command);

	/* Working drivers ask for output that they do not want at address 0. */
	if (!status && command.output_size && out &&
	    !(mailbox_is_aligned(card, out) &&
	      card_write(card, out, command.output, command.output_size)))
		status = CX3_STATUS_BAD_PARAMETER;

	card->commands++;
	hcr->control &= ~cpu_to_be32(CX3_HCR_GO);
	if (be32_to_cpu(hcr->control) & CX3_HCR_EVENT) {
		complete_by_event(card, status, command.result);
		return;
	}
	be32p_replace_bits(&hcr->control, status, CX3_HCR_STATUS);
	hcr->out_high = cpu_to_be32(command.result >> 32);
	hcr->out_low = cpu_to_be32(command.result);
}
