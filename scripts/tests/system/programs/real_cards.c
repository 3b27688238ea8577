// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Corners of the transports, in which there is evidence of what real cards do. */

#include "cases.h"
#include "remote.h"

#define QKEY		7
#define GRH_WORDS	5

static void receive_into(struct ibv_qp *qp, struct ibv_sge sge)
{
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	require(!ibv_post_recv(qp, &wr, &bad));
}

static void a_receive_may_outrun_its_region(void)
{
	struct ibv_mr *mr = new_region(&far, IBV_ACCESS_LOCAL_WRITE);
	uint64_t *last = (uint64_t *)mr->addr + PAGE / sizeof(*last) - 1;
	struct pair pair = open_pair();

	receive_into(pair.far, (struct ibv_sge){ (uintptr_t)last, PAGE, mr->lkey });
	post_send(pair.near, 0);
	require_equal(next_completion(pair.far->recv_cq).status, IBV_WC_SUCCESS);
	require_equal(*last, near.memory.patterns[0]);
}

static void a_read_takes_no_empty_entry(void)
{
	struct ibv_sge empty = { (uintptr_t)near.memory.slots, 0, near.mr->lkey };
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_READ, .sg_list = &empty };
	struct pair pair = open_pair();

	require_equal(run_request(pair.near, &wr), IBV_WC_SUCCESS);
	wr.num_sge = 1;
	require_equal(run_request(pair.near, &wr), IBV_WC_LOC_QP_OP_ERR);
}

static void a_send_before_rts_waits_for_a_doorbell(void)
{
	struct pair pair = open_pair(), other = open_pair();
	struct ibv_qp_attr path = path_to(&far, pair.far);

	move(pair.near, path, IBV_QPS_RESET, IBV_QP_STATE);
	move(pair.near, path, IBV_QPS_INIT, TO_INIT);
	move(pair.near, path, IBV_QPS_RTR, TO_RTR | AS_RESPONDER);
	post_receive(pair.far, allocate_slots(&far, 1));
	post_receive(pair.far, allocate_slots(&far, 1));
	post_send(pair.near, 0);
	move(pair.near, path, IBV_QPS_RTS, TO_RTS);

	/* The first send would have arrived before this later one. */
	exchange(other, 0);
	require(is_empty(pair.far->recv_cq));
	post_send(pair.near, 2);
	require_equal(next_completion(pair.far->recv_cq).imm_data, 0);
	require_equal(next_completion(pair.far->recv_cq).imm_data, 2);
}

static void a_failed_invalidation_gets_no_nak(void)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND_WITH_INV,
		.invalidate_rkey = far.mr->rkey ^ 1,
	};
	struct pair pair = open_pair();
	struct ibv_qp_attr path = path_to(&far, pair.far);

	path.timeout = 12;	/* 17 ms */
	move(pair.near, path, IBV_QPS_RESET, IBV_QP_STATE);
	bring_up(pair.near, path);
	post_receive(pair.far, allocate_slots(&far, 1));
	require_equal(run_request(pair.near, &wr), IBV_WC_RETRY_EXC_ERR);
	require(next_completion(pair.far->recv_cq).status != IBV_WC_SUCCESS);
}

static void a_long_datagram_leaves_the_receive(void)
{
	struct ibv_ah_attr to_itself = { .dlid = near.lid, .port_num = PORT };
	struct ibv_qp *qp = create_qp_of_type(IBV_QPT_UD, create_cq(&near, 3, NULL),
					      create_cq(&near, 3, NULL), NULL);
	struct ibv_sge from = word_at(qp, near.memory.patterns);
	struct ibv_sge to = word_at(qp, allocate_slots(&near, GRH_WORDS));
	struct ibv_qp_attr attr = { .port_num = PORT, .qkey = QKEY };
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND,
		.sg_list = &from,
		.wr.ud = { create_ah(&to_itself), qp->qp_num, QKEY },
	};
	struct ibv_wc wc;

	move(qp, attr, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	move(qp, attr, IBV_QPS_RTR, IBV_QP_STATE);
	move(qp, attr, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_SQ_PSN);
	to.length *= GRH_WORDS;
	receive_into(qp, to);
	for (wr.num_sge = 1; wr.num_sge >= 0; wr.num_sge--)
		require_equal(run_request(qp, &wr), IBV_WC_SUCCESS);
	wc = next_completion(qp->recv_cq);
	require_equal(wc.status, IBV_WC_SUCCESS);
	require_equal(wc.byte_len, to.length);
}

static void an_operation_that_is_off_is_invalid(void)
{
	struct ibv_mr *target = new_region(&far, FULL_ACCESS);
	struct pair pair = open_pair();

	move(pair.far, (struct ibv_qp_attr){ .qp_access_flags = IBV_ACCESS_REMOTE_READ },
	     IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS);
	require_equal(write_word(pair.near, target->addr, target->rkey), IBV_WC_REM_INV_REQ_ERR);
	expect_event(&far, IBV_EVENT_QP_REQ_ERR, pair.far);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(a_receive_may_outrun_its_region), CASE(a_read_takes_no_empty_entry),
		CASE(a_send_before_rts_waits_for_a_doorbell),
		CASE(a_failed_invalidation_gets_no_nak), CASE(a_long_datagram_leaves_the_receive),
		CASE(an_operation_that_is_off_is_invalid), {}
	};

	return run_case(cases, argc, argv);
}
