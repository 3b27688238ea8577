// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The text that ibnetdiscover prints. */
#include "topology.h"

#define MAX_LINE		1024
#define MAX_LINES		1000000
#define MAX_NODES		(LID_MULTICAST_BASE - 1)

#define ID			"\"(?<id>[^\"]+)\""
#define GUID(name)		"(?:\\s*\\((?<" name ">\\w+)\\))?"
#define CHASSIS_PORT		"(?:\\s*\\[ext\\s+\\d+\\])?"
#define COMMENT			"\\s*(?:#(?<comment>.*))?$"

enum pattern {
	NOTHING,
	SETTING,
	HEADER,
	PORT,
	GUID_AS_ID,
	DESCRIPTION,
	SWITCH_LID,
	CARD_LID,
	RATE,
	PATTERNS
};

static const char *const patterns[PATTERNS] = {
	/* The words are the headings of ibnetdiscover --grouping. */
	[NOTHING] = "^\\s*(?:$|#|Chassis\\s+\\d|Non-Chassis\\s+Nodes|Hostname:)",
	[SETTING] = "^\\s*(?<key>\\w+)\\s*(?<sign>[=+])\\s*(?<value>\\w+)" GUID("port") COMMENT,
	[HEADER] = "^\\s*(?<type>Switch|Ca|Hca|Rt)\\s+(?<ports>\\d+)\\s*" ID COMMENT,
	[PORT] = "^\\s*\\[(?<port>\\d+)\\]" CHASSIS_PORT GUID("guid") "\\s*" ID
		 "(?:\\s*\\[(?<far_port>\\d+)\\])?" CHASSIS_PORT GUID("far_guid")
		 "(?:\\s*[wse]=\\d+)*" COMMENT,
	[GUID_AS_ID] = "^[SHR]-(?<guid>[0-9a-f]{16})$",
	[DESCRIPTION] = "^\\s*\"(?<text>.*)\"",
	[SWITCH_LID] = "\\bport\\s+0\\s+lid\\s+(?<lid>\\d+)[^\"]*$",
	[CARD_LID] = "^\\s*lid\\s+(?<lid>\\d+)",
	[RATE] = "\\blid\\s+\\d+\\s+(?<lanes>\\d+)x(?<speed>\\w+)[^\"]*$",
};

/* As in ibsim, the nodes of a type count upward from the last GUID that was set. */
struct guid_series {
	u64 base;
	u64 next;
	bool just_set;
};

struct settings {
	struct guid_series guids[NODE_ROUTER + 1];
	u64 system_guid;	/* this and the next: for one node */
	u64 port_guid;
	u32 vendor;
	u16 device;
};

/* A port's line, whose far end may have its record further down. */
struct cable {
	struct planned_node *node;
	u8 port;
	u8 far_port;
	char *far_id;
	u64 far_guid;
	unsigned int line;
};

/* Readers note the first thing that is wrong, and return something harmless. */
struct parser {
	struct topology *topology;
	GRegex *patterns[PATTERNS];
	GHashTable *ids;
	GArray *cables;
	GStringChunk *words;
	struct settings settings;
	struct planned_node *node;
	unsigned int line;
	char *error;
};

static void __printf(2, 3) complain(struct parser *parser, const char *format, ...)
{
	g_autofree char *cause = NULL;
	va_list args;

	if (parser->error)
		return;
	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	parser->error = g_strdup_printf("line %u: %s", parser->line, cause);
}

/* NULL unless it matches. */
static GMatchInfo *match(const struct parser *parser, enum pattern pattern, const char *text)
{
	GMatchInfo *found;

	if (g_regex_match(parser->patterns[pattern], text, 0, &found))
		return found;
	g_match_info_free(found);
	return NULL;
}

