/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writing a send WQE in the order that the card's prefetch requires. */
#ifndef CX3_SEND_H
#define CX3_SEND_H

#include "qp.h"

/**
 * struct cx3_wqe_writer - a WQE that is being written, from front to back
 * @control: its first segment
 * @number: how many were posted before it
 * @size: in bytes, so far
 * @guard: the first dword of the chunk that is being filled, unless the first
 * @guard_value: what that will hold; until then it keeps its stamp
 */
struct cx3_wqe_writer {
	struct cx3_control_seg *control;
	u32 number;
	u32 size;
	__be32 *guard;
	__be32 guard_value;
};

static __always_inline void *cx3_wqe_next(const struct cx3_wqe_writer *writer)
{
	return (void *)writer->control + writer->size;
}

static __always_inline void cx3_wqe_end_chunk(struct cx3_wqe_writer *writer)
{
	if (writer->size <= CX3_CHUNK_SIZE)
		return;
	/* Pairs with the card's prefetch, which trusts a chunk with no stamp. */
	dma_wmb();
	WRITE_ONCE(*writer->guard, writer->guard_value);
}

/* Returns room for a segment, whose first dword the caller must leave alone. */
static __always_inline void *cx3_wqe_add(struct cx3_wqe_writer *writer,
					 __be32 first_dword, size_t size)
{
	__be32 *segment = cx3_wqe_next(writer);

	if (IS_ALIGNED(writer->size, CX3_CHUNK_SIZE)) {
		cx3_wqe_end_chunk(writer);
		writer->guard = segment;
		writer->guard_value = first_dword;
	} else {
		*segment = first_dword;
	}
	writer->size += ALIGN(size, CX3_SEGMENT_SIZE);
	return segment;
}

/* Room for a segment in the first chunk, which the owner bit guards. */
static __always_inline void *cx3_wqe_add_fixed(struct cx3_wqe_writer *writer,
					       size_t size)
{
	writer->size += size;
	return cx3_wqe_next(writer) - size;
}

static __always_inline void cx3_wqe_add_buffer(struct cx3_wqe_writer *writer,
					       const struct ib_sge *sge,
					       __be32 length)
{
	cx3_write_buffer(cx3_wqe_add(writer, length, CX3_SEGMENT_SIZE), sge);
}

/* Empty entries are left out: a length of zero would mean 2 GiB. */
static __always_inline void cx3_wqe_add_data(struct cx3_wqe_writer *writer,
					     const struct ib_send_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;
	int left;

	for (left = wr->num_sge; left; left--, sge++)
		if (likely(sge->length))
			cx3_wqe_add_buffer(writer, sge,
					   cx3_segment_length(sge->length));
}

/* Returns the WQE's opcode, or an errno before it has written past a chunk. */
int cx3_build_special(struct cx3_qp *qp, const struct ib_send_wr *wr,
		      struct cx3_wqe_writer *writer);

#endif
