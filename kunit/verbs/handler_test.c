// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Destroying a QP, an SRQ or a CQ, or resetting a QP, against handlers and interrupts. */
#include "fixture/race.h"

static const struct cx3_card_options reusing = { .reuse_numbers = true };
static const struct cx3_card_options one_vector = { .one_vector = true };

static const struct kind {
	const char *name;
	enum cx3_event_type event;
	cx3_step_fn *destroy;
} kinds[] = {
	{ "QP", CX3_EVENT_QP_FATAL, cx3_step_destroy_qp },
	{ "SRQ", CX3_EVENT_SRQ_FATAL, cx3_step_destroy_srq },
	{ "CQ", CX3_EVENT_CQ_ERROR, cx3_step_destroy_cq },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

struct subject {
	void *verbs;
	struct cx3_object *object;
};

/* Without a @listener it has no handler. */
static struct subject make_subject(struct cx3_card *card,
				   struct cx3_listener *listener)
{
	const struct kind *kind = card->test->param_value;
	struct ib_srq *srq;
	struct ib_cq *cq;
	struct ib_qp *qp;

	if (kind->destroy == cx3_step_destroy_srq) {
		srq = listener ? cx3_heard_srq(listener) :
				 cx3_test_srq(card, 1);
		return (struct subject) { srq, &to_cx3_ib_srq(srq)->hw.object };
	}
	cq = listener ? cx3_heard_cq(listener, 15) : cx3_test_cq(card, 15);
	if (kind->destroy == cx3_step_destroy_cq)
		return (struct subject) { cq, &to_cx3_ib_cq(cq)->hw.object };
	qp = listener ? cx3_heard_qp(listener, cq, NULL) :
			cx3_test_qp(card, cq, cq, NULL);
	return (struct subject) { qp, &to_cx3_ib_qp(qp)->hw.object };
}

static struct cx3_listener *held_listener(struct cx3_card *card)
{
	struct cx3_listener *listener = cx3_listener(card);

	listener->gate = cx3_gate(card);
	return listener;
}

static void destroy_waits_for_a_handler(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = held_listener(card);
	struct subject subject = make_subject(card, listener);
	const struct kind *kind = test->param_value;
	struct cx3_thread *destroyer;

	cx3_card_raise(card, kind->event, subject.object->number);
	cx3_gate_wait(listener->gate);
	/* The destroyer drains the EQ, so this is dispatched before it waits. */
	cx3_card_raise(card, kind->event, subject.object->number);
	destroyer = cx3_thread_start(card, kind->destroy, subject.verbs);
	KUNIT_ASSERT_TRUE(test, cx3_thread_waits_for_references(destroyer, subject.object));

	cx3_gate_open(listener->gate);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 1);
}

static void ignored_events_hold_nothing(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct subject subject = make_subject(card, NULL);
	unsigned int references = refcount_read(&subject.object->refs);
	const struct kind *kind = test->param_value;

	cx3_card_raise(card, kind->event, subject.object->number);
	cx3_card_raise(card, CX3_EVENT_TYPES - 1, subject.object->number);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 1);
	KUNIT_EXPECT_EQ(test, refcount_read(&subject.object->refs), references);
	KUNIT_EXPECT_EQ(test,
			cx3_thread_join(cx3_thread_start(card, kind->destroy,
							 subject.verbs)),
			0);
}

static void own_handler_cannot_destroy(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = cx3_listener(card);
	struct subject subject = make_subject(card, listener);
	const struct kind *kind = test->param_value;

	listener->step = kind->destroy;
	listener->argument = subject.verbs;
	cx3_card_raise(card, kind->event, subject.object->number);
	KUNIT_ASSERT_TRUE(test, cx3_comes_true(READ_ONCE(listener->result)));
	KUNIT_EXPECT_EQ(test, READ_ONCE(listener->result), -EDEADLK);
	KUNIT_EXPECT_EQ(test, kind->destroy(subject.verbs), 0);
}

/* Holds the QP's handler in one event, so that two more form one batch. */
static void queue_a_batch(struct cx3_listener *listener, struct ib_qp *qp)
{
	struct cx3_card *card = listener->card;

	cx3_card_raise(card, CX3_EVENT_COMM_EST, qp->qp_num);
	cx3_gate_wait(listener->gate);
	cx3_card_raise(card, CX3_EVENT_LAST_WQE, qp->qp_num);
	cx3_card_raise(card, CX3_EVENT_QP_FATAL, qp->qp_num);
	flush_work(&card->vectors[0].work);
}

static void last_wqe_comes_last(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = held_listener(card);
	struct ib_qp *qp = cx3_heard_qp(listener, cx3_test_cq(card, 15), NULL);

	queue_a_batch(listener, qp);
	cx3_gate_open(listener->gate);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 3);
	KUNIT_EXPECT_EQ(test, listener->last, IB_EVENT_QP_LAST_WQE_REACHED);
}