/* Empty if there is no match, or it lacks that part. It lives as long as the parser. */
static char *part(struct parser *parser, const GMatchInfo *found, const char *name)
{
	g_autofree char *text = found ? g_match_info_fetch_named(found, name) : NULL;

	return g_string_chunk_insert(parser->words, text ?: "");
}

static u32 as_number(struct parser *parser, const char *what, const char *text, u32 min, u32 max)
{
	guint64 value = min;

	if (*text && !g_ascii_string_to_unsigned(text, 10, min, max, &value, NULL))
		complain(parser, "%s must be from %u to %u, not %s", what, min, max, text);
	return value;
}

static u64 as_hex(struct parser *parser, const char *text, unsigned int bits)
{
	const char *digits = g_ascii_strncasecmp(text, "0x", 2) ? text : text + 2;
	guint64 value = 0;

	if (*text &&
	    !g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX >> (64 - bits), &value, NULL))
		complain(parser, "'%s' is not a hexadecimal number of up to %u bits", text, bits);
	return value;
}

static u16 read_lid(struct parser *parser, enum pattern pattern, const char *comment)
{
	g_autoptr(GMatchInfo) found = match(parser, pattern, comment);
	const char *lid = part(parser, found, "lid");

	/* Later cards show this one until a subnet manager has reached them. */
	return g_str_equal(lid, "65535") ? 0 : as_number(parser, "a LID", lid, 0, MAX_NODES);
}

/* An ID such as H-0002C90300C30000 holds a GUID, whose letter case means nothing. */
static char *read_id(struct parser *parser, const GMatchInfo *line, u64 *guid)
{
	char *id = part(parser, line, "id");
	g_autoptr(GMatchInfo) found = match(parser, GUID_AS_ID, id);

	*guid = as_hex(parser, part(parser, found, "guid"), 64);
	if (found)
		g_snprintf(id, strlen(id) + 1, "%c-%016lx", g_ascii_toupper(*id), *guid);
	return id;
}

/* Anything wider or faster than the model's ports gets their best. */
static struct link_rates read_rate(struct parser *parser, const char *comment)
{
	g_autoptr(GMatchInfo) found = match(parser, RATE, comment);

	return link_rates_up_to(as_number(parser, "a width", part(parser, found, "lanes"), 0, 12),
				part(parser, found, "speed"));
}

static bool is_word(const char *text, const char *word)
{
	return !g_ascii_strcasecmp(text, word);
}

static u64 as_setting(struct parser *parser, const char *text, unsigned int bits)
{
	guint64 value = 0;

	if (!g_ascii_strncasecmp(text, "0x", 2))
		return as_hex(parser, text, bits);
	if (!g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX >> (64 - bits), &value, NULL))
		complain(parser, "'%s' is not a decimal number of up to %u bits, and lacks 0x", text,
			 bits);
	return value;
}

static void read_guid_setting(struct parser *parser, const GMatchInfo *line, enum node_type type)
{
	u64 value = as_setting(parser, part(parser, line, "value"), 64);
	struct guid_series *series = &parser->settings.guids[type];

	if (*part(parser, line, "sign") == '=')
		series->base = value;
	else
		value += series->base;
	series->next = value;
	series->just_set = value;
	if (type == NODE_SWITCH)
		parser->settings.port_guid = as_hex(parser, part(parser, line, "port"), 64);
}

static void read_setting(struct parser *parser, const GMatchInfo *line)
{
	const char *key = part(parser, line, "key"), *value = part(parser, line, "value");
	struct settings *settings = &parser->settings;

	if (is_word(key, "switchguid") || is_word(key, "switchguids"))
		read_guid_setting(parser, line, NODE_SWITCH);
	else if (is_word(key, "caguid") || is_word(key, "hcaguids"))
		read_guid_setting(parser, line, NODE_CARD);
	else if (is_word(key, "rtguid"))
		read_guid_setting(parser, line, NODE_ROUTER);
	else if (*part(parser, line, "sign") != '=')
		complain(parser, "'%s' needs an equals sign", key);
	else if (is_word(key, "vendid"))
		settings->vendor = as_setting(parser, value, 24);
	else if (is_word(key, "devid"))
		settings->device = as_setting(parser, value, 16);
	else if (is_word(key, "sysimgguid"))
		settings->system_guid = as_setting(parser, value, 64);
	else if (!is_word(key, "width") && !is_word(key, "speed") && !is_word(key, "extspeed"))
		complain(parser, "unknown setting '%s'", key);
}

