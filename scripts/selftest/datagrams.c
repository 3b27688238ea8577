// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who gets a datagram: groups, partitions and Q_Keys. */

#include "cases.h"
#include "remote.h"

#define QKEY		0x11223344
#define MULTICAST_QPN	0xffffff
#define GRH_WORDS	5

static struct ibv_qp *open_datagram_qp(struct card *card, uint16_t pkey)
{
	int pkey_index = ibv_get_pkey_index(card->context, PORT, htobe16(pkey));
	struct ibv_qp_attr attr = { .port_num = PORT, .qkey = QKEY, .pkey_index = pkey_index };
	struct ibv_cq *cq = create_cq(card, 15, NULL);
	struct ibv_qp *qp = create_qp_of_type(IBV_QPT_UD, cq, cq, NULL);
	struct ibv_sge sge = word_at(qp, allocate_slots(card, GRH_WORDS));
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	require(pkey_index >= 0);
	move(qp, attr, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	move(qp, attr, IBV_QPS_RTR, IBV_QP_STATE);
	move(qp, attr, IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_SQ_PSN);
	sge.length *= GRH_WORDS;
	for (int i = 0; i < 4; i++)
		require(!ibv_post_recv(qp, &wr, &bad));
	return qp;
}

static uint16_t first_pkey(void)
{
	__be16 pkey;

	require(!ibv_query_pkey(near.context, PORT, 0, &pkey));
	return be16toh(pkey);
}

/* As after a change of subnet manager. */
static void a_group_with_two_mlids(void)
{
	const union ibv_gid group = { .raw = { 0xff, 0x12, [15] = 2 } };
	struct ibv_qp *qp = open_datagram_qp(&near, first_pkey());

	for (int i = 0; i < 2; i++)
		require(!ibv_attach_mcast(qp, &group, MULTICAST_LID + i));
	for (int i = 0; i < 2; i++)
		require(!ibv_detach_mcast(qp, &group, MULTICAST_LID + i));
	require(!ibv_destroy_qp(qp));
}

/* No switch knows the group, so this is the card's own loopback. */
static void multicast_reaches_members_only(void)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND,
		.wr.ud = { create_group_ah(), MULTICAST_QPN, QKEY },
	};
	struct ibv_qp *sender = open_datagram_qp(&near, first_pkey());
	struct ibv_qp *leaver = open_datagram_qp(&near, first_pkey());
	struct ibv_qp *stayer = open_datagram_qp(&near, first_pkey());

	require(wr.wr.ud.ah);
	require(!ibv_attach_mcast(leaver, &group_gid, MULTICAST_LID));
	require(!ibv_attach_mcast(stayer, &group_gid, MULTICAST_LID));
	require_equal(run_request(sender, &wr), IBV_WC_SUCCESS);
	require_equal(next_completion(leaver->recv_cq).src_qp, sender->qp_num);
	require(next_completion(stayer->recv_cq).wc_flags & IBV_WC_GRH);

	require(!ibv_detach_mcast(leaver, &group_gid, MULTICAST_LID));
	require_equal(run_request(sender, &wr), IBV_WC_SUCCESS);
	require_equal(next_completion(stayer->recv_cq).status, IBV_WC_SUCCESS);
	require(is_empty(leaver->recv_cq));
}

static void send_datagram(struct ibv_qp *from, const struct ibv_qp *to, uint32_t qkey)
{
	struct ibv_ah_attr path = far.address;
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND,
		.wr.ud = { create_ah(&path), to->qp_num, qkey },
	};

	require_equal(run_request(from, &wr), IBV_WC_SUCCESS);
}

static struct ibv_port_attr far_port(void)
{
	struct ibv_port_attr attr;

	require(!ibv_query_port(far.context, PORT, &attr));
	return attr;
}

/* The path keeps order, so the stranger's datagram has had its chance. */
static void expect_only_a_friend_heard(uint16_t pkey, uint16_t strange_pkey, uint32_t strange_qkey)
{
	struct ibv_qp *receiver = open_datagram_qp(&far, pkey);
	struct ibv_qp *friend = open_datagram_qp(&near, pkey);

	send_datagram(open_datagram_qp(&near, strange_pkey), receiver, strange_qkey);
	send_datagram(friend, receiver, QKEY);
	require_equal(next_completion(receiver->recv_cq).src_qp, friend->qp_num);
	require(is_empty(receiver->recv_cq));
}

static void a_wrong_qkey_is_counted(void)
{
	uint32_t before = far_port().qkey_viol_cntr;

	expect_only_a_friend_heard(0xffff, 0xffff, QKEY + 1);
	require_equal(far_port().qkey_viol_cntr, before + 1);
}

/* Both cards must be in partitions 0x11 and 0x12. */
static void a_wrong_pkey_is_counted(void)
{
	uint32_t before = far_port().bad_pkey_cntr;

	expect_only_a_friend_heard(0x8011, 0x8012, QKEY);
	require_equal(far_port().bad_pkey_cntr, before + 1);
}

static void a_failed_send_queue_recovers(void)
{
	struct ibv_qp *sender = open_datagram_qp(&near, 0xffff);
	struct ibv_qp *receiver = open_datagram_qp(&far, 0xffff);
	struct ibv_ah_attr path = far.address;
	struct ibv_sge beyond = word_at(sender, (uint64_t *)(&near.memory + 1));
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_SEND, .sg_list = &beyond, .num_sge = 1,
		.wr.ud = { create_ah(&path), receiver->qp_num, QKEY },
	};

	require_equal(run_request(sender, &wr), IBV_WC_LOC_PROT_ERR);
	require_equal(query(sender).qp_state, IBV_QPS_SQE);
	move(sender, (struct ibv_qp_attr){ .cur_qp_state = IBV_QPS_SQE }, IBV_QPS_RTS,
	     IBV_QP_STATE | IBV_QP_CUR_STATE);
	send_datagram(sender, receiver, QKEY);
	require_equal(next_completion(receiver->recv_cq).src_qp, sender->qp_num);
}

static void a_qkey_changes_in_init(void)
{
	struct ibv_qp_attr attr = { .port_num = PORT, .qkey = QKEY };
	struct ibv_cq *cq = create_cq(&near, 15, NULL);
	struct ibv_qp *qp = create_qp_of_type(IBV_QPT_UD, cq, cq, NULL);

	move(qp, attr, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY);
	attr.qkey++;
	move(qp, attr, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_QKEY);
	require_equal(query(qp).qkey, QKEY + 1);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		CASE(a_group_with_two_mlids),
		CASE(multicast_reaches_members_only), CASE(a_wrong_qkey_is_counted),
		CASE(a_wrong_pkey_is_counted), CASE(a_failed_send_queue_recovers),
		CASE(a_qkey_changes_in_init), {}
	};

	return run_case(cases, argc, argv);
}
