// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Giving an EQ a new ring, against events and the making and ending of CQs. */
#include "fixture/race.h"

static void offer_large_eqs(struct cx3_card *card, struct cx3_command *command,
			    const void *input, void *output)
{
	struct cx3_dev_cap *cap = output;

	if (command->opcode == CX3_CMD_QUERY_DEV_CAP)
		be32p_replace_bits(&cap->eq, ilog2(SZ_32K), CX3_CAP_LOG_EQES);
}

static const struct cx3_card_options large = { .amend = offer_large_eqs };

/* The new ring's arm is plain memory, which the card reads only when told to. */
static void finish_upkeep(struct cx3_card *card)
{
	unsigned int vector;

	flush_work(&card->vectors[0].work);
	cx3_gated_flush(&card->dev->upkeep_work);
	for (vector = 0; vector < CX3_CARD_VECTORS; vector++)
		cx3_card_mask(card, vector, false);
	cx3_card_settle(card);
}

static void repair(struct cx3_card *card)
{
	cx3_card_report_overrun(card);
	finish_upkeep(card);
	KUNIT_EXPECT_FALSE(card->test, card->halted);
}

static void expect_repair_to_fail(struct cx3_card *card, struct cx3_eq *eq,
				  enum cx3_opcode refused, u8 status)
{
	cx3_card_script(card, refused, CX3_REFUSE, status);
	cx3_card_overrun(card, eq);
	cx3_card_report_overrun(card);
	finish_upkeep(card);
	KUNIT_EXPECT_TRUE(card->test, card->halted);
}

static u32 async_size(struct cx3_card *card)
{
	return card->eqs[card->async_eq].ring.size;
}

static void the_asynchronous_eq_follows_the_queues(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &large);

	KUNIT_EXPECT_EQ(test, async_size(card), SZ_8K);
	KUNIT_ASSERT_EQ(test, cx3_async_reserve(card->dev, CX3_FOR_PROCESS, SZ_16K), 0);
	KUNIT_EXPECT_EQ(test, async_size(card), SZ_32K);
	cx3_async_release(card->dev, SZ_16K);
	finish_upkeep(card);
	KUNIT_EXPECT_EQ(test, async_size(card), SZ_8K);
}

static void a_process_gets_no_queue_without_room(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &large);
	int demand = atomic_read(&card->dev->async_demand);

	cx3_card_script(card, CX3_CMD_SW2HW_EQ, CX3_REFUSE, CX3_STATUS_OVER_LIMIT);
	KUNIT_EXPECT_EQ(test, cx3_async_reserve(card->dev, CX3_FOR_PROCESS, SZ_8K), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic_read(&card->dev->async_demand), demand);
	KUNIT_EXPECT_FALSE(test, card->halted);
}

/* The kernel's reservation returns while the growth is held. */
static void growth_loses_no_event(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, &large);
	struct cx3_script *move = cx3_card_script(card, CX3_CMD_MAP_EQ, CX3_HOLD, 0);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_qp *qp = cx3_heard_qp(listener, cx3_test_cq(card, 15), NULL);
	int i;

	KUNIT_ASSERT_EQ(test, cx3_async_reserve(card->dev, CX3_FOR_KERNEL, SZ_8K), 0);
	cx3_script_wait(move);
	cx3_card_mask(card, 0, true);
	/* The interrupt that brings the answer leaves most of these in the old ring. */
	for (i = 0; i < 40 * CX3_EQ_BUDGET; i++)
		cx3_card_raise(card, CX3_EVENT_ECC, 0);
	cx3_card_raise(card, CX3_EVENT_QP_FATAL, qp->qp_num);
	cx3_script_answer(move);
	cx3_card_raise(card, CX3_EVENT_LAST_WQE, qp->qp_num);
	cx3_card_mask(card, 0, false);
	finish_upkeep(card);

	KUNIT_EXPECT_EQ(test, async_size(card), SZ_16K);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 2);
	KUNIT_EXPECT_EQ(test, listener->last, IB_EVENT_QP_LAST_WQE_REACHED);
	cx3_async_release(card->dev, SZ_8K);
}

