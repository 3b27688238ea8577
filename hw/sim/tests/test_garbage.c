// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Nothing that a guest writes may crash or hang the model. Each test spoils
 * sound input at random, under the sanitizers, and then needs the cards to work.
 * With "-m thorough" they run longer, on the seed of the test run.
 */
#include <stdio.h>
#include "subnet.h"
#include "verbs.h"

#define ROUNDS		(g_test_thorough() ? 2000 : 40)
#define STEPS		60
#define PAIRS		4

struct victim {
	GRand *random;
	struct host *a;
	struct host *b;
	struct pair pairs[PAIRS];
	struct host_srq *srq;
	struct span local;
	struct span remote;
};

static u32 below(struct victim *victim, u32 limit)
{
	return g_rand_int_range(victim->random, 0, limit);
}

static void spoil(struct victim *victim, void *data, size_t size)
{
	for (u32 left = below(victim, 4); left; left--) {
		u8 *byte = (u8 *)data + below(victim, size);

		*byte ^= below(victim, 2) ? BIT(below(victim, 8)) : below(victim, 256);
	}
}

static struct pair any_pair(struct victim *victim)
{
	return victim->pairs[below(victim, PAIRS)];
}

static void set_up(struct victim *victim)
{
	static const enum cx3_service services[PAIRS] = {
		CX3_SERVICE_RC, CX3_SERVICE_UC, CX3_SERVICE_UD, CX3_SERVICE_XRC,
	};

	host_restart(victim->a);
	host_restart(victim->b);
	host_boot(victim->a, victim->b);
	for (unsigned int i = 0; i < PAIRS; i++)
		victim->pairs[i] = pair_new(victim->a, victim->b, services[i]);
	victim->srq = srq_prepare(victim->b);
	victim->srq->context.cq = cpu_to_be32(victim->pairs[0].b->cq->number);
	assert_ok(srq_hand_over(victim->srq));
	victim->local = region_new(victim->a, 3 * TEST_MTU);
	victim->remote = region_new(victim->b, 3 * TEST_MTU);
}

static struct cx3_control_seg *write_any_work(struct victim *victim, struct pair pair)
{
	static const u8 opcodes[] = {
		CX3_WQE_SEND, CX3_WQE_SEND_IMM, CX3_WQE_WRITE, CX3_WQE_WRITE_IMM, CX3_WQE_READ,
		CX3_WQE_ADD,
	};
	const struct cx3_datagram_seg address = address_of(pair.b);
	struct work work = {
		.opcode = opcodes[below(victim, ARRAY_SIZE(opcodes))],
		.flags = FIELD_PREP(CX3_WQE_XRC_SRQ, victim->srq->number),
		.segments = &address,
		.data = { span_part(victim->local, 0, 1 + below(victim, victim->local.length)) },
	};

	if (be32_get_bits(pair.a->context.flags, CX3_QPC_SERVICE) == CX3_SERVICE_UD) {
		work.opcode = CX3_WQE_SEND;
		work.segments_size = sizeof(address);
		work.data[0].length = 1 + below(victim, TEST_MTU);
	} else if (work.opcode != CX3_WQE_SEND && work.opcode != CX3_WQE_SEND_IMM) {
		work.remote = victim->remote;
	}
	if (work.opcode == CX3_WQE_ADD) {
		work.segments_size = sizeof(struct cx3_atomic_seg);
		work.data[0].length = sizeof(u64);
	}
	post_receive(pair.b, victim->remote);
	post_shared(victim->srq, victim->remote);
	return write_work(pair.a, &work);
}

static void make_traffic(struct victim *victim, struct pair pair)
{
	write_any_work(victim, pair);
	ring_doorbell(pair.a);
}

static void reconnect(struct host_qp *qp)
{
	qp_command(qp, CX3_CMD_2RST_QP, 0);
	memset(qp->sq, 0xff, QUEUE_SLOTS * SEND_STRIDE);
	qp->posted = 0;
	*qp->record = 0;
	qp_command(qp, CX3_CMD_RST2INIT_QP, 0);
	qp_command(qp, CX3_CMD_INIT2RTR_QP, CX3_OPT_RNR_TIMER);
	qp_command(qp, CX3_CMD_RTR2RTS_QP, 0);
}

static void reconnect_if_failed(struct pair pair)
{
	if (qp_state(pair.a) == CX3_QPS_RTS && qp_state(pair.b) == CX3_QPS_RTS)
		return;
	reconnect(pair.a);
	reconnect(pair.b);
}

