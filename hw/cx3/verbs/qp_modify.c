// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moving a QP between states. */
#include "core/traffic.h"
#include "verbs/ah.h"
#include "verbs/raw.h"

#define CX3_LOG_ACK_INTERVAL	8
#define CX3_LOG_UD_MESSAGE	13
#define CX3_LOG_MLX_MESSAGE	11
#define CX3_MAX_TIMER_CODE	31
#define CX3_MAX_RETRIES		7

/* A transition, and the mailbox that is being built for it. */
struct change {
	struct cx3_ib_qp *qp;
	const struct ib_qp_attr *attr;
	int mask;
	enum ib_qp_state from;
	enum ib_qp_state to;
	u8 port;
	u8 sl;
	u32 optional;
	struct cx3_roce_source source;	/* of the new path, if there is one */
	struct cx3_qp_mailbox mailbox;
};

static enum cx3_qp_state card_state(enum ib_qp_state state)
{
	static const u8 states[] = {
		[IB_QPS_RESET]	= CX3_QPS_RESET,
		[IB_QPS_INIT]	= CX3_QPS_INIT,
		[IB_QPS_RTR]	= CX3_QPS_RTR,
		[IB_QPS_RTS]	= CX3_QPS_RTS,
		[IB_QPS_SQD]	= CX3_QPS_SQD,
		[IB_QPS_SQE]	= CX3_QPS_SQE,
		[IB_QPS_ERR]	= CX3_QPS_ERR,
	};

	return states[state];
}

static bool pkey_is_valid(const struct cx3_dev *dev, u32 port, u16 index)
{
	if (cx3_port_runs_roce(dev, port))
		return !index;
	return cx3_port_runs(dev, port, CX3_TYPE_IB) && index < dev->caps.port[port - 1].pkeys;
}

/* A RoCE QP has one path, and from RTR on it keeps its port. */
static bool stays_on_its_link(const struct change *change)
{
	const struct cx3_ib_qp *qp = change->qp;

	if (!qp->is_roce && !cx3_port_runs_roce(qp->hw.dev, change->port))
		return true;
	if (change->mask & IB_QP_ALT_PATH ||
	    (change->mask & IB_QP_PATH_MIG_STATE &&
	     change->attr->path_mig_state != IB_MIG_MIGRATED))
		return false;
	return change->port == qp->port || change->to == IB_QPS_INIT;
}

static bool addresses_are_valid(const struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	const struct cx3_dev *dev = change->qp->hw.dev;
	int mask = change->mask;

	if ((mask & IB_QP_PORT && !cx3_port_has_rdma(dev, attr->port_num)) ||
	    !stays_on_its_link(change))
		return false;
	if (mask & IB_QP_PORT && change->qp->hw.kind == CX3_QP_ETHERNET &&
	    !cx3_port_runs_roce(dev, attr->port_num))
		return false;
	if (mask & IB_QP_PKEY_INDEX && !pkey_is_valid(dev, change->port, attr->pkey_index))
		return false;
	if (mask & IB_QP_AV && !cx3_address_suits_port(dev, &attr->ah_attr, change->port))
		return false;
	if (mask & IB_QP_ALT_PATH &&
	    (!cx3_port_runs(dev, attr->alt_port_num, CX3_TYPE_IB) ||
	     !pkey_is_valid(dev, attr->alt_port_num, attr->alt_pkey_index) ||
	     !cx3_address_suits_port(dev, &attr->alt_ah_attr, attr->alt_port_num) ||
	     attr->alt_timeout > CX3_MAX_TIMER_CODE))
		return false;
	return !(mask & IB_QP_PATH_MIG_STATE) ||
	       attr->path_mig_state <= IB_MIG_ARMED;
}

static bool limits_are_valid(const struct change *change)
{
	struct cx3_dev *dev = change->qp->hw.dev;
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;

	if (mask & IB_QP_PATH_MTU &&
	    (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096))
		return false;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	    attr->max_rd_atomic > dev->caps.max_rd_atomic)
		return false;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	    attr->max_dest_rd_atomic > dev->profile.max_dest_rd_atomic)
		return false;
	if (mask & IB_QP_TIMEOUT && attr->timeout > CX3_MAX_TIMER_CODE)
		return false;
	return !(mask & IB_QP_MIN_RNR_TIMER) ||
	       attr->min_rnr_timer <= CX3_MAX_TIMER_CODE;
}

