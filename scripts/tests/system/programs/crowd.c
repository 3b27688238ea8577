// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One process that has very many objects, on the first card. */

#include "cases.h"
#include "remote.h"

#define ABSENT_QPN	0x7ffffe
#define LARGEST_PAGES	16384
#define SAMPLES		201

static struct ibv_qp *create_small_qp(struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = cq, .recv_cq = cq, .srq = srq,
		.cap = { 1, 1, 1, 1 },
	};

	return ibv_create_qp(near.pd, &init);
}

/* The interrupts are held back meanwhile, so that all events are pending at once. */
static void qps_time_out_together(void)
{
	struct ibv_qp **qps = calloc(rounds, sizeof(*qps));
	struct ibv_cq *cq = create_cq(&near, rounds, NULL);
	struct ibv_srq *srq = create_srq(&near);
	struct ibv_send_wr *bad, wr = { .opcode = IBV_WR_SEND };
	struct ibv_qp_attr path = path_to(&near, &(struct ibv_qp){ .qp_num = ABSENT_QPN });
	struct ibv_async_event event;

	path.timeout = 14;
	path.retry_cnt = 0;
	for (int i = 0; i < rounds; i++) {
		qps[i] = create_small_qp(cq, srq);
		require(qps[i]);
		bring_up(qps[i], path);
	}
	require(!system("cx3ctl lose-interrupts card0 1000000"));
	for (int i = 0; i < rounds; i++)
		require(!ibv_post_send(qps[i], &wr, &bad));
	for (int i = 0; i < rounds; i++)
		require_equal(next_completion(cq).status, IBV_WC_RETRY_EXC_ERR);
	require(!system("cx3ctl heal"));

	for (int i = 0; i < rounds; i++) {
		require(readable(near.context->async_fd, WAIT_SECONDS));
		require(!ibv_get_async_event(near.context, &event));
		require_equal(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
		require(!event.element.qp->qp_context);
		event.element.qp->qp_context = qps;
		ibv_ack_async_event(&event);
	}
}

static char *small_pages(size_t count)
{
	char *pages = mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(pages != MAP_FAILED && !madvise(pages, count * PAGE, MADV_NOHUGEPAGE));
	/* Out of order, so that no two make a larger page. */
	for (size_t i = 0; i < count; i++)
		pages[i * 7 % count * PAGE] = 1;
	return pages;
}

/* Holds every PD, CQ and translation entry that it can get, until it is killed. */
static void takes_everything(void)
{
	char *pages = small_pages(LARGEST_PAGES);

	while (ibv_alloc_pd(near.context))
		;
	require_equal(errno, ENOMEM);
	while (ibv_create_cq(near.context, 1, NULL, NULL, 0))
		;
	require_equal(errno, ENOMEM);
	for (size_t count = LARGEST_PAGES; count; count /= 2) {
		while (ibv_reg_mr(near.pd, pages, count * PAGE, 0))
			;
		require_equal(errno, ENOMEM);
	}
	puts("full");
	fflush(stdout);
	pause();
}

static int compare_times(const void *one, const void *other)
{
	return *(const double *)one < *(const double *)other ? -1 : 1;
}

/* The thread's clock leaves out the waits for firmware, which follow the host's load. */
static double time_registration(char *pages, size_t count)
{
	double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
	struct ibv_mr *mr = ibv_reg_mr(near.pd, pages, count * PAGE, 0);
	double took = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;

	require(mr && !ibv_dereg_mr(mr));
	return took;
}

/* The median cost of a region that fits no hole, over that of one that fits any. */
static double relative_cost(char *pages)
{
	double ratios[SAMPLES];

	for (int i = 0; i < SAMPLES; i++)
		ratios[i] = time_registration(pages, 17) / time_registration(pages, 1);
	qsort(ratios, SAMPLES, sizeof(*ratios), compare_times);
	return ratios[SAMPLES / 2];
}

/* QPs make the holes, since they need no command until they leave RESET. */
static void registers_among_holes(void)
{
	struct ibv_qp **qps = calloc(2 * rounds, sizeof(*qps));
	struct ibv_cq *cq = create_cq(&near, 1, NULL);
	struct ibv_srq *srq = create_srq(&near);
	char *pages = small_pages(17);

	printf("%f\n", relative_cost(pages));
	for (int i = 0; i < 2 * rounds; i++) {
		qps[i] = create_small_qp(cq, srq);
		require(qps[i]);
	}
	for (int i = 0; i < 2 * rounds; i += 2)
		require(!ibv_destroy_qp(qps[i]));
	printf("%f\n", relative_cost(pages));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(qps_time_out_together), CASE(takes_everything),
		CASE(registers_among_holes), {}
	};

	return run_case(cases, argc, argv);
}
