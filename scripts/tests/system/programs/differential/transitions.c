// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Modifying QPs: soundly, to connect them, and in every other way. */
#include <stddef.h>

#include "sequence.h"

#define MAX_PSN		0xffffff
#define LONG_TIMEOUT	20	/* 4.3 s */

#define FOR_DATAGRAMS \
	(IBV_QP_STATE | IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_PKEY_INDEX | \
	 IBV_QP_PORT | IBV_QP_QKEY | IBV_QP_SQ_PSN)
#define REQUESTER_LIMITS \
	(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC)
#define RESPONDER_LIMITS	(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define AT_INIT		(IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS)
#define AT_RTR \
	(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | RESPONDER_LIMITS)
#define MIGRATION	(IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE)
#define KEEPS_CONNECTION \
	(IBV_QP_STATE | IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY | \
	 IBV_QP_EN_SQD_ASYNC_NOTIFY)
#define INTO_RTS \
	(IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY | IBV_QP_MIN_RNR_TIMER | MIGRATION)

static const struct transition {
	enum ibv_qp_state from, to;
	int required, optional;
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, AT_INIT, 0 },
	{ IBV_QPS_INIT, IBV_QPS_INIT, 0, AT_INIT },
	{ IBV_QPS_INIT, IBV_QPS_RTR, AT_RTR, (AT_INIT & ~IBV_QP_PORT) | IBV_QP_ALT_PATH },
	{ IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN | REQUESTER_LIMITS, INTO_RTS },
	{ IBV_QPS_RTS, IBV_QPS_RTS, 0, INTO_RTS },
	{ IBV_QPS_RTS, IBV_QPS_SQD, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_SQD, IBV_QPS_RTS, 0, INTO_RTS },
	{ IBV_QPS_SQD, IBV_QPS_SQD, 0,
	  AT_INIT | IBV_QP_AV | REQUESTER_LIMITS | RESPONDER_LIMITS | MIGRATION },
	{ IBV_QPS_SQE, IBV_QPS_RTS, 0, IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY },
	{}
};

#define ODD(bit, member, value, disputed) \
	{ IBV_QP_##bit, #member, offsetof(struct ibv_qp_attr, member), \
	  sizeof(((struct ibv_qp_attr *)0)->member), value, disputed }
#define WRONG(bit, member, value)	ODD(bit, member, value, false)
#define DISPUTED(bit, member, value)	ODD(bit, member, value, true)

/* A PSN above 24 bits is missing, since ib_core masks it with a warning of its own. */
static const struct odd_value {
	int bit;
	const char *name;
	size_t offset, size;
	uint32_t value;
	bool disputed;
} odd_values[] = {
	WRONG(STATE, qp_state, IBV_QPS_UNKNOWN),
	WRONG(CUR_STATE, cur_qp_state, IBV_QPS_RESET),
	WRONG(CUR_STATE, cur_qp_state, IBV_QPS_RTS),
	WRONG(CUR_STATE, cur_qp_state, IBV_QPS_SQE),
	WRONG(ACCESS_FLAGS, qp_access_flags, UINT32_MAX),
	WRONG(PKEY_INDEX, pkey_index, 128),
	WRONG(PKEY_INDEX, pkey_index, UINT16_MAX),
	WRONG(PORT, port_num, 0),
	WRONG(PORT, port_num, 3),
	WRONG(QKEY, qkey, 0x80010000),
	WRONG(PATH_MTU, path_mtu, 0),
	WRONG(PATH_MTU, path_mtu, IBV_MTU_4096 + 1),
	WRONG(MAX_QP_RD_ATOMIC, max_rd_atomic, 129),
	WRONG(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 17),
	WRONG(AV, ah_attr.port_num, 0),
	WRONG(AV, ah_attr.dlid, 0),
	WRONG(AV, ah_attr.dlid, UINT16_MAX),
	WRONG(AV, ah_attr.src_path_bits, UINT8_MAX),
	WRONG(AV, ah_attr.grh.sgid_index, UINT8_MAX),
	WRONG(ALT_PATH, alt_port_num, 3),
	DISPUTED(ALT_PATH, alt_pkey_index, 128),
	DISPUTED(AV, ah_attr.sl, 16),
	DISPUTED(AV, ah_attr.static_rate, 1),
	DISPUTED(AV, ah_attr.grh.flow_label, UINT32_MAX),
	DISPUTED(ALT_PATH, alt_ah_attr.sl, 16),
	DISPUTED(ALT_PATH, alt_timeout, 32),
	DISPUTED(PATH_MIG_STATE, path_mig_state, IBV_MIG_ARMED + 1),
	DISPUTED(DEST_QPN, dest_qp_num, UINT32_MAX),
	DISPUTED(TIMEOUT, timeout, 32),
	DISPUTED(MIN_RNR_TIMER, min_rnr_timer, 32),
	DISPUTED(RETRY_CNT, retry_cnt, 8),
	DISPUTED(RNR_RETRY, rnr_retry, 8),
};

