/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the control socket can ask of the running model. */
#ifndef SIM_CONTROL_COMMANDS_H
#define SIM_CONTROL_COMMANDS_H

#include "control.h"
#include "model.h"

/* The context that the commands expect. */
struct subnet {
	struct fabric *fabric;
	GPtrArray *cards;
};

extern const struct control_command subnet_commands[];

#endif
