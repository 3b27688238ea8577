// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Verbs objects that the test's end destroys, and everyday work on them. */
#include "objects.h"

static void end_cq(void *cq)
{
	cx3_card_let_go(cx3_card_of(((struct ib_cq *)cq)->device));
	ib_destroy_cq(cq);
}

static void end_srq(void *srq)
{
	cx3_card_let_go(cx3_card_of(((struct ib_srq *)srq)->device));
	ib_destroy_srq(srq);
}

static void end_qp(void *qp)
{
	cx3_card_let_go(cx3_card_of(((struct ib_qp *)qp)->device));
	ib_destroy_qp(qp);
}

static void *keep(struct cx3_card *card, void *object, kunit_action_t *end)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(card->test, object);
	KUNIT_ASSERT_EQ(card->test,
			kunit_add_action_or_reset(card->test, end, object), 0);
	return object;
}

static int forget(struct kunit *test, void *object, kunit_action_t *end,
		  int err)
{
	if (!err)
		kunit_remove_action(test, end, object);
	return err;
}

int cx3_test_destroy_cq(struct ib_cq *cq)
{
	struct kunit *test = cx3_card_of(cq->device)->test;

	return forget(test, cq, end_cq, ib_destroy_cq_user(cq, NULL));
}

int cx3_test_destroy_srq(struct ib_srq *srq)
{
	struct kunit *test = cx3_card_of(srq->device)->test;

	return forget(test, srq, end_srq, ib_destroy_srq_user(srq, NULL));
}

int cx3_test_destroy_qp(struct ib_qp *qp)
{
	struct kunit *test = cx3_card_of(qp->device)->test;

	return forget(test, qp, end_qp, ib_destroy_qp(qp));
}

struct ib_cq *
cx3_test_cq_with(struct cx3_card *card, int entries, ib_comp_handler completed,
		 void (*failed)(struct ib_event *event, void *context),
		 void *context)
{
	const struct ib_cq_init_attr attr = { .cqe = entries };

	return keep(card,
		    ib_create_cq(card->ibdev, completed, failed, context,
				 &attr),
		    end_cq);
}

struct ib_cq *cx3_test_cq(struct cx3_card *card, int entries)
{
	return cx3_test_cq_with(card, entries, NULL, NULL, NULL);
}

struct ib_srq *cx3_test_srq_with(struct cx3_card *card,
				 struct ib_srq_init_attr *init)
{
	return keep(card, ib_create_srq(card->pd, init), end_srq);
}

struct ib_srq *cx3_test_srq(struct cx3_card *card, u32 max_wr)
{
	struct ib_srq_init_attr init = { .attr = { .max_wr = max_wr,
						   .max_sge = 1 } };

	return cx3_test_srq_with(card, &init);
}

/* An RC QP that takes at least CX3_TEST_DEPTH requests on each queue. */
struct ib_qp_init_attr cx3_test_qp_attr(struct ib_cq *send_cq,
					struct ib_cq *recv_cq,
					struct ib_srq *srq)
{
	return (struct ib_qp_init_attr) {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = send_cq,
		.recv_cq = recv_cq,
		.srq = srq,
		.cap.max_send_wr = CX3_TEST_DEPTH,
		.cap.max_recv_wr = CX3_TEST_DEPTH,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
	};
}

/* Takes an RC, UC or UD QP from RESET to RTS. */
int cx3_test_connect(struct ib_qp *qp)
{
	int init = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT;
	int rtr = IB_QP_STATE, rts = IB_QP_STATE | IB_QP_SQ_PSN;
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.port_num = 1,
		.path_mtu = IB_MTU_2048,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_IB, .port_num = 1, .ib.dlid = 1 },
	};
	int err;

	init |= qp->qp_type == IB_QPT_UD ? IB_QP_QKEY : IB_QP_ACCESS_FLAGS;
	if (qp->qp_type != IB_QPT_UD)
		rtr |= IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN |
		       IB_QP_RQ_PSN;
	if (qp->qp_type == IB_QPT_RC) {
		rtr |= IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER;
		rts |= IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		       IB_QP_MAX_QP_RD_ATOMIC;
	}
	err = ib_modify_qp(qp, &attr, init);
	attr.qp_state = IB_QPS_RTR;
	err = err ?: ib_modify_qp(qp, &attr, rtr);
	attr.qp_state = IB_QPS_RTS;
	return err ?: ib_modify_qp(qp, &attr, rts);
}

