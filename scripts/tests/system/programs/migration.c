// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Alternate paths, and the move to them. */

#include "cases.h"
#include "remote.h"

#define ALTERNATE_SL	6

static uint16_t lid_of(const struct card *card, int port)
{
	struct ibv_port_attr attr;

	require(!ibv_query_port(card->context, port, &attr));
	require_equal(attr.state, IBV_PORT_ACTIVE);
	return attr.lid;
}

static void rearm(struct ibv_qp *qp, int port, uint16_t peer_lid)
{
	struct ibv_qp_attr attr = {
		.alt_ah_attr = { .dlid = peer_lid, .sl = ALTERNATE_SL, .port_num = port },
		.alt_port_num = port,
		.alt_timeout = 19,
		.path_mig_state = IBV_MIG_REARM,
	};

	move(qp, attr, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE);
	require_equal(query(qp).alt_ah_attr.sl, ALTERNATE_SL);
	require_equal(query(qp).alt_port_num, port);
}

static void migrate_near_end(struct pair pair)
{
	struct ibv_qp_attr attr = { .path_mig_state = IBV_MIG_MIGRATED };

	exchange(pair, 0);
	require_equal(query(pair.near).path_mig_state, IBV_MIG_ARMED);
	move(pair.near, attr, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_PATH_MIG_STATE);
	expect_event(&near, IBV_EVENT_PATH_MIG, pair.near);
}

static void migrate_to(int port)
{
	struct pair pair = open_pair();

	rearm(pair.near, port, lid_of(&far, port));
	rearm(pair.far, port, lid_of(&near, port));
	migrate_near_end(pair);
	exchange(pair, 1);
	expect_event(&far, IBV_EVENT_PATH_MIG, pair.far);
	require_equal(query(pair.far).ah_attr.sl, ALTERNATE_SL);
	require_equal(query(pair.far).ah_attr.dlid, lid_of(&near, port));
	require_equal(query(pair.far).port_num, port);
}

static void within_a_port(void)
{
	migrate_to(1);
}

static void to_the_second_port(void)
{
	migrate_to(2);
}

static void to_a_path_that_the_peer_lacks(void)
{
	struct pair pair = open_pair();

	rearm(pair.near, PORT, far.lid);
	rearm(pair.far, PORT, near.lid + 100);
	migrate_near_end(pair);
	post_send(pair.near, 1);
	expect_event(&far, IBV_EVENT_PATH_MIG_ERR, pair.far);
	require_equal(query(pair.far).path_mig_state, IBV_MIG_ARMED);
	require(!ibv_destroy_qp(pair.far));
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(within_a_port), CASE(to_the_second_port), CASE(to_a_path_that_the_peer_lacks),
		{}
	};

	return run_case(cases, argc, argv);
}
