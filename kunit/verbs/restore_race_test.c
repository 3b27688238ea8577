// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Verbs that meet a reset, a restore, or the end of one. */
#include "fixture/race.h"

struct restore {
	struct cx3_script *command;
	struct cx3_thread *thread;
};

/* Halts the card, and restores it as far as the first command with @opcode. */
static struct restore restore_until(struct cx3_card *card, enum cx3_opcode opcode)
{
	struct restore restore;

	cx3_halt(card->dev);
	restore.command = cx3_card_script(card, opcode, CX3_HOLD, 0);
	restore.thread = cx3_thread_start(card, cx3_step_restore, card);
	cx3_script_wait(restore.command);
	return restore;
}

static void finish(struct cx3_card *card, struct restore restore)
{
	cx3_script_answer(restore.command);
	KUNIT_ASSERT_EQ(card->test, cx3_thread_join(restore.thread), 0);
	cx3_card_settle(card);
}

static bool waits_for_restore_sem(struct cx3_thread *thread)
{
	return cx3_thread_waits_for_lock(thread, &thread->card->dev->restore_sem.dep_map);
}

/* To lockdep, a restore that has got the semaphore looks like one that asks for it. */
static bool the_restore_waits(struct cx3_card *card)
{
	return cx3_comes_true(rwsem_is_contended(&card->dev->restore_sem));
}

static bool is_waiting_for_the_card(struct cx3_thread *thread)
{
	wait_queue_head_t *ended = &thread->card->dev->recovery.ended;
	struct wait_queue_entry *waiter;

	guard(spinlock_irqsave)(&ended->lock);
	list_for_each_entry(waiter, &ended->head, entry)
		if (waiter->private == thread->task)
			return true;
	return false;
}

static bool waits_for_the_card(struct cx3_thread *thread)
{
	return cx3_comes_true(completion_done(&thread->done) ||
			      is_waiting_for_the_card(thread)) &&
	       !completion_done(&thread->done);
}

struct creation {
	struct cx3_card *card;
	struct ib_cq *cq;
};

static int create_cq(void *argument)
{
	const struct ib_cq_init_attr smallest = { .cqe = 1 };
	struct creation *creation = argument;
	struct ib_cq *cq;

	cq = ib_create_cq(creation->card->ibdev, NULL, NULL, NULL, &smallest);
	if (!IS_ERR(cq))
		creation->cq = cq;
	return PTR_ERR_OR_ZERO(cq);
}

static void end_creation(void *argument)
{
	struct creation *creation = argument;

	if (creation->cq)
		ib_destroy_cq(creation->cq);
}

static struct creation *new_creation(struct cx3_card *card)
{
	struct creation *creation = cx3_card_zalloc(card, sizeof(*creation));

	creation->card = card;
	KUNIT_ASSERT_EQ(card->test,
			kunit_add_action_or_reset(card->test, end_creation, creation), 0);
	return creation;
}

static int connect_qp(void *qp)
{
	return cx3_test_connect(qp);
}

static int query_port(void *card)
{
	struct ib_port_attr attr;

	return ib_query_port(((struct cx3_card *)card)->ibdev, 1, &attr);
}

static void a_verb_that_is_cut_short_succeeds(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp_init_attr init = cx3_test_qp_attr(cq, cq, NULL);
	struct ib_qp *qp = cx3_test_reset_qp(card, &init);
	struct creation *creation = new_creation(card);
	struct cx3_script *create = cx3_card_script(card, CX3_CMD_SW2HW_CQ, CX3_DROP, 0);
	struct cx3_script *modify = cx3_card_script(card, CX3_CMD_INIT2RTR_QP, CX3_DROP, 0);
	struct cx3_thread *creator = cx3_thread_start(card, create_cq, creation);
	struct cx3_thread *connector = cx3_thread_start(card, connect_qp, qp);

	cx3_script_wait(create);
	cx3_script_wait(modify);
	cx3_halt(card->dev);
	KUNIT_ASSERT_TRUE(test, waits_for_the_card(creator));
	KUNIT_ASSERT_TRUE(test, waits_for_the_card(connector));
	KUNIT_ASSERT_EQ(test, cx3_device_restore(card->dev), 0);

	KUNIT_ASSERT_EQ(test, cx3_thread_join(creator), 0);
	KUNIT_EXPECT_TRUE(test, cx3_card_cq(card, creation->cq)->valid);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(connector), 0);
	cx3_test_complete_sends(card, qp, 1, 1);
	cx3_test_expect_wcs(card, cq, qp, 1, 1);
}

