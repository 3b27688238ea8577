// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The events and errors that follow a program's own mistakes. */

#include "cases.h"
#include "remote.h"

static void misaligned_atomic(void)
{
	struct ibv_mr *target = new_region(&far, FULL_ACCESS);
	struct pair pair = open_pair();
	struct ibv_sge original = word_at(pair.near, allocate_slots(&near, 1));

	require_equal(run_request(pair.near, &(struct ibv_send_wr){
		.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD, .sg_list = &original, .num_sge = 1,
		.wr.atomic = { (uintptr_t)target->addr + 1, 1, 0, target->rkey } }),
		IBV_WC_REM_INV_REQ_ERR);
	expect_event(&far, IBV_EVENT_QP_REQ_ERR, pair.far);
}

static void cq_overrun(void)
{
	struct ibv_cq *near_cq = create_cq(&near, 15, NULL), *far_cq = create_cq(&far, 1, NULL);
	struct pair pair = { create_qp(near_cq, near_cq, NULL), create_qp(far_cq, far_cq, NULL) };
	bool cq_failed = false, qp_failed = false;
	struct ibv_async_event event;

	connect_pair(pair.near, pair.far, 0);
	for (int i = 0; i < 3; i++) {
		post_receive(pair.far, allocate_slots(&far, 1));
		post_send(pair.near, i);
	}
	while (!cq_failed || !qp_failed) {
		require(readable(far.context->async_fd, WAIT_SECONDS));
		require(!ibv_get_async_event(far.context, &event));
		cq_failed |= event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == far_cq;
		qp_failed |= event.event_type == IBV_EVENT_QP_FATAL && event.element.qp == pair.far;
		ibv_ack_async_event(&event);
	}
}

static void modify_a_failed_qp(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS, .min_rnr_timer = 1 };
	struct pair pair = open_pair();

	expect_denied(pair, new_page(), 0);
	require_equal(ibv_modify_qp(pair.near, &attr, IBV_QP_STATE | IBV_QP_MIN_RNR_TIMER), EINVAL);
}

/* Nothing that a program does makes an SRQ fail, so the model is told to say so. */
static void srq_failure(void)
{
	struct ibv_srq *srq = ibv_create_srq(far.pd, &(struct ibv_srq_init_attr){
		.attr = { .max_wr = 3, .max_sge = 1 } });
	struct ibv_async_event event;

	require(srq);
	require(!system("cx3ctl event card1 0x12 "
			"$(cx3ctl dump | jq '.cards.card1.srqs[] | select(.size == 4).number')"));
	require(readable(far.context->async_fd, WAIT_SECONDS));
	require(!ibv_get_async_event(far.context, &event));
	require_equal(event.event_type, IBV_EVENT_SRQ_ERR);
	require(event.element.srq == srq);
	ibv_ack_async_event(&event);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(misaligned_atomic), CASE(cq_overrun), CASE(modify_a_failed_qp),
		CASE(srq_failure), {}
	};

	return run_case(cases, argc, argv);
}