static void choose_guid(struct guid_series *series, struct planned_node *node, u64 in_id)
{
	node->guid_is_given = series->just_set || in_id;
	node->guid = (series->just_set ? 0 : in_id) ?: series->next ?: node->guid;
	series->just_set = false;
	if (series->next)
		series->next += node->type == NODE_SWITCH ? 1 : node->port_count + 1;
}

static void describe_node(struct parser *parser, struct planned_node *node, const char *comment)
{
	g_autoptr(GMatchInfo) quoted = match(parser, DESCRIPTION, comment);

	node->line = parser->line;
	node->system_guid = parser->settings.system_guid;
	parser->settings.system_guid = 0;
	node->vendor = parser->settings.vendor;
	node->device = parser->settings.device;
	node->description = g_strdup(quoted ? part(parser, quoted, "text") : node->id);
	if (node->type == NODE_SWITCH) {
		node->ports[0].guid = parser->settings.port_guid;
		parser->settings.port_guid = 0;
		node->ports[0].lid = read_lid(parser, SWITCH_LID, comment);
	}
}

static void read_header(struct parser *parser, const GMatchInfo *line)
{
	const char *type = part(parser, line, "type");
	u32 ports = as_number(parser, "the number of ports", part(parser, line, "ports"), 1,
			      SWITCH_MAX_PORTS);
	u64 guid;
	char *id = read_id(parser, line, &guid);
	struct planned_node *node = g_hash_table_lookup(parser->ids, id);

	if (node)
		complain(parser, "\"%s\" already has a record, on line %u", id, node->line);
	if (parser->topology->nodes->len == MAX_NODES)
		complain(parser, "more than %d nodes, which is all the LIDs there are", MAX_NODES);
	if (parser->topology->ports + ports > TOPOLOGY_MAX_PORTS)
		complain(parser, "more than %d ports in all", TOPOLOGY_MAX_PORTS);

	node = topology_add(parser->topology, is_word(type, "Switch") ? NODE_SWITCH :
			    is_word(type, "Rt") ? NODE_ROUTER : NODE_CARD, id, ports);
	choose_guid(&parser->settings.guids[node->type], node, guid);
	describe_node(parser, node, part(parser, line, "comment"));
	g_hash_table_insert(parser->ids, id, node);
	parser->node = node;
}

static void read_port(struct parser *parser, const GMatchInfo *line)
{
	struct cable cable = { .node = parser->node, .line = parser->line };
	const char *comment = part(parser, line, "comment");
	struct planned_port *port;
	u64 unused;

	if (!cable.node) {
		complain(parser, "a port comes before any Switch or Ca line");
		return;
	}
	cable.port = as_number(parser, "the port", part(parser, line, "port"), 1,
			       cable.node->port_count);
	cable.far_id = read_id(parser, line, &unused);
	cable.far_port = as_number(parser, "the far port", part(parser, line, "far_port"), 1,
				   SWITCH_MAX_PORTS);
	cable.far_guid = as_hex(parser, part(parser, line, "far_guid"), 64);
	g_array_append_val(parser->cables, cable);

	port = &cable.node->ports[cable.port];
	if (port->line)
		complain(parser, "port %u is already on line %u", cable.port, port->line);
	port->line = parser->line;
	port->guid = as_hex(parser, part(parser, line, "guid"), 64);
	port->lid = cable.node->type == NODE_SWITCH ? 0 : read_lid(parser, CARD_LID, comment);
	port->cable = read_rate(parser, comment);
}

