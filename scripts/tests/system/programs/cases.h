/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line of a program with several cases: CASE [ROUNDS [qp|srq]]. */
#ifndef CASES_H
#define CASES_H

#include <stdio.h>

#include "cards.h"

#define CASE(function)	{ #function, function }

struct test_case {
	const char *name;
	void (*run)(void);
};

static int rounds = 1;
/* Where the case is to receive; NULL for the QP's own queue. */
static struct ibv_srq *chosen_srq;

static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
	require(argc > 1);
	while (cases->name && strcmp(cases->name, argv[1]))
		cases++;
	require(cases->name);
	if (argc > 2)
		rounds = atoi(argv[2]);
	require(rounds > 0);
	open_cards();
	if (argc > 3 && !strcmp(argv[3], "srq"))
		chosen_srq = create_srq(&far);
	cases->run();
	/* Such as a CQ overrun. */
	require(!readable(near.context->async_fd, 0));
	require(!readable(far.context->async_fd, 0));
	puts("ok");
	return 0;
}

#endif
