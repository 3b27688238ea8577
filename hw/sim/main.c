// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* cx3sim: cards on one switch, each behind a vfio-user socket. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include "card/report.h"
#include "control_commands.h"
#include "log.h"
#include "vfio.h"

#define EXIT_USAGE		2
#define EXIT_VIOLATION		3

#define SWITCH_PORTS		36
#define SWITCH_GUID		0x0002c90300c20000ULL
#define FIRST_CARD_GUID		0x0002c90300c30000ULL
#define CARD_GUID_STRIDE	16

static const char usage[] =
	"Usage: cx3sim --dir DIR --cards N [OPTION]...\n"
	"Model ConnectX-3 cards, cabled to one switch.\n"
	"\n"
	"  --dir DIR           where to create card0.sock... and control.sock\n"
	"  --cards N           1 to 36\n"
	"  --profile NAME      connectx2, connectx3 (default), connectx3-full,\n"
	"                      connectx3-pro, or the path of a cx3-selftest report\n"
	"  --seed N            vary the cards' figures and timing; default 0, for no\n"
	"  --cables N          cable port 1 of each card (1, the default) or both (2)\n"
	"  --msix-vectors N    0 (INTx only) to 256; default 128\n"
	"  --ports N           1 or 2; default 2, or as in the report\n"
	"  --personality NAME  infiniband (default), vpi, mixed, ethernet or\n"
	"                      virtual-function\n"
	"  --bare              offer neither BlueFlame nor a clock for user space\n"
	"  --allow LIST        excuse these breaches of the rules, as in\n"
	"                      upper-bits,user:leftovers; default none\n"
	"  --trace FILE        write each command, doorbell and WQE to FILE, decoded\n"
	"  --help              show this text\n"
	"\n"
	"Prints \"ready\" once the sockets listen, and runs until SIGTERM or SIGINT.\n"
	"Exit status: 0, 1 on failure, 2 for bad usage, 3 if software broke a rule.\n";

struct options {
	const char *dir;
	const char *trace;
	unsigned int cards;
	unsigned int cables;
	struct profile profile;
	unsigned int profile_ports;
	struct card_config card;
};

struct simulator {
	struct loop *loop;
	struct watch signals;
	struct subnet subnet;
	struct control *control;
	GPtrArray *servers;
	FILE *trace;
};

static unsigned int parse_number(const char *option, const char *text,
				 unsigned int min, unsigned int max)
{
	guint64 value;

	if (!g_ascii_string_to_unsigned(text, 10, min, max, &value, NULL))
		errx(EXIT_USAGE, "%s takes a number from %u to %u, not '%s'",
		     option, min, max, text);
	return value;
}

static enum personality parse_personality(const char *text)
{
	static const char *const names[] = {
		[PERSONALITY_INFINIBAND] = "infiniband",
		[PERSONALITY_VPI] = "vpi",
		[PERSONALITY_MIXED] = "mixed",
		[PERSONALITY_ETHERNET] = "ethernet",
		[PERSONALITY_VIRTUAL_FUNCTION] = "virtual-function",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		if (g_str_equal(text, names[i]))
			return i;
	errx(EXIT_USAGE,
	     "--personality takes infiniband, vpi, mixed, ethernet or virtual-function, not '%s'",
	     text);
}

static void parse_allowances(const char *text, struct allowances *allowed)
{
	g_autofree char *fault = allowances_parse(text, allowed);

	if (fault)
		errx(EXIT_USAGE, "--allow: %s", fault);
}

static void parse_profile(const char *text, struct options *options)
{
	g_autofree char *fault = NULL;

	if (profile_by_name(text, &options->profile))
		return;
	if (!g_file_test(text, G_FILE_TEST_EXISTS))
		errx(EXIT_USAGE, "--profile takes " PROFILE_NAMES " or a file, not '%s'", text);
	fault = profile_from_report(text, &options->profile, &options->profile_ports);
	if (fault)
		errx(EXIT_USAGE, "--profile %s: %s", text, fault);
}

static void apply_option(struct options *options, int option, const char *value)
{
	switch (option) {
	case 'd':
		options->dir = value;
		break;
	case 'c':
		options->cards = parse_number("--cards", value, 1, SWITCH_PORTS);
		break;
	case 'C':
		options->cables = parse_number("--cables", value, 1, CX3_MAX_PORTS);
		break;
	case 'm':
		options->card.msix_vectors = parse_number("--msix-vectors", value, 0,
							  PCI_MAX_VECTORS);
		break;
	case 'p':
		options->card.ports = parse_number("--ports", value, 1, CX3_MAX_PORTS);
		break;
	case 'P':
		options->card.personality = parse_personality(value);
		break;
	case 'b':
		options->card.bare = true;
		break;
	case 'f':
		parse_profile(value, options);
		break;
	case 's':
		options->card.seed = parse_number("--seed", value, 0, INT32_MAX);
		break;
	case 'a':
		parse_allowances(value, &options->card.allowed);
		break;
	case 't':
		options->trace = value;
		break;
	case 'h':
		fputs(usage, stdout);
		exit(EXIT_SUCCESS);
	default:
		errx(EXIT_USAGE, "see --help");
	}
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "dir", required_argument, NULL, 'd' },
		{ "cards", required_argument, NULL, 'c' },
		{ "cables", required_argument, NULL, 'C' },
		{ "msix-vectors", required_argument, NULL, 'm' },
		{ "ports", required_argument, NULL, 'p' },
		{ "personality", required_argument, NULL, 'P' },
		{ "bare", no_argument, NULL, 'b' },
		{ "profile", required_argument, NULL, 'f' },
		{ "seed", required_argument, NULL, 's' },
		{ "allow", required_argument, NULL, 'a' },
		{ "trace", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct options options = {
		.cables = 1,
		.profile_ports = CX3_MAX_PORTS,
		.card.msix_vectors = 128,
	};
	int option;

	profile_by_name(DEFAULT_PROFILE, &options.profile);
	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1)
		apply_option(&options, option, optarg);
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
	if (!options.dir || !options.cards)
		errx(EXIT_USAGE, "--dir and --cards are required; see --help");
	options.card.ports = options.card.ports ?: options.profile_ports;
	if (options.cables > options.card.ports)
		errx(EXIT_USAGE, "--cables 2 needs cards with two ports");
	if (options.cards * options.cables > SWITCH_PORTS)
		errx(EXIT_USAGE, "the switch has only %d ports", SWITCH_PORTS);
	return options;
}

