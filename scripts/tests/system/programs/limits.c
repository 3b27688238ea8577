// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each advertised limit of a user queue works, and one more is refused. */

#include "cases.h"
#include "remote.h"

#define MOST_SGES	32
#define HUGE_PAGE	(2 << 20)

static struct ibv_device_attr limits(void)
{
	struct ibv_device_attr attr;

	require(!ibv_query_device(far.context, &attr));
	return attr;
}

static struct ibv_qp *try_qp(struct card *card, struct ibv_srq *srq, struct ibv_qp_cap cap)
{
	struct ibv_cq *cq = create_cq(card, 15, NULL);

	return ibv_create_qp(card->pd, &(struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .srq = srq, .cap = cap });
}

static struct ibv_srq *try_srq(uint32_t max_wr, uint32_t max_sge)
{
	return ibv_create_srq(far.pd, &(struct ibv_srq_init_attr){
		.attr = { .max_wr = max_wr, .max_sge = max_sge } });
}

static struct pair connected(struct ibv_qp *sender, struct ibv_qp *receiver)
{
	require(sender && receiver);
	bring_up(sender, path_to(&far, receiver));
	bring_up(receiver, path_to(&near, sender));
	return (struct pair){ sender, receiver };
}

static int offer(struct ibv_qp *qp, struct ibv_sge *list, int count)
{
	struct ibv_recv_wr *bad, wr = { .sg_list = list, .num_sge = count };

	return qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad);
}

static void offer_many(struct ibv_qp *qp, int count)
{
	while (count--)
		require(!offer(qp, NULL, 0));
}

/* Every second word, so that no two entries could be taken for one. */
static void expect_gathered_and_scattered(struct pair pair, int count)
{
	uint64_t *slots = allocate_slots(&far, 2 * count);
	struct ibv_sge from[MOST_SGES], to[MOST_SGES];

	require(count <= MOST_SGES);
	for (int i = 0; i < count; i++) {
		from[i] = word_at(pair.near, &near.memory.patterns[2 * i]);
		to[i] = word_at(pair.far, &slots[2 * i]);
	}
	require(!offer(pair.far, to, count));
	require_equal(run_request(pair.near, &(struct ibv_send_wr){
		.opcode = IBV_WR_SEND, .sg_list = from, .num_sge = count }), IBV_WC_SUCCESS);
	require_equal(next_completion(pair.far->recv_cq).status, IBV_WC_SUCCESS);
	for (int i = 0; i < 2 * count; i++)
		require_equal(slots[i], i % 2 ? 0 : near.memory.patterns[i]);
}

static void queue_depths(void)
{
	/* Unsignalled, so none ever leaves the queue. */
	struct ibv_send_wr *bad, write = { .opcode = IBV_WR_RDMA_WRITE };
	uint32_t most = limits().max_qp_wr;
	struct pair pair;

	require(!try_qp(&near, NULL, (struct ibv_qp_cap){ most + 1, 1, 1, 1, 0 }));
	require(!try_qp(&far, NULL, (struct ibv_qp_cap){ 1, most + 1, 1, 1, 0 }));
	pair = connected(try_qp(&near, NULL, (struct ibv_qp_cap){ most, 1, 1, 1, 0 }),
			 try_qp(&far, NULL, (struct ibv_qp_cap){ 1, most, 1, 1, 0 }));
	offer_many(pair.far, most);
	for (uint32_t i = 0; i < most; i++)
		require(!ibv_post_send(pair.near, &write, &bad));
	require_equal(ibv_post_send(pair.near, &write, &bad), ENOMEM);
}

static void gather_lists(void)
{
	uint32_t most = limits().max_sge;

	require(!try_qp(&near, NULL, (struct ibv_qp_cap){ 1, 1, most + 1, 1, 0 }));
	require(!try_qp(&far, NULL, (struct ibv_qp_cap){ 1, 1, 1, most + 1, 0 }));
	expect_gathered_and_scattered(
		connected(try_qp(&near, NULL, (struct ibv_qp_cap){ 1, 1, most, 1, 0 }),
			  try_qp(&far, NULL, (struct ibv_qp_cap){ 1, 1, 1, most, 0 })), most);
}