static int check_change(const struct change *change)
{
	struct cx3_ib_qp *qp = change->qp;

	if (change->mask & ~IB_QP_ATTR_STANDARD_BITS)
		return -EOPNOTSUPP;
	if (change->mask & (IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE) &&
	    !(qp->hw.dev->caps.flags & CX3_CAP_MIGRATION))
		return -EOPNOTSUPP;
	if (change->from > IB_QPS_ERR || change->to > IB_QPS_ERR ||
	    !ib_modify_qp_is_ok(change->from, change->to, qp->ibqp.qp_type,
				change->mask))
		return -EINVAL;
	if (qp->dying)
		return -EINVAL;
	/*
	 * The consumer may know better than the driver what state the QP is in,
	 * since the card changes that by itself. But the card never enters or
	 * leaves RESET.
	 */
	if (change->from != qp->state &&
	    (change->from == IB_QPS_RESET || qp->state == IB_QPS_RESET))
		return -EINVAL;
	return addresses_are_valid(change) && limits_are_valid(change) ?
		       0 :
		       -EINVAL;
}

static __be32 describe_rings(const struct cx3_ib_qp *qp)
{
	const struct cx3_ring *sq = &qp->sq.ring, *rq = &qp->rq.ring;
	u32 geometry = FIELD_PREP(CX3_QPC_LOG_SQ_SIZE, ilog2(sq->size)) |
		       FIELD_PREP(CX3_QPC_LOG_SQ_STRIDE,
				  sq->stride_shift - CX3_SEGMENT_SHIFT);

	if (rq->size)
		geometry |= FIELD_PREP(CX3_QPC_LOG_RQ_SIZE, ilog2(rq->size)) |
			    FIELD_PREP(CX3_QPC_LOG_RQ_STRIDE,
				       rq->stride_shift - CX3_SEGMENT_SHIFT);
	return cpu_to_be32(geometry);
}

/*
 * Fills in what was fixed at creation. Every transition's mailbox has it, and
 * the card takes what it needs.
 */
static void describe_qp(const struct cx3_ib_qp *qp, struct cx3_qp_context *context)
{
	context->pd = cpu_to_be32(qp->pdn);
	context->uar = cpu_to_be32(qp->uar);
	context->send_cq = cpu_to_be32(cx3_cqn(&qp->sq.cq->hw));
	context->receive_cq = cpu_to_be32(cx3_cqn(&qp->rq.cq->hw));
	context->geometry = describe_rings(qp);
	context->requester = be32_encode_bits(CX3_LOG_ACK_INTERVAL,
					      CX3_QPC_LOG_ACK_INTERVAL);

	if (qp->ibqp.srq) {
		context->srq =
			cpu_to_be32(CX3_QPC_USES_SRQ |
				    cx3_srqn(&to_cx3_ib_srq(qp->ibqp.srq)->hw));
		context->responder = cpu_to_be32(CX3_QPC_NO_CREDITS);
	}
	/*
	 * Fast registration, like the reserved L_Key, would give a process all
	 * of memory.
	 */
	if (cx3_ib_qp_is_kernel(qp))
		context->requester |= cpu_to_be32(CX3_QPC_FAST_REG);
}

/* No card is known to accept these once the QP has left RESET. */
static void describe_new_qp(const struct cx3_ib_qp *qp,
			    struct cx3_qp_context *context)
{
	context->xrcd = cpu_to_be32(qp->xrcdn);
	if (cx3_ib_qp_is_kernel(qp))
		context->geometry |= cpu_to_be32(CX3_QPC_RESERVED_LKEY);
	if (qp->never_sends)
		context->geometry |= cpu_to_be32(CX3_QPC_NO_PREFETCH);
	if (qp->hw.kind == CX3_QP_ETHERNET)
		context->ethernet = cpu_to_be32(CX3_QPC_KEEP_TAG);
	if (qp->create_flags & IB_QP_CREATE_SCATTER_FCS)
		context->ethernet |= cpu_to_be32(CX3_QPC_KEEP_FCS);
}

