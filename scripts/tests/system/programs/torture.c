// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts, polls, arms, resizes and destroys from many threads: torture SECONDS.
 *
 * Each worker sends one flow of numbered messages through a QP that all share,
 * and another through queues of its own, which it destroys in mid-flow. All
 * receives complete on one CQ, which pollers sleep on and resizers move.
 */

#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

#include "messages.h"
#include "pollers.h"

#define WORKERS		3
#define RESIZERS	2
#define FLOWS		(2 * WORKERS)
#define WINDOW		8
#define BATCH		5
#define LONGEST_LIFE	200
/* The smallest ring holds every window, and a batch that is being checked. */
#define SMALLEST_RING	64
#define FLOW_SHIFT	29

enum side { SEND, RECEIVE, SIDES };

struct flow {
	uint32_t next;
	/* For each completion that is owed, its message's number plus one. */
	atomic_uint owed[SIDES][WINDOW];
};

struct worker {
	struct flow *shared_flow, *own_flow;
	struct ibv_qp *sender, *receiver;
	struct ibv_cq *send_cq;
	struct ibv_srq *srq;
	uint64_t *slots;
	unsigned int seed;
};

static struct flow flows[FLOWS];
static struct ibv_qp *shared_sender, *shared_receiver;
static struct ibv_cq *shared_cqs[SIDES];
static struct ibv_comp_channel *unread_channel;
static atomic_ulong messages, resizes, destroys;
static double end_time;
static bool may_race_events;

/* Read-held from a poll until its completions are checked. */
static pthread_rwlock_t checking = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void settle(const struct ibv_wc *wc)
{
	static _Thread_local uint32_t least[SIDES][FLOWS];
	enum side side = wc->opcode == IBV_WC_SEND ? SEND : RECEIVE;
	uint32_t number = number_of(wc), flow = number >> FLOW_SHIFT;

	require(flow < FLOWS);
	require(number >= least[side][flow]);
	least[side][flow] = number + 1;
	if (side == RECEIVE && wc->qp_num == shared_receiver->qp_num)
		post_receive(shared_receiver, slot_of(wc));
	/* Fails for a repeat, and for a completion that outlived its QP. */
	require_equal(atomic_exchange(&flows[flow].owed[side][number % WINDOW], 0), number + 1);
	messages += side == RECEIVE;
}

static int collect(struct ibv_cq *cq)
{
	struct ibv_wc wc[BATCH];
	int polled;

	pthread_rwlock_rdlock(&checking);
	polled = poll_cq(cq, BATCH, wc);
	for (int i = 0; i < polled; i++)
		settle(&wc[i]);
	pthread_rwlock_unlock(&checking);
	return polled;
}

static bool is_settled(struct flow *flow, int place, struct ibv_cq *send_cq)
{
	if (flow->owed[SEND][place])
		collect(send_cq);
	return !flow->owed[SEND][place] && !flow->owed[RECEIVE][place];
}

/* A lost completion or wake-up keeps its place in the window for ever. */
static uint32_t claim_number(struct flow *flow, struct ibv_cq *send_cq)
{
	uint32_t number = flow->next++;

	wait_until(is_settled(flow, number % WINDOW, send_cq));
	for (int side = 0; side < SIDES; side++)
		flow->owed[side][number % WINDOW] = number + 1;
	return number;
}

static void wait_for_flow(struct flow *flow, struct ibv_cq *send_cq)
{
	for (int place = 0; place < WINDOW; place++)
		wait_until(is_settled(flow, place, send_cq));
}

static void forget_flow(struct flow *flow)
{
	pthread_rwlock_wrlock(&checking);
	for (int side = 0; side < SIDES; side++)
		for (int place = 0; place < WINDOW; place++)
			flow->owed[side][place] = 0;
	pthread_rwlock_unlock(&checking);
}

static void resize_at_random(struct ibv_cq *cq, unsigned int *seed)
{
	require_equal(ibv_resize_cq(cq, (SMALLEST_RING << rand_r(seed) % 5) - 1), 0);
	resizes++;
}

static bool one_in(struct worker *worker, int chances)
{
	return rand_r(&worker->seed) % chances == 0;
}

static void arm_own_cq(struct worker *worker)
{
	if (may_race_events)
		require(!ibv_req_notify_cq(worker->send_cq, 0));
}