static void destroy_cuts_a_batch_short(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = held_listener(card);
	struct ib_qp *qp = cx3_heard_qp(listener, cx3_test_cq(card, 15), NULL);
	struct cx3_thread *destroyer;

	queue_a_batch(listener, qp);
	cx3_gate_admit_one(listener->gate);
	cx3_gate_wait(listener->gate);
	destroyer = cx3_thread_start(card, cx3_step_destroy_qp, qp);
	KUNIT_ASSERT_TRUE(test,
			  cx3_thread_waits_for_references(destroyer, &to_cx3_ib_qp(qp)->hw.object));

	cx3_gate_open(listener->gate);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 2);
}

static void destroy_waits_for_the_interrupt(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_gate *in_interrupt = cx3_gate_at(card, CX3_PAUSE_EVENT, 0);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_qp *qp = cx3_heard_qp(listener, cx3_test_cq(card, 15), NULL);
	struct cx3_thread *destroyer;

	/*
	 * In any other state, its reset would wait for the interrupt anyway.
	 */
	KUNIT_ASSERT_EQ(test, cx3_test_move_qp(qp, IB_QPS_RESET), 0);
	cx3_card_raise(card, CX3_EVENT_QP_FATAL, qp->qp_num);
	cx3_gate_wait(in_interrupt);
	destroyer = cx3_thread_start(card, cx3_step_destroy_qp, qp);
	KUNIT_ASSERT_TRUE(test,
			  cx3_thread_waits_for_references(destroyer, &to_cx3_ib_qp(qp)->hw.object));

	cx3_gate_open(in_interrupt);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 0);
}

static void handler_cannot_revive_a_dying_qp(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_gate *before_wait = cx3_gate_at(card, CX3_PAUSE_DESTROY, 0);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct cx3_thread *destroyer =
		cx3_thread_start(card, cx3_step_destroy_qp, qp);

	cx3_gate_wait(before_wait);
	/* A driver that does try gets another error, and does no harm. */
	cx3_card_script(card, CX3_CMD_RST2INIT_QP, CX3_REFUSE, CX3_STATUS_BUSY);
	KUNIT_EXPECT_EQ(test, cx3_test_connect(qp), -EINVAL);
	cx3_gate_open(before_wait);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(destroyer), 0);
}

static void next_qp_hears_no_old_event(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_script *reset =
		cx3_card_script(card, CX3_CMD_2RST_QP, CX3_DELAY, 0);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	u32 number = qp->qp_num;
	struct cx3_thread *destroyer =
		cx3_thread_start(card, cx3_step_destroy_qp, qp);

	cx3_script_wait(reset);
	cx3_card_mask(card, 0, true);
	cx3_card_raise(card, CX3_EVENT_QP_FATAL, number);
	cx3_script_answer(reset);
	cx3_card_mask(card, 0, false);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);

	KUNIT_ASSERT_EQ(test, cx3_heard_qp(listener, cq, NULL)->qp_num, number);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 0);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

/* A command's answer is in another EQ, and can overtake the object's events. */
static void destroy_drains_the_asynchronous_eq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct subject subject = make_subject(card, NULL);
	const struct kind *kind = test->param_value;
	struct cx3_eq *eq = cx3_async_eq(card->dev);
	struct cx3_thread *destroyer;

	WRITE_ONCE(eq->frozen, true);
	cx3_card_raise(card, kind->event, subject.object->number);
	destroyer = cx3_thread_start(card, kind->destroy, subject.verbs);
	KUNIT_EXPECT_TRUE(test, cx3_thread_keeps_polling(destroyer));

	WRITE_ONCE(eq->frozen, false);
	cx3_eq_arm(&eq->ring, READ_ONCE(eq->ring.consumer));
	cx3_card_mask(card, 0, false);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

/* No QP is left on a CQ that is being destroyed, so the entry is nobody's. */
static void fire(struct cx3_card *card, struct ib_cq *cq)
{
	const struct cx3_cqe cqe = {};

	KUNIT_ASSERT_EQ(card->test, cx3_step_arm(cq), 0);
	KUNIT_ASSERT_EQ(card->test, cx3_card_write_cqe(card, cq, &cqe), 0);
}

static void destroy_cq_drains_its_eq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *first = cx3_listener(card),
			    *next = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(first, 15);
	u32 number = to_cx3_ib_cq(cq)->hw.object.number,
	    vector = to_cx3_ib_cq(cq)->hw.eq->vector;
	struct cx3_thread *destroyer;

	cx3_card_mask(card, vector, true);
	fire(card, cq);
	destroyer = cx3_thread_start(card, cx3_step_destroy_cq, cq);
	KUNIT_ASSERT_TRUE(test, cx3_thread_keeps_polling(destroyer));
	cx3_card_mask(card, vector, false);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&first->completions), 1);

	cq = cx3_heard_cq(next, 15);
	KUNIT_ASSERT_EQ(test, to_cx3_ib_cq(cq)->hw.object.number, number);
	fire(card, cq);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&next->completions), 1);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