static void set_message_limits(struct change *change,
			       struct cx3_qp_context *context)
{
	const struct cx3_caps *caps = &change->qp->hw.dev->caps;
	u32 mtu = IB_MTU_4096, log_size = caps->log_message_size;

	if (cx3_qp_is_special(&change->qp->hw)) {
		log_size = CX3_LOG_MLX_MESSAGE;
	} else if (change->qp->hw.kind == CX3_QP_ETHERNET) {
		mtu = CX3_MTU_ETHERNET;
		log_size = FIELD_MAX(CX3_QPC_LOG_MESSAGE_SIZE);
	} else if (change->qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO) {
		log_size = caps->log_lso_size;
	} else if (change->qp->hw.kind == CX3_QP_DATAGRAM) {
		log_size = CX3_LOG_UD_MESSAGE;
	} else if (change->mask & IB_QP_PATH_MTU) {
		mtu = change->attr->path_mtu;
	} else {
		return;
	}
	context->geometry |=
		be32_encode_bits(mtu, CX3_QPC_MTU) |
		be32_encode_bits(log_size, CX3_QPC_LOG_MESSAGE_SIZE);
}

static u8 schedule_of(const struct cx3_ib_qp *qp, u32 port, u8 sl)
{
	u8 schedule = port == 2 ? CX3_SCHEDULE_PORT_2 : 0;

	if (qp->hw.kind == CX3_QP_SMI)
		return schedule | CX3_SCHEDULE_QP0;
	return schedule | CX3_SCHEDULE_DATA | FIELD_PREP(CX3_SCHEDULE_SL, sl);
}

static void set_primary_path(struct change *change, struct cx3_qp_path *path)
{
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;

	if (change->qp->hw.kind == CX3_QP_ETHERNET)
		path->addr.hop = cpu_to_be32(CX3_PATH_ETHERNET);
	if (mask & IB_QP_PKEY_INDEX) {
		path->pkey_index = cpu_to_be32(attr->pkey_index);
		change->optional |= CX3_OPT_PKEY_INDEX;
	}
	if (mask & IB_QP_AV) {
		cx3_ib_path_encode(change->qp->hw.dev, &path->addr,
				   &attr->ah_attr);
		change->sl = cx3_sl_field(&attr->ah_attr);
		change->optional |= CX3_OPT_PRIMARY_PATH | CX3_OPT_SCHEDULE;
	}
	if (mask & IB_QP_PORT && change->from == IB_QPS_SQD)
		change->optional |= CX3_OPT_SCHEDULE;
	if (change->optional & CX3_OPT_SCHEDULE || change->to == IB_QPS_RTR)
		path->schedule =
			schedule_of(change->qp, change->port, change->sl);
	if (mask & IB_QP_TIMEOUT) {
		path->addr.hop |=
			be32_encode_bits(attr->timeout, CX3_PATH_ACK_TIMEOUT);
		change->optional |= CX3_OPT_ACK_TIMEOUT;
	}
}

/* The card takes the version and the counter set only at RTR, and the UDP port only at RTS. */
static void set_roce(struct change *change, struct cx3_qp_context *context)
{
	const struct cx3_roce_source *source = &change->source;

	if (change->from == IB_QPS_RTR && change->to == IB_QPS_RTS)
		context->entropy = be32_encode_bits(change->qp->source.udp_port, CX3_QPC_UDP_PORT);
	if (!source->port)
		return;
	cx3_roce_describe_path(change->qp, source, change->attr->ah_attr.roce.dmac,
			       &context->primary);
	if (change->qp->hw.kind == CX3_QP_DATAGRAM)
		change->optional |= CX3_OPT_PRIMARY_PATH;
	if (change->to != IB_QPS_RTR)
		return;
	context->primary.addr.link |=
		be32_encode_bits(source->own_counter_set ?: cx3_port_counter_set(source->port),
				 CX3_PATH_COUNTER);
	change->optional |= CX3_OPT_COUNTER;
	if (source->udp_port)
		context->geometry |= be32_encode_bits(CX3_ROCE_V2, CX3_QPC_ROCE_VERSION);
}

