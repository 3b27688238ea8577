// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* As much memory as there is, and as many events as there are CQs. */

#define _GNU_SOURCE
#include "cases.h"
#include "remote.h"

#define MIB		(1UL << 20)
#define MOST_REGIONS	64

static void expect_to_read(struct pair pair, const uint8_t *byte, uint32_t rkey)
{
	uint64_t *slot = allocate_slots(&near, 1);
	struct ibv_sge sge = word_at(pair.near, slot);

	sge.length = 1;
	require_equal(run_request(pair.near, &(struct ibv_send_wr){
		.opcode = IBV_WR_RDMA_READ, .sg_list = &sge, .num_sge = 1,
		.wr.rdma = { (uintptr_t)byte, rkey } }), IBV_WC_SUCCESS);
	require_equal(*(uint8_t *)slot, *byte);
}

/* The rounds are MiB. */
static uint8_t *map_rounds(int flags)
{
	uint8_t *bytes = mmap(NULL, rounds * MIB, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	require(bytes != MAP_FAILED);
	madvise(bytes, rounds * MIB, MADV_NOHUGEPAGE);
	return bytes;
}

static void read_both_ends(uint8_t *bytes, size_t size)
{
	struct ibv_mr *region = ibv_reg_mr(far.pd, bytes, size, FULL_ACCESS);
	struct pair pair = open_pair();

	require(region);
	bytes[0] = 0x11;
	bytes[size - 1] = 0x22;
	expect_to_read(pair, &bytes[0], region->rkey);
	expect_to_read(pair, &bytes[size - 1], region->rkey);
	require(!ibv_dereg_mr(region));
}

static void in_small_pages(void)
{
	read_both_ends(map_rounds(0), rounds * MIB);
}

static void in_huge_pages(void)
{
	const size_t margin = 12345;

	read_both_ends(map_rounds(MAP_HUGETLB) + margin, rounds * MIB - 2 * margin);
}

/* The same pages are registered again and again. */
static void until_translations_run_out(void)
{
	const size_t size = rounds * MIB;
	uint8_t *bytes = map_rounds(0);
	struct ibv_mr *regions[MOST_REGIONS];
	struct pair pair = open_pair();
	int count = 0;

	bytes[0] = 0x11;
	bytes[size - 1] = 0x22;
	while ((regions[count] = ibv_reg_mr(far.pd, bytes, size, FULL_ACCESS)))
		require(++count < MOST_REGIONS);
	require_equal(errno, ENOMEM);
	require(count >= 2);

	require(!ibv_dereg_mr(regions[0]));
	regions[0] = ibv_reg_mr(far.pd, bytes, size, FULL_ACCESS);
	require(regions[0]);
	for (int i = 0; i < count; i++) {
		expect_to_read(pair, &bytes[0], regions[i]->rkey);
		expect_to_read(pair, &bytes[size - 1], regions[i]->rkey);
	}
}

static struct ibv_cq *cq_with_a_completion(struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq = create_cq(&far, 1, channel);
	struct ibv_qp *qp = ibv_create_qp(far.pd, &(struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1, 0 } });

	require(qp);
	move(qp, (struct ibv_qp_attr){ .port_num = PORT }, IBV_QPS_INIT, TO_INIT);
	post_receive(qp, far.memory.slots);
	move_to_error(qp);
	return cq;
}

/* The rounds are CQs. Lost interrupts let their events pile up. */
static void all_cqs_fire_at_once(void)
{
	struct ibv_comp_channel *channel = create_channel(&far);
	struct ibv_cq **cqs = calloc(rounds, sizeof(*cqs)), *fired;
	void *context;

	require(cqs);
	require(!ibv_create_cq(far.context, 1, NULL, NULL, far.context->num_comp_vectors));
	require_equal(errno, EINVAL);
	for (int i = 0; i < rounds; i++)
		cqs[i] = cq_with_a_completion(channel);

	require(!system("cx3ctl lose-interrupts card1 2"));
	for (int i = 0; i < rounds; i++)
		require(!ibv_req_notify_cq(cqs[i], 0));
	create_srq(&far);
	for (int i = 0; i < rounds; i++) {
		require(readable(channel->fd, WAIT_SECONDS));
		require(!ibv_get_cq_event(channel, &fired, &context));
		require_equal(next_completion(fired).status, IBV_WC_WR_FLUSH_ERR);
	}
	printf("vectors: %d\n", far.context->num_comp_vectors);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(in_small_pages), CASE(in_huge_pages), CASE(until_translations_run_out),
		CASE(all_cqs_fire_at_once), {}
	};

	return run_case(cases, argc, argv);
}
