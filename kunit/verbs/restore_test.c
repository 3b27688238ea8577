// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What each kind of object is like after the card has been reset underneath it. */
#include <rdma/cx3.h>

#include "fixture/race.h"

/* Enough for a queue's oldest request to be in neither its first slot nor its first lap. */
#define EARLIER_REQUESTS	(4 * CX3_TEST_DEPTH + 13)

static void post_receives(struct cx3_card *card, struct ib_qp *qp, u64 first_id,
			  int count)
{
	while (count--)
		KUNIT_ASSERT_EQ(card->test, cx3_test_post_recv(qp, first_id++), 0);
}

/* The card must take the buffer that was posted with @wr_id, and complete that. */
static void expect_receive(struct cx3_card *card, struct ib_qp *qp, u64 wr_id)
{
	const struct cx3_data_seg *list = cx3_card_next_recv_wqe(card, qp);

	KUNIT_ASSERT_NOT_NULL(card->test, list);
	KUNIT_ASSERT_EQ(card->test, be64_to_cpu(list->address), wr_id);
	KUNIT_ASSERT_EQ(card->test, cx3_card_receive(card, qp), 0);
	cx3_test_expect_wcs(card, qp->recv_cq, qp, wr_id, 1);
}

static void use_receive_queue(struct cx3_card *card, struct ib_qp *qp)
{
	int i;

	for (i = 0; i < EARLIER_REQUESTS; i++) {
		post_receives(card, qp, 1000 + i, 1);
		expect_receive(card, qp, 1000 + i);
	}
}

static enum ib_qp_state state_of(struct kunit *test, struct ib_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	KUNIT_ASSERT_EQ(test, ib_query_qp(qp, &attr, IB_QP_STATE, &init), 0);
	return attr.qp_state;
}

/* Sends 1 and 2 have completed unpolled. Sends 3 and 4 and receives 5 and 6 wait. */
static void load_connection(struct cx3_card *card, struct ib_qp *qp)
{
	cx3_test_complete_sends(card, qp, 1, 2);
	KUNIT_ASSERT_EQ(card->test, cx3_test_post_send(qp, 3, 0), 0);
	KUNIT_ASSERT_EQ(card->test, cx3_test_post_send(qp, 4, IB_SEND_SIGNALED), 0);
	post_receives(card, qp, 5, 2);
}

