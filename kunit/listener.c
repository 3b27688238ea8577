// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A consumer that counts the calls of its handlers, and can be held in them. */
#include "race.h"

static void enter_handler(struct cx3_listener *listener)
{
	int i;

	for (i = 0; i < current->lockdep_depth; i++)
		if (str_has_prefix(current->held_locks[i].instance->name,
				   "cx3 "))
			cx3_card_complain(listener->card, "a handler called under a driver lock");
	if (listener->gate)
		cx3_gate_pass(listener->gate);
}

static void hear_completion(struct ib_cq *cq, void *context)
{
	struct cx3_listener *listener = context;

	atomic_inc(&listener->completions);
	enter_handler(listener);
}

static void hear_event(struct ib_event *event, void *context)
{
	struct cx3_listener *listener = context;

	listener->last = event->event;
	atomic_inc(&listener->events);
	enter_handler(listener);
	if (listener->step)
		WRITE_ONCE(listener->result,
			   listener->step(listener->argument));
}

struct cx3_listener *cx3_listener(struct cx3_card *card)
{
	struct cx3_listener *listener =
		cx3_card_zalloc(card, sizeof(*listener));

	listener->card = card;
	return listener;
}

struct ib_cq *cx3_heard_cq(struct cx3_listener *listener, int entries)
{
	return cx3_test_cq_with(listener->card, entries, hear_completion,
				hear_event, listener);
}

struct ib_srq *cx3_heard_srq(struct cx3_listener *listener)
{
	struct ib_srq_init_attr init = {
		.event_handler = hear_event,
		.srq_context = listener,
		.attr = { .max_wr = CX3_TEST_DEPTH, .max_sge = 1 },
	};

	return cx3_test_srq_with(listener->card, &init);
}

struct ib_qp *cx3_heard_qp(struct cx3_listener *listener, struct ib_cq *cq,
			   struct ib_srq *srq)
{
	struct ib_qp_init_attr init = cx3_test_qp_attr(cq, cq, srq);

	init.event_handler = hear_event;
	init.qp_context = listener;
	return cx3_test_qp_with(listener->card, &init);
}