static void a_verb_that_fails_the_card_twice_gives_up(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct cx3_script *first = cx3_card_script(card, CX3_CMD_MODIFY_CQ, CX3_DROP, 0);
	struct cx3_script *second = cx3_card_script(card, CX3_CMD_MODIFY_CQ, CX3_DROP, 0);
	struct cx3_thread *resizer =
		cx3_thread_start(card, cx3_step_resize, cx3_resize_of(card, cq, 31));

	cx3_script_wait(first);
	cx3_card_reset(card);
	cx3_script_wait(second);
	cx3_halt(card->dev);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(resizer), -EIO);
	cx3_card_reset(card);
	KUNIT_EXPECT_EQ(test, cq->cqe, 15);
	KUNIT_EXPECT_EQ(test, cx3_card_cq(card, cq)->ring.size, 16);
}

static void a_restore_keeps_other_commands_out(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct restore restore = restore_until(card, CX3_CMD_SW2HW_CQ);
	unsigned int before = cx3_card_commands(card, CX3_CMD_MAD_IFC);
	struct cx3_thread *asker = cx3_thread_start(card, query_port, card);

	KUNIT_EXPECT_TRUE(test, waits_for_the_card(asker));
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_MAD_IFC), before);
	finish(card, restore);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(asker), 0);
}

static void posts_and_arms_stay_from_the_card(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 31);
	struct ib_srq *srq = cx3_test_srq(card, 1);
	struct ib_qp *datagrams = cx3_test_datagram_qp(card, cq);
	struct ib_qp *connection = cx3_test_qp(card, cq, cq, srq);
	struct ib_ah *ah = cx3_test_ah(card);
	struct restore restore;

	cx3_test_complete_sends(card, connection, 1, 1);
	restore = restore_until(card, CX3_CMD_SW2HW_CQ);
	cx3_card_take_send_doorbell(card);
	cx3_card_take_arm_doorbell(card);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(datagrams, ah, 99, 0), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(datagrams, ah, 2, IB_SEND_SIGNALED), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_send(connection, 3, 0), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_recv(datagrams, 4), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_recv(connection, 5), 0);
	/* What was saved can be polled already, but not the ring that it was in. */
	cx3_test_expect_wcs(card, cq, connection, 1, 1);
	cx3_test_expect_empty(card, cq);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_take_send_doorbell(card), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_take_arm_doorbell(card), 0);
	finish(card, restore);

	KUNIT_EXPECT_EQ(test, atomic_read(&listener->completions), 1);
	cx3_test_expect_wcs(card, cq, datagrams, 2, 1);
	cx3_test_expect_wc(card, cq, 3, IB_WC_FATAL_ERR);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, datagrams), 0);
	cx3_test_expect_wcs(card, cq, datagrams, 4, 1);
	connection = cx3_test_qp(card, cq, cq, srq);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, connection), 0);
	cx3_test_expect_wcs(card, cq, connection, 5, 1);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

static void a_held_send_queue_is_full_as_soon_as_any(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 255);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct restore restore = restore_until(card, CX3_CMD_SW2HW_CQ);
	u32 depth = to_cx3_ib_qp(qp)->sq.max_wr, i;

	for (i = 0; i < depth; i++)
		KUNIT_ASSERT_EQ(test, cx3_test_post_send(qp, i, 0), 0);
	KUNIT_EXPECT_EQ(test, cx3_test_post_send(qp, i, 0), -ENOMEM);
	finish(card, restore);
	KUNIT_EXPECT_EQ(test, cx3_test_post_send(qp, i, 0), -ENOMEM);
	for (i = 0; i < depth; i++)
		cx3_test_expect_wc(card, cq, i, i ? IB_WC_WR_FLUSH_ERR : IB_WC_FATAL_ERR);
}

/* A destroy that went ahead would find its command refused, and halt the card. */
static void destroys_wait_for_a_restore(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15), *spare = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct ib_srq *srq = cx3_test_srq(card, 1);
	struct restore restore = restore_until(card, CX3_CMD_2ERR_QP);
	struct cx3_thread *threads[] = {
		cx3_thread_start(card, cx3_step_destroy_qp, qp),
		cx3_thread_start(card, cx3_step_destroy_cq, spare),
		cx3_thread_start(card, cx3_step_destroy_srq, srq),
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_EXPECT_TRUE_MSG(test, waits_for_restore_sem(threads[i]), "thread %d", i);
	finish(card, restore);
	for (i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_EXPECT_EQ(test, cx3_thread_join(threads[i]), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_2RST_QP), 1);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_HW2SW_CQ), 1);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_HW2SW_SRQ), 1);
	KUNIT_EXPECT_FALSE(test, card->halted);
}

/* Its destroyer has taken it from firmware, but not yet from the table. */
static void a_restore_leaves_out_a_dying_cq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct cx3_card_cq *in_card = cx3_card_cq(card, cq);
	struct cx3_gate *gate = cx3_gate_at(card, CX3_PAUSE_HW2SW, 0);
	struct cx3_thread *destroyer = cx3_thread_start(card, cx3_step_destroy_cq, cq);

	cx3_gate_wait(gate);
	cx3_card_reset(card);
	cx3_gate_open(gate);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	KUNIT_EXPECT_FALSE(test, in_card->valid);
}