static void expect_ended_connection(struct cx3_card *card, struct ib_qp *qp)
{
	cx3_test_expect_wcs(card, qp->send_cq, qp, 1, 2);
	cx3_test_expect_wc(card, qp->send_cq, 3, IB_WC_FATAL_ERR);
	cx3_test_expect_wc(card, qp->send_cq, 4, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_wc(card, qp->send_cq, 5, IB_WC_FATAL_ERR);
	cx3_test_expect_wc(card, qp->send_cq, 6, IB_WC_WR_FLUSH_ERR);
}

static void a_connection_ends_with_every_completion(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_heard_qp(listener, cq, NULL);
	int i;

	use_receive_queue(card, qp);
	for (i = 0; i < EARLIER_REQUESTS; i++) {
		cx3_test_complete_sends(card, qp, 100, 1);
		cx3_test_expect_wcs(card, cq, qp, 100, 1);
	}
	load_connection(card, qp);
	cx3_card_reset(card);
	KUNIT_EXPECT_EQ(test, state_of(test, qp), IB_QPS_ERR);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 1);
	KUNIT_EXPECT_EQ(test, listener->last, IB_EVENT_QP_FATAL);

	/* The card flushes these, into the ring. They must come after the backlog. */
	KUNIT_ASSERT_EQ(test, cx3_test_post_send(qp, 7, 0), 0);
	post_receives(card, qp, 8, 1);
	cx3_card_settle(card);
	expect_ended_connection(card, qp);
	cx3_test_expect_wc(card, cq, 7, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_wc(card, cq, 8, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_empty(card, cq);

	KUNIT_ASSERT_EQ(test, cx3_test_move_qp(qp, IB_QPS_RESET), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_connect(qp), 0);
	cx3_test_complete_sends(card, qp, 9, 1);
	cx3_test_expect_wcs(card, cq, qp, 9, 1);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

static void a_short_poll_has_emptied_backlog_and_ring(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);
	struct cx3_poll *poll = cx3_poll_of(card, cq, CX3_BATCH);

	load_connection(card, qp);
	cx3_card_reset(card);
	KUNIT_ASSERT_EQ(test, cx3_test_post_send(qp, 7, 0), 0);
	cx3_card_settle(card);
	KUNIT_ASSERT_EQ(test, cx3_step_poll(poll), 7);
	KUNIT_EXPECT_EQ(test, poll->wcs[6].wr_id, 7);
}

static void a_backlog_outlasts_another_reset(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_heard_qp(listener, cq, NULL);

	load_connection(card, qp);
	cx3_card_reset(card);
	KUNIT_ASSERT_EQ(test, cx3_test_post_send(qp, 7, 0), 0);
	cx3_card_settle(card);
	KUNIT_ASSERT_EQ(test, cx3_test_post_send(qp, 8, 0), 0);
	cx3_card_reset(card);

	expect_ended_connection(card, qp);
	cx3_test_expect_wc(card, cq, 7, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_wc(card, cq, 8, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_empty(card, cq);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 1);
}

static void a_datagram_qp_lives_on(struct kunit *test)
{
	struct ib_qp_attr attr = { .qkey = 0x1234 };
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 63);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);
	struct ib_ah *ah = cx3_test_ah(card);
	int i;

	KUNIT_ASSERT_EQ(test, ib_modify_qp(qp, &attr, IB_QP_QKEY), 0);
	use_receive_queue(card, qp);
	post_receives(card, qp, 10, CX3_TEST_DEPTH);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, qp), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(qp, ah, 1, 0), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(qp, ah, 2, IB_SEND_SIGNALED), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(qp, ah, 3, 0), 0);
	cx3_card_reset(card);

	KUNIT_EXPECT_EQ(test, state_of(test, qp), IB_QPS_RTS);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(cx3_card_qp(card, qp)->first.context.qkey),
			attr.qkey);
	cx3_test_expect_wcs(card, cq, qp, 10, 1);
	cx3_test_expect_wcs(card, cq, qp, 2, 1);
	cx3_test_expect_empty(card, cq);
	for (i = 1; i < CX3_TEST_DEPTH; i++)
		expect_receive(card, qp, 10 + i);
	KUNIT_EXPECT_EQ(test, cx3_card_receive(card, qp), -ENODATA);

	KUNIT_EXPECT_EQ(test, cx3_card_send(card, qp), -ENODATA);
	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(qp, ah, 4, IB_SEND_SIGNALED), 0);
	KUNIT_ASSERT_EQ(test, cx3_card_send(card, qp), 0);
	cx3_test_expect_wcs(card, cq, qp, 4, 1);
}

static void qps_keep_the_states_that_need_no_peer(struct kunit *test)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp_init_attr init = cx3_test_qp_attr(cq, cq, NULL);
	struct ib_qp *unused = cx3_test_reset_qp(card, &init);
	struct ib_qp *ready = cx3_test_reset_qp(card, &init);
	struct ib_qp *drained = cx3_test_datagram_qp(card, cq);
	struct ib_qp *failed = cx3_test_datagram_qp(card, cq);

	KUNIT_ASSERT_EQ(test, ib_modify_qp(ready, &attr, IB_QP_STATE | IB_QP_PORT |
					   IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS), 0);
	post_receives(card, ready, 1, 1);
	KUNIT_ASSERT_EQ(test, cx3_test_move_qp(drained, IB_QPS_SQD), 0);
	KUNIT_ASSERT_EQ(test, cx3_test_move_qp(failed, IB_QPS_ERR), 0);
	post_receives(card, failed, 2, 1);
	cx3_card_reset(card);

	KUNIT_EXPECT_EQ(test, cx3_card_qp(card, unused)->state, CX3_QPS_RESET);
	KUNIT_EXPECT_EQ(test, state_of(test, ready), IB_QPS_INIT);
	KUNIT_EXPECT_EQ(test, state_of(test, drained), IB_QPS_SQD);
	KUNIT_EXPECT_EQ(test, state_of(test, failed), IB_QPS_ERR);
	cx3_test_expect_wc(card, cq, 2, IB_WC_WR_FLUSH_ERR);
	KUNIT_ASSERT_EQ(test, cx3_test_connect(ready), 0);
	expect_receive(card, ready, 1);
	KUNIT_EXPECT_EQ(test, cx3_test_connect(unused), 0);
}