static void dying_cq_rings_no_doorbell(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_script *close =
		cx3_card_script(card, CX3_CMD_HW2SW_CQ, CX3_DELAY, 0);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct cx3_thread *destroyer;

	cx3_card_take_arm_doorbell(card);
	destroyer = cx3_thread_start(card, cx3_step_destroy_cq, cq);
	cx3_script_wait(close);
	KUNIT_EXPECT_EQ(test, cx3_step_arm(cq), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_take_arm_doorbell(card), 0);
	cx3_script_answer(close);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(destroyer), 0);
}

/*
 * A failure ends the draining early, and leaves only the wait for the handler.
 */
static void expect_wait_despite_failure(struct cx3_listener *listener, struct ib_cq *cq,
					cx3_step_fn *step, void *argument)
{
	unsigned int vector = to_cx3_ib_cq(cq)->hw.eq->vector;
	struct cx3_card *card = listener->card;
	struct cx3_thread *waiter, *stopper;

	fire(card, cq);
	cx3_gate_wait(listener->gate);
	waiter = cx3_thread_start(card, step, argument);
	KUNIT_ASSERT_TRUE(card->test, cx3_thread_keeps_polling(waiter));
	stopper = cx3_thread_start(card, cx3_step_fail_card, card);
	KUNIT_ASSERT_TRUE(card->test, cx3_thread_waits_for_handler(waiter, vector, 2));

	cx3_gate_open(listener->gate);
	KUNIT_EXPECT_EQ(card->test, cx3_thread_join(waiter), 0);
	cx3_thread_join(stopper);
}

static void destroy_cq_waits_for_its_handler(struct kunit *test)
{
	struct cx3_listener *listener = held_listener(cx3_card_reuse(test, &reusing));
	struct ib_cq *cq = cx3_heard_cq(listener, 15);

	expect_wait_despite_failure(listener, cq, cx3_step_destroy_cq, cq);
}

/* IPoIB arms after it has reset its QP, and ignores events until it starts again. */
static void expect_arm_after_reset_to_hold(struct cx3_listener *listener, struct ib_qp *qp,
					   struct ib_cq *cq)
{
	unsigned int vector = to_cx3_ib_cq(cq)->hw.eq->vector;
	struct cx3_card *card = listener->card;
	struct cx3_thread *resetter;

	cx3_card_mask(card, vector, true);
	fire(card, cq);
	resetter = cx3_thread_start(card, cx3_step_reset_qp, qp);
	KUNIT_EXPECT_TRUE(card->test, cx3_thread_keeps_polling(resetter));
	cx3_card_mask(card, vector, false);
	KUNIT_ASSERT_EQ(card->test, cx3_thread_join(resetter), 0);
	KUNIT_EXPECT_EQ(card->test, atomic_read(&listener->completions), 1);

	fire(card, cq);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(card->test, atomic_read(&listener->completions), 2);
}

static void reset_drains_the_receive_cqs_eq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15), *other = cx3_test_cq_on_vector(card, 1);

	expect_arm_after_reset_to_hold(listener, cx3_test_qp(card, other, cq, NULL), cq);
}

static void reset_drains_the_send_cqs_eq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15), *other = cx3_test_cq_on_vector(card, 1);

	expect_arm_after_reset_to_hold(listener, cx3_test_qp(card, cq, other, NULL), cq);
}

static void reset_waits_for_a_completion_handler(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &reusing);
	struct cx3_listener *listener = held_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);

	expect_wait_despite_failure(listener, cq, cx3_step_reset_qp,
				    cx3_test_qp(card, cq, cq, NULL));
}

static void destroy_cq_on_a_shared_vector(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &one_vector);
	struct cx3_script *close =
		cx3_card_script(card, CX3_CMD_HW2SW_CQ, CX3_HOLD, 0);
	struct cx3_listener *listener = held_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	const struct cx3_cqe cqe = {};
	struct cx3_thread *destroyer;

	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	destroyer = cx3_thread_start(card, cx3_step_destroy_cq, cq);
	cx3_script_wait(close);
	/* One interrupt finds both, and takes the later answer first. */
	cx3_card_mask(card, 0, true);
	flush_work(&card->vectors[0].work);
	KUNIT_ASSERT_EQ(test, cx3_card_write_cqe(card, cq, &cqe), 0);
	cx3_script_answer(close);
	cx3_card_mask(card, 0, false);
	cx3_gate_wait(listener->gate);
	KUNIT_ASSERT_TRUE(test, cx3_thread_keeps_polling(destroyer));

	cx3_gate_open(listener->gate);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(destroyer), 0);
}