static void read_line(struct parser *parser, const char *text)
{
	static void (*const readers[])(struct parser *parser, const GMatchInfo *line) = {
		[SETTING] = read_setting,
		[HEADER] = read_header,
		[PORT] = read_port,
	};

	for (enum pattern pattern = NOTHING; pattern < ARRAY_SIZE(readers); pattern++) {
		g_autoptr(GMatchInfo) line = match(parser, pattern, text);

		if (line && readers[pattern])
			readers[pattern](parser, line);
		if (line)
			return;
	}
	complain(parser, "expected a node, as in: Switch 36 \"NAME\", or a port, as in: "
		 "[1] \"NAME\"[2], but found: %.60s", text);
}

static void read_lines(struct parser *parser, const char *text)
{
	char line[MAX_LINE + 1];

	while (*text && !parser->error) {
		size_t length = strcspn(text, "\r\n");

		if (++parser->line > MAX_LINES) {
			complain(parser, "more than %d lines", MAX_LINES);
			return;
		}
		if (length > MAX_LINE) {
			complain(parser, "longer than %d bytes", MAX_LINE);
			return;
		}
		memcpy(line, text, length);
		line[length] = '\0';
		read_line(parser, line);
		text += length;
		text += *text == '\r';
		text += *text == '\n';
	}
}

/* True if the port is free, or already leads where it should. */
static bool end_is_available(struct parser *parser, const struct planned_node *node, u8 number,
			     const struct planned_node *far, u8 far_port)
{
	const struct planned_port *port = &node->ports[number];

	if (port->peer && (port->peer != far || port->peer_port != far_port))
		complain(parser, "\"%s\"[%u] is already cabled to \"%s\"[%u]", node->id, number,
			 port->peer->id, port->peer_port);
	return !parser->error;
}

static void lay_cable(struct parser *parser, const struct cable *cable)
{
	struct planned_node *far = g_hash_table_lookup(parser->ids, cable->far_id);
	struct planned_port *far_end;

	parser->line = cable->line;
	if (!far) {
		complain(parser, "\"%s\" has no record", cable->far_id);
	} else if (cable->far_port > far->port_count) {
		complain(parser, "\"%s\" has no port %u", far->id, cable->far_port);
	} else if (far == cable->node && cable->far_port == cable->port) {
		complain(parser, "the port is cabled to itself");
	} else if (end_is_available(parser, cable->node, cable->port, far, cable->far_port) &&
		   end_is_available(parser, far, cable->far_port, cable->node, cable->port)) {
		topology_cable(cable->node, cable->port, far, cable->far_port);
		far_end = &far->ports[cable->far_port];
		far_end->guid = far_end->guid ?: cable->far_guid;
	}
}

struct topology *topology_parse(const char *text, char **error)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) cables = g_array_new(false, false, sizeof(struct cable));
	g_autoptr(GStringChunk) words = g_string_chunk_new(MAX_LINE);
	struct parser parser = {
		.topology = topology_new(),
		.ids = ids,
		.cables = cables,
		.words = words,
	};

	for (int i = 0; i < PATTERNS; i++)
		parser.patterns[i] = g_regex_new(patterns[i], G_REGEX_CASELESS, 0, NULL);
	read_lines(&parser, text);
	for (unsigned int i = 0; i < cables->len && !parser.error; i++)
		lay_cable(&parser, &g_array_index(cables, struct cable, i));
	parser.error = parser.error ?: topology_settle_guids(parser.topology);
	for (int i = 0; i < PATTERNS; i++)
		g_regex_unref(parser.patterns[i]);

	if (!parser.error && !parser.topology->nodes->len)
		parser.error = g_strdup("there is no Switch or Ca line");
	*error = parser.error;
	if (*error)
		g_clear_pointer(&parser.topology, topology_free);
	return parser.topology;
}
