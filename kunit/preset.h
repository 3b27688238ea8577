/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ages idle work queues, on both sides, to bring their counters near a wrap. */
#ifndef CX3_KUNIT_PRESET_H
#define CX3_KUNIT_PRESET_H

#include "card.h"

/* For a new QP. Its owner bits hold if @count is an even number of laps. */
static inline void cx3_test_preset_qp(struct cx3_card *card, struct ib_qp *ibqp,
				      u32 count)
{
	struct cx3_qp *qp = to_cx3_qp(ibqp);

	KUNIT_ASSERT_EQ(card->test, count % (2 * qp->sq.ring.size), 0);
	qp->sq.head = count;
	qp->sq.tail = count;
	cx3_card_qp(card, ibqp)->sends = count;
	if (ibqp->srq)
		return;
	qp->rq.head = count;
	qp->rq.tail = count;
	*(__be32 *)qp->record.block.cpu = cpu_to_be32((u16)count);
	cx3_card_qp(card, ibqp)->receives = count;
}

static inline void cx3_test_preset_srq(struct cx3_card *card,
				       struct ib_srq *ibsrq, u16 count)
{
	struct cx3_srq *srq = to_cx3_srq(ibsrq);

	srq->posts = count;
	*(__be32 *)srq->record.block.cpu = cpu_to_be32(count);
	card->srqs[srq->object.number].taken = count;
}

#endif