static void armed_cqs_hear_of_lost_completions(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_listener *armed = cx3_listener(card), *idle = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(armed, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	int round;

	cx3_heard_cq(idle, 15);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cx3_heard_cq(idle, 15)), 0);
	for (round = 0; round < 2; round++) {
		KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
		cx3_card_overrun(card, to_cx3_ib_cq(cq)->hw.eq);
		cx3_test_complete_sends(card, qp, 1, 1);
		repair(card);
		KUNIT_ASSERT_EQ(test, atomic_read(&armed->completions), 2 * round + 1);
		cx3_test_expect_wcs(card, cq, qp, 1, 1);

		KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
		cx3_test_complete_sends(card, qp, 2, 1);
		cx3_card_settle(card);
		KUNIT_ASSERT_EQ(test, atomic_read(&armed->completions), 2 * round + 2);
		cx3_test_expect_wcs(card, cq, qp, 2, 1);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&idle->completions), 0);
}

static void a_replay_keeps_the_interrupt_out(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_gate *replaying = cx3_gate_at(card, CX3_PAUSE_REPLAY, 0);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct cx3_eq *eq = to_cx3_ib_cq(cq)->hw.eq;

	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	cx3_card_overrun(card, eq);
	cx3_card_report_overrun(card);
	cx3_gate_wait(replaying);
	cx3_test_complete_sends(card, qp, 1, 1);
	flush_work(&card->vectors[eq->vector].work);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->completions), 0);

	cx3_gate_open(replaying);
	finish_upkeep(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->completions), 1);
}

static void an_event_in_the_new_ring_comes_once(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_script *query = cx3_card_script(card, CX3_CMD_QUERY_CQ, CX3_HOLD, 0);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);

	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	cx3_card_overrun(card, to_cx3_ib_cq(cq)->hw.eq);
	cx3_card_report_overrun(card);
	cx3_script_wait(query);
	cx3_test_complete_sends(card, qp, 1, 1);
	cx3_script_answer(query);
	finish_upkeep(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->completions), 1);
}

static void a_cq_that_may_have_fired_fails_the_card(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct ib_cq *cq = cx3_test_cq(card, 15);

	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	expect_repair_to_fail(card, to_cx3_ib_cq(cq)->hw.eq, CX3_CMD_QUERY_CQ,
			      CX3_STATUS_INTERNAL_ERROR);
	KUNIT_EXPECT_EQ(test, to_cx3_ib_cq(cq)->hw.events, 0);
}

struct creation {
	struct cx3_card *card;
	struct ib_cq *cq;
};

static int create_cq(void *argument)
{
	const struct ib_cq_init_attr attr = { .cqe = 1 };
	struct creation *creation = argument;

	creation->cq = ib_create_cq(creation->card->ibdev, NULL, NULL, NULL, &attr);
	return PTR_ERR_OR_ZERO(creation->cq);
}

/* Returns once the repair has either ended or is waiting for the held command. */
static void overrun_during(struct cx3_card *card, struct cx3_script *command)
{
	struct cx3_dev *dev = card->dev;

	cx3_script_wait(command);
	cx3_card_overrun(card, &dev->eq_array[CX3_FIRST_COMPLETION_EQ]);
	cx3_card_report_overrun(card);
	flush_work(&card->vectors[0].work);
	KUNIT_ASSERT_TRUE(card->test, cx3_comes_true(rwsem_is_contended(&dev->eq_sem) ||
						     !work_busy(&dev->upkeep_work.work.work)));
	cx3_script_answer(command);
}