static void set_migration(struct change *change, struct cx3_qp_context *context)
{
	static const enum cx3_migration states[] = {
		[IB_MIG_MIGRATED]	= CX3_MIGRATION_MIGRATED,
		[IB_MIG_REARM]		= CX3_MIGRATION_REARM,
		[IB_MIG_ARMED]		= CX3_MIGRATION_ARMED,
	};
	const struct ib_qp_attr *attr = change->attr;
	struct cx3_qp_path *path = &context->alternate;
	enum ib_mig_state state = IB_MIG_MIGRATED;

	if (change->mask & IB_QP_PATH_MIG_STATE) {
		state = attr->path_mig_state;
		change->optional |= CX3_OPT_MIGRATION;
	}
	context->flags |= be32_encode_bits(states[state], CX3_QPC_MIGRATION);
	if (!(change->mask & IB_QP_ALT_PATH))
		return;

	cx3_ib_path_encode(change->qp->hw.dev, &path->addr,
			   &attr->alt_ah_attr);
	path->addr.hop |=
		be32_encode_bits(attr->alt_timeout, CX3_PATH_ACK_TIMEOUT);
	path->pkey_index = cpu_to_be32(attr->alt_pkey_index);
	path->schedule = schedule_of(change->qp, attr->alt_port_num,
				     rdma_ah_get_sl(&attr->alt_ah_attr));
	change->optional |= CX3_OPT_ALTERNATE_PATH;
}

/*
 * Retry counts are clamped, since consumers are known to pass ones that are too
 * large.
 */
static void set_requester(struct change *change, struct cx3_qp_context *context)
{
	const struct ib_qp_attr *attr = change->attr;
	u32 requester = 0;

	if (change->mask & IB_QP_MAX_QP_RD_ATOMIC) {
		requester |= FIELD_PREP(CX3_QPC_LOG_RD_ATOMIC,
					order_base_2(attr->max_rd_atomic));
		change->optional |= CX3_OPT_RD_ATOMIC;
	}
	if (change->mask & IB_QP_RETRY_CNT) {
		requester |=
			FIELD_PREP(CX3_QPC_RETRY_CNT,
				   min_t(u8, attr->retry_cnt, CX3_MAX_RETRIES));
		change->optional |= CX3_OPT_RETRY_CNT;
	}
	if (change->mask & IB_QP_RNR_RETRY) {
		requester |=
			FIELD_PREP(CX3_QPC_RNR_RETRY,
				   min_t(u8, attr->rnr_retry, CX3_MAX_RETRIES));
		change->optional |= CX3_OPT_RNR_RETRY;
	}
	context->requester |= cpu_to_be32(requester);
	if (change->mask & IB_QP_SQ_PSN)
		context->send_psn = cpu_to_be32(attr->sq_psn & CX3_PSN_MASK);
	if (change->mask & IB_QP_DEST_QPN)
		context->peer_qpn =
			cpu_to_be32(attr->dest_qp_num & CX3_QPN_MASK);
}

/*
 * The card holds max_dest_rd_atomic as a logarithm, which cannot express 0. For
 * 0, remote reads and atomics are forbidden instead.
 */
static void set_access(struct change *change, struct cx3_qp_context *context)
{
	const struct ib_qp_attr *attr = change->attr;
	int access = change->qp->access;
	u32 depth = change->qp->max_dest_rd_atomic, responder = 0;

	if (!(change->mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)))
		return;
	if (change->mask & IB_QP_ACCESS_FLAGS)
		access = attr->qp_access_flags;
	if (change->mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		depth = attr->max_dest_rd_atomic;
		responder =
			FIELD_PREP(CX3_QPC_LOG_DEST_RD_ATOMIC, order_base_2(depth));
		change->optional |= CX3_OPT_DEST_RD_ATOMIC;
	}
	if (access & IB_ACCESS_REMOTE_WRITE)
		responder |= CX3_QPC_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_READ && depth)
		responder |= CX3_QPC_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_ATOMIC && depth)
		responder |= CX3_QPC_REMOTE_ATOMIC;
	context->responder |= cpu_to_be32(responder);
	change->optional |= CX3_OPT_REMOTE_WRITE | CX3_OPT_REMOTE_READ |
			    CX3_OPT_REMOTE_ATOMIC;
}

