/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The shapes that most commands have. */
#ifndef CX3_FW_H
#define CX3_FW_H

#include "cmd.h"

static inline int cx3_fw_do(struct cx3_dev *dev, enum cx3_opcode opcode,
			    u32 modifier)
{
	struct cx3_command command = { .opcode = opcode, .modifier = modifier };

	return cx3_cmd_run(dev, &command);
}

static inline int cx3_fw_write(struct cx3_dev *dev, enum cx3_opcode opcode,
			       u32 modifier, const void *input, size_t size)
{
	struct cx3_command command = {
		.opcode = opcode,
		.modifier = modifier,
		.input = input,
		.input_size = size,
	};

	return cx3_cmd_run(dev, &command);
}

static inline int cx3_fw_read(struct cx3_dev *dev, enum cx3_opcode opcode,
			      u32 modifier, void *output, size_t size)
{
	struct cx3_command command = {
		.opcode = opcode,
		.modifier = modifier,
		.output = output,
		.output_size = size,
	};

	return cx3_cmd_run(dev, &command);
}

/* On return the card has finished with the object, one way or another. */
static inline void cx3_fw_take_back(struct cx3_dev *dev, enum cx3_opcode opcode,
				    u32 number)
{
	struct cx3_command command = {
		.opcode = opcode,
		.op_modifier = CX3_OP_NO_OUTPUT,
		.modifier = number,
	};

	cx3_cmd_revoke(dev, &command);
}

/* The same for what has no number: an area, or the whole adapter. */
static inline void cx3_fw_end(struct cx3_dev *dev, enum cx3_opcode opcode)
{
	struct cx3_command command = { .opcode = opcode };

	cx3_cmd_revoke(dev, &command);
}

#endif
