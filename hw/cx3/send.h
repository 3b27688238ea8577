/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing a send WQE in the order that the card's prefetch requires. */
#ifndef CX3_SEND_H
#define CX3_SEND_H

#include "qp.h"

/**
 * struct cx3_wqe_writer - a WQE that is being written, from front to back
 * @control: its first segment
 * @next: where the next segment goes
 * @guard: the first dword of the chunk that is being filled, unless the first
 * @guard_value: what that will hold; until then it keeps its stamp
 */
struct cx3_wqe_writer {
	struct cx3_control_seg *control;
	void *next;
	__be32 *guard;
	__be32 guard_value;
};

static __always_inline void cx3_wqe_end_chunk(struct cx3_wqe_writer *writer)
{
	if (!writer->guard)
		return;
	/* Pairs with the card's prefetch, which trusts a chunk with no stamp. */
	dma_wmb();
	WRITE_ONCE(*writer->guard, writer->guard_value);
}

/* Returns room for a segment, whose first dword the caller must leave alone. */
static __always_inline void *cx3_wqe_add(struct cx3_wqe_writer *writer,
					 __be32 first_dword, size_t size)
{
	__be32 *segment = writer->next;

	if (IS_ALIGNED((unsigned long)segment, CX3_CHUNK_SIZE)) {
		cx3_wqe_end_chunk(writer);
		writer->guard = segment;
		writer->guard_value = first_dword;
	} else {
		*segment = first_dword;
	}
	writer->next += ALIGN(size, CX3_SEGMENT_SIZE);
	return segment;
}

/* Room for a segment in the first chunk, which the owner bit guards. */
static __always_inline void *cx3_wqe_add_fixed(struct cx3_wqe_writer *writer,
					       size_t size)
{
	writer->next += size;
	return writer->next - size;
}

/* Empty entries are left out: a length of zero would mean 2 GiB. */
static __always_inline void cx3_wqe_add_data(struct cx3_wqe_writer *writer,
					     const struct ib_send_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;
	int left;

	for (left = wr->num_sge; left; left--, sge++) {
		struct cx3_data_seg *data;

		if (unlikely(!sge->length))
			continue;
		data = cx3_wqe_add(writer, cx3_segment_length(sge->length),
				   sizeof(*data));
		data->lkey = cpu_to_be32(sge->lkey);
		data->address = cpu_to_be64(sge->addr);
	}
}

/* Returns the WQE's opcode, or an errno before it has written past a chunk. */
int cx3_build_special(struct cx3_qp *qp, const struct ib_send_wr *wr,
		      struct cx3_wqe_writer *writer);

#endif