static void create_queues(struct worker *worker)
{
	worker->send_cq = create_cq(&near, SMALLEST_RING - 1, unread_channel);
	worker->srq = one_in(worker, 2) ? create_srq(&far) : NULL;
	worker->sender = create_qp(worker->send_cq, shared_cqs[SEND], NULL);
	worker->receiver = create_qp(shared_cqs[RECEIVE], shared_cqs[RECEIVE], worker->srq);
	connect_pair(worker->sender, worker->receiver, 0);
}

static void send_on_both_flows(struct worker *worker)
{
	uint32_t number = claim_number(worker->own_flow, worker->send_cq);

	post_receive(worker->receiver, &worker->slots[number % WINDOW]);
	post_send(worker->sender, number);
	post_send(shared_sender, claim_number(worker->shared_flow, shared_cqs[SEND]));
	if (one_in(worker, LONGEST_LIFE / 2))
		arm_own_cq(worker);
	if (one_in(worker, LONGEST_LIFE / 2))
		resize_at_random(worker->send_cq, &worker->seed);
}

static void destroy_queues(struct worker *worker)
{
	if (one_in(worker, 4))
		wait_for_flow(worker->own_flow, worker->send_cq);
	require(!ibv_destroy_qp(worker->receiver));
	/* Flushing the sends raises an event, which races the destroy. */
	arm_own_cq(worker);
	move_to_error(worker->sender);
	require(!ibv_destroy_qp(worker->sender));
	require(is_empty(worker->send_cq));
	require(!ibv_destroy_cq(worker->send_cq));
	require(!worker->srq || !ibv_destroy_srq(worker->srq));
	forget_flow(worker->own_flow);
	destroys++;
}

static void *work(void *argument)
{
	intptr_t index = (intptr_t)argument;
	struct worker worker = {
		.shared_flow = &flows[index],
		.own_flow = &flows[WORKERS + index],
		.slots = allocate_slots(&far, WINDOW),
		.seed = index,
	};

	do {
		create_queues(&worker);
		for (int life = rand_r(&worker.seed) % LONGEST_LIFE; life >= 0; life--)
			send_on_both_flows(&worker);
		destroy_queues(&worker);
	} while (seconds_now() < end_time);
	wait_for_flow(worker.shared_flow, shared_cqs[SEND]);
	return NULL;
}

static void *resize_shared(void *index)
{
	unsigned int seed = WORKERS + (intptr_t)index;

	do {
		resize_at_random(shared_cqs[rand_r(&seed) % SIDES], &seed);
		/* The library holds the CQ's lock throughout, so let the others in. */
		usleep(rand_r(&seed) % 50000);
	} while (seconds_now() < end_time);
	return NULL;
}

static void create_shared_queues(void)
{
	uint64_t *slots = allocate_slots(&far, QUEUE_DEPTH);

	unread_channel = create_channel(&near);
	shared_cqs[SEND] = create_cq(&near, SMALLEST_RING - 1, NULL);
	shared_cqs[RECEIVE] = create_cq(&far, SMALLEST_RING - 1, create_channel(&far));
	shared_sender = create_qp(shared_cqs[SEND], shared_cqs[SEND], NULL);
	shared_receiver = create_qp(shared_cqs[RECEIVE], shared_cqs[RECEIVE], create_srq(&far));
	connect_pair(shared_sender, shared_receiver, 0);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		post_receive(shared_receiver, &slots[i]);
}

int main(int argc, char **argv)
{
	pthread_t workers[WORKERS], resizers[RESIZERS];
	struct pollers pollers;

	require(argc == 2 && atoi(argv[1]) > 0);
	open_cards();
	may_race_events = survives_stale_events(&near);
	create_shared_queues();
	for (uint32_t flow = 0; flow < FLOWS; flow++)
		flows[flow].next = flow << FLOW_SHIFT;

	end_time = seconds_now() + atoi(argv[1]);
	start_pollers(&pollers, shared_cqs[RECEIVE], collect);
	start_threads(workers, WORKERS, work);
	start_threads(resizers, RESIZERS, resize_shared);
	join_threads(workers, WORKERS);
	join_threads(resizers, RESIZERS);
	stop_pollers(&pollers);

	require(is_empty(shared_cqs[SEND]) && is_empty(shared_cqs[RECEIVE]));
	require(!readable(unread_channel->fd, 0));
	require(!readable(near.context->async_fd, 0) && !readable(far.context->async_fd, 0));
	printf("messages: %lu\nevents: %lu\nresizes: %lu\ndestroys: %lu\n",
	       messages, pollers.events, resizes, destroys);
	return 0;
}