/* For the transitions that need no attribute. */
int cx3_test_move_qp(struct ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return ib_modify_qp(qp, &attr, IB_QP_STATE);
}

struct ib_qp *cx3_test_reset_qp(struct cx3_card *card,
				struct ib_qp_init_attr *init)
{
	return keep(card, ib_create_qp(card->pd, init), end_qp);
}

/* Both return a QP in RTS. */
struct ib_qp *cx3_test_qp_with(struct cx3_card *card,
			       struct ib_qp_init_attr *init)
{
	struct ib_qp *qp = cx3_test_reset_qp(card, init);

	KUNIT_ASSERT_EQ(card->test, cx3_test_connect(qp), 0);
	return qp;
}

struct ib_qp *cx3_test_qp(struct cx3_card *card, struct ib_cq *send_cq,
			  struct ib_cq *recv_cq, struct ib_srq *srq)
{
	struct ib_qp_init_attr init = cx3_test_qp_attr(send_cq, recv_cq, srq);

	return cx3_test_qp_with(card, &init);
}

/* Both post one buffer, whose address is @wr_id. */
int cx3_test_post_send(struct ib_qp *qp, u64 wr_id, int flags)
{
	struct ib_sge sge = { .addr = wr_id, .length = 1 };
	const struct ib_send_wr wr = {
		.wr_id = wr_id,
		.opcode = IB_WR_SEND,
		.send_flags = flags,
		.sg_list = &sge,
		.num_sge = 1,
	};

	return ib_post_send(qp, &wr, NULL);
}

/* To the QP's SRQ, if it has one. */
int cx3_test_post_recv(struct ib_qp *qp, u64 wr_id)
{
	struct ib_sge sge = { .addr = wr_id, .length = 1 };
	const struct ib_recv_wr wr = { .wr_id = wr_id,
				       .sg_list = &sge,
				       .num_sge = 1 };

	return qp->srq ? ib_post_srq_recv(qp->srq, &wr, NULL) :
			 ib_post_recv(qp, &wr, NULL);
}

/* Posts sends with rising identifiers, and has the card complete each. */
void cx3_test_complete_sends(struct cx3_card *card, struct ib_qp *qp,
			     u64 first_id, int count)
{
	while (count--) {
		KUNIT_ASSERT_EQ(card->test,
				cx3_test_post_send(qp, first_id++,
						   IB_SEND_SIGNALED),
				0);
		KUNIT_ASSERT_EQ(card->test, cx3_card_send(card, qp), 0);
	}
}

/* The next completions must be successes of @qp, with rising identifiers. */
void cx3_test_expect_wcs(struct cx3_card *card, struct ib_cq *cq,
			 struct ib_qp *qp, u64 first_id, int count)
{
	struct ib_wc wc;

	for (; count; count--, first_id++) {
		KUNIT_ASSERT_EQ_MSG(card->test, ib_poll_cq(cq, 1, &wc), 1,
				    "completion %llu is missing", first_id);
		KUNIT_ASSERT_EQ(card->test, wc.wr_id, first_id);
		KUNIT_ASSERT_PTR_EQ(card->test, wc.qp, qp);
		KUNIT_ASSERT_EQ(card->test, wc.status, IB_WC_SUCCESS);
	}
}

void cx3_test_expect_empty(struct cx3_card *card, struct ib_cq *cq)
{
	struct ib_wc wc;

	KUNIT_ASSERT_EQ_MSG(card->test, ib_poll_cq(cq, 1, &wc), 0,
			    "completion %llu should not be there", wc.wr_id);
}