/* The card complains if an EQ is taken from under a CQ. */
static void a_half_made_cq_moves_too(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_script *open = cx3_card_script(card, CX3_CMD_SW2HW_CQ, CX3_DELAY, 0);
	struct creation *creation = cx3_card_zalloc(card, sizeof(*creation));
	struct cx3_thread *creator;

	creation->card = card;
	creator = cx3_thread_start(card, create_cq, creation);
	overrun_during(card, open);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(creator), 0);
	finish_upkeep(card);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(cx3_card_cq(card, creation->cq)->context.eq),
			to_cx3_ib_cq(creation->cq)->hw.eq->ring.eqn);
	ib_destroy_cq(creation->cq);
}

static void destroy_cq_during_repair(struct kunit *test, enum cx3_fate fate)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_script *close = cx3_card_script(card, CX3_CMD_HW2SW_CQ, fate, 0);
	struct cx3_thread *destroyer =
		cx3_thread_start(card, cx3_step_destroy_cq, cx3_test_cq(card, 1));

	overrun_during(card, close);
	KUNIT_ASSERT_EQ(test, cx3_thread_join(destroyer), 0);
	finish_upkeep(card);
	KUNIT_EXPECT_FALSE(test, card->halted);
}

static void a_dying_cq_goes_before_its_eq(struct kunit *test)
{
	destroy_cq_during_repair(test, CX3_HOLD);
}

/* The card has closed the CQ but not yet said so, and would refuse to move it. */
static void a_closed_cq_is_not_moved(struct kunit *test)
{
	destroy_cq_during_repair(test, CX3_DELAY);
}

static void a_refused_move_stops_the_card(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct ib_cq *cq = cx3_test_cq(card, 1);

	expect_repair_to_fail(card, to_cx3_ib_cq(cq)->hw.eq, CX3_CMD_MODIFY_CQ, CX3_STATUS_BUSY);
}

static void expect_heard(struct cx3_listener *listener, int events,
			 enum ib_event_type last)
{
	KUNIT_EXPECT_EQ(listener->card->test, atomic_read(&listener->events), events);
	KUNIT_EXPECT_EQ(listener->card->test, listener->last, last);
}

static void fail_in_card(struct cx3_card *card, struct ib_qp *qp)
{
	scoped_guard(spinlock_irqsave, &card->lock)
		cx3_card_qp(card, qp)->state = CX3_QPS_ERR;
}

static void lost_qp_events_come_once(struct kunit *test)
{
	struct ib_qp_attr drain = { .qp_state = IB_QPS_SQD, .en_sqd_async_notify = 1 };
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_listener *failed = cx3_listener(card), *told = cx3_listener(card);
	struct cx3_listener *drained = cx3_listener(card), *sound = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_srq *srq = cx3_test_srq(card, 1);
	struct ib_qp *qp = cx3_heard_qp(told, cq, NULL);
	int round;

	cx3_heard_qp(sound, cq, srq);
	fail_in_card(card, qp);
	cx3_card_raise(card, CX3_EVENT_ACCESS_VIOLATION, qp->qp_num);
	cx3_card_overrun(card, cx3_async_eq(card->dev));
	fail_in_card(card, cx3_heard_qp(failed, cq, srq));
	KUNIT_ASSERT_EQ(test, ib_modify_qp(cx3_heard_qp(drained, cq, NULL), &drain,
					   IB_QP_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY), 0);
	for (round = 0; round < 2; round++) {
		cx3_card_overrun(card, cx3_async_eq(card->dev));
		repair(card);
		expect_heard(failed, 2, IB_EVENT_QP_LAST_WQE_REACHED);
		expect_heard(told, 1, IB_EVENT_QP_ACCESS_ERR);
		expect_heard(drained, 1, IB_EVENT_SQ_DRAINED);
		KUNIT_EXPECT_EQ(test, atomic_read(&sound->events), 0);
	}
}