static void shared_queue(void)
{
	uint32_t depth = limits().max_srq_wr, sges = limits().max_srq_sge;
	struct ibv_srq *srq = try_srq(depth, sges);
	struct ibv_srq_attr attr = { .srq_limit = depth };
	struct pair pair;

	require(srq && !try_srq(depth + 1, 1) && !try_srq(1, sges + 1));
	pair = connected(try_qp(&near, NULL, (struct ibv_qp_cap){ 1, 1, sges, 1, 0 }),
			 try_qp(&far, srq, (struct ibv_qp_cap){ 1, 0, 1, 0, 0 }));
	expect_gathered_and_scattered(pair, sges);
	offer_many(pair.far, depth);
	require(offer(pair.far, NULL, 0));

	require(!ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT));
	attr.srq_limit++;
	require_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	require(!ibv_query_srq(srq, &attr));
	require(attr.max_wr == depth && attr.max_sge == sges && attr.srq_limit == depth);
}

static void reads_in_flight(void)
{
	struct ibv_qp_cap cap = { 1, 1, 1, 1, 0 };
	struct ibv_qp *qp = try_qp(&near, NULL, cap);
	struct ibv_qp_attr attr = path_to(&far, try_qp(&far, NULL, cap));

	move(qp, attr, IBV_QPS_INIT, TO_INIT);
	attr.qp_state = IBV_QPS_RTR;
	attr.max_dest_rd_atomic = limits().max_qp_rd_atom + 1;
	require_equal(ibv_modify_qp(qp, &attr, TO_RTR | AS_RESPONDER), EINVAL);
	attr.max_dest_rd_atomic--;
	move(qp, attr, IBV_QPS_RTR, TO_RTR | AS_RESPONDER);
	attr.qp_state = IBV_QPS_RTS;
	attr.max_rd_atomic = limits().max_qp_init_rd_atom + 1;
	require_equal(ibv_modify_qp(qp, &attr, TO_RTS), EINVAL);
	attr.max_rd_atomic--;
	move(qp, attr, IBV_QPS_RTS, TO_RTS);
}

static void completion_queue(void)
{
	struct ibv_cq *cq = create_cq(&far, limits().max_cqe, NULL);
	struct pair pair = connected(try_qp(&near, NULL, (struct ibv_qp_cap){ 1, 1, 1, 1, 0 }),
				     create_qp(cq, cq, NULL));

	require_equal(cq->cqe, limits().max_cqe);
	require(!ibv_create_cq(far.context, cq->cqe + 1, NULL, NULL, 0));
	expect_gathered_and_scattered(pair, 1);
}

static void huge_pages_from_an_unaligned_start(void)
{
	const size_t words = 2 * HUGE_PAGE / sizeof(uint64_t), margin = 1001;
	uint64_t *memory = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	const size_t targets[] = { margin, words / 2 - 1, words / 2, words - margin - 1 };
	struct pair pair = open_pair();
	struct ibv_mr *mr;

	require(memory != MAP_FAILED);
	mr = ibv_reg_mr(far.pd, memory + margin, (words - 2 * margin) * sizeof(uint64_t),
			FULL_ACCESS);
	require(mr);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		require_equal(write_word(pair.near, &memory[targets[i]], mr->rkey), IBV_WC_SUCCESS);
		require_equal(memory[targets[i]], near.memory.patterns[0]);
	}
	expect_denied(pair, &memory[words - margin], mr->rkey);
	expect_denied(open_pair(), &memory[margin - 1], mr->rkey);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(queue_depths), CASE(gather_lists), CASE(shared_queue), CASE(reads_in_flight),
		CASE(completion_queue), CASE(huge_pages_from_an_unaligned_start), {}
	};

	return run_case(cases, argc, argv);
}