static const struct transition *find_transition(enum ibv_qp_state from, enum ibv_qp_state to)
{
	const struct transition *transition = transitions;

	while (transition->to && (transition->from != from || transition->to != to))
		transition++;
	return transition;
}

static int attributes_of(const struct object *qp)
{
	switch (qp->qp->qp_type) {
	case IBV_QPT_UD:
		return FOR_DATAGRAMS;
	case IBV_QPT_UC:
		return ~(IBV_QP_QKEY | REQUESTER_LIMITS | RESPONDER_LIMITS);
	default:
		return ~IBV_QP_QKEY;
	}
}

static int required_mask(const struct object *qp, enum ibv_qp_state to)
{
	return IBV_QP_STATE | (find_transition(qp->qp->state, to)->required & attributes_of(qp));
}

void unpair(struct object *qp)
{
	if (qp->peer)
		qp->peer->peer = NULL;
	qp->peer = NULL;
	qp->unanswered = false;
}

static void note_change(struct object *qp, const struct ibv_qp_attr *attr, int mask)
{
	if (mask & IBV_QP_DEST_QPN)
		qp->dest_qpn = attr->dest_qp_num;
	if (mask & IBV_QP_ALT_PATH)
		qp->has_alternate_path = true;
	if (qp->qp->state == IBV_QPS_RESET && mask & IBV_QP_STATE) {
		qp->has_alternate_path = false;
		qp->receives = 0;
		unpair(qp);
	}
}

static void record_modify(const struct object *qp, const struct ibv_qp_attr *attr, int mask)
{
	record_call("modify_qp %s qp_type=%s from=%s to=%s attr_mask=%#x", qp->name,
		    type_name(qp->qp->qp_type), state_name(qp->qp->state),
		    state_name(attr->qp_state), mask);
}

static bool modify(struct object *qp, struct ibv_qp_attr *attr, int mask)
{
	if (on_roce)
		mask &= ~(IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE);
	record_modify(qp, attr, mask);
	if (!returns_zero(ibv_modify_qp(qp->qp, attr, mask)))
		return false;
	note_change(qp, attr, mask);
	return true;
}

/* For the transitions that need no attribute. */
bool move(struct object *qp, enum ibv_qp_state to)
{
	struct ibv_qp_attr attr = { .qp_state = to };

	return modify(qp, &attr, IBV_QP_STATE);
}

static struct ibv_ah_attr any_path(uint16_t dlid, int port)
{
	struct ibv_ah_attr path = { .dlid = dlid, .port_num = port, .sl = below(16) };

	if (chance(50))
		path.static_rate = IBV_RATE_2_5_GBPS + below(IBV_RATE_600_GBPS - 1);
	path.is_global = chance(30);
	path.grh.dgid.global.interface_id = below(UINT32_MAX);
	path.grh.flow_label = below(1 << 20);
	path.grh.hop_limit = below(256);
	path.grh.traffic_class = below(256);
	return on_the_link(path);
}

/* No request waits long: a QP that nobody answers gives up, as does one without receives. */
static void bring_up(struct object *qp, const struct object *peer, struct ibv_qp_attr attr,
		     enum ibv_qp_state last)
{
	attr.port_num = CABLED_PORT;
	attr.qkey = USUAL_QKEY;
	attr.dest_qp_num = peer ? peer->qp->qp_num : NO_SUCH_QPN;
	attr.ah_attr = any_path(lids[peer ? peer->card : !qp->card], CABLED_PORT);
	attr.timeout = peer ? LONG_TIMEOUT : 1;
	attr.retry_cnt = peer ? 7 : below(2);
	attr.min_rnr_timer = 1;
	attr.rnr_retry = below(3);
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= last; attr.qp_state++)
		require(modify(qp, &attr, required_mask(qp, attr.qp_state)));
}

