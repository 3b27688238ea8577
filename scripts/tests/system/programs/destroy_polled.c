// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Destroys QPs whose completions are still in a CQ. */

#include "cases.h"
#include "stream.h"

#define CQ_ENTRIES	31
#define PAIRS		12
#define CROSSERS	3

static struct stream survivor;
static atomic_bool victim_is_gone;

/* Slowly, to be in the middle of the CQ when the victim goes. */
static void *poll_past_victim(void *victim_number)
{
	while (survivor.received != survivor.sent) {
		bool was_gone = victim_is_gone;
		struct ibv_wc wc;

		require(poll_cq(survivor.receiver->recv_cq, 1, &wc));
		if (wc.qp_num == (uintptr_t)victim_number)
			require(!was_gone);
		else
			accept_next(&survivor, &wc);
		if (!was_gone)
			usleep(200);
	}
	return NULL;
}

static void survivor_keeps_its_order(void)
{
	struct ibv_cq *cq = create_cq(&far, CQ_ENTRIES, NULL);
	struct stream victim = {};

	open_stream(&survivor, cq, NULL, 0);
	for (int round = 0; round < rounds; round++) {
		bool racing = round % 4;
		void *victim_number;
		pthread_t poller;

		open_stream(&victim, cq, NULL, 0);
		victim_number = (void *)(uintptr_t)victim.receiver->qp_num;
		victim_is_gone = false;
		/* An odd count a round moves the ring's end through the pairs. */
		deliver(&survivor, 1);
		for (int i = 0; i < PAIRS; i++) {
			deliver(&victim, 1);
			deliver(&survivor, 1);
		}
		if (racing)
			poller = start_thread(poll_past_victim, victim_number);
		require(!ibv_destroy_qp(victim.receiver));
		victim_is_gone = true;
		if (racing)
			join_threads(&poller, 1);
		accept_delivered(&survivor);
		close_sender(&victim);
	}
}

static struct ibv_cq *crossed[2];
/* A crosser numbers its messages round * CROSSERS + its index. */
static atomic_int rounds_destroyed[CROSSERS];
/* For each number, a bit for its send and its receive on each CQ. */
static atomic_int *heard;

/* Tells whether any thread has polled a completion of message @wanted. */
static bool poll_crossed(int wanted)
{
	for (int side = 0; side < 2; side++) {
		int destroyed[CROSSERS];
		struct ibv_wc wc;
		int number, bit;

		for (int i = 0; i < CROSSERS; i++)
			destroyed[i] = rounds_destroyed[i];
		if (!poll_cq(crossed[side], 1, &wc))
			continue;
		require_equal(wc.status, IBV_WC_SUCCESS);
		number = wc.opcode == IBV_WC_SEND ? wc.wr_id : wc.imm_data;
		require(number / CROSSERS >= destroyed[number % CROSSERS]);
		bit = 1 << (2 * side + (wc.opcode == IBV_WC_SEND));
		require(!(atomic_fetch_or(&heard[number], bit) & bit));
	}
	return heard[wanted];
}

static void *cross(void *index)
{
	uint64_t *slots = allocate_slots(&near, 2);
	int self = (intptr_t)index;

	for (int round = 0; round < rounds; round++) {
		struct ibv_qp *qps[] = {
			create_qp(crossed[0], crossed[1], NULL),
			create_qp(crossed[1], crossed[0], NULL),
		};

		connect_pair(qps[0], qps[1], 0);
		for (int i = 0; i < 2; i++)
			post_receive(qps[i], &slots[i]);
		for (int i = 0; i < 2; i++)
			post_send(qps[i], round * CROSSERS + self);
		wait_until(poll_crossed(round * CROSSERS + self));
		for (int i = 0; i < 2; i++)
			require(!ibv_destroy_qp(qps[(round + i) % 2]));
		rounds_destroyed[self]++;
	}
	return NULL;
}

static void crossed_cqs(void)
{
	pthread_t threads[CROSSERS];

	heard = calloc(rounds * CROSSERS, sizeof(*heard));
	require(heard);
	for (int side = 0; side < 2; side++)
		crossed[side] = create_cq(&near, CQ_ENTRIES, NULL);
	start_threads(threads, CROSSERS, cross);
	join_threads(threads, CROSSERS);
	require(is_empty(crossed[0]) && is_empty(crossed[1]));
}

/* The SRQ's buffers are the slots of a ring that it consumes in order. */
#define SRQ_SLOTS	(4 * QUEUE_DEPTH)
static uint64_t *srq_slots;
static unsigned int srq_posted;

/* Posts a chain that cannot fit, and returns how much of it did. */
static int fill_srq(struct ibv_qp *qp)
{
	struct ibv_recv_wr *bad, chain[SRQ_SLOTS];
	struct ibv_sge sges[SRQ_SLOTS];

	for (int i = 0; i < SRQ_SLOTS; i++) {
		sges[i] = word_at(qp, &srq_slots[(srq_posted + i) % SRQ_SLOTS]);
		chain[i] = (struct ibv_recv_wr){
			.wr_id = sges[i].addr,
			.next = i + 1 < SRQ_SLOTS ? &chain[i + 1] : NULL,
			.sg_list = &sges[i],
			.num_sge = 1,
		};
	}
	require(ibv_post_srq_recv(qp->srq, chain, &bad));
	srq_posted += bad - chain;
	return bad - chain;
}

static void srq_entries_come_back(void)
{
	struct ibv_cq *cq = create_cq(&far, CQ_ENTRIES, NULL);
	struct ibv_srq *srq = create_srq(&far);
	uint64_t *reply_slot = allocate_slots(&near, 1);
	struct stream victim = {};
	unsigned int taken = 0;

	srq_slots = allocate_slots(&far, SRQ_SLOTS);
	open_stream(&survivor, cq, srq, 0);
	require(fill_srq(survivor.receiver) >= QUEUE_DEPTH);
	for (int round = 0; round < rounds; round++) {
		int lost = 1 + round % PAIRS;
		struct ibv_wc wc;

		/* A send completion of the victim must not free an SRQ entry. */
		open_stream(&victim, cq, srq, 0);
		post_receive(victim.sender, reply_slot);
		post_send(victim.receiver, round);
		wc = next_completion(victim.sender->recv_cq);
		require_equal(number_of(&wc), round);
		for (int i = 0; i < lost; i++)
			send_next(&victim);
		wait_for_sends(&victim);
		send_next(&survivor);
		wait_for_sends(&survivor);

		require_equal(fill_srq(survivor.receiver), 0);
		close_stream(&victim);
		require_equal(fill_srq(survivor.receiver), lost);
		taken += lost;

		require(poll_cq(cq, 1, &wc) && is_empty(cq));
		require_equal(number_of(&wc), round);
		require(slot_of(&wc) == &srq_slots[taken++ % SRQ_SLOTS]);
		require_equal(fill_srq(survivor.receiver), 1);
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(survivor_keeps_its_order), CASE(crossed_cqs), CASE(srq_entries_come_back), {}
	};

	return run_case(cases, argc, argv);
}
