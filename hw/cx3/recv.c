// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting receives. There is no doorbell: the card reads the record when a
 * message needs a buffer, so a receive counts as soon as that is written.
 */
#include "qp.h"

/* Empty entries are left out: a length of zero would mean 2 GiB. */
static __always_inline void write_scatter(struct cx3_data_seg *data, u32 room,
					  const struct ib_recv_wr *wr)
{
	const struct cx3_data_seg *end = data + room;
	const struct ib_sge *sge = wr->sg_list;
	int left;

	for (left = wr->num_sge; left; left--, sge++) {
		if (unlikely(!sge->length))
			continue;
		data->length = cx3_segment_length(sge->length);
		data->lkey = cpu_to_be32(sge->lkey);
		data->address = cpu_to_be64(sge->addr);
		data++;
	}
	if (data != end)
		*data = (struct cx3_data_seg) { .lkey = cpu_to_be32(CX3_END_OF_LIST_LKEY) };
}

static __always_inline void publish_receives(const struct cx3_record *record,
					     u16 posts)
{
	/* Pairs with the card, which reads the record and then the WQEs. */
	dma_wmb();
	WRITE_ONCE(*(__be32 *)record->block.cpu, cpu_to_be32(posts));
}

int cx3_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr)
{
	struct cx3_dev *dev = to_cx3_dev(ibqp->device);
	struct cx3_qp *qp = to_cx3_qp(ibqp);
	struct cx3_queue *rq = &qp->rq;
	unsigned long flags;
	int err = 0;
	u32 head;

	spin_lock_irqsave(&rq->lock, flags);
	for (head = rq->head; wr; wr = wr->next, head++) {
		err = cx3_queue_refusal(rq, head, wr->num_sge);
		if (err) {
			*bad_wr = wr;
			break;
		}
		write_scatter(cx3_ring_slot(&rq->ring, head), rq->max_sge, wr);
		rq->wr_ids[cx3_ring_index(&rq->ring, head)] = wr->wr_id;
	}
	cx3_pause(dev, CX3_PAUSE_POST);
	if (likely(head != rq->head)) {
		/* Pairs with the acquire in poll. */
		smp_store_release(&rq->head, head);
		publish_receives(&qp->record, head);
	}
	if (cx3_has_failed(dev))
		cx3_request_flush(dev);
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}

static int post_shared(struct cx3_srq *srq, const struct ib_recv_wr *wr)
{
	struct cx3_srq_link *link;

	if (unlikely((u32)wr->num_sge > srq->max_sge))
		return -EINVAL;
	if (unlikely(srq->first_free == srq->last_free))
		return -ENOMEM;

	link = cx3_ring_slot(&srq->ring, srq->first_free);
	write_scatter((struct cx3_data_seg *)(link + 1), srq->max_sge, wr);
	srq->requests[srq->first_free] =
		(struct cx3_srq_request){ wr->wr_id, true };
	srq->first_free = cx3_ring_index(&srq->ring, be16_to_cpu(link->next));
	srq->posts++;
	return 0;
}

int cx3_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct cx3_srq *srq = to_cx3_srq(ibsrq);
	int err = 0;

	guard(spinlock_irqsave)(&srq->lock);
	for (; wr; wr = wr->next) {
		err = post_shared(srq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	cx3_pause(to_cx3_dev(ibsrq->device), CX3_PAUSE_POST);
	publish_receives(&srq->record, srq->posts);
	return err;
}
