/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Verbs objects that the test's end destroys, and everyday work on them. */
#ifndef CX3_KUNIT_OBJECTS_H
#define CX3_KUNIT_OBJECTS_H

#include "card.h"

#define CX3_TEST_DEPTH	16

/* These end the test if they fail, so only its own thread may call them. */
struct ib_cq *cx3_test_cq(struct cx3_card *card, int entries);
struct ib_cq *
cx3_test_cq_with(struct cx3_card *card, int entries, ib_comp_handler completed,
		 void (*failed)(struct ib_event *event, void *context),
		 void *context);
struct ib_srq *cx3_test_srq(struct cx3_card *card, u32 max_wr);
struct ib_srq *cx3_test_srq_with(struct cx3_card *card,
				 struct ib_srq_init_attr *init);
struct ib_qp *cx3_test_qp(struct cx3_card *card, struct ib_cq *send_cq,
			  struct ib_cq *recv_cq, struct ib_srq *srq);
struct ib_qp *cx3_test_qp_with(struct cx3_card *card,
			       struct ib_qp_init_attr *init);
struct ib_qp *cx3_test_reset_qp(struct cx3_card *card,
				struct ib_qp_init_attr *init);

void cx3_test_complete_sends(struct cx3_card *card, struct ib_qp *qp,
			     u64 first_id, int count);
void cx3_test_expect_wcs(struct cx3_card *card, struct ib_cq *cq,
			 struct ib_qp *qp, u64 first_id, int count);
void cx3_test_expect_empty(struct cx3_card *card, struct ib_cq *cq);

/* Any thread may call these. */
struct ib_qp_init_attr cx3_test_qp_attr(struct ib_cq *send_cq,
					struct ib_cq *recv_cq,
					struct ib_srq *srq);
int cx3_test_connect(struct ib_qp *qp);
int cx3_test_move_qp(struct ib_qp *qp, enum ib_qp_state state);
int cx3_test_post_send(struct ib_qp *qp, u64 wr_id, int flags);
int cx3_test_post_recv(struct ib_qp *qp, u64 wr_id);
int cx3_test_destroy_cq(struct ib_cq *cq);
int cx3_test_destroy_srq(struct ib_srq *srq);
int cx3_test_destroy_qp(struct ib_qp *qp);

static inline struct cx3_card *cx3_card_of(struct ib_device *ibdev)
{
	return to_cx3_card(to_cx3_dev(ibdev));
}

#endif
