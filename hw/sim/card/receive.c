// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Taking receive WQEs, and filling their buffers. */
#include "trace.h"

void receive_parse(struct receive *receive, const struct cx3_data_seg *list, unsigned int count)
{
	receive->capacity = 0;
	receive->count = 0;
	for (; count && be32_to_cpu(list->lkey) != CX3_END_OF_LIST_LKEY; list++, count--) {
		struct segment *segment = &receive->scatter[receive->count++];

		*segment = (struct segment) {
			.key = be32_to_cpu(list->lkey),
			.length = be32_to_cpu(list->length) ?: LENGTH_OF_ZERO,
			.address = be64_to_cpu(list->address),
		};
		receive->capacity += segment->length;
	}
}

u16 receive_available(struct qp *qp)
{
	u16 available;

	if (!qp->rq.size)
		return 0;
	available = card_read_record(qp->card, be64_to_cpu(qp->context.record), qp->rq_taken) -
		    qp->rq_taken;
	if (available <= qp->rq.size)
		return available;
	return refuse(qp->card, 0, "receive-record", "QP %#x has %u receives posted in %u slots",
		      qp->number, available, qp->rq.size);
}

/* A list that was not ended mostly runs on into zeros too. */
static void check_lengths(struct qp *qp, const struct receive *receive)
{
	for (unsigned int i = 0; i < receive->count; i++) {
		if (receive->scatter[i].length == LENGTH_OF_ZERO) {
			qp_breach(qp, ALLOW_ZERO_LENGTH, "zero-length",
				  "entry %u of receive %u means 2 GiB", i, receive->wqe);
			return;
		}
	}
}

static bool rq_take(struct qp *qp, struct receive *receive)
{
	struct cx3_data_seg list[MAX_SCATTER];

	if (!receive_available(qp) ||
	    !buffer_read(&qp->buffer, work_ring_slot(&qp->rq, qp->rq_taken), list, qp->rq.stride))
		return false;
	receive->wqe = qp->rq_taken++;
	receive_parse(receive, list, qp->rq.stride / sizeof(*list));
	return true;
}

bool receive_take(struct qp *qp, struct srq *srq, struct receive *receive)
{
	receive->domain = qp_domain(qp);
	receive->cq = qp->receive_cq;
	receive->srq = 0;
	if (srq ? !srq_take(srq, receive) : !rq_take(qp, receive))
		return false;
	trace_receive(qp, receive);
	check_lengths(qp, receive);
	return true;
}

u8 receive_scatter(const struct receive *receive, u64 offset, const void *data, size_t length)
{
	if (offset + length > receive->capacity)
		return CX3_SYNDROME_LENGTH;
	if (!mmu_copy(&receive->domain, receive->scatter, receive->count, offset, (void *)data,
		      length, CX3_MPT_LOCAL_WRITE))
		return CX3_SYNDROME_PROTECTION;
	return CX3_SYNDROME_NONE;
}
