// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Lending a kernel QP to its CQs, for as long as it is out of RESET.
 *
 * Each CQ holds one reference to the QP, and its polls borrow the QP without
 * taking another. The CQ drops the reference only after the loan has ended
 * under the CQ's lock, and so after every poll that used it.
 */
#include "verbs/qp.h"

static enum cx3_loan loan_of(const struct cx3_ib_wq *queue)
{
	return queue == &queue->qp->sq ? CX3_LOAN_SEND : CX3_LOAN_RECV;
}

static void set_capacity(struct cx3_ib_wq *queue, u32 capacity)
{
	guard(spinlock_irqsave)(&queue->lock);
	queue->capacity = capacity;
}

static void lend_to_cq(struct cx3_ib_wq *queue)
{
	struct cx3_dev *dev = queue->qp->hw.dev;
	/* This is the CQ's reference, which end_loan() puts. */
	struct cx3_qp *hw = cx3_qp_get(dev, cx3_qpn(&queue->qp->hw));

	scoped_guard(spinlock_irqsave, &queue->lock) {
		queue->head = 0;
		queue->tail = 0;
		queue->owed = 0;
	}
	scoped_guard(spinlock_irqsave, &queue->cq->lock) {
		list_add_tail(&queue->cq_link, &queue->cq->queues);
		cx3_table_lend(&dev->qps, &hw->object, loan_of(queue), queue->cq);
	}
	set_capacity(queue, queue->max_wr);
}

void cx3_ib_qp_lend_to_cqs(struct cx3_ib_qp *qp)
{
	lockdep_assert_held(&qp->hw.mutex);
	if (!cx3_ib_qp_is_kernel(qp))
		return;
	lend_to_cq(&qp->sq);
	lend_to_cq(&qp->rq);
}

/*
 * Makes both queues refuse requests. Taking their locks also waits out the
 * posts that are under way, with their doorbells.
 */
void cx3_ib_qp_stop_posting(struct cx3_ib_qp *qp)
{
	set_capacity(&qp->sq, 0);
	set_capacity(&qp->rq, 0);
}

/* Removes the QP's entries. The others move up, and keep their order. */
static void purge_qp_entries(struct cx3_ib_cq *cq, struct cx3_ib_qp *qp)
{
	u32 n = cq->hw.consumer + cx3_ib_cq_pending(cq), removed = 0;
	u64 wr_id;

	/* During a resize, some entries would be in a ring that this cannot see. */
	lockdep_assert_held(&cq->resize_mutex);

	while (n-- != cq->hw.consumer) {
		const struct cx3_cqe *cqe = cx3_ring_slot(&cq->hw.ring.slots, n);

		if (be32_get_bits(cqe->qpn, CX3_QPN_MASK) == cx3_qpn(&qp->hw)) {
			if (qp->ibqp.srq && !(cqe->flags & CX3_CQE_IS_SEND))
				cx3_ib_srq_retire(to_cx3_ib_srq(qp->ibqp.srq),
						  be16_to_cpu(cqe->wqe), &wr_id);
			removed++;
		} else if (removed) {
			cx3_cqe_move(&cq->hw.ring.slots, n + removed, cqe);
		}
	}
	/*
	 * Pairs with the card's read of the doorbell record, after which it may
	 * write to the slots that entries were moved out of.
	 */
	dma_wmb();
	cx3_cq_consume(&cq->hw, cq->hw.consumer + removed);
}

static void end_loan(struct cx3_ib_cq *cq, struct cx3_ib_wq *queue)
{
	struct cx3_ib_qp *qp = queue->qp;

	lockdep_assert_held(&cq->lock);
	if (queue->cq != cq)
		return;
	cx3_table_lend(&qp->hw.dev->qps, &qp->hw.object, loan_of(queue), NULL);
	cx3_ib_cq_forget_qps(cq);
	list_del(&queue->cq_link);
	cx3_qp_put(&qp->hw);
}

static void recall_from(struct cx3_ib_cq *cq, struct cx3_ib_qp *qp)
{
	cx3_pause(qp->hw.dev, CX3_PAUSE_PURGE);
	guard(mutex)(&cq->resize_mutex);
	guard(spinlock_irqsave)(&cq->lock);
	purge_qp_entries(cq, qp);
	cx3_backlog_purge(cq, &qp->ibqp);
	end_loan(cq, &qp->sq);
	end_loan(cq, &qp->rq);
}

/*
 * Purges a QP that firmware has given back from its CQs, and ends their loans.
 * The CQs are locked one at a time, so they need no lock order among
 * themselves.
 */
void cx3_ib_qp_recall_from_cqs(struct cx3_ib_qp *qp)
{
	lockdep_assert_held(&qp->hw.mutex);
	if (!cx3_ib_qp_is_kernel(qp))
		return;
	recall_from(qp->sq.cq, qp);
	if (qp->rq.cq != qp->sq.cq)
		recall_from(qp->rq.cq, qp);
}

/*
 * Waits until the events of a reset QP's completions have been handled. The card
 * ignores an arm while an event is on its way. IPoIB arms only once between
 * resetting its QP and using it again, and drops any event in between, so a late
 * interrupt would leave it deaf.
 */
void cx3_ib_qp_sync_cqs(struct cx3_ib_qp *qp)
{
	if (!cx3_ib_qp_is_kernel(qp))
		return;
	cx3_eq_sync(qp->sq.cq->hw.eq);
	cx3_eq_sync(qp->rq.cq->hw.eq);
}