/* @peer may be @qp itself, or NULL. Unless @generous, the ends may lack some rights. */
void connect_qps(struct object *qp, struct object *peer, bool generous)
{
	struct ibv_qp_attr attr = { .path_mtu = IBV_MTU_256 + below(5) };

	attr.rq_psn = ONE_OF(0, MAX_PSN - 1, below(MAX_PSN));
	attr.sq_psn = attr.rq_psn;
	attr.qp_access_flags = generous || chance(85) ? REMOTE_ACCESS : below(REMOTE_ACCESS + 1);
	attr.max_rd_atomic = generous ? 1 : ONE_OF(0, 1, 3, 4, 16, 16);
	attr.max_dest_rd_atomic = attr.max_rd_atomic;

	require(move(qp, IBV_QPS_RESET));
	if (peer && peer != qp) {
		require(move(peer, IBV_QPS_RESET));
		bring_up(peer, qp, attr, !generous && chance(30) ? IBV_QPS_RTR : IBV_QPS_RTS);
	}
	bring_up(qp, peer, attr, IBV_QPS_RTS);
	qp->unanswered = !peer;
	qp->peer = peer;
	if (peer)
		peer->peer = qp;
}

void connect_somewhere(struct object *qp)
{
	enum ibv_qp_type type = qp->qp->qp_type;
	struct object *peer = NULL;
	int card = below(CARDS);

	if (type == IBV_QPT_UD || chance(5)) {
		connect_qps(qp, NULL, false);
		return;
	}
	if (type == IBV_QPT_XRC_SEND)
		type = IBV_QPT_XRC_RECV;
	for_each_object(other, QP)
		if (other->card == card && other->qp->qp_type == type && (!peer || chance(50)))
			peer = other;
	if (!peer && has_room(QP, card))
		peer = create_small_qp(card, type);
	connect_qps(qp, peer, false);
}

void load_alternate_path(struct object *qp)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.alt_ah_attr = { .dlid = lids[qp->peer->card], .sl = 1, .port_num = CABLED_PORT },
		.alt_port_num = CABLED_PORT,
		.alt_timeout = LONG_TIMEOUT,
		.path_mig_state = IBV_MIG_REARM,
	};

	if (!on_roce)
		require(modify(qp, &attr, MIGRATION));
}

static struct ibv_qp_attr any_attributes(const struct object *qp)
{
	struct ibv_qp_attr attr = { .cur_qp_state = qp->qp->state, .dest_qp_num = NO_SUCH_QPN };

	attr.port_num = chance(85) ? CABLED_PORT : 2;
	attr.ah_attr = any_path(NO_SUCH_LID, attr.port_num);
	attr.alt_port_num = 1 + below(2);
	attr.alt_ah_attr = any_path(NO_SUCH_LID + 1, attr.alt_port_num);
	attr.path_mtu = IBV_MTU_256 + below(5);
	attr.path_mig_state = below(IBV_MIG_ARMED + 1);
	attr.qkey = ONE_OF(USUAL_QKEY, USUAL_QKEY, 0, INT32_MAX);
	attr.rq_psn = ONE_OF(0, MAX_PSN, below(MAX_PSN));
	attr.sq_psn = ONE_OF(0, MAX_PSN, below(MAX_PSN));
	attr.qp_access_flags = below(FULL_ACCESS + 1);
	attr.pkey_index = on_roce ? 0 : ONE_OF(0, 0, 0, 1, 127);
	attr.alt_pkey_index = ONE_OF(0, 1, 127);
	attr.en_sqd_async_notify = below(3);
	attr.max_rd_atomic = ONE_OF(0, 1, 2, 3, 16, 127, 128);
	attr.max_dest_rd_atomic = ONE_OF(0, 1, 2, 3, 15, 16);
	attr.min_rnr_timer = below(32);
	attr.timeout = below(32);
	attr.alt_timeout = below(32);
	attr.retry_cnt = below(8);
	attr.rnr_retry = below(8);
	return attr;
}

