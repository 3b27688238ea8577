// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The tie between a kernel QP and its CQs, which lasts while it is out of RESET.
 *
 * Each CQ holds a reference, which a poll borrows. It is dropped only after the
 * loan has ended under that CQ's lock, and so after every poll that used it.
 */
#include "qp.h"

static enum cx3_loan loan_of(const struct cx3_queue *queue)
{
	return queue == &queue->qp->sq ? CX3_LOAN_SEND : CX3_LOAN_RECV;
}

static void set_capacity(struct cx3_queue *queue, u32 capacity)
{
	guard(spinlock_irqsave)(&queue->lock);
	queue->capacity = capacity;
}

static void attach_queue(struct cx3_queue *queue)
{
	struct cx3_dev *dev = cx3_qp_dev(queue->qp);
	struct cx3_qp *qp = cx3_qp_get(dev, queue->qp->object.number);

	scoped_guard(spinlock_irqsave, &queue->lock) {
		queue->head = 0;
		queue->tail = 0;
	}
	scoped_guard(spinlock_irqsave, &queue->cq->lock) {
		list_add_tail(&queue->cq_link, &queue->cq->queues);
		cx3_table_lend(&dev->qps, &qp->object, loan_of(queue),
			       queue->cq);
	}
	set_capacity(queue, queue->max_wr);
}

void cx3_qp_attach(struct cx3_qp *qp)
{
	lockdep_assert_held(&qp->mutex);
	if (!cx3_qp_is_kernel(qp))
		return;
	attach_queue(&qp->sq);
	attach_queue(&qp->rq);
}

/* Also waits out the posts that are under way, with their doorbells. */
void cx3_qp_stop_posting(struct cx3_qp *qp)
{
	set_capacity(&qp->sq, 0);
	set_capacity(&qp->rq, 0);
}

/* Removes the QP's entries. The others move up, and keep their order. */
static void purge_qp_entries(struct cx3_cq *cq, struct cx3_qp *qp)
{
	u32 n = cq->consumer + cx3_cq_pending(cq), removed = 0;
	u64 wr_id;

	/*
	 * During a resize, some entries would be in a ring that this cannot
	 * see.
	 */
	lockdep_assert_held(&cq->resize_mutex);

	while (n-- != cq->consumer) {
		const struct cx3_cqe *cqe = cx3_ring_slot(&cq->ring.slots, n);

		if (be32_get_bits(cqe->qpn, CX3_24_BITS) == qp->object.number) {
			if (qp->ibqp.srq && !(cqe->flags & CX3_CQE_IS_SEND))
				cx3_srq_retire(to_cx3_srq(qp->ibqp.srq),
					       be16_to_cpu(cqe->wqe), &wr_id);
			removed++;
		} else if (removed) {
			cx3_cqe_move(&cq->ring.slots, n + removed, cqe);
		}
	}
	/*
	 * Pairs with the card's read of the record: it may then reuse the
	 * slots.
	 */
	dma_wmb();
	cx3_cq_consume(cq, cq->consumer + removed);
}

static void end_loan(struct cx3_cq *cq, struct cx3_queue *queue)
{
	struct cx3_qp *qp = queue->qp;

	lockdep_assert_held(&cq->lock);
	if (queue->cq != cq)
		return;
	cx3_table_lend(&cx3_qp_dev(qp)->qps, &qp->object, loan_of(queue), NULL);
	list_del(&queue->cq_link);
	cx3_qp_put(qp);
}

static void detach_from(struct cx3_cq *cq, struct cx3_qp *qp)
{
	cx3_pause(cx3_qp_dev(qp), CX3_PAUSE_PURGE);
	guard(mutex)(&cq->resize_mutex);
	guard(spinlock_irqsave)(&cq->lock);
	purge_qp_entries(cq, qp);
	end_loan(cq, &qp->sq);
	end_loan(cq, &qp->rq);
}

/* For a QP that the card has let go of. One CQ at a time: no order among them. */
void cx3_qp_detach(struct cx3_qp *qp)
{
	lockdep_assert_held(&qp->mutex);
	if (!cx3_qp_is_kernel(qp))
		return;
	detach_from(qp->sq.cq, qp);
	if (qp->rq.cq != qp->sq.cq)
		detach_from(qp->rq.cq, qp);
}