static void a_qp_that_has_failed_stays_so(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);
	struct ib_ah *ah = cx3_test_ah(card);

	KUNIT_ASSERT_EQ(test, cx3_test_post_datagram(qp, ah, 1, IB_SEND_SIGNALED), 0);
	cx3_card_raise(card, CX3_EVENT_QP_FATAL, qp->qp_num);
	cx3_card_settle(card);
	cx3_card_reset(card);
	KUNIT_EXPECT_EQ(test, state_of(test, qp), IB_QPS_ERR);
	cx3_test_expect_wc(card, cq, 1, IB_WC_WR_FLUSH_ERR);
}

static void an_srq_keeps_its_receives_and_its_limit(struct kunit *test)
{
	struct ib_srq_attr attr = { .srq_limit = 2 };
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_srq *srq = cx3_heard_srq(listener);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, srq);
	int i;

	use_receive_queue(card, qp);
	post_receives(card, qp, 1, 5);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, qp), 0);
	KUNIT_ASSERT_EQ(test, ib_modify_srq(srq, &attr, IB_SRQ_LIMIT), 0);
	cx3_card_reset(card);
	cx3_test_expect_wcs(card, cq, qp, 1, 1);
	cx3_test_expect_empty(card, cq);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 0);

	qp = cx3_test_qp(card, cq, cq, srq);
	post_receives(card, qp, 6, 1);
	for (i = 2; i <= 6; i++)
		expect_receive(card, qp, i);
	KUNIT_EXPECT_EQ(test, cx3_card_receive(card, qp), -ENODATA);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 1);
	KUNIT_EXPECT_EQ(test, listener->last, IB_EVENT_SRQ_LIMIT_REACHED);
}

/* IPoIB corrupts its lists if it hears of a QP's last WQE twice. */
static void the_last_wqe_comes_once(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *live = cx3_listener(card), *ended = cx3_listener(card);
	struct ib_srq *srq = cx3_test_srq(card, 1);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_heard_qp(live, cq, srq);

	KUNIT_ASSERT_EQ(test, cx3_test_move_qp(cx3_heard_qp(ended, cq, srq), IB_QPS_ERR), 0);
	cx3_card_settle(card);
	KUNIT_ASSERT_EQ(test, atomic_read(&ended->events), 1);

	cx3_card_reset(card);
	cx3_card_reset(card);
	/* The card's own word may come long after its answer to the command. */
	cx3_card_raise(card, CX3_EVENT_LAST_WQE, qp->qp_num);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(&ended->events), 1);
	/* The other is that the QP has failed. */
	KUNIT_EXPECT_EQ(test, atomic_read(&live->events), 2);
	KUNIT_EXPECT_EQ(test, live->last, IB_EVENT_QP_LAST_WQE_REACHED);
}

static bool card_is_armed(struct cx3_card *card, struct ib_cq *cq)
{
	guard(spinlock_irqsave)(&card->lock);
	return cx3_card_cq_is_armed(card, cx3_card_cq(card, cq));
}

static void expect_wake_ups(struct cx3_listener *listener, int count)
{
	cx3_card_settle(listener->card);
	KUNIT_ASSERT_EQ(listener->card->test, atomic_read(&listener->completions), count);
}