static void set_responder(struct change *change, struct cx3_qp_context *context)
{
	const struct ib_qp_attr *attr = change->attr;

	if (change->mask & IB_QP_RQ_PSN)
		context->receive_psn = cpu_to_be32(attr->rq_psn & CX3_PSN_MASK);
	if (change->mask & IB_QP_MIN_RNR_TIMER) {
		context->receive_psn |= be32_encode_bits(attr->min_rnr_timer,
							 CX3_QPC_RNR_TIMER);
		change->optional |= CX3_OPT_RNR_TIMER;
	}
	if (change->mask & IB_QP_QKEY) {
		context->qkey = cpu_to_be32(attr->qkey);
		change->optional |= CX3_OPT_QKEY;
	}
}

static bool changes_schedule(const struct change *change)
{
	return change->from == IB_QPS_SQD &&
	       change->mask & (IB_QP_AV | IB_QP_PORT);
}

static bool arms_earlier_path(const struct change *change)
{
	return change->mask & IB_QP_PATH_MIG_STATE &&
	       !(change->mask & IB_QP_ALT_PATH) &&
	       change->attr->path_mig_state != IB_MIG_MIGRATED;
}

/*
 * Reads the paths that the card has now. The port and the SL share a byte, and
 * a migration may have changed both. A QP that is armed without an alternate
 * path would migrate to an empty one, and firmware would then refuse its context.
 */
static int consult_paths(struct change *change)
{
	struct cx3_qp_mailbox *mailbox = &change->mailbox;
	const struct cx3_qp_context *context = &mailbox->context;
	int err;

	err = cx3_qp_query(&change->qp->hw, mailbox);
	if (err)
		return err;
	if (arms_earlier_path(change) && !context->alternate.schedule)
		return -EINVAL;

	if (!(change->mask & IB_QP_PORT))
		change->port = cx3_schedule_port(context->primary.schedule);
	change->sl = FIELD_GET(CX3_SCHEDULE_SL, context->primary.schedule);
	memset(mailbox, 0, sizeof(*mailbox));
	return 0;
}

static int modify_in_firmware(struct change *change)
{
	struct cx3_qp_context *context = &change->mailbox.context;
	bool sqd_event = change->mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
			 change->attr->en_sqd_async_notify;

	if (changes_schedule(change) || arms_earlier_path(change)) {
		int err = consult_paths(change);

		if (err)
			return err;
	}

	describe_qp(change->qp, context);
	if (change->from == IB_QPS_RESET)
		describe_new_qp(change->qp, context);
	set_message_limits(change, context);
	set_primary_path(change, &context->primary);
	set_roce(change, context);
	set_migration(change, context);
	set_requester(change, context);
	set_access(change, context);
	set_responder(change, context);
	if (change->qp->rss && change->from == IB_QPS_RESET)
		cx3_rss_qp_describe(change->qp, context);
	change->mailbox.optional = cpu_to_be32(change->optional);
	return cx3_qp_modify(&change->qp->hw, card_state(change->from),
			     card_state(change->to), &change->mailbox, sqd_event);
}

/* Makes a transition in firmware alone, for a restore that retraces a QP's steps. */
int cx3_ib_qp_step(struct cx3_ib_qp *qp, enum ib_qp_state from,
		   const struct ib_qp_attr *attr, int mask)
{
	struct change change = {
		.qp = qp,
		.attr = attr,
		.mask = mask,
		.from = from,
		.to = attr->qp_state,
		.port = qp->port,
	};

	if (change.to == IB_QPS_RTR)
		change.source = qp->source;
	return modify_in_firmware(&change);
}

/*
 * Moves a QP to RESET. This cannot fail, and afterwards neither the card nor a
 * poll uses the QP.
 */