static int free_cq(void *cq)
{
	ib_free_cq(cq);
	return 0;
}

static const struct freeing {
	const char *name;
	enum ib_poll_context context;
	bool in_one_step;
} freeings[] = {
	{ "softirq", IB_POLL_SOFTIRQ },
	{ "softirq, older kernels", IB_POLL_SOFTIRQ, true },
	{ "workqueue", IB_POLL_WORKQUEUE },
	{ "workqueue, older kernels", IB_POLL_WORKQUEUE, true },
};

KUNIT_ARRAY_PARAM_DESC(freeing, freeings, name);

/* Stands in for ib_core's polling. */
static void poll_at_the_gate(struct work_struct *work)
{
	cx3_gate_pass(container_of(work, struct ib_cq, work)->cq_context);
}

static void free_cq_with_events_in_flight(struct kunit *test)
{
	struct cx3_card *card = cx3_card_start(test, NULL);
	struct cx3_script *close = cx3_card_script(card, CX3_CMD_HW2SW_CQ, CX3_HOLD, 0);
	struct cx3_gate *silenced = cx3_gate_at(card, CX3_PAUSE_DESTROY, 0);
	const struct freeing *freeing = test->param_value;
	bool by_work = freeing->context == IB_POLL_WORKQUEUE;
	struct cx3_gate *polling = cx3_gate(card);
	const struct cx3_cqe cqe = {};
	struct cx3_thread *destroyer;
	struct cx3_eq *eq;
	struct ib_cq *cq;
	u32 handled;

	cq = ib_alloc_cq(card->ibdev, polling, 15, 0, freeing->context);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, cq);
	if (by_work)
		cq->work.func = poll_at_the_gate;
	if (freeing->in_one_step) {
		card->ibdev->ops.pre_destroy_cq = NULL;
		card->ibdev->ops.post_destroy_cq = NULL;
	}
	eq = to_cx3_ib_cq(cq)->hw.eq;
	handled = eq->ring.consumer;
	cx3_card_mask(card, eq->vector, true);
	destroyer = cx3_thread_start(card, free_cq, cq);
	cx3_script_wait(close);
	KUNIT_ASSERT_EQ(test, cx3_card_write_cqe(card, cq, &cqe), 0);
	cx3_card_raise(card, CX3_EVENT_CQ_ERROR, close->command.modifier);
	cx3_script_answer(close);
	KUNIT_ASSERT_TRUE(test, cx3_thread_keeps_polling(destroyer));

	cx3_card_mask(card, eq->vector, false);
	cx3_gate_wait(silenced);
	if (by_work)
		cx3_gate_wait(polling);
	cx3_gate_open(silenced);
	if (by_work)
		KUNIT_ASSERT_TRUE(test, cx3_thread_waits_for_work(destroyer, &cq->work));
	cx3_gate_open(polling);
	cx3_thread_join(destroyer);
	KUNIT_EXPECT_EQ(test, eq->ring.consumer, handled + 1);
	cx3_card_stop(card);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(destroy_waits_for_a_handler, kind_gen_params),
	KUNIT_CASE_PARAM(ignored_events_hold_nothing, kind_gen_params),
	KUNIT_CASE_PARAM(own_handler_cannot_destroy, kind_gen_params),
	KUNIT_CASE(last_wqe_comes_last),
	KUNIT_CASE(destroy_cuts_a_batch_short),
	KUNIT_CASE(destroy_waits_for_the_interrupt),
	KUNIT_CASE(handler_cannot_revive_a_dying_qp),
	KUNIT_CASE(next_qp_hears_no_old_event),
	KUNIT_CASE_PARAM(destroy_drains_the_asynchronous_eq, kind_gen_params),
	KUNIT_CASE(destroy_cq_drains_its_eq),
	KUNIT_CASE(dying_cq_rings_no_doorbell),
	KUNIT_CASE(destroy_cq_waits_for_its_handler),
	KUNIT_CASE(reset_drains_the_receive_cqs_eq),
	KUNIT_CASE(reset_drains_the_send_cqs_eq),
	KUNIT_CASE(reset_waits_for_a_completion_handler),
	KUNIT_CASE(destroy_cq_on_a_shared_vector),
	KUNIT_CASE_PARAM(free_cq_with_events_in_flight, freeing_gen_params),
	{}
};

static struct kunit_suite handler_suite = {
	.name = "cx3_handler",
	.test_cases = cases,
	.suite_exit = cx3_card_drop_spare,
};

kunit_test_suite(handler_suite);