static void spoil_work(struct victim *victim)
{
	struct pair pair = any_pair(victim);
	struct cx3_control_seg *wqe;

	reconnect_if_failed(pair);
	wqe = write_any_work(victim, pair);
	spoil(victim, wqe, below(victim, 2) ? CX3_CHUNK_SIZE : SEND_STRIDE);
	if (!below(victim, 3)) {
		be32p_replace_bits(&wqe->commit, below(victim, CX3_WQE_OPCODES), CX3_WQE_OPCODE);
		be32p_replace_bits(&wqe->size, below(victim, 8), CX3_WQE_SEGMENTS);
	}
	spoil(victim, pair.b->rq, 8 * sizeof(*pair.b->rq));
	spoil(victim, victim->srq->wqes, QUEUE_SLOTS * sizeof(*victim->srq->wqes));
	ring_doorbell(pair.a);
}

static void spoil_contexts(struct victim *victim)
{
	struct pair pair = any_pair(victim);
	struct host_qp *qp = below(victim, 2) ? pair.a : pair.b;
	const struct cx3_qp_context good = qp->context;

	for (int i = 0; i < 3; i++)
		spoil(victim, &qp->context, sizeof(qp->context));
	reconnect(pair.a);
	reconnect(pair.b);
	make_traffic(victim, pair);
	qp_command(qp, CX3_CMD_RST2INIT_QP + below(victim, 10), g_rand_int(victim->random));
	qp->context = good;
	make_traffic(victim, pair);
}

static void spoil_commands(struct victim *victim)
{
	struct host *host = victim->b;
	struct pair pair = any_pair(victim);
	u32 opcode = below(victim, 16) ? below(victim, 0x60) : 0xff0 + below(victim, 16);
	u32 number = below(victim, 2) ? host->next_number - below(victim, 14) : below(victim, 16);
	const struct {
		const void *data;
		size_t size;
	} *input, inputs[] = {
		{ &pair.b->cq->context, sizeof(pair.b->cq->context) },
		{ &victim->srq->context, sizeof(victim->srq->context) },
		{ host->tables[CX3_ICM_MPT] + (victim->remote.key >> CX3_KEY_TAG_BITS) *
		  sizeof(struct cx3_mpt), sizeof(struct cx3_mpt) },
		{ host->outbox, CX3_MAD_SIZE },
	};

	input = &inputs[below(victim, ARRAY_SIZE(inputs))];
	memcpy(host->inbox, input->data, input->size);
	spoil(victim, host->inbox, input->size);
	host_command(host, MODIFIED(opcode, below(victim, 3)), number,
		     host_address(host, host->inbox));
	make_traffic(victim, pair);
}

static void spoil_tables(struct victim *victim)
{
	struct cx3_mpt *regions = (struct cx3_mpt *)victim->b->tables[CX3_ICM_MPT];
	struct cx3_mpt *region = &regions[victim->remote.key >> CX3_KEY_TAG_BITS], good = *region;
	__be64 *page = (__be64 *)(victim->b->tables[CX3_ICM_MTT] + be32_to_cpu(good.mtt_low));
	struct pair pair = any_pair(victim);
	__be64 good_page = *page;

	reconnect_if_failed(pair);
	spoil(victim, region, sizeof(*region));
	spoil(victim, page, sizeof(*page));
	spoil(victim, pair.b->record, sizeof(*pair.b->record));
	make_traffic(victim, pair);
	host_wait(victim->a, 0);
	*region = good;
	*page = good_page;
}

static void spoil_layout(struct victim *victim)
{
	struct host *host = victim->b;
	const struct cx3_hca_config good = host->config;
	struct host_qp *qp = any_pair(victim).b;

	host_command(host, CX3_CMD_CLOSE_HCA, 0, 0);
	spoil(victim, &host->config, offsetof(struct cx3_hca_config, reserved13));
	host_init_hca(host);
	host->config = good;
	host_eq_new(host, &host->events, HOST_EQ, 4, below(victim, 1024));
	cq_hand_over(qp->cq);
	reconnect(qp);
	post(qp, CX3_WQE_NOP);
	cq_arm(qp->cq, 1, CX3_ARM_ANY);
	host_command(host, CX3_CMD_READ_MCG, below(victim, 32), 0);
}

