// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Verbs in the form that a test's threads run. */
#include "race.h"

struct cx3_poll *cx3_poll_of(struct cx3_card *card, struct ib_cq *cq,
			     int budget)
{
	struct cx3_poll *poll = cx3_card_zalloc(card, sizeof(*poll));

	poll->cq = cq;
	poll->budget = budget;
	return poll;
}

struct cx3_resize *cx3_resize_of(struct cx3_card *card, struct ib_cq *cq,
				 int entries)
{
	struct cx3_resize *resize = cx3_card_zalloc(card, sizeof(*resize));

	*resize = (struct cx3_resize) { cq, entries };
	return resize;
}

struct cx3_post *cx3_post_of(struct cx3_card *card, struct ib_qp *qp, u64 wr_id)
{
	struct cx3_post *post = cx3_card_zalloc(card, sizeof(*post));

	*post = (struct cx3_post) { qp, wr_id };
	return post;
}

int cx3_step_poll(void *data)
{
	struct cx3_poll *poll = data;

	return ib_poll_cq(poll->cq, poll->budget, poll->wcs);
}

int cx3_step_resize(void *data)
{
	struct cx3_resize *resize = data;

	return ib_resize_cq(resize->cq, resize->entries);
}

int cx3_step_post_send(void *data)
{
	struct cx3_post *post = data;

	return cx3_test_post_send(post->qp, post->wr_id, IB_SEND_SIGNALED);
}

int cx3_step_post_recv(void *data)
{
	struct cx3_post *post = data;

	return cx3_test_post_recv(post->qp, post->wr_id);
}

int cx3_step_arm(void *cq)
{
	return ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);
}

int cx3_step_reset_qp(void *qp)
{
	return cx3_test_move_qp(qp, IB_QPS_RESET);
}

int cx3_step_destroy_qp(void *qp)
{
	return cx3_test_destroy_qp(qp);
}

int cx3_step_destroy_cq(void *cq)
{
	return cx3_test_destroy_cq(cq);
}

int cx3_step_destroy_srq(void *srq)
{
	return cx3_test_destroy_srq(srq);
}

int cx3_step_fail_card(void *card)
{
	cx3_fail(((struct cx3_card *)card)->dev, NULL);
	return 0;
}