static void a_restore_waits_for_a_half_made_cq(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct creation *creation = new_creation(card);
	struct cx3_gate *gate = cx3_gate_at(card, CX3_PAUSE_CREATE, 0);
	struct cx3_thread *creator = cx3_thread_start(card, create_cq, creation);
	struct cx3_thread *restorer;

	cx3_gate_wait(gate);
	cx3_halt(card->dev);
	restorer = cx3_thread_start(card, cx3_step_restore, card);
	KUNIT_EXPECT_TRUE(test, the_restore_waits(card));
	cx3_gate_open(gate);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(creator), 0);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(restorer), 0);
	KUNIT_EXPECT_TRUE(test, cx3_card_cq(card, creation->cq)->valid);
}

static void a_restore_waits_for_a_resize(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct cx3_gate *gate = cx3_gate_at(card, CX3_PAUSE_RESIZE, 0);
	struct cx3_thread *resizer, *restorer;

	cx3_test_complete_sends(card, qp, 1, 2);
	resizer = cx3_thread_start(card, cx3_step_resize, cx3_resize_of(card, cq, 31));
	cx3_gate_wait(gate);
	cx3_test_complete_sends(card, qp, 3, 2);
	cx3_halt(card->dev);
	restorer = cx3_thread_start(card, cx3_step_restore, card);
	KUNIT_EXPECT_TRUE(test, the_restore_waits(card));
	cx3_gate_open(gate);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(resizer), 0);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(restorer), 0);

	KUNIT_EXPECT_EQ(test, cx3_card_cq(card, cq)->ring.size, 32);
	cx3_test_expect_wcs(card, cq, qp, 1, 4);
	cx3_test_expect_empty(card, cq);
}

/* Once its epoch has ended, a queue's memory is freed with no word to the card. */
static void an_epoch_ends_only_when_the_card_has_stopped(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	u32 epoch = cx3_epoch(card->dev);
	struct cx3_thread *stopper;

	listener->gate = cx3_gate(card);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	cx3_test_complete_sends(card, qp, 1, 1);
	cx3_gate_wait(listener->gate);
	stopper = cx3_thread_start(card, cx3_step_fail_card, card);
	KUNIT_ASSERT_TRUE(test, cx3_thread_waits_for_handler(stopper,
							     to_cx3_ib_cq(cq)->hw.eq->vector, 1));
	KUNIT_EXPECT_EQ(test, cx3_epoch(card->dev), epoch);
	cx3_gate_open(listener->gate);
	cx3_thread_join(stopper);
	KUNIT_EXPECT_EQ(test, cx3_epoch(card->dev), epoch + 1);
	cx3_card_reset(card);
}

static void giving_up_ends_a_restore_and_every_wait(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);
	struct restore restore = restore_until(card, CX3_CMD_RTR2RTS_QP);
	struct cx3_thread *asker = cx3_thread_start(card, query_port, card);

	KUNIT_ASSERT_EQ(test, cx3_test_post_recv(qp, 1), 0);
	KUNIT_ASSERT_TRUE(test, waits_for_the_card(asker));
	cx3_give_up(card->dev);
	KUNIT_ASSERT_TRUE(test, card->halted);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(restore.thread), -EIO);
	KUNIT_EXPECT_EQ(test, cx3_thread_join(asker), -EIO);
	cx3_card_settle(card);
	cx3_test_expect_wc(card, cq, 1, IB_WC_WR_FLUSH_ERR);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_verb_that_is_cut_short_succeeds),
	KUNIT_CASE(a_verb_that_fails_the_card_twice_gives_up),
	KUNIT_CASE(a_restore_keeps_other_commands_out),
	KUNIT_CASE(posts_and_arms_stay_from_the_card),
	KUNIT_CASE(a_held_send_queue_is_full_as_soon_as_any),
	KUNIT_CASE(destroys_wait_for_a_restore),
	KUNIT_CASE(a_restore_waits_for_a_half_made_cq),
	KUNIT_CASE(a_restore_waits_for_a_resize),
	KUNIT_CASE(an_epoch_ends_only_when_the_card_has_stopped),
	KUNIT_CASE(a_restore_leaves_out_a_dying_cq),
	KUNIT_CASE(giving_up_ends_a_restore_and_every_wait),
	{}
};

static struct kunit_suite restore_race_suite = {
	.name = "cx3_restore_race",
	.test_cases = cases,
	.suite_exit = cx3_card_drop_spare,
};

kunit_test_suite(restore_race_suite);