/* If the card were armed too, its interrupt could call the handler a second time. */
static void only_software_announces_a_backlog(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);

	post_receives(card, qp, 1, 1);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	cx3_card_reset(card);
	expect_wake_ups(listener, 1);

	/* An arm with something left to poll fires at once, as it does on the card. */
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	KUNIT_EXPECT_FALSE(test, card_is_armed(card, cq));
	expect_wake_ups(listener, 2);

	cx3_test_expect_wc(card, cq, 1, IB_WC_FATAL_ERR);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	expect_wake_ups(listener, 2);
	KUNIT_EXPECT_TRUE(test, card_is_armed(card, cq));
	post_receives(card, qp, 2, 1);
	expect_wake_ups(listener, 3);
}

static void an_idle_cq_stays_armed(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);
	int events;

	/* Each reset meets another arm sequence number. */
	for (events = 0; events < 6; events++) {
		post_receives(card, qp, events, 1);
		KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
		if (events == 3 || events == 5)
			cx3_card_reset(card);
		expect_wake_ups(listener, events);
		expect_receive(card, qp, events);
		expect_wake_ups(listener, events + 1);
	}
}

static void destroy_purges_the_backlog(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 31);
	struct ib_qp *victim = cx3_test_qp(card, cq, cq, NULL);
	struct ib_qp *other = cx3_test_qp(card, cq, cq, NULL);

	cx3_test_complete_sends(card, victim, 20, 1);
	load_connection(card, other);
	load_connection(card, victim);
	cx3_card_reset(card);
	KUNIT_ASSERT_EQ(test, cx3_test_destroy_qp(victim), 0);
	expect_ended_connection(card, other);
	cx3_test_expect_empty(card, cq);
}

static void a_resize_keeps_the_backlog_first(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);

	KUNIT_ASSERT_EQ(test, cx3_resize_cq(cq, 31), 0);
	load_connection(card, qp);
	cx3_card_reset(card);
	KUNIT_EXPECT_EQ(test, cx3_card_cq(card, cq)->ring.size, 32);
	post_receives(card, qp, 7, 1);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, cx3_resize_cq(cq, 3), -EINVAL);
	KUNIT_ASSERT_EQ(test, cx3_resize_cq(cq, 63), 0);
	expect_ended_connection(card, qp);
	cx3_test_expect_wc(card, cq, 7, IB_WC_WR_FLUSH_ERR);
}

KUNIT_DEFINE_ACTION_WRAPPER(end_region, ib_dereg_mr, struct ib_mr *);

static void settings_are_told_again(struct kunit *test)
{
	struct ib_port_modify as_manager = { .set_port_cap_mask = IB_PORT_SM };
	union ib_gid mgid = { .raw = { 0xff, 0x12 } };
	struct cx3_card *card = cx3_card_restorable(test);
	struct ib_cq *cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);
	struct ib_mr *mr = ib_alloc_mr(card->pd, IB_MR_TYPE_MEM_REG, 1);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, mr);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, end_region, mr), 0);
	KUNIT_ASSERT_EQ(test, rdma_set_cq_moderation(cq, 3, 40), 0);
	KUNIT_ASSERT_EQ(test, ib_modify_port(card->ibdev, 1, 0, &as_manager), 0);
	KUNIT_ASSERT_EQ(test, card->ibdev->ops.attach_mcast(qp, &mgid, 0xc000), 0);
	scoped_guard(spinlock_irqsave, &card->lock)
		memset(card->commands, 0, sizeof(card->commands));
	cx3_card_reset(card);

	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_SW2HW_MPT), 1);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_WRITE_MCG), 1);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_INIT_PORT), 1);
	/* One is for the MTU, and one for the capability mask. */
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_SET_PORT), 2);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(cx3_card_cq(card, cq)->context.moderation_count), 3);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(cx3_card_cq(card, cq)->context.moderation_period), 40);

	kunit_release_action(test, end_region, mr);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_HW2SW_MPT), 1);
	cx3_card_reset(card);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_SW2HW_MPT), 1);

	/* This card keeps no groups, so it could not find the QP in one. */
	cx3_halt(card->dev);
}

static void ignore_completion(struct cx3_cq *cq)
{
}