static void spoil_registers(struct victim *victim)
{
	static const struct {
		int bar;
		u64 offset;
	} *place, places[] = {
		{ CX3_BAR_CONTROL, CX3_REG_HCR },
		{ CX3_BAR_CONTROL, CX3_CONTROL_BAR_SIZE - 64 },
		{ CX3_BAR_UAR, HOST_EQ / CX3_EQS_PER_UAR * CX3_PAGE_SIZE + CX3_UAR_EQ },
		{ CX3_BAR_UAR, TEST_UAR * CX3_PAGE_SIZE },
		{ CX3_BAR_UAR, (4 << 20) - 32 },
		{ CX3_BAR_UAR, (8 << 20) - 64 },
	};
	u32 unit = below(victim, 4) ? sizeof(u32) : 1;
	u8 bytes[32];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = below(victim, 2) ? below(victim, 3) : below(victim, 256);
	place = &places[below(victim, ARRAY_SIZE(places))];
	pci_bar_write(victim->a->pci, place->bar, place->offset + below(victim, 16) * unit, bytes,
		      below(victim, 9) * unit);
	make_traffic(victim, any_pair(victim));
}

/* A guest can aim any of its QPs at a stranger's, in the middle of a message. */
static void spoil_packets(struct victim *victim)
{
	static const u32 lengths[] = { 0, 4, 12, 16, 28, TEST_MTU, TEST_MTU + 4, TEST_MTU + 16 };
	struct pair pair = any_pair(victim);
	struct host_qp *qp = below(victim, 2) ? pair.a : pair.b;
	struct port *from = qp->host->port->peer;
	struct packet *packet = subnet_packet(0, qp->host->port->lid,
					      lengths[below(victim, ARRAY_SIZE(lengths))]);
	struct bth *bth = (struct bth *)(packet_lrh(packet) + 1);
	struct cx3_qp_context context;

	reconnect_if_failed(pair);
	victim->a->lose = below(victim, 16);
	make_traffic(victim, pair);
	context = qp_query(qp);
	packet_lrh(packet)->slid = cpu_to_be16(from->lid);
	*bth = (struct bth) {
		.opcode = below(victim, below(victim, 2) ? OPERATIONS : 256),
		.flags = BTH_MIGRATED,
		.pkey = cpu_to_be16(from->pkeys[0]),
		.qpn = cpu_to_be32(qp->number),
		.psn = cpu_to_be32(be32_to_cpu(qp == pair.a ? context.send_psn :
							      context.receive_psn) -
				   below(victim, 3)),
	};
	spoil(victim, packet->data, MIN(packet->length, CX3_CHUNK_SIZE));
	port_send(from, packet);
}

static void survive(struct host *a, struct host *b, void (*step)(struct victim *victim))
{
	g_autoptr(GRand) random = g_rand_new_with_seed(g_test_thorough() ? g_test_rand_int() : 1);
	struct victim victim = { .random = random, .a = a, .b = b };
	FILE *log = stderr;

	/* The rules that break here would drown the log. Failures still reach it. */
	stderr = fopen("/dev/null", "w");
	for (int round = 0; round < ROUNDS; round++) {
		set_up(&victim);
		for (int i = 0; i < STEPS; i++) {
			step(&victim);
			host_wait(a, below(&victim, 8) ? 0 : below(&victim, 2 * TEST_TIMEOUT));
		}
	}
	fclose(stderr);
	stderr = log;
	broken_rule();

	set_up(&victim);
	assert_done(perform(victim.pairs[0].a, CX3_WQE_READ, .remote = victim.remote,
			    .data = { victim.local }));
	assert_same(victim.local, victim.remote);
}

#define SURVIVE(what)						\
static void survive_##what(struct host *a, struct host *b)	\
{								\
	survive(a, b, spoil_##what);				\
}

SURVIVE(work)
SURVIVE(contexts)
SURVIVE(commands)
SURVIVE(tables)
SURVIVE(layout)
SURVIVE(registers)
SURVIVE(packets)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	host_add_cold_test("/garbage/work", survive_work);
	host_add_cold_test("/garbage/contexts", survive_contexts);
	host_add_cold_test("/garbage/commands", survive_commands);
	host_add_cold_test("/garbage/tables", survive_tables);
	host_add_cold_test("/garbage/layout", survive_layout);
	host_add_cold_test("/garbage/registers", survive_registers);
	host_add_cold_test("/garbage/packets", survive_packets);
	return g_test_run();
}