/* Each interrupt vector in use holds a descriptor. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void stop_requested(struct watch *watch)
{
	loop_quit(watch->loop);
}

static bool watch_signals(struct simulator *sim)
{
	sigset_t signals;
	int fd;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd >= 0 && watch_start(&sim->signals, sim->loop, fd, stop_requested))
		return true;
	warn("cannot watch for signals");
	return false;
}

static bool open_control(struct simulator *sim, const char *dir)
{
	g_autofree char *path = g_build_filename(dir, "control.sock", NULL);

	if (g_mkdir_with_parents(dir, 0700)) {
		warn("cannot create directory '%s'", dir);
		return false;
	}
	sim->control = control_new(sim->loop, path, subnet_commands, &sim->subnet);
	if (!sim->control)
		warn("cannot listen on %s", path);
	return sim->control;
}

/* By lines, so that it can be read while the model runs. */
static bool open_trace(struct simulator *sim, const char *path)
{
	sim->trace = fopen(path, "we");
	if (sim->trace)
		setlinebuf(sim->trace);
	else
		warn("cannot write the trace to %s", path);
	return sim->trace;
}

static bool close_trace(FILE *trace, const char *path)
{
	bool whole = !ferror(trace);

	if (!fclose(trace) && whole)
		return true;
	warnx("the trace in %s is incomplete; is the disk full?", path);
	return false;
}

static bool add_card(struct simulator *sim, const struct options *options,
		     unsigned int index, struct node *hub)
{
	g_autofree char *name = g_strdup_printf("card%u", index);
	g_autofree char *path = g_strdup_printf("%s/%s.sock", options->dir, name);
	struct card_config config = options->card;
	struct vfio_server *server;
	struct card *card;

	config.name = g_intern_string(name);
	config.profile = &options->profile;
	config.trace = sim->trace;
	config.seed += config.seed ? index : 0;
	config.guid = FIRST_CARD_GUID + CARD_GUID_STRIDE * index;
	card = card_new(sim->subnet.fabric, &config);
	g_ptr_array_add(sim->subnet.cards, card);
	for (unsigned int cable = 0; cable < options->cables; cable++)
		link_connect(&card_node(card)->ports[cable + 1],
			     &hub->ports[cable * options->cards + index + 1]);

	server = vfio_server_new(sim->loop, path, card_pci(card));
	if (!server) {
		warn("cannot listen on %s", path);
		return false;
	}
	g_ptr_array_add(sim->servers, server);
	return true;
}

static bool start(struct simulator *sim, const struct options *options)
{
	struct node *hub;

	sim->loop = loop_new();
	sim->subnet.fabric = fabric_new(sim->loop);
	sim->subnet.cards = g_ptr_array_new_with_free_func((GDestroyNotify)card_free);
	sim->servers = g_ptr_array_new_with_free_func((GDestroyNotify)vfio_server_free);
	if (!watch_signals(sim) || !open_control(sim, options->dir) ||
	    (options->trace && !open_trace(sim, options->trace)))
		return false;

	hub = switch_new(sim->subnet.fabric, "switch0", SWITCH_GUID, SWITCH_PORTS);
	for (unsigned int i = 0; i < options->cards; i++)
		if (!add_card(sim, options, i, hub))
			return false;
	return true;
}

static void stop(struct simulator *sim)
{
	g_clear_pointer(&sim->control, control_free);
	watch_close(&sim->signals);
	g_ptr_array_unref(sim->servers);
	g_ptr_array_unref(sim->subnet.cards);
	fabric_free(sim->subnet.fabric);
	loop_free(sim->loop);
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct simulator sim = {};
	int status = EXIT_FAILURE;

	raise_descriptor_limit();
	if (start(&sim, &options)) {
		puts("ready");
		fflush(stdout);
		loop_run(sim.loop);
		status = log_violation_count() ? EXIT_VIOLATION : EXIT_SUCCESS;
	}
	stop(&sim);
	if (sim.trace && !close_trace(sim.trace, options.trace))
		status = status ?: EXIT_FAILURE;
	return status;
}
