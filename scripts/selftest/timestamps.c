// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Batched polling, completion timestamps and the card's clock. */

#include <sys/mman.h>

#include "cases.h"
#include "stream.h"

#define BURST		15
#define READERS		3
#define CLOCK_PAGE	3
#define SERVICE_LEVEL	5
#define QKEY		0x1234

static struct ibv_device_attr_ex device;
static struct ibv_cq_ex *cq;
static struct stream stream;

/* Only the CQ's lock protects these, and the stream's count of receives. */
static uint64_t latest_stamp;
static int longest_batch;

static atomic_int accepted;

static void query_device(void)
{
	require(!ibv_query_device_ex(far.context, NULL, &device));
}

static uint64_t read_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	require(!ibv_query_rt_values_ex(far.context, &values));
	require(values.comp_mask & IBV_VALUES_MASK_RAW_CLOCK);
	return values.raw_clock.tv_nsec;
}

static bool in_order(uint64_t earlier, uint64_t later)
{
	uint64_t mask = device.completion_timestamp_mask;

	return ((later - earlier) & mask) <= mask / 2;
}

static void set_up(uint32_t flags)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = BURST,
		.wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM | IBV_WC_EX_WITH_QP_NUM |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = flags,
	};

	query_device();
	cq = ibv_create_cq_ex(far.context, &init);
	require(cq);
	open_stream(&stream, ibv_cq_ex_to_cq(cq), NULL, 0);
	latest_stamp = read_clock();
}

static void accept_current(void)
{
	uint64_t stamp = ibv_wc_read_completion_ts(cq);
	struct ibv_wc wc = {
		.wr_id = cq->wr_id,
		.status = cq->status,
		.opcode = ibv_wc_read_opcode(cq),
		.byte_len = ibv_wc_read_byte_len(cq),
		.imm_data = ibv_wc_read_imm_data(cq),
		.qp_num = ibv_wc_read_qp_num(cq),
	};

	accept_next(&stream, &wc);
	require(in_order(latest_stamp, stamp));
	latest_stamp = stamp;
}

static int poll_batch(int room)
{
	int count = 0, error = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){});

	if (error == ENOENT)
		return 0;
	while (!error) {
		accept_current();
		if (++count == room)
			break;
		error = ibv_next_poll(cq);
	}
	require(!error || error == ENOENT);
	if (count > longest_batch)
		longest_batch = count;
	ibv_end_poll(cq);
	accepted += count;
	return count;
}

/* Each stamp lies between two readings of the clock, also after a resize. */
static void single_threaded(void)
{
	set_up(IBV_CREATE_CQ_ATTR_SINGLE_THREADED);
	for (int round = 0; round < rounds; round++) {
		int count = 1 + round % BURST;
		uint64_t end;

		latest_stamp = read_clock();
		deliver(&stream, count);
		end = read_clock();
		if (round % 2)
			resize_cq(ibv_cq_ex_to_cq(cq), round % 4 == 1 ? 2 * BURST + 1 : BURST);
		require_equal(poll_batch(BURST + 1), count);
		require(in_order(latest_stamp, end));
	}
}

static void *read_batches(void *index)
{
	while (accepted < rounds * BURST)
		wait_until(poll_batch(2 + (intptr_t)index) || accepted == rounds * BURST);
	return NULL;
}

static void shared_between_threads(void)
{
	pthread_t readers[READERS];

	set_up(0);
	/* The first burst is there before the readers, so that they batch. */
	deliver(&stream, BURST);
	start_threads(readers, READERS, read_batches);
	for (int round = 1; round < rounds; round++) {
		wait_until(accepted == round * BURST);
		deliver(&stream, BURST);
	}
	join_threads(readers, READERS);
	require_equal(poll_batch(1), 0);
	require(longest_batch > 1);
	require(in_order(latest_stamp, read_clock()));
}

static struct ibv_qp *create_datagram_qp(struct card *card)
{
	struct ibv_cq *plain_cq = create_cq(card, 1, NULL);
	struct ibv_qp *qp = create_qp_of_type(IBV_QPT_UD, plain_cq, plain_cq, NULL);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = PORT, .qkey = QKEY };

	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX |
			       IBV_QP_QKEY));
	attr.qp_state = IBV_QPS_RTR;
	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
	attr.qp_state = IBV_QPS_RTS;
	require(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN));
	return qp;
}

/* A stamp would lie where a datagram's source LID and service level are. */
static void unstamped_beside_stamped(void)
{
	struct ibv_qp *sender = create_datagram_qp(&near), *receiver = create_datagram_qp(&far);
	struct ibv_ah_attr path = at_level(&far, SERVICE_LEVEL);
	struct ibv_sge grh = word_at(receiver, allocate_slots(&far, sizeof(struct ibv_grh) / 8));
	struct ibv_recv_wr *bad_receive, receive = { .sg_list = &grh, .num_sge = 1 };
	struct ibv_send_wr *bad_send, send = {
		.opcode = IBV_WR_SEND,
		.wr.ud = { create_ah(&path), receiver->qp_num, QKEY },
	};
	struct ibv_wc wc;

	set_up(0);
	grh.length = sizeof(struct ibv_grh);
	require(!ibv_post_recv(receiver, &receive, &bad_receive));
	require(!ibv_post_send(sender, &send, &bad_send));
	deliver(&stream, 1);

	require_equal(poll_batch(1), 1);
	wc = next_completion(receiver->recv_cq);
	require_equal(wc.status, IBV_WC_SUCCESS);
	require_equal(wc.slid, near.lid);
	require_equal(wc.sl, SERVICE_LEVEL);
}

/* Any delay between the readings only widens the bounds. */
static void clock_rate(void)
{
	double before_first = seconds_now();
	uint64_t first = read_clock(), ticks;
	double after_first = seconds_now(), before_second;

	usleep(200000);
	before_second = seconds_now();
	ticks = read_clock() - first;
	printf("least kHz: %.0f\n", ticks / (seconds_now() - before_first) / 1000);
	printf("most kHz: %.0f\n", ticks / (before_second - after_first) / 1000);
	query_device();
	printf("reported kHz: %lu\n", device.hca_core_clock);
	printf("mask: %#lx\n", device.completion_timestamp_mask);
}

static void *map_clock(int protection)
{
	return mmap(NULL, getpagesize(), protection, MAP_SHARED, far.context->cmd_fd,
		    CLOCK_PAGE * getpagesize());
}

static void report(const char *request, bool allowed)
{
	printf("%s: %s\n", request, allowed ? "allowed" : "refused");
}

/* Never writes to the page, which lies among the card's registers. */
static void clock_page(void)
{
	void *page = map_clock(PROT_READ);

	require(page != MAP_FAILED);
	report("map writable", map_clock(PROT_READ | PROT_WRITE) != MAP_FAILED);
	report("map executable", map_clock(PROT_READ | PROT_EXEC) != MAP_FAILED);
	report("make writable", !mprotect(page, getpagesize(), PROT_READ | PROT_WRITE));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(single_threaded), CASE(shared_between_threads),
		CASE(unstamped_beside_stamped), CASE(clock_rate), CASE(clock_page), {}
	};

	return run_case(cases, argc, argv);
}
