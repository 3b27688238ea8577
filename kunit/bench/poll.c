// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Taking receive completions, and the interrupt that announces one. */
#include "bench.h"

/* ib_core's own polling always has room for a batch. */
static void poll_batch(struct bench *bench)
{
	bench->result = ib_poll_cq(bench->recv_cq, BENCH_BATCH, bench->wcs);
}

static int deliver_one(struct bench *bench)
{
	return bench_deliver(bench, bench->qps[0]);
}

static int deliver_batch(struct bench *bench)
{
	int err = 0, i;

	for (i = 0; !err && i < BENCH_BATCH; i++)
		err = bench_deliver(bench, bench->qps[i] ?: bench->qps[0]);
	return err;
}

static int check_receives(const struct bench *bench, int count)
{
	const struct ib_wc *wc = bench->wcs;
	int i;

	for (i = 0; i < count; i++, wc++)
		if (wc->status != IB_WC_SUCCESS || wc->opcode != IB_WC_RECV ||
		    wc->qp != (bench->qps[i] ?: bench->qps[0]))
			return -EIO;
	return bench->result == count ? 0 : -EIO;
}

static int check_one(struct bench *bench)
{
	return check_receives(bench, 1);
}

static int check_batch(struct bench *bench)
{
	return check_receives(bench, BENCH_BATCH);
}

static int open_many(struct bench *bench)
{
	return bench_open(bench, BENCH_BATCH, (struct ib_qp_init_attr) { .qp_type = IB_QPT_RC });
}

static void cause_event(struct bench *bench)
{
	bench->result = ib_req_notify_cq(bench->recv_cq, IB_CQ_NEXT_COMP) ?: deliver_one(bench);
}

static int take_receive(struct bench *bench)
{
	return bench->result ?: bench_await(bench, bench->recv_cq);
}

const struct bench_case poll_cases[] = {
	{
		.name = "poll_one",
		.set_up = bench_open_rc,
		.before = deliver_one,
		.work = poll_batch,
		.after = check_one,
	}, {
		.name = "poll_batch",
		.rounds = 8,
		.set_up = bench_open_rc,
		.before = deliver_batch,
		.work = poll_batch,
		.after = check_batch,
	}, {
		.name = "poll_mixed",
		.rounds = 8,
		.set_up = open_many,
		.before = deliver_batch,
		.work = poll_batch,
		.after = check_batch,
	}, {
		.name = "interrupt",
		.method = BENCH_HANDLER,
		.set_up = bench_open_rc,
		.work = cause_event,
		.after = take_receive,
	},
	{}
};
