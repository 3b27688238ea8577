/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Threads that all poll, arm and sleep on one CQ. Only its events wake them,
 * so a lost event stalls the test.
 */
#ifndef POLLERS_H
#define POLLERS_H

#include <sys/eventfd.h>

#include "cards.h"

#define POLLERS		3

struct pollers {
	struct ibv_cq *cq;
	/* Polls once, and returns how many completions that gave. */
	int (*collect)(struct ibv_cq *cq);
	/*
	 * libmlx4 reads the arm sequence number without a lock. An arm that is
	 * overtaken by several events would make the card ignore a later one.
	 */
	pthread_rwlock_t sequence_lock;
	pthread_t threads[POLLERS];
	atomic_ulong events;
	int stop_fd;
};

static inline void arm_shared(struct pollers *pollers)
{
	pthread_rwlock_rdlock(&pollers->sequence_lock);
	require(!ibv_req_notify_cq(pollers->cq, 0));
	pthread_rwlock_unlock(&pollers->sequence_lock);
}

/* Returns false when it is time to stop. */
static inline bool sleep_until_event(struct pollers *pollers)
{
	struct pollfd fds[] = {
		{ .fd = pollers->stop_fd, .events = POLLIN },
		{ .fd = pollers->cq->channel->fd, .events = POLLIN },
	};
	struct ibv_cq *cq;
	void *context;

	require(poll(fds, ARRAY_SIZE(fds), WAIT_SECONDS * 1000) > 0);
	pthread_rwlock_wrlock(&pollers->sequence_lock);
	if (!ibv_get_cq_event(pollers->cq->channel, &cq, &context)) {
		require(cq == pollers->cq);
		ibv_ack_cq_events(cq, 1);
		pollers->events++;
	}
	pthread_rwlock_unlock(&pollers->sequence_lock);
	return !fds[0].revents;
}

static inline void *run_poller(void *argument)
{
	struct pollers *pollers = argument;

	do {
		arm_shared(pollers);
		while (pollers->collect(pollers->cq))
			continue;
	} while (sleep_until_event(pollers));
	return NULL;
}

static inline void start_pollers(struct pollers *pollers, struct ibv_cq *cq,
				 int (*collect)(struct ibv_cq *cq))
{
	*pollers = (struct pollers){
		.cq = cq,
		.collect = collect,
		.sequence_lock = PTHREAD_RWLOCK_INITIALIZER,
		.stop_fd = eventfd(0, 0),
	};
	require(pollers->stop_fd >= 0);
	for (int i = 0; i < POLLERS; i++)
		pollers->threads[i] = start_thread(run_poller, pollers);
}

static inline void stop_pollers(struct pollers *pollers)
{
	require(!eventfd_write(pollers->stop_fd, 1));
	join_threads(pollers->threads, POLLERS);
	close(pollers->stop_fd);
}

#endif
