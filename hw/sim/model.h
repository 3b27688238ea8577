/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A card, as the rest of the program sees it. */
#ifndef SIM_MODEL_H
#define SIM_MODEL_H

#include <json-c/json.h>
#include "fabric.h"
#include "pci.h"

struct card;

enum personality {
	PERSONALITY_INFINIBAND,
	PERSONALITY_VPI,		/* runs either, and prefers Ethernet */
	PERSONALITY_MIXED,		/* port 2 runs Ethernet */
	PERSONALITY_ETHERNET,
	PERSONALITY_VIRTUAL_FUNCTION,
};

struct card_config {
	const char *name;
	u64 guid;		/* the next three are taken too */
	unsigned int ports;
	unsigned int msix_vectors;
	enum personality personality;
	bool bare;		/* no BlueFlame, and no clock for user space */
};

struct card *card_new(struct fabric *fabric, const struct card_config *config);
void card_free(struct card *card);

struct node *card_node(struct card *card);
struct pci_function *card_pci(struct card *card);

/* Firmware state, counts and every queue, for people and tests. */
struct json_object *card_describe(struct card *card);

#endif