static void lost_cq_and_srq_events_come(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_listener *full = cx3_listener(card), *low = cx3_listener(card);
	struct cx3_listener *sound = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(full, 1);
	struct ib_srq *srq = cx3_heard_srq(low);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, srq);
	struct ib_srq_attr limit = { .srq_limit = 1 };
	int i;

	cx3_heard_cq(sound, 1);
	cx3_heard_srq(sound);
	KUNIT_ASSERT_EQ(test, ib_modify_srq(srq, &limit, IB_SRQ_LIMIT), 0);
	cx3_card_overrun(card, cx3_async_eq(card->dev));
	for (i = 0; i < 3; i++) {
		KUNIT_ASSERT_EQ(test, cx3_test_post_recv(qp, i), 0);
		KUNIT_ASSERT_EQ(test, cx3_card_receive(card, qp), i < 2 ? 0 : -ENOSPC);
	}
	repair(card);
	expect_heard(full, 1, IB_EVENT_CQ_ERR);
	expect_heard(low, 1, IB_EVENT_SRQ_LIMIT_REACHED);
	KUNIT_EXPECT_EQ(test, atomic_read(&sound->events), 0);
}

static void expect_refusal_to_fail_the_card(struct kunit *test, enum cx3_opcode query)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct ib_cq *cq = cx3_test_cq(card, 15);

	cx3_test_qp(card, cq, cq, cx3_test_srq(card, 1));
	expect_repair_to_fail(card, cx3_async_eq(card->dev), query, CX3_STATUS_INTERNAL_ERROR);
}

static void a_cq_of_unknown_state_fails_the_card(struct kunit *test)
{
	expect_refusal_to_fail_the_card(test, CX3_CMD_QUERY_CQ);
}

static void an_srq_of_unknown_state_fails_the_card(struct kunit *test)
{
	expect_refusal_to_fail_the_card(test, CX3_CMD_QUERY_SRQ);
}

static void a_qp_of_unknown_state_fails_the_card(struct kunit *test)
{
	expect_refusal_to_fail_the_card(test, CX3_CMD_QUERY_QP);
}

/* The first QUERY_EQ finds the overrun, and the second is for the ring that was replaced. */
static void an_old_ring_of_unknown_state_counts_as_overrun(struct kunit *test)
{
	struct cx3_card *card = cx3_card_reuse(test, NULL);
	struct cx3_listener *failed = cx3_listener(card);

	cx3_card_script(card, CX3_CMD_QUERY_EQ, CX3_REFUSE, CX3_STATUS_BUSY)->skip = 1;
	cx3_card_overrun(card, cx3_async_eq(card->dev));
	fail_in_card(card, cx3_heard_qp(failed, cx3_test_cq(card, 15), NULL));
	repair(card);
	expect_heard(failed, 1, IB_EVENT_QP_FATAL);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_asynchronous_eq_follows_the_queues),
	KUNIT_CASE(a_process_gets_no_queue_without_room),
	KUNIT_CASE(growth_loses_no_event),
	KUNIT_CASE(armed_cqs_hear_of_lost_completions),
	KUNIT_CASE(a_replay_keeps_the_interrupt_out),
	KUNIT_CASE(an_event_in_the_new_ring_comes_once),
	KUNIT_CASE(a_cq_that_may_have_fired_fails_the_card),
	KUNIT_CASE(a_half_made_cq_moves_too),
	KUNIT_CASE(a_dying_cq_goes_before_its_eq),
	KUNIT_CASE(a_closed_cq_is_not_moved),
	KUNIT_CASE(lost_qp_events_come_once),
	KUNIT_CASE(lost_cq_and_srq_events_come),
	KUNIT_CASE(a_cq_of_unknown_state_fails_the_card),
	KUNIT_CASE(an_srq_of_unknown_state_fails_the_card),
	KUNIT_CASE(a_qp_of_unknown_state_fails_the_card),
	KUNIT_CASE(an_old_ring_of_unknown_state_counts_as_overrun),
	KUNIT_CASE(a_refused_move_stops_the_card),
	{}
};

static struct kunit_suite overrun_suite = {
	.name = "cx3_overrun",
	.test_cases = cases,
	.suite_exit = cx3_card_drop_spare,
};

kunit_test_suite(overrun_suite);