static enum ibv_qp_state any_next_state(enum ibv_qp_state from)
{
	if (chance(15))
		return below(IBV_QPS_ERR + 1);
	switch (from) {
	case IBV_QPS_INIT:
		return ONE_OF(IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTR, IBV_QPS_RTR);
	case IBV_QPS_RTS:
	case IBV_QPS_SQD:
		return ONE_OF(IBV_QPS_RTS, IBV_QPS_SQD, IBV_QPS_SQD);
	case IBV_QPS_SQE:
		return IBV_QPS_RTS;
	case IBV_QPS_ERR:
		return IBV_QPS_RESET;
	default:
		return from + 1;
	}
}

static const struct odd_value *any_odd_value(int mask)
{
	const struct odd_value *chosen = NULL;
	int seen = 0;

	for (size_t i = 0; i < ARRAY_SIZE(odd_values); i++)
		if (odd_values[i].bit & mask && !below(++seen))
			chosen = &odd_values[i];
	return chosen;
}

static int any_mask(const struct object *qp, enum ibv_qp_state to)
{
	int optional = find_transition(qp->qp->state, to)->optional & attributes_of(qp);
	int mask = required_mask(qp, to) | (optional & below(INT32_MAX));

	if (to == qp->qp->state && chance(50))
		mask &= ~IBV_QP_STATE;
	return chance(10) ? mask ^ 1 << below(27) : mask;
}

/* In a call without a port, ib_uverbs takes the port of the address vector. */
static bool names_other_port(const struct object *qp, const struct ibv_qp_attr *attr, int mask)
{
	int port = mask & IBV_QP_PORT ? attr->port_num : attr->ah_attr.port_num;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr now;

	if (!(mask & (IBV_QP_PORT | IBV_QP_AV)))
		return false;
	require(!ibv_query_qp(qp->qp, &now, IBV_QP_PORT, &init));
	return port == (now.port_num == 1 ? 2 : 1);
}

/* Return: whether the attributes that come together make the call disputed. */
static bool record_odd_combination(const struct object *qp, const struct ibv_qp_attr *attr,
				   int mask)
{
	bool port_alone = qp->qp->state == IBV_QPS_SQD &&
			  (mask & (IBV_QP_PORT | IBV_QP_AV)) == IBV_QP_PORT;
	bool armed_in_vain = (mask & MIGRATION) == IBV_QP_PATH_MIG_STATE &&
			     attr->path_mig_state != IBV_MIG_MIGRATED && !qp->has_alternate_path;
	bool leaves_roce_port = on_roce && qp->qp->state == IBV_QPS_SQD &&
				names_other_port(qp, attr, mask);

	if (port_alone)
		record("port_without_av");
	if (armed_in_vain)
		record("armed_without_alt_path");
	if (leaves_roce_port)
		record("leaves_roce_port");
	return port_alone || armed_in_vain || leaves_roce_port;
}

static void modify_anyhow(struct object *qp)
{
	struct ibv_qp_attr attr = any_attributes(qp);
	const struct odd_value *odd;
	bool disputed, done;
	int mask;

	attr.qp_state = any_next_state(qp->qp->state);
	mask = any_mask(qp, attr.qp_state);
	odd = chance(30) ? any_odd_value(chance(90) ? mask & ~IBV_QP_STATE : mask) : NULL;

	record_modify(qp, &attr, mask);
	if (odd) {
		memcpy((char *)&attr + odd->offset, &odd->value, odd->size);
		record("%s=%u", odd->name, odd->value);
	}
	disputed = record_odd_combination(qp, &attr, mask) || (odd && odd->disputed);
	done = returns_zero(ibv_modify_qp(qp->qp, &attr, mask));
	if (done)
		note_change(qp, &attr, mask);

	if (disputed) {
		suspend_recording();
		require(move(qp, IBV_QPS_RESET));
		settle();
		resume_recording();
		return;
	}
	if (done && mask & ~KEEPS_CONNECTION)
		unpair(qp);
	if (done && (qp->qp->state >= IBV_QPS_SQD || mask & IBV_QP_PATH_MIG_STATE))
		settle();
	if (chance(60))
		query(qp);
}

void modify_any_qp(int card)
{
	struct object *qp = need(QP, card);

	for (int left = 1 + below(6); left; left--)
		modify_anyhow(qp);
}
