// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Many threads post to one QP or SRQ, and many poll and arm one CQ. */

#include "cases.h"
#include "pollers.h"
#include "stream.h"

#define SENDERS		4
#define BATCH		5

/* Sender s posts the numbers s * rounds and up. */
struct tally {
	atomic_bool *seen;
	atomic_int total;
};

static struct stream stream;
static struct tally sends, receives;

/* What one thread polls of one sender's messages is in order, with gaps. */
static void count_once(struct tally *tally, uint32_t *least, uint32_t number)
{
	uint32_t sender = number / rounds;

	require(sender < SENDERS);
	require(number >= least[sender]);
	least[sender] = number + 1;
	require(!atomic_exchange(&tally->seen[number], true));
	tally->total++;
}

static int collect_receives(struct ibv_cq *cq)
{
	static _Thread_local uint32_t least[SENDERS];
	struct ibv_wc wc[BATCH];
	int polled = poll_cq(cq, BATCH, wc);

	for (int i = 0; i < polled; i++) {
		count_once(&receives, least, number_of(&wc[i]));
		post_receive(stream.receiver, slot_of(&wc[i]));
	}
	return polled;
}

/* Returns how many have completed so far. */
static int collect_sends(void)
{
	static _Thread_local uint32_t least[SENDERS];
	struct ibv_wc wc[BATCH];
	int polled = poll_cq(stream.sender->send_cq, BATCH, wc);

	for (int i = 0; i < polled; i++)
		count_once(&sends, least, number_of(&wc[i]));
	return sends.total;
}

static bool make_room_and_send(uint32_t number)
{
	collect_sends();
	return try_send(stream.sender, number);
}

static void *send_all(void *index)
{
	uint32_t first = (intptr_t)index * rounds;

	for (int i = 0; i < rounds; i++)
		wait_until(make_room_and_send(first + i));
	return NULL;
}

static void each_request_completes_once(void)
{
	struct ibv_cq *cq = create_cq(&far, 2 * QUEUE_DEPTH, create_channel(&far));
	int messages = SENDERS * rounds;
	pthread_t senders[SENDERS];
	struct pollers pollers;

	sends.seen = calloc(messages, sizeof(*sends.seen));
	receives.seen = calloc(messages, sizeof(*receives.seen));
	require(sends.seen && receives.seen);
	open_stream(&stream, cq, chosen_srq, RNR_FOREVER);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		offer_receive(&stream);

	start_pollers(&pollers, cq, collect_receives);
	start_threads(senders, SENDERS, send_all);
	join_threads(senders, SENDERS);
	wait_until(collect_sends() == messages && receives.total == messages);
	stop_pollers(&pollers);
	require(is_empty(cq) && is_empty(stream.sender->send_cq));
	require(pollers.events > 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = { CASE(each_request_completes_once), {} };

	return run_case(cases, argc, argv);
}