/* A CQ of one epoch stands for all that a process owns. */
static void what_a_process_owns_stays_behind(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_cq *cq = cx3_card_zalloc(card, sizeof(*cq));
	const struct cx3_cq_attr attr = {
		.owner_epoch = cx3_epoch(card->dev),
		.completed = ignore_completion,
	};
	unsigned int created;

	KUNIT_ASSERT_EQ(test, cx3_cq_alloc(card->dev, cq, CX3_FOR_PROCESS, 0, false), 0);
	KUNIT_ASSERT_EQ(test, cx3_cq_ring_alloc(card->dev, &cq->ring, 1), 0);
	KUNIT_ASSERT_EQ(test, cx3_cq_sw2hw(cq, &attr), 0);
	cx3_card_reset(card);
	KUNIT_EXPECT_FALSE(test, card->cqs[cx3_cqn(cq)].valid);

	cx3_card_overrun(card, cx3_async_eq(card->dev));
	cx3_card_report_overrun(card);
	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, cx3_cq_moderate(cq, 1, 1), -EIO);
	cx3_cq_hw2sw(cq);
	created = cx3_card_commands(card, CX3_CMD_SW2HW_CQ);
	KUNIT_EXPECT_EQ(test, cx3_cq_sw2hw(cq, &attr), -EIO);
	if (cq->object.epoch)
		cx3_cq_hw2sw(cq);
	cx3_cq_free(cq);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_SW2HW_CQ), created);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_MODIFY_CQ), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_commands(card, CX3_CMD_HW2SW_CQ), 0);
	KUNIT_EXPECT_FALSE(test, card->halted);
}

static void other_firmware(struct cx3_card *card, struct cx3_command *command,
			   const void *input, void *output)
{
	if (command->opcode == CX3_CMD_QUERY_FW)
		((struct cx3_fw_info *)output)->subminor = cpu_to_be16(1);
}

static void other_limits(struct cx3_card *card, struct cx3_command *command,
			 const void *input, void *output)
{
	if (command->opcode == CX3_CMD_QUERY_DEV_CAP)
		((struct cx3_dev_cap *)output)->max_icm_size = cpu_to_be64(BIT_ULL(41));
}

static void other_port_type(struct cx3_card *card, struct cx3_command *command,
			    const void *input, void *output)
{
	if (command->opcode == CX3_CMD_QUERY_PORT)
		((struct cx3_port_cap *)output)->link &= ~cpu_to_be32(CX3_PORT_INFINIBAND);
}

static void other_guid(struct cx3_card *card, struct cx3_command *command,
		       const void *input, void *output)
{
	struct ib_smp *smp = output;

	if (command->opcode == CX3_CMD_MAD_IFC && smp->attr_id == IB_SMP_ATTR_NODE_INFO)
		((struct ib_node_info *)smp->data)->node_guid = cpu_to_be64(1);
}

static void another_card_is_not_restored(struct kunit *test)
{
	static cx3_amend_fn * const changes[] = {
		other_firmware, other_limits, other_port_type, other_guid,
	};
	struct cx3_card *card = cx3_card_restorable(test);
	int i;

	cx3_halt(card->dev);
	for (i = 0; i < ARRAY_SIZE(changes); i++) {
		card->options.amend = changes[i];
		KUNIT_EXPECT_EQ_MSG(test, cx3_device_restore(card->dev), -ENODEV, "change %d", i);
		KUNIT_ASSERT_TRUE(test, card->halted);
	}
	card->options.amend = NULL;
	cx3_card_reset(card);
}

/* Under the card's lock. */
static int commands_before_refusal;

static void refuse_one(struct cx3_card *card, struct cx3_command *command,
		       const void *input, void *output)
{
	/* The driver does without the first, and keeps the last clock rate it knew. */
	if (command->opcode == CX3_CMD_MOD_STAT_CFG || command->opcode == CX3_CMD_QUERY_HCA)
		return;
	if (!commands_before_refusal--)
		command->status = CX3_STATUS_INTERNAL_ERROR;
}

