// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fault_commands.h"
#include "log.h"

static void add_number(struct json_object *object, const char *key, u64 value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

static void add_string(struct json_object *object, const char *key, const char *value)
{
	json_object_object_add(object, key, json_object_new_string(value));
}

static struct json_object *
list_cabled_ports(const struct subnet *subnet,
		  void (*describe)(struct json_object *entry, const struct port *port))
{
	struct json_object *list = json_object_new_array();
	GPtrArray *nodes = fabric_nodes(subnet->fabric);

	for (unsigned int i = 0; i < nodes->len; i++) {
		const struct node *node = nodes->pdata[i];

		for (unsigned int number = 1; number <= node->port_count; number++) {
			struct json_object *entry;

			if (!node->ports[number].peer)
				continue;
			entry = json_object_new_object();
			add_string(entry, "node", node->name);
			add_number(entry, "port", number);
			describe(entry, &node->ports[number]);
			json_object_array_add(list, entry);
		}
	}
	return list;
}

static void describe_traffic(struct json_object *entry, const struct port *port)
{
	add_number(entry, "tx_bytes", port->counters.tx_bytes);
	add_number(entry, "rx_bytes", port->counters.rx_bytes);
	add_number(entry, "tx_packets", port->counters.tx_packets);
	add_number(entry, "rx_packets", port->counters.rx_packets);
}

static void describe_state(struct json_object *entry, const struct port *port)
{
	static const char *const names[] = {
		[PORT_DOWN] = "DOWN",
		[PORT_INIT] = "INIT",
		[PORT_ARMED] = "ARMED",
		[PORT_ACTIVE] = "ACTIVE",
	};
	const struct node *node = port->node;

	add_string(entry, "state", names[port->state]);
	add_number(entry, "lid", node->is_switch ? node->ports[0].lid : port->lid);
}

static struct json_object *counters(void *subnet, struct json_object *request, char **error)
{
	return list_cabled_ports(subnet, describe_traffic);
}

static struct json_object *status(void *subnet, struct json_object *request, char **error)
{
	struct json_object *result = json_object_new_object();

	add_number(result, "violations", log_violation_count());
	if (log_last_rule())
		add_string(result, "last_rule", log_last_rule());
	json_object_object_add(result, "ports", list_cabled_ports(subnet, describe_state));
	return result;
}

static struct json_object *dump(void *context, struct json_object *request, char **error)
{
	struct json_object *result = status(context, request, error);
	struct json_object *cards = json_object_new_object();
	const struct subnet *subnet = context;

	for (unsigned int i = 0; i < subnet->cards->len; i++) {
		struct card *card = subnet->cards->pdata[i];

		json_object_object_add(cards, card_node(card)->name, card_describe(card));
	}
	json_object_object_add(result, "counters", counters(context, request, error));
	json_object_object_add(result, "cards", cards);
	return result;
}

const struct control_command subnet_commands[] = {
	{ "change", change_subnet },
	{ "counters", counters },
	{ "status", status },
	{ "dump", dump },
	{}
};