void cx3_ib_qp_reset(struct cx3_ib_qp *qp)
{
	lockdep_assert_held(&qp->hw.mutex);
	if (qp->state == IB_QPS_RESET)
		return;
	cx3_ib_link_down(qp);
	cx3_ib_qp_stop_posting(qp);
	cx3_qp_reset(&qp->hw);
	cx3_ib_qp_recall_from_cqs(qp);
	cx3_roce_source_put(&qp->source);
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	qp->max_dest_rd_atomic = 0;
}

/* This leaves the entries of the old path in @change, for the caller to put. */
static void remember_change(struct change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	struct cx3_ib_qp *qp = change->qp;

	WRITE_ONCE(qp->state, change->to);
	if (change->source.port)
		swap(qp->source, change->source);
	if (change->mask & IB_QP_PORT) {
		qp->port = attr->port_num;
		WRITE_ONCE(qp->is_roce, cx3_port_runs_roce(qp->hw.dev, qp->port));
	}
	if (change->mask & IB_QP_ACCESS_FLAGS)
		qp->access = attr->qp_access_flags;
	if (change->mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (change->mask & IB_QP_PKEY_INDEX)
		WRITE_ONCE(qp->pkey_index, attr->pkey_index);
	if (change->mask & IB_QP_QKEY)
		WRITE_ONCE(qp->qkey, attr->qkey);
}

/*
 * Consumers drain a QP before they destroy it, and ib_mad takes QP1 out of SQE
 * after each send that has failed. Both must succeed on a failed card.
 */
static bool needs_no_card(const struct change *change)
{
	return change->to == IB_QPS_ERR ||
	       (change->from == IB_QPS_SQE && change->qp->hw.kind == CX3_QP_GSI);
}

static int apply_change(struct change *change)
{
	struct cx3_ib_qp *qp = change->qp;
	struct cx3_dev *dev = qp->hw.dev;
	int err;

	if (change->from == IB_QPS_RESET)
		cx3_ib_qp_clear_rings(qp);
	if (change->to == IB_QPS_ERR)
		cx3_ib_link_down(qp);

	err = modify_in_firmware(change);
	if (err && !(cx3_ib_qp_is_lost(qp) && needs_no_card(change)))
		return err;

	remember_change(change);
	if (change->to == IB_QPS_ERR && cx3_ib_qp_is_lost(qp)) {
		cx3_ib_qp_raise_owed(qp);
		cx3_request_upkeep(dev);
	}
	if (change->from == IB_QPS_RESET)
		cx3_ib_qp_lend_to_cqs(qp);
	err = change->to == IB_QPS_RTR ? cx3_ib_link_up(qp) : 0;
	/* The restore opens the port of a QP0 that has come this far. */
	return cx3_is_recovering(dev) ? 0 : err;
}

int cx3_ib_qp_change(struct cx3_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	struct change change = { .qp = qp, .attr = attr, .mask = mask };
	int err;

	guard(rwsem_read)(&qp->hw.dev->restore_sem);
	guard(mutex)(&qp->hw.mutex);
	change.from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	change.to = mask & IB_QP_STATE ? attr->qp_state : change.from;
	change.port = mask & IB_QP_PORT ? attr->port_num : qp->port;

	err = check_change(&change);
	if (err)
		return err;
	if (change.to == IB_QPS_RESET) {
		cx3_ib_qp_reset(qp);
		cx3_ib_qp_sync_cqs(qp);
		return 0;
	}
	err = cx3_roce_source_get(qp, change.port, attr, mask, &change.source) ?:
	      apply_change(&change);
	cx3_roce_source_put(&change.source);
	return err;
}

static int modify_one(struct cx3_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	return cx3_outlast_reset(qp->hw.dev, cx3_ib_qp_change(qp, attr, mask));
}

int cx3_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	struct cx3_ib_qp *qp = to_cx3_ib_qp(ibqp);
	int err = qp->rss ? cx3_rss_qp_modify(qp, attr, mask) : modify_one(qp, attr, mask);

	if (!qp->twin)
		return err;
	/* A send that fails stops only one of the two, and the consumer cannot tell which. */
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state == IB_QPS_SQE)
		return modify_one(qp->twin, attr, mask) ? err : 0;
	return err ?: modify_one(qp->twin, attr, mask);
}