static void each_command_of_a_restore_may_fail(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_test_cq(card, 15), *datagram_cq = cx3_test_cq(card, 15);
	struct ib_qp *qp = cx3_heard_qp(listener, cq, NULL);
	struct ib_qp *datagrams = cx3_test_datagram_qp(card, datagram_cq);
	int failures = 0;

	cx3_test_qp(card, cq, cq, cx3_test_srq(card, 1));
	load_connection(card, qp);
	post_receives(card, datagrams, 1, 2);
	cx3_halt(card->dev);
	card->options.amend = refuse_one;
	for (;; failures++) {
		commands_before_refusal = failures;
		if (!cx3_device_restore(card->dev))
			break;
		KUNIT_ASSERT_TRUE(test, card->halted);
		cx3_test_expect_empty(card, datagram_cq);
	}
	scoped_guard(spinlock_irqsave, &card->lock)
		card->options.amend = NULL;

	KUNIT_EXPECT_GT(test, failures, 30);
	cx3_card_settle(card);
	expect_ended_connection(card, qp);
	expect_receive(card, datagrams, 1);
	expect_receive(card, datagrams, 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&listener->events), 1);
	KUNIT_EXPECT_EQ(test, cx3_strays(card), 0);
}

/* IPoIB and ib_mad would never replace a receive that was flushed. */
static void only_giving_up_flushes_a_datagram_qp(struct kunit *test)
{
	struct cx3_card *card = cx3_card_restorable(test);
	struct cx3_listener *listener = cx3_listener(card);
	struct ib_cq *cq = cx3_heard_cq(listener, 15);
	struct ib_qp *qp = cx3_test_datagram_qp(card, cq);

	post_receives(card, qp, 1, 2);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, qp), 0);
	cx3_halt(card->dev);
	cx3_card_settle(card);
	cx3_test_expect_wcs(card, cq, qp, 1, 1);
	cx3_test_expect_empty(card, cq);

	/* The ring still has the first entry, and firmware does not get to clear it. */
	cx3_card_script(card, CX3_CMD_RUN_FW, CX3_REFUSE, CX3_STATUS_INTERNAL_ERROR);
	KUNIT_ASSERT_EQ(test, cx3_device_restore(card->dev), -EIO);
	KUNIT_ASSERT_EQ(test, cx3_step_arm(cq), 0);
	expect_wake_ups(listener, 0);
	cx3_test_expect_empty(card, cq);

	cx3_give_up(card->dev);
	expect_wake_ups(listener, 1);
	cx3_test_expect_wc(card, cq, 2, IB_WC_WR_FLUSH_ERR);
	cx3_test_expect_empty(card, cq);
	KUNIT_EXPECT_EQ(test, cx3_device_restore(card->dev), -ECANCELED);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_connection_ends_with_every_completion),
	KUNIT_CASE(a_short_poll_has_emptied_backlog_and_ring),
	KUNIT_CASE(a_backlog_outlasts_another_reset),
	KUNIT_CASE(a_datagram_qp_lives_on),
	KUNIT_CASE(qps_keep_the_states_that_need_no_peer),
	KUNIT_CASE(a_qp_that_has_failed_stays_so),
	KUNIT_CASE(an_srq_keeps_its_receives_and_its_limit),
	KUNIT_CASE(the_last_wqe_comes_once),
	KUNIT_CASE(only_software_announces_a_backlog),
	KUNIT_CASE(an_idle_cq_stays_armed),
	KUNIT_CASE(destroy_purges_the_backlog),
	KUNIT_CASE(a_resize_keeps_the_backlog_first),
	KUNIT_CASE(what_a_process_owns_stays_behind),
	KUNIT_CASE(another_card_is_not_restored),
	KUNIT_CASE_SLOW(each_command_of_a_restore_may_fail),
	KUNIT_CASE(settings_are_told_again),
	KUNIT_CASE(only_giving_up_flushes_a_datagram_qp),
	{}
};

static struct kunit_suite restore_suite = {
	.name = "cx3_restore",
	.test_cases = cases,
	.suite_exit = cx3_card_drop_spare,
};

kunit_test_suite(restore_suite);
