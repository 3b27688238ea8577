// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Spoiled WQEs, and the tables and records that they lead to. */
#include "victim.h"

static void spoil_work(struct victim *victim)
{
	struct pair pair = any_pair(victim);
	struct cx3_control_seg *wqe;

	reconnect_if_failed(pair);
	wqe = write_any_work(victim, pair);
	spoil(wqe, below(2) ? CX3_CHUNK_SIZE : SEND_STRIDE);
	if (!below(3)) {
		be32p_replace_bits(&wqe->commit, below(CX3_WQE_OPCODES), CX3_WQE_OPCODE);
		be32p_replace_bits(&wqe->size, below(8), CX3_WQE_SEGMENTS);
	}
	spoil(pair.b->rq, 8 * sizeof(*pair.b->rq));
	spoil(victim->srq->wqes, QUEUE_SLOTS * sizeof(*victim->srq->wqes));
	ring_doorbell(pair.a);
}

static void spoil_tables(struct victim *victim)
{
	struct cx3_mpt *regions = (struct cx3_mpt *)victim->b->tables[CX3_ICM_MPT];
	struct cx3_mpt *region = &regions[victim->remote.key >> CX3_KEY_TAG_BITS], good = *region;
	__be64 *page = (__be64 *)(victim->b->tables[CX3_ICM_MTT] + be32_to_cpu(good.mtt_low));
	struct pair pair = any_pair(victim);
	__be64 good_page = *page;

	reconnect_if_failed(pair);
	spoil(region, sizeof(*region));
	spoil(page, sizeof(*page));
	spoil(pair.b->record, sizeof(*pair.b->record));
	make_traffic(victim, pair);
	host_wait(victim->a, 0);
	*region = good;
	*page = good_page;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static victim_step *const steps[] = { spoil_work, spoil_tables };

	choices_start(data, size);
	victim_suffer(steps[below(ARRAY_SIZE(steps))]);
	return 0;
}
