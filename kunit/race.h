/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Threads, and the means to put their steps in one chosen order. */
#ifndef CX3_KUNIT_RACE_H
#define CX3_KUNIT_RACE_H

#include <linux/iopoll.h>

#include "objects.h"

#define CX3_BATCH	16

/* Whether @condition came true in time, for one that nobody announces. */
#define cx3_comes_true(condition) ({						\
	bool __true;								\
	!read_poll_timeout((bool), __true, __true, 200,				\
			   jiffies_to_usecs(CX3_HANG_LIMIT), false, condition);	\
})

/* What another thread does. It may not use KUnit's assertions. */
typedef int cx3_step_fn(void *argument);

struct cx3_thread {
	struct cx3_card *card;
	struct task_struct *task;
	cx3_step_fn *step;
	void *argument;
	int result;
	struct completion done;
};

struct cx3_thread *cx3_thread_start(struct cx3_card *card, cx3_step_fn *step,
				    void *argument);
int cx3_thread_join(struct cx3_thread *thread);

/*
 * Each returns once the thread waits in that way, or false once it has ended.
 */
bool cx3_thread_waits_for_lock(struct cx3_thread *thread,
			       const struct lockdep_map *lock);
bool cx3_thread_waits_for_references(struct cx3_thread *thread,
				     struct cx3_object *object);
bool cx3_thread_waits_for_handler(struct cx3_thread *thread,
				  unsigned int vector, int waiters);
bool cx3_thread_waits_for_work(struct cx3_thread *thread, struct work_struct *work);
bool cx3_thread_keeps_polling(struct cx3_thread *thread);

/* Arrival number n sleeps while @admitted <= n < @limit. */
struct cx3_gate {
	struct cx3_card *card;
	atomic_t arrivals;
	int admitted;
	int limit;
};

struct cx3_gate *cx3_gate(struct cx3_card *card);
struct cx3_gate *cx3_gate_at(struct cx3_card *card, enum cx3_pause_point point,
			     int skip);
void cx3_gate_pass(struct cx3_gate *gate);
void cx3_gate_wait(struct cx3_gate *gate);
void cx3_gate_admit_one(struct cx3_gate *gate);
void cx3_gate_open(struct cx3_gate *gate);

/**
 * struct cx3_overlap - a step that runs while another is inside a spinlock
 * @lock: the spinlock
 * @holder: stops with @lock held, until the rival asks for it or has ended
 * @holder_argument: for @holder
 * @holder_stops_at: the pause point at which it does
 * @rival: runs on another CPU meanwhile
 * @rival_argument: for @rival
 * @rival_runs_up: the rival sleeps early on, so it goes ahead first
 * @rival_resumes_at: as far as this pause point
 * @holder_result: what @holder returned
 * @rival_result: what @rival returned
 */
struct cx3_overlap {
	struct lockdep_map *lock;
	cx3_step_fn *holder;
	void *holder_argument;
	enum cx3_pause_point holder_stops_at;
	cx3_step_fn *rival;
	void *rival_argument;
	bool rival_runs_up;
	enum cx3_pause_point rival_resumes_at;
	int holder_result;
	int rival_result;
};

enum cx3_outcome {
	CX3_RIVAL_WAITED,
	CX3_RIVAL_FINISHED,
	CX3_HOLDER_HAD_NO_LOCK,
	CX3_NEVER_OVERLAPPED,
};

enum cx3_outcome cx3_overlap(struct cx3_card *card,
			     struct cx3_overlap *overlap);

/* Steps, with their arguments. */
struct cx3_poll {
	struct ib_cq *cq;
	int budget;
	struct ib_wc wcs[CX3_BATCH];
};

struct cx3_resize {
	struct ib_cq *cq;
	int entries;
};

struct cx3_post {
	struct ib_qp *qp;
	u64 wr_id;
};

struct cx3_poll *cx3_poll_of(struct cx3_card *card, struct ib_cq *cq,
			     int budget);
struct cx3_resize *cx3_resize_of(struct cx3_card *card, struct ib_cq *cq,
				 int entries);
struct cx3_post *cx3_post_of(struct cx3_card *card, struct ib_qp *qp,
			     u64 wr_id);
int cx3_step_poll(void *poll);
int cx3_step_resize(void *resize);
int cx3_step_post_send(void *post);
int cx3_step_post_recv(void *post);
int cx3_step_arm(void *cq);
int cx3_step_reset_qp(void *qp);
int cx3_step_destroy_qp(void *qp);
int cx3_step_destroy_cq(void *cq);
int cx3_step_destroy_srq(void *srq);
int cx3_step_fail_card(void *card);

/**
 * struct cx3_listener - a consumer, which fails the test if called under a lock
 * @card: the card
 * @gate: if set, every call of a handler passes it
 * @step: if set, the handler of asynchronous events runs it
 * @argument: for @step
 * @result: what @step returned
 * @completions: calls of the completion handler
 * @events: calls of the other
 * @last: the latest asynchronous event
 */
struct cx3_listener {
	struct cx3_card *card;
	struct cx3_gate *gate;
	cx3_step_fn *step;
	void *argument;
	int result;
	atomic_t completions;
	atomic_t events;
	enum ib_event_type last;
};

struct cx3_listener *cx3_listener(struct cx3_card *card);
struct ib_cq *cx3_heard_cq(struct cx3_listener *listener, int entries);
struct ib_srq *cx3_heard_srq(struct cx3_listener *listener);
struct ib_qp *cx3_heard_qp(struct cx3_listener *listener, struct ib_cq *cq,
			   struct ib_srq *srq);

static inline long cx3_strays(struct cx3_card *card)
{
	return atomic_long_read(&card->dev->strays);
}

#endif
