// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The driver comes up, and carries work, on each kind of scripted card. */
#include "objects.h"

static const struct kind {
	const char *name;
	struct cx3_card_options options;
} kinds[] = {
	{ "usual" },
	{ "narrow entries, one vector", { .narrow_entries = true, .one_vector = true } },
	{ "pages, INTx, two ports", { .paged = true, .intx = true, .two_ports = true } },
};

KUNIT_ARRAY_PARAM_DESC(kind, kinds, name);

static void count_event(struct ib_cq *cq, void *events)
{
	atomic_inc(events);
}

static void carries_work(struct kunit *test)
{
	const struct cx3_card_options *options =
		&((struct kind *)test->param_value)->options;
	struct cx3_card *card = cx3_card_start(test, options);
	atomic_t *events = cx3_card_zalloc(card, sizeof(*events));
	struct ib_cq *cq =
		cx3_test_cq_with(card, 255, count_event, NULL, events);
	struct ib_qp *qp = cx3_test_qp(card, cq, cq, NULL);

	KUNIT_EXPECT_EQ(test, card->entry_size,
			options->narrow_entries ? 32 : 64);
	KUNIT_EXPECT_EQ(test, card->dev->vectors == 1,
			options->one_vector || options->intx);
	KUNIT_EXPECT_EQ(test, !!to_cx3_cq(cq)->ring.slots.pages,
			options->paged);

	/* The two entries lie in different pages. */
	cx3_card_preset_cq(card, cq, 127);
	KUNIT_ASSERT_EQ(test, ib_req_notify_cq(cq, IB_CQ_NEXT_COMP), 0);
	KUNIT_EXPECT_EQ(test, cx3_card_receive(card, qp), -ENODATA);
	cx3_test_complete_sends(card, qp, 1, 1);
	KUNIT_ASSERT_EQ(test, cx3_test_post_recv(qp, 2), 0);
	KUNIT_ASSERT_EQ(test, cx3_card_receive(card, qp), 0);

	cx3_card_settle(card);
	KUNIT_EXPECT_EQ(test, atomic_read(events), 1);
	cx3_test_expect_wcs(card, cq, qp, 1, 2);
	cx3_test_expect_empty(card, cq);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(carries_work, kind_gen_params),
	{}
};

static struct kunit_suite card_suite = {
	.name = "cx3_card",
	.test_cases = cases,
};

kunit_test_suite(card_suite);
