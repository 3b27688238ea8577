// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Making up for the events that an EQ lost when it overran. */
#include "core/cq.h"
#include "core/health.h"
#include "core/qp.h"
#include "core/srq.h"
#include "core/upkeep.h"

/* A guess at a queue's state could leave its owner waiting for ever. A reset cannot. */
static bool answered(struct cx3_dev *dev, int query_err)
{
	if (query_err)
		cx3_fail(dev, "firmware would not say which events were lost");
	return !query_err;
}

static bool has_fired(struct cx3_cq *cq)
{
	struct cx3_cq_context context;
	u32 state;

	if (!answered(cq->dev, cx3_cq_query(cq, &context)))
		return false;
	state = be32_get_bits(context.flags, CX3_CQC_ARM_STATE);
	return state != CX3_CQC_ARMED && state != CX3_CQC_ARMED_SOLICITED;
}

/**
 * cx3_find_lost_completions() - mark the CQs whose completion event was lost
 * @eq: frozen, with its old ring emptied and its new one untouched
 *
 * Such a CQ is armed as far as its owner knows, has fired as far as the card
 * knows, and has no event in the new ring. No other CQ is marked, since a false
 * event would put its arm sequence number ahead of the card's, and could make its
 * owner's arms overlap.
 *
 * Context: The upkeep work, which holds eq_sem exclusively.
 */
void cx3_find_lost_completions(struct cx3_eq *eq)
{
	struct cx3_dev *dev = eq->dev;
	const struct cx3_eqe *eqe;
	struct cx3_cq *cq;
	u32 index = 0, n;

	lockdep_assert_held_write(&dev->eq_sem);
	while ((cq = cx3_cq_get_next(dev, &index))) {
		cq->event_lost = cq->eq == eq && cx3_in_firmware(dev, &cq->object) &&
				 cx3_cq_is_armed(cq);
		cx3_cq_put(cq);
		cond_resched();
	}
	/* An arm that has written its record but not rung yet would pass for fired. */
	synchronize_rcu();
	for (index = 0; (cq = cx3_cq_get_next(dev, &index)); cx3_cq_put(cq)) {
		cq->event_lost = cq->event_lost && has_fired(cq);
		cond_resched();
	}
	for (n = 0; n < eq->ring.slots.size && (eqe = cx3_eq_entry(eq, n)); n++) {
		cq = cx3_cq_get(dev, be32_get_bits(eqe->object.number, CX3_EQE_NUMBER));
		if (cq) {
			cq->event_lost = false;
			cx3_cq_put(cq);
		}
	}
}

/**
 * cx3_replay_completions() - notify the CQs that cx3_find_lost_completions() marked
 * @dev: the card
 *
 * Context: The upkeep work. The EQ is still frozen, so no interrupt calls the
 * same handlers meanwhile.
 */
void cx3_replay_completions(struct cx3_dev *dev)
{
	struct cx3_cq *cq;
	u32 index = 0;

	cx3_pause(dev, CX3_PAUSE_REPLAY);
	while ((cq = cx3_cq_get_next(dev, &index))) {
		if (cq->event_lost && !READ_ONCE(cq->object.muted))
			cx3_cq_notify_from_task(cq);
		cx3_cq_put(cq);
		cond_resched();
	}
}

/*
 * Raises an event that the card's state shows to be due, unless it is still on
 * its way. Draining the EQ settles that.
 */
static void raise_if_lost(struct cx3_dev *dev, struct cx3_object *object,
			  unsigned int event)
{
	if (!test_bit(event, &object->awaited))
		return;
	cx3_eq_drain(cx3_async_eq(dev));
	cx3_object_raise_awaited(object, event, dev->wq);
}

/*
 * Only a queue that awaits an event is queried. Its destroyer takes it from firmware
 * under the lock that the replay holds, so firmware has no reason to refuse.
 */
static bool awaits_event(struct cx3_dev *dev, const struct cx3_object *object)
{
	return cx3_in_firmware(dev, object) && READ_ONCE(object->awaited);
}

static void replay_cq(struct cx3_dev *dev, struct cx3_object *object)
{
	struct cx3_cq *cq = container_of(object, struct cx3_cq, object);
	struct cx3_cq_context context = {};

	scoped_guard(rwsem_write, &dev->eq_sem) {
		if (!awaits_event(dev, object) || !answered(dev, cx3_cq_query(cq, &context)))
			return;
	}
	if (be32_get_bits(context.flags, CX3_CQC_STATUS))
		raise_if_lost(dev, object, CX3_CQ_ERROR);
}

static void replay_srq(struct cx3_dev *dev, struct cx3_object *object)
{
	struct cx3_srq *srq = container_of(object, struct cx3_srq, object);
	struct cx3_srq_context context = {};

	scoped_guard(rwsem_write, &dev->eq_sem) {
		if (!awaits_event(dev, object) || !answered(dev, cx3_srq_query(srq, &context)))
			return;
	}
	if (!context.limit)
		raise_if_lost(dev, object, CX3_SRQ_LIMIT);
	if (be32_get_bits(context.size_number, CX3_SRQC_STATE) == CX3_SRQC_ERROR)
		raise_if_lost(dev, object, CX3_SRQ_FATAL);
}

/*
 * A QP's context shows that it has failed but not why, so any lost error
 * becomes CX3_QP_FATAL.
 */
static void replay_qp(struct cx3_dev *dev, struct cx3_object *object)
{
	struct cx3_qp *qp = container_of(object, struct cx3_qp, object);
	struct cx3_qp_mailbox mailbox;
	enum cx3_qp_state state;

	guard(mutex)(&qp->mutex);
	if (!awaits_event(dev, object) || !answered(dev, cx3_qp_query(qp, &mailbox)))
		return;

	if (be32_get_bits(mailbox.context.flags, CX3_QPC_MIGRATION) ==
	    CX3_MIGRATION_MIGRATED)
		raise_if_lost(dev, object, CX3_QP_PATH_MIG);
	state = be32_get_bits(mailbox.context.flags, CX3_QPC_STATE);
	if (state == CX3_QPS_SQD)
		raise_if_lost(dev, object, CX3_QP_SQ_DRAINED);
	if (state == CX3_QPS_ERR) {
		raise_if_lost(dev, object, CX3_QP_FATAL);
		raise_if_lost(dev, object, CX3_QP_LAST_WQE);
	}
}

static void replay_table(struct cx3_dev *dev, struct cx3_table *table,
			 void (*replay)(struct cx3_dev *dev,
					struct cx3_object *object))
{
	struct cx3_object *object;
	u32 index = 0;

	while ((object = cx3_table_get_next(table, &index))) {
		replay(dev, object);
		cx3_object_put(object);
		cond_resched();
	}
}

/**
 * cx3_replay_events() - raise each asynchronous event that the card's state shows
 *	to be overdue
 * @dev: the card
 *
 * Context: The upkeep work, after an overrun of the asynchronous EQ.
 */
void cx3_replay_events(struct cx3_dev *dev)
{
	struct cx3_frontend *frontend;

	cx3_for_each_frontend(frontend, dev)
		frontend->ops->port_events_lost(frontend);
	replay_table(dev, &dev->cqs, replay_cq);
	replay_table(dev, &dev->srqs, replay_srq);
	replay_table(dev, &dev->qps, replay_qp);
}
